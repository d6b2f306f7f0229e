import numpy as np
import pytest
from room import Room

from dialog.call.line import Line
from dialog.manager.actions import Say
from dialog.speech.audio import RATE
from dialog.speech.voice import open_voice

PROMPTS = ["Yes?", "Where to?", "From York, to Leeds, on Tuesday the second of March. Is that right?"]


@pytest.fixture(scope="module")
def voice():
    with open_voice() as voice:
        yield voice


def heard_after(prompts, room):
    """All that the line passes on after the last of the prompts."""
    line = Line(room)
    for prompt in prompts:
        line.play(prompt)
        line.finish_playing()
        heard = []
        for frame in line.listen():
            heard.append(frame.samples)
            if line.clock > 2 * RATE:
                break
    return np.concatenate(heard).astype(float)


def energy(samples):
    return np.square(samples, dtype=float).sum()


@pytest.mark.parametrize("text", PROMPTS)
@pytest.mark.parametrize("delay", [-0.1, 0, 0.15, 0.4, 0.5])
@pytest.mark.parametrize("echo", [0.02, 1.5])
@pytest.mark.parametrize("ringing", [0, 0.3, 0.6])
def test_the_system_never_hears_its_own_prompt(voice, text, delay, echo, ringing):
    room = Room(echo=echo, delay=delay, ringing=ringing, patience=20)
    room.clock = RATE
    assert abs(heard_after([voice.speak(text)], room)).max() < 60


@pytest.mark.parametrize("text", PROMPTS)
@pytest.mark.parametrize("answer", ["no", "Oxford", "to Leeds tomorrow"])
@pytest.mark.parametrize(("echo", "start"), [(0, -0.3), (0, -0.1), (0, 0), (0, 0.2), (0.5, 0.06), (0.5, 0.3)])
def test_a_prompt_reply_is_heard_from_its_start(voice, text, answer, echo, start):
    reply = voice.speak(answer)
    room = Room([[], [(start, reply)]], echo=echo, patience=20)
    heard = heard_after([voice.speak("What journey would you like?"), voice.speak(text)], room)
    assert energy(heard) == pytest.approx(energy(reply), rel=0.002)


@pytest.mark.parametrize("pause", [0.1, 2])
def test_a_pause_is_played_and_lets_no_echo_in(voice, pause):
    room, prompt = Room(echo=1, delay=0.4, ringing=0.3, patience=10), voice.speak(PROMPTS[2])
    line = Line(room)
    line.play(prompt)
    line.play(prompt[:0], Say("", pause))
    line.finish_playing()
    assert room.prompts[-1][1] == len(prompt) + pause * RATE
    assert abs(np.concatenate([frame.samples for frame in line.listen()])).max() < 60


def test_a_speaker_that_never_finishes_is_not_waited_for(voice):
    room = Room(patience=200)
    room.play = lambda samples: None
    line = Line(room)
    line.play(voice.speak("Hello"))
    line.finish_playing()
    assert next(line.listen(), None) is not None
