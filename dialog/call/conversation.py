"""A call as its channel sees it: the manager, with a clock and a back end."""

import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from dialog.call.backend import Job
from dialog.flow import Flow
from dialog.manager import Manager
from dialog.manager.actions import Action, End, Invoke, Listen, Say, Transfer
from dialog.manager.events import (
    CallerEvent,
    ClockRead,
    Event,
    Failed,
    Heard,
    HungUp,
    Interrupted,
    Keyed,
    Returned,
    Silence,
    Started,
)
from dialog.manager.values import shown


@dataclass(frozen=True)
class Reply:
    """How the call stands after a turn."""

    say: str = field(default="", repr=False)  # for the caller alone
    values: dict[str, Any] = field(default_factory=dict)
    asking: str | None = None
    confirming: tuple[str, ...] = ()
    ended: str | None = None
    shown: str = ""  # `say` with sensitive prompts masked, for screens and logs

    def as_json(self) -> dict[str, Any]:
        return {
            "say": self.say,
            "values": shown(self.values),
            "asking": self.asking,
            "confirming": list(self.confirming),
            "ended": self.ended,
        }


class Conversation:
    def __init__(
        self, flow: Flow, now: datetime | None = None, number: str | None = None, dialled: str | None = None
    ) -> None:
        """`now` fixes the clock. `number` is the caller's, and `dialled` the one that they called."""
        self.flow = flow
        self.manager = Manager(flow)
        self.reply = Reply()
        self._fixed_now, self._number, self._dialled = now, number, dialled
        # Outlives a turn that is interrupted, so that the hang-up after it learns the function's result.
        self._awaited: Callable[[], Returned | Failed] | None = None
        self._before: tuple[Manager, Reply] | None = None  # unless the last turn ran a function

    def start(self) -> Reply:
        return self.send(None)

    def hear(self, text: str, confidence: float = 1.0) -> Reply:
        return self.send(Heard(text, confidence))

    def press(self, keys: str) -> Reply:
        return self.send(Keyed(keys))

    def silence(self) -> Reply:
        return self.send(Silence())

    def hang_up(self) -> Reply:
        return self.send(HungUp())

    def send(self, event: CallerEvent | None) -> Reply:
        for _ in self.respond(event):
            pass
        return self.reply

    @property
    def is_waiting(self) -> bool:
        """Whether a function is running, for which `respond` will wait after its prompts."""
        return self._awaited is not None

    def preview(self, event: CallerEvent) -> list[Action]:
        """What the manager would do, up to the first function. Nothing is run or changed."""
        return self.manager.copy().handle(event)

    @property
    def can_retract(self) -> bool:
        return self._before is not None

    def retract(self) -> None:
        """Takes the last turn back."""
        assert self._before
        (self.manager, self.reply), self._before = self._before, None

    def respond(
        self, event: CallerEvent | None, missed_readback: bool = False
    ) -> Iterator[Say | Listen | End]:
        """What to say, as it becomes known, and last what to wait for. None starts the call."""
        # The turn runs on a copy, so that `retract` has the old manager, and its `Listen` stays good.
        self._before = self.manager, self.reply
        self.manager = manager = self.manager.copy()
        said: list[Say] = []
        if missed_readback:
            manager.handle(Interrupted())
        manager.handle(ClockRead(self._now()))
        pending: Event | None = event or Started(self._now(), uuid.uuid4().hex, self._number, self._dialled)
        while pending:
            actions = manager.handle(pending)
            for action in actions:
                if isinstance(action, Invoke):  # it starts first, and runs while the prompts are spoken
                    job = Job(self.flow.functions[action.function], action)
                    self._awaited = job.wait  # before the start, which Ctrl-C may interrupt
                    job.start()
                    self._before = None
                elif isinstance(action, Transfer):
                    self._awaited = Returned  # a channel with nowhere to transfer to just ends the call
                    self._before = None
            said += [action for action in actions if isinstance(action, Say) and action.text]
            self.reply = Reply(
                " ".join(say.text for say in said),
                manager.values,
                manager.asking,
                manager.confirming,
                manager.state.outcome,
                " ".join(say.shown for say in said),
            )
            yield from (action for action in actions if isinstance(action, Say | Listen | End))
            pending = self._awaited() if self._awaited else None
            self._awaited = None

    def _now(self) -> datetime:
        """The time on the service's wall clock."""
        now = self._fixed_now or datetime.now(self.flow.timezone)
        return (now.astimezone(self.flow.timezone or now.tzinfo) if now.tzinfo else now).replace(tzinfo=None)
