import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from dialog.errors import InputError
from dialog.speech.audio import RATE
from dialog.speech.voice import CachedVoice, open_voice
from dialog.speech.voice_pyttsx3 import Pyttsx3Voice


@pytest.fixture(scope="module")
def voice():
    with closing(Pyttsx3Voice("en-US")) as voice:
        yield voice


def seconds(voice, text):
    return len(voice.speak(text)) / RATE


def test_a_prompt_is_sound_from_its_first_sample_to_its_last(voice, capfd):
    samples = voice.speak("Where would you like to go?")
    assert samples.dtype == np.int16
    assert 1 < len(samples) / RATE < 2
    assert min(abs(samples[0]), abs(samples[-1])) > 50
    assert capfd.readouterr() == ("", "")


def test_prompts_in_quick_succession_are_each_whole(voice):
    short, long = "Yes.", "From York, to Leeds, on Tuesday the second of March. Is that right?"
    for _ in range(25):
        assert 0.2 < seconds(voice, short) < 0.7
        assert 3 < seconds(voice, long) < 6


def test_every_worker_speaks_at_the_same_pace(voice):
    text = "Where would you like to go?"
    for _ in range(6):
        with open_voice() as fresh:
            assert seconds(fresh, text) == pytest.approx(seconds(voice, text), rel=0.02)


@pytest.mark.parametrize("text", ["", " \n", ".", "\0"])
def test_nothing_to_say_is_no_sound(voice, text):
    assert len(voice.speak(text)) == 0


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("[[Oxford Leeds 1234]]", "Oxford Leeds 1234"),
        ("a <!-- Oxford Leeds York -->", "a Oxford Leeds York"),
        ("<audio src='Oxford Leeds York'/>", "audio Oxford Leeds York"),
        ("\x01450S Oxford Leeds York", "450S Oxford Leeds York"),
        ("Oxford\0Leeds\ud800York", "Oxford Leeds York"),
    ],
)
def test_markup_is_read_as_text(voice, text, plain):
    assert seconds(voice, text) > 0.9 * seconds(voice, plain)


def test_an_endless_prompt_is_refused(voice):
    with pytest.raises(InputError, match="over the limit"):
        voice.speak("word " * 5000)


def test_the_language_picks_the_voice():
    lengths = {}
    for language in ("en-US", "en-AU", "cs-CZ"):
        with open_voice(language) as voice:
            lengths[language] = seconds(voice, "1444")
    assert lengths["en-AU"] == pytest.approx(lengths["en-US"], abs=0.02)
    assert lengths["cs-CZ"] != pytest.approx(lengths["en-US"], abs=0.1)


def test_a_language_with_no_voice_is_named():
    with open_voice("xx-YY") as voice, pytest.raises(InputError, match="no installed voice speaks 'xx-YY'"):
        voice.speak("Hello")


@pytest.mark.parametrize("mishap", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_hung_worker_is_replaced(mishap):
    with closing(Pyttsx3Voice("en-US", deadline=4)) as voice:
        voice.speak("One")
        first = voice._worker
        os.kill(first.pid, mishap)
        assert seconds(voice, "Two") > 0.1
    assert first.returncode == -signal.SIGKILL
    assert voice._worker.returncode == 0


def test_nothing_outlives_a_killed_program(tmp_path):
    program = """if True:
        import os
        from dialog.speech.voice import open_voice
        with open_voice() as voice:
            print(len(voice.speak("Your PIN is 1234")) > 0, flush=True)
            os.kill(os.getpid(), 9)"""
    # The worker shares standard error, so this only returns once the worker is gone too.
    done = subprocess.run(
        [sys.executable, "-c", program],
        capture_output=True,
        timeout=60,
        env=os.environ | {"TMPDIR": tmp_path},
    )
    assert (done.stdout, done.stderr) == (b"True\n", b"")
    assert not list(tmp_path.iterdir())


def test_the_cache_drops_the_prompt_used_longest_ago(voice):
    cached = CachedVoice(voice, max_seconds=2.5 * seconds(voice, "Where to, 1?"))
    first, second = cached.speak("Where to, 1?"), cached.speak("Where to, 2?")
    assert cached.speak("Where to, 1?") is first
    cached.speak("Where to, 3?")
    assert cached.speak("Where to, 1?") is first
    assert cached.speak("Where to, 2?") is not second


def test_threads_share_a_voice(voice):
    texts = ["Yes.", "From York, to Leeds, on Tuesday."] * 6
    with open_voice() as shared, ThreadPoolExecutor(6) as pool:
        sounds = list(pool.map(shared.speak, texts))
    assert sounds[0] is sounds[2]
    for text, sound in zip(texts, sounds, strict=True):
        assert len(sound) / RATE == pytest.approx(seconds(voice, text), rel=0.1)


def test_a_synthesis_does_not_hold_up_a_cached_prompt(voice):
    started, release = threading.Event(), threading.Event()

    class Stalling:
        def speak(self, text, sensitive=False):
            if text == "Slow":
                started.set()
                assert release.wait(20)
            return voice.speak(text)

    cached = CachedVoice(Stalling())
    ready = cached.speak("Ready")
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(cached.prepare, "Slow")
        started.wait(20)
        assert cached.speak("Ready") is ready
        release.set()
        assert slow.result()


def test_preparing_never_pushes_a_prompt_out(voice):
    cached = CachedVoice(voice, max_seconds=1.5 * seconds(voice, "Where to, 1?"))
    first = cached.speak("Where to, 1?")
    assert not cached.prepare("Where to, 2?")
    assert cached.speak("Where to, 1?") is first
