"""A call as its channel sees it: the manager, with a clock and a back end."""

import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from dialog.call.backend import invoke
from dialog.flow import Flow
from dialog.manager import Manager
from dialog.manager.actions import End, Invoke, Listen, Say, Transfer
from dialog.manager.events import (
    CallerEvent,
    ClockRead,
    Event,
    Heard,
    HungUp,
    Keyed,
    Returned,
    Silence,
    Started,
)
from dialog.manager.values import shown


@dataclass(frozen=True)
class Reply:
    """How the call stands after a turn."""

    say: str = ""
    values: dict[str, Any] = field(default_factory=dict)
    asking: str | None = None
    confirming: tuple[str, ...] = ()
    ended: str | None = None

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"values": shown(self.values), "confirming": list(self.confirming)}


class Conversation:
    def __init__(
        self, flow: Flow, now: datetime | None = None, number: str | None = None, dialled: str | None = None
    ) -> None:
        """`now` fixes the clock. `number` is the caller's, and `dialled` the one that they called."""
        self.flow = flow
        self.manager = Manager(flow)
        self.reply = Reply()
        self._fixed_now, self._number, self._dialled = now, number, dialled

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

    def respond(self, event: CallerEvent | None) -> Iterator[Say | Listen | End]:
        """What to say, as it becomes known, and last what to wait for. None starts the call."""
        manager, said = self.manager, []
        manager.handle(ClockRead(self._now()))
        pending: Event | None = event or Started(self._now(), uuid.uuid4().hex, self._number, self._dialled)
        while pending:
            actions, pending = manager.handle(pending), None
            said += [action.text for action in actions if isinstance(action, Say) and action.text]
            self.reply = Reply(
                " ".join(said), manager.values, manager.asking, manager.confirming, manager.state.outcome
            )
            for action in actions:
                if isinstance(action, Invoke):
                    pending = invoke(self.flow.functions[action.function], action)
                elif isinstance(action, Transfer):
                    pending = Returned()  # a channel with nowhere to transfer to just ends the call
                else:
                    yield action

    def _now(self) -> datetime:
        """The time on the service's wall clock."""
        now = self._fixed_now or datetime.now(self.flow.timezone)
        return (now.astimezone(self.flow.timezone or now.tzinfo) if now.tzinfo else now).replace(tzinfo=None)
