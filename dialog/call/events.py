"""What happens in a spoken call, as `run_call` reports it. All that is sensitive is masked."""

from dataclasses import dataclass
from typing import Any

from dialog.call.conversation import Reply
from dialog.manager.actions import Say
from dialog.manager.events import CallerEvent, Heard


@dataclass(frozen=True)
class Hearing:
    """The recogniser's guess while the caller is still speaking."""

    text: str


@dataclass(frozen=True)
class Replying:
    """The reply to a turn is known in full, and has begun to play."""

    reply: Reply
    waited: float = 0  # seconds of silence that ended the turn
    progress: str = ""  # why so long: complete, extensible, incomplete or unknown
    guess: str = ""  # for rejected speech, the words that came closest


@dataclass(frozen=True)
class Retracted:
    """The caller carried on, so the last turn and its reply are taken back, and the turn goes on."""


@dataclass(frozen=True)
class Exchange:
    """A caller's turn and the reply to it, once that has been played. The greeting has no `caller`."""

    caller: CallerEvent | None
    reply: Reply
    interrupted: bool = False

    def as_json(self) -> dict[str, Any]:
        heard = self.caller if isinstance(self.caller, Heard) else None
        return self.reply.as_json() | {
            "heard": heard and heard.text,
            "confidence": heard and heard.confidence,
        }


CallEvent = Say | Hearing | CallerEvent | Replying | Retracted | Exchange
