"""The one call loop, for every audio channel."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any

from dialog.call.channel import Channel
from dialog.call.conversation import Conversation, Reply
from dialog.call.line import Line
from dialog.call.turns import Turn
from dialog.manager.actions import Listen, Say
from dialog.manager.events import CallerEvent, Heard, HungUp
from dialog.speech.audio import RATE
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
    conversation: Conversation, channel: Channel, recognizer: Recognizer, voice: Voice
) -> Iterator[CallEvent]:
    """Runs one call to its end, and gives what happens as it happens."""
    line = Line(channel)
    caller: CallerEvent | None = None
    while True:
        turn = None
        for action in conversation.respond(caller):
            if isinstance(caller, HungUp):
                continue
            if isinstance(action, Say):
                line.play(voice.speak(action.text))
                yield action
            elif isinstance(action, Listen):
                turn = Turn(action, recognizer)  # the grammar is compiled while the prompt plays
        line.finish_playing()
        yield Exchange(caller, conversation.reply)
        if turn is None:
            return
        caller = yield from _wait_for_caller(line, turn)
        yield caller


def _wait_for_caller(line: Line, turn: Turn) -> Generator[Hearing, None, CallerEvent]:
    shown = ""
    for frame in line.listen():
        if event := turn.hear(frame, line.clock / RATE):
            return event
        if (guess := turn.partial) != shown:
            shown = guess
            yield Hearing(guess)
    return HungUp()
