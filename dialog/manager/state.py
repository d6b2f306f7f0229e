"""Where a call stands. All of it can be written as JSON."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from dialog.manager.values import Value

Phase = Literal["new", "running", "listening", "waiting", "ended"]


@dataclass(frozen=True)
class Fill:
    """A slot's value, and how far the caller has vouched for it.

    `new` is not yet read back, and `read` is. `doubted` needs a yes in any mode.
    """

    value: Value
    confidence: float = 1.0
    status: Literal["default", "new", "read", "doubted", "confirmed"] = "new"


@dataclass(frozen=True)
class Candidate:
    slot: str
    value: Value


@dataclass(frozen=True)
class Ambiguity:
    """Words that could fill more than one slot."""

    candidates: tuple[Candidate, ...]
    confidence: float


@dataclass(frozen=True)
class Question:
    kind: Literal["opening", "slot", "confirm", "summary", "change", "which", "cancel"]
    slots: tuple[str, ...] = ()
    carried: tuple[str, ...] = ()
    """The slots that its wording reads back."""

    @property
    def wants_yes_or_no(self) -> bool:
        return self.kind in ("confirm", "summary", "cancel")

    @property
    def reviews_values(self) -> bool:
        return self.kind in ("confirm", "summary", "change")


@dataclass
class Frame:
    """A place in a list of steps. The other fields belong to the form there, while it is open.

    They are all immutable, so a shallow copy is a snapshot.
    """

    block: str
    index: int = 0
    question: Question | None = None
    set_aside: Question | None = None
    """What was being asked before "Do you want to cancel?"."""
    just_read: tuple[str, ...] = ()
    just_given: tuple[str, ...] = ()
    ambiguities: tuple[Ambiguity, ...] = ()
    denied: tuple[Candidate, ...] = ()
    setbacks: tuple[str, ...] = ()
    """A slot's name for each time that its value was denied or refused."""

    @property
    def address(self) -> str:
        return f"{self.block}/{self.index}"


@dataclass
class Position:
    """All that `go back` restores."""

    stack: list[Frame] = field(default_factory=list)
    slots: dict[str, Fill] = field(default_factory=dict)
    results: dict[str, Value] = field(default_factory=dict)
    finished: tuple[Finished, ...] = ()
    """The forms whose slots can still be corrected, oldest first."""
    parked: dict[str, dict[str, Fill]] = field(default_factory=dict)
    """By address, the answers to forms that a correction has stepped back over."""

    def snapshot(self) -> Position:
        return Position(
            list(map(copy, self.stack)),
            dict(self.slots),
            dict(self.results),
            self.finished,
            dict(self.parked),
        )


@dataclass(frozen=True)
class Finished:
    """A form, as the stack and the results were when it closed."""

    stack: tuple[Frame, ...]
    results: dict[str, Value]

    @property
    def address(self) -> str:
        return self.stack[-1].address


@dataclass
class CallState:
    version: Literal[1] = 1
    phase: Phase = "new"
    call_id: str = ""
    now: datetime = datetime.min
    caller: dict[str, str | None] = field(default_factory=dict)
    position: Position = field(default_factory=Position)
    history: list[Position] = field(default_factory=list)
    """The position before each recent answer."""
    read_at_close: tuple[str, ...] = ()
    """Slots that were read back as their form closed, which the next turn can deny."""
    repeatable: list[str] = field(default_factory=list)
    """What the flow has said since the last answer, apart from the question."""
    failures: int = 0
    effort: int = 0
    """Steps run since the caller's last turn."""
    errors: int = 0
    """Faults in the flow since then."""
    caller_gone: bool = False
    hangup_handled: bool = False
    outcome: str | None = None
