"""The one call loop, for every audio channel."""

from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dialog.call.channel import Channel
from dialog.call.conversation import Conversation, Reply
from dialog.call.line import Line
from dialog.call.prompts import load_recordings
from dialog.call.turns import Turn
from dialog.manager.actions import MASK, Listen, Say
from dialog.manager.events import CallerEvent, Heard, HungUp, Keyed
from dialog.speech.audio import RATE, Samples
from dialog.speech.recognizer import Recognizer
from dialog.speech.voice import Voice


@dataclass(frozen=True)
class Hearing:
    """The recogniser's guess while the caller is still speaking."""

    text: str


@dataclass(frozen=True)
class Exchange:
    """A caller's turn and the reply to it, once that has been played. The greeting has no `caller`."""

    caller: CallerEvent | None
    reply: Reply

    def as_json(self) -> dict[str, Any]:
        heard = self.caller if isinstance(self.caller, Heard) else None
        return self.reply.as_json() | {
            "heard": heard and heard.text,
            "confidence": heard and heard.confidence,
        }


CallEvent = Say | Exchange | Hearing | CallerEvent


def run_call(
    conversation: Conversation,
    channel: Channel,
    recognizer: Recognizer,
    voice: Voice,
    recordings: Mapping[Path, Samples] | None = None,
) -> Iterator[CallEvent]:
    """Runs one call to its end, and gives what happens as it happens, with all that is sensitive masked.

    `recordings` is the result of `load_recordings`, for calls that share it.
    """
    recordings = load_recordings(conversation.flow) if recordings is None else recordings
    try:
        yield from _exchanges(conversation, Line(channel), recognizer, voice, recordings)
    except (Exception, GeneratorExit):
        conversation.hang_up()
        raise


def _exchanges(
    conversation: Conversation,
    line: Line,
    recognizer: Recognizer,
    voice: Voice,
    recordings: Mapping[Path, Samples],
) -> Iterator[CallEvent]:
    caller: CallerEvent | None = None
    shown: CallerEvent | None = None
    was_sensitive = False
    while True:
        turn = None
        for action in conversation.respond(caller):
            if isinstance(caller, HungUp):
                continue
            if isinstance(action, Say):
                audio = action.audio
                line.play(recordings[audio] if audio else voice.speak(action.text, action.sensitive), action)
                yield replace(action, text=action.text and action.shown)
            elif isinstance(action, Listen):
                turn = Turn(action, recognizer)  # the grammar is compiled while the prompt plays
        # A secret may begin during the prompt before its turn, and run on into the one after.
        line.conceal_caller(was_sensitive or bool(turn and turn.sensitive))
        line.finish_playing()
        yield Exchange(shown, replace(conversation.reply, say=conversation.reply.shown))
        if turn is None:
            return
        line.conceal_caller(turn.sensitive)
        caller = yield from _wait_for_caller(line, turn)
        shown, was_sensitive = _masked(caller) if turn.sensitive else caller, turn.sensitive
        yield shown


def _wait_for_caller(line: Line, turn: Turn) -> Generator[Hearing, None, CallerEvent]:
    shown = ""
    for frame in line.listen():
        if event := turn.hear(frame, line.clock / RATE):
            if turn.spare_keys:
                line.keep_for_next_turn(replace(frame, keys=turn.spare_keys))
            return event
        if not turn.sensitive and (guess := turn.partial) != shown:
            shown = guess
            yield Hearing(guess)
    return HungUp()


def _masked(event: CallerEvent) -> CallerEvent:
    if isinstance(event, Heard):
        return Heard(event.text and MASK, event.confidence)
    return Keyed(MASK) if isinstance(event, Keyed) else event
