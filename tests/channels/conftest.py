import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import numpy as np
import pytest

RAW = ["--raw", "--format=s16le", "--rate=16000", "--channels=1", "--latency-msec=50"]


class VirtualDevices:
    """A private PulseAudio server. Programs run in `environment` take it for the machine's sound card."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = os.environ | {
            **dict.fromkeys(["HOME", "PULSE_RUNTIME_PATH", "PULSE_STATE_PATH"], folder),
            "PULSE_SERVER": f"unix:{folder}/sock",
            "PULSE_SOURCE": "mic.monitor",
            "PULSE_SINK": "spk",
        }

    def say(self, samples):
        """Plays into the microphone."""
        self._run("pacat", "-d", "mic", *RAW, input=samples.tobytes(), check=True)

    @contextmanager
    def overhear(self):
        """Gives a function that returns all that the speaker has played so far."""
        path = f"{self.folder}/speaker.raw"
        with open(path, "wb") as file, self.running("parec", "-d", "spk.monitor", *RAW, stdout=file):  # noqa: PTH123
            wait_until(lambda: os.fstat(file.fileno()).st_size)
            yield lambda: np.fromfile(path, np.int16)

    @contextmanager
    def running(self, *command, **options):
        with subprocess.Popen(command, env=self.environment, **options) as process:
            try:
                yield process
            finally:
                process.kill()

    def is_up(self):
        return self._run("pactl", "info").returncode == 0

    def _run(self, *command, **options):
        return subprocess.run(command, env=self.environment, capture_output=True, timeout=60, **options)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def devices(request):
    """A virtual microphone and speaker. With the parameter "echo", the one hears the other."""
    if not shutil.which("pulseaudio"):
        pytest.skip("install libportaudio2 pulseaudio pulseaudio-utils libasound2-plugins")
    with TemporaryDirectory() as folder:  # tmp_path can be too long for a socket
        devices = VirtualDevices(folder)
        if getattr(request, "param", None) == "echo":
            devices.environment["PULSE_SOURCE"] = "spk.monitor"
        server = [
            "pulseaudio",
            "-n",
            "--daemonize=no",
            "--exit-idle-time=-1",
            "--use-pid-file=no",
            "--disable-shm",
        ]
        server += ["-L", f"module-native-protocol-unix socket={folder}/sock auth-anonymous=1"]
        for sink in ("mic", "spk"):
            server += ["-L", f"module-null-sink sink_name={sink} rate=16000 channels=1 norewinds=1"]
        with devices.running(*server, stderr=subprocess.DEVNULL) as devices.server:
            wait_until(devices.is_up)
            yield devices
