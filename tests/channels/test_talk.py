"""The `talk` command, on recordings and on virtual devices."""

import json
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import numpy as np
import pytest
import soundfile

from dialog.speech.audio import RATE, read_audio, resample
from dialog.speech.voice import open_voice

ORDER = {"coffeeDrink": "house coffee", "roast": "medium roast", "sugarAmount": "brown sugar"}
CAFE = """
grammars: [GRAMMAR]
confirm: summary
flows:
  main:
    - form:
        ask: What would you like?
        hear: <order>
        slots:
          coffeeDrink: {type: <drink>, ask: "Which drink?"}
          roast: {type: <roast>, ask: "Which roast?"}
          sugarAmount: {type: <sugar>, ask: "Any sugar?"}
    - say: Coming up.
    - end: ordered
"""
QUESTION = """
actions: actions.py
confirm: none
events:
  hangup:
    - call: note()
flows:
  main:
    - say: "Hello [bold]there[/red]."
    - form:
        slots:
          ready: {type: boolean, ask: "Say yes or no.", timeout: 60}
    - call: note()
    - end: answered
"""


@pytest.fixture
def cafe(corpora, tmp_path):
    grammar = (corpora / "speech/coffee/grammar.jsgf").read_text().replace("\n<", "\npublic <")
    (tmp_path / "coffee.jsgf").write_text(grammar)
    (tmp_path / "cafe.yaml").write_text(CAFE.replace("GRAMMAR", "coffee.jsgf"))
    return tmp_path / "cafe.yaml"


@pytest.fixture
def question(tmp_path):
    (tmp_path / "actions.py").write_text("def note():\n    print('noted')\n")
    (tmp_path / "question.yaml").write_text(QUESTION)
    return tmp_path / "question.yaml"


@pytest.fixture
def order(corpora):
    return corpora / "speech/coffee/audio/04b09ada.flac"


@pytest.fixture
def yes(corpora):
    return corpora / "speech/commands/audio/yes_6272b231_nohash_1.flac"


@contextmanager
def talking(devices, *arguments):
    """Gives the process, and a function that waits for its next line of JSON."""
    command = [sys.executable, "-m", "dialog", "talk", "--json", *arguments]
    with devices.running(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        try:
            yield process, lambda: json.loads(process.stdout.readline() or pytest.fail(process.stderr.read()))
        finally:
            watchdog.cancel()


def likeness(recording, text):
    """How well the best stretch of the recording follows the loudness of the text when spoken, up to 1."""
    with open_voice() as voice:
        spoken = voice.speak(text)
    wanted, heard = (s[: len(s) // 160 * 160].reshape(-1, 160).std(axis=1) for s in (spoken, recording))
    windows = np.lib.stride_tricks.sliding_window_view(heard, len(wanted))
    return max(np.corrcoef(window, wanted)[0, 1] for window in windows if window.std())


def test_a_coffee_order_through_a_microphone_and_a_speaker(devices, cafe, order, yes):
    with devices.overhear() as speaker, talking(devices, cafe) as (process, reply):
        assert reply()["say"] == "What would you like?"
        devices.say(read_audio(order))
        read_back = reply()
        assert (read_back["values"], set(read_back["confirming"])) == (ORDER, set(ORDER))
        assert all(value in read_back["say"].lower() for value in ORDER.values())
        devices.say(read_audio(yes))
        last = reply()
        assert (last["values"], last["ended"]) == (ORDER, "ordered")
        assert "yes" in last["heard"]
        assert process.wait() == 0
        played = speaker()
    assert likeness(played, read_back["say"]) > 0.8
    assert likeness(played, "Iced mocha, dark roast, a lot of sweetener. Is that right?") < 0.7


@pytest.mark.parametrize("devices", ["echo"], indirect=True)
def test_it_does_not_answer_its_own_prompt(devices, question):
    question.write_text(QUESTION.replace("timeout: 60", "timeout: 1"))
    with talking(devices, question) as (_, reply):
        reply()
        second = reply()
    assert (second["heard"], second["asking"]) == (None, "ready")


def test_ctrl_c_hangs_up(devices, question, tmp_path):
    options = ["--input-device", "pulse", "--output-device", "0", "--record", tmp_path / "call.wav"]
    with talking(devices, question, *options) as (process, reply):
        greeting = reply()
        process.send_signal(signal.SIGINT)
        assert reply()["ended"] == "hangup"
        # ALSA reports its own underruns when the machine is busy.
        errors = [line for line in process.stderr if "underrun" not in line]
        assert (process.wait(), errors) == (0, ["noted\n"])
    assert likeness(soundfile.read(tmp_path / "call.wav")[0][:, 1], greeting["say"][-14:]) > 0.8


def test_a_device_that_goes_away_is_reported(devices, question):
    with talking(devices, question) as (process, reply):
        reply()
        devices.server.kill()
        assert process.wait() == 2
        assert process.stderr.read().count("error: the ") == 1


def test_an_unknown_device_brings_a_list(devices, voxdialog, question):
    done = voxdialog("talk", question, "--output-device", "gramophone", env=devices.environment)
    assert done.returncode == 2
    assert all(part in done.stderr for part in ("'gramophone'", "--output-device", "pulse", "voxdialog chat"))


def test_with_no_device_it_says_what_to_do(devices, voxdialog, question, tmp_path):
    (tmp_path / "alsa.conf").write_text("pcm.absent { type hw card 99 }")
    environment = devices.environment | {"ALSA_CONFIG_PATH": tmp_path / "alsa.conf"}
    done = voxdialog("talk", question, env=environment)
    assert done.returncode == 2
    assert "no microphone was found" in done.stderr
    assert "voxdialog chat" in done.stderr


def test_with_no_portaudio_it_says_what_to_install(question):
    program = "import ctypes.util as c; c.find_library = lambda name: None; import dialog.cli as c; c.main()"
    done = subprocess.run([sys.executable, "-c", program, "talk", question], capture_output=True, text=True)
    assert done.returncode == 2
    assert "apt install libportaudio2" in done.stderr
    assert "voxdialog chat" in done.stderr


def test_recordings_are_the_callers_turns_and_both_sides_are_recorded(voxdialog, cafe, order, yes, tmp_path):
    # One turn, despite a wait that outlasts the silence timer; stereo, at 44.1 kHz.
    late = resample(np.pad(read_audio(order), 20 * RATE), RATE, 44_100)
    soundfile.write(tmp_path / "late.wav", np.column_stack([late, late]), 44_100)
    call = tmp_path / "call.wav"
    done = voxdialog("talk", cafe, "--audio", tmp_path / "late.wav", yes, "--record", call, "--json")
    greeting, read_back, last = map(json.loads, done.stdout.splitlines())
    assert list(greeting) == ["say", "values", "asking", "confirming", "ended", "heard", "confidence"]
    assert "house coffee" in read_back["heard"]
    assert 0.3 < read_back["confidence"] < 1
    assert (last["values"], last["ended"], done.returncode) == (ORDER, "ordered", 0)
    caller, system = soundfile.read(call, dtype="int16")[0].T
    assert read_audio(yes).tobytes() in caller.tobytes()
    assert likeness(system, read_back["say"]) > 0.9
    assert not np.any((caller != 0) & (system != 0))


def test_the_display_shows_words_confidence_and_slots(voxdialog, question, yes):
    done = voxdialog("talk", question, "--audio", yes)
    greeting, ask, heard, slots, ended = done.stdout.splitlines()
    assert (greeting, ask) == ("system  Hello [bold]there[/red].", "system  Say yes or no.")
    assert heard.startswith("   you  yes  ") and heard.endswith("%")
    assert (slots, ended, done.stderr) == (" slots  ready: true", " ended  answered", "noted\n")


def test_a_silent_file_is_silence_and_then_the_caller_hangs_up(voxdialog, question, tmp_path):
    soundfile.write(tmp_path / "silent.wav", np.zeros(RATE), RATE)
    soundfile.write(tmp_path / "empty.wav", np.zeros(0), RATE)
    done = voxdialog(
        "talk", question, "--audio", tmp_path / "silent.wav", "--audio", tmp_path / "empty.wav", "--json"
    )
    lines = list(map(json.loads, done.stdout.splitlines()))
    assert [(line["heard"], line["ended"]) for line in lines] == [(None, None)] * 3 + [(None, "hangup")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--audio a.wav missing.wav", "cannot read missing.wav"),
        ("--audio a.wav question.yaml", "cannot read this as audio"),
        ("a.wav", "after one --audio"),
        ("--audio a.wav --record ./a.wav", "would overwrite"),
        ("--audio a.wav --record question.yaml", "must end in .wav"),
        ("--audio a.wav --record nowhere/call.wav", "No such file or directory"),
        ("--audio a.wav --engine steam", "steam"),
    ],
)
def test_unusable_input_stops_the_call_before_it_starts(voxdialog, question, tmp_path, arguments, message):
    soundfile.write(tmp_path / "a.wav", np.zeros(RATE), RATE)
    done = voxdialog("talk", question, *arguments.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert len(read_audio(tmp_path / "a.wav")) == RATE
