"""The pyttsx3 voice. It hangs under threads and prints to standard output, so it lives in a worker."""

import io
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import soundfile

from dialog.errors import InputError
from dialog.speech.audio import RATE, Samples, resample
from dialog.speech.voice_text import plain_text, trimmed

WORKER = Path(__file__).with_name("voice_worker.py")
NOISE_LEVEL = 50  # of 32,768


class Pyttsx3Voice:
    """eSpeak NG on Linux, the system's voices on macOS and Windows. Threads take turns."""

    def __init__(self, language: str, deadline: float = 30) -> None:
        self._language = language
        self._deadline = deadline
        self._turn = threading.Lock()
        self._worker = self._start_worker()

    def speak(self, text: str, sensitive: bool = False) -> Samples:
        text = plain_text(text, sensitive)
        if not text:
            return np.zeros(0, np.int16)
        with self._turn:
            sound_file = self._sound_file(text)
        samples, rate = soundfile.read(io.BytesIO(sound_file), dtype="int16", always_2d=True)
        return trimmed(resample(samples[:, 0], rate, RATE), NOISE_LEVEL)

    def close(self) -> None:
        """The worker leaves when its input ends, which also happens if this process is killed."""
        try:
            self._worker.communicate(timeout=1)
        except subprocess.TimeoutExpired:
            self._worker.kill()
            self._worker.communicate()

    def _start_worker(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-P", WORKER, self._language],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for this process to handle
        )

    def _sound_file(self, text: str) -> bytes:
        answer = self._ask_worker(text)
        if answer is None:
            self.close()
            self._worker = self._start_worker()
            answer = self._ask_worker(text)
        if not isinstance(answer, bytes):
            raise InputError(answer or "the pyttsx3 voice stopped answering, also after a restart")
        return answer

    def _ask_worker(self, text: str) -> bytes | str | None:
        """A sound file, the reason why there is none, or None if the worker died or hung."""
        assert self._worker.stdin and self._worker.stdout
        watchdog = threading.Timer(self._deadline, self._worker.kill)
        watchdog.daemon = True
        answer: bytes | str | None = None
        try:
            watchdog.start()
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                pickle.dump(text, self._worker.stdin)
                self._worker.stdin.flush()
                answer = pickle.load(self._worker.stdout)
        finally:
            watchdog.cancel()
        return answer
