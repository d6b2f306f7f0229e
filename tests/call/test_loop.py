"""Turn-taking, in a simulated room."""

import numpy as np
import pytest
from room import Room

from dialog.call import turns
from dialog.call.conversation import Conversation
from dialog.call.loop import Exchange, Hearing, run_call
from dialog.flow import load_flow
from dialog.manager.events import Heard, HungUp, Keyed, Silence
from dialog.speech.audio import RATE, read_audio
from dialog.speech.recognizer import load_recognizer
from dialog.speech.voice import open_voice

QUESTION = """
confirm: none
flows:
  main:
    - form:
        slots:
          ready:
            type: boolean
            ask: This question takes longer to ask than the caller is given to answer it. Yes or no?
            timeout: 2
    - end: answered
"""


@pytest.fixture(scope="module")
def call(tmp_path_factory):
    """Runs a flow in a room. Gives each event with the time at which it came."""
    path = tmp_path_factory.mktemp("flow") / "flow.yaml"
    recognizer = load_recognizer()

    def run(room, flow=QUESTION):
        path.write_text(flow)
        events = run_call(Conversation(load_flow(path)), room, recognizer, voice)
        return [(event, room.clock / RATE) for event in events]

    with open_voice() as voice:
        yield run


@pytest.fixture(scope="module")
def yes(corpora):
    samples = read_audio(corpora / "speech/commands/audio/yes_6272b231_nohash_1.flac")
    return samples[round(0.43 * RATE) : round(0.8 * RATE)]  # the word itself


def first_turn(events, room):
    """What the caller did, and how long after the first prompt that was decided."""
    event, time = next(pair for pair in events if isinstance(pair[0], Heard | Keyed | Silence | HungUp))
    return event, time - room.prompts[0][1] / RATE


def test_the_silence_timer_starts_when_playback_ends(call):
    room = Room(echo=1, delay=0.3, ringing=0.4)
    events = call(room)
    assert first_turn(events, room) == (Silence(), pytest.approx(2, abs=0.05))
    assert events[-1][0].reply.ended == "gave_up"
    assert not [event for event, _ in events if isinstance(event, Heard | Hearing)]
    assert room.clock >= room.prompts[-1][1]  # the goodbye was played to its end


@pytest.mark.parametrize(("echo", "start"), [(0, -0.2), (0.3, 0.1), (0.3, 1.7)])
def test_a_short_yes_ends_the_turn_after_a_pause(call, yes, echo, start):
    room = Room([[(start, yes)]], echo=echo)
    events = call(room)
    heard, time = first_turn(events, room)
    assert heard.text == "yes"
    assert time == pytest.approx(start + len(yes) / RATE + turns.PAUSE_AFTER_ANSWER, abs=0.2)
    assert events[-1][0].as_json()["values"] == {"ready": True}


def test_a_click_does_not_cancel_the_timer(call):
    room = Room([[(1, np.full(80, 20_000))]])
    assert first_turn(call(room), room) == (Silence(), pytest.approx(2, abs=0.05))


def test_endless_speech_has_a_deadline(call, yes, monkeypatch):
    monkeypatch.setattr(turns, "LONGEST_SPEECH", 4)
    room = Room([[(0.5, np.tile(yes, 30))]], patience=14)
    heard, time = first_turn(call(room), room)
    assert isinstance(heard, Heard)
    assert time == pytest.approx(4.5, abs=0.4)


@pytest.mark.parametrize(
    ("presses", "keys", "time"),
    [
        ([(1.5, "1"), (4, "2")], "12", 4 + turns.BETWEEN_KEYS),
        ([(0.1, "1"), (0.3, "#")], "1#", 0.3),
        ([(-1, "1#")], "1#", 0),
    ],
)
def test_keys_have_their_own_timer(call, presses, keys, time):
    room = Room([presses])
    assert first_turn(call(room), room) == (Keyed(keys), pytest.approx(time, abs=0.05))


@pytest.mark.parametrize("patience", [1, 6])
def test_a_hang_up_ends_the_call_with_nothing_more_said(call, patience):
    room = Room(patience=patience)
    last = call(room)[-1][0]
    assert isinstance(last, Exchange)
    assert (last.caller, last.reply.ended, len(room.prompts)) == (HungUp(), "hangup", 1)


def test_prompts_in_a_row_have_a_pause_between_them(call):
    alone, after_another = Room(), Room()
    call(alone, "flows: {main: [say: Goodbye.]}")
    call(after_another, "flows: {main: [say: Hello., say: Goodbye.]}")
    assert np.diff(after_another.prompts[1]) - np.diff(alone.prompts[0]) > 0.2 * RATE
