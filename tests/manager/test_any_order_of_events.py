"""For any order of events: a call always waits for something or ends, no function runs on a value that
waits for a yes, and a call that was saved and restored goes on identically."""

import copy
import logging
from functools import cache

from calls import EXAMPLES, MONDAY
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from dialog import load_flow
from dialog.manager import Manager
from dialog.manager.actions import End, Invoke, Listen, Transfer
from dialog.manager.events import Failed, Heard, HungUp, Keyed, Returned, Silence, Started
from dialog.manager.values import plain

ANYWHERE = "yes, yes, no, not, or, sorry, help, repeat, go back, start over, cancel, blah, more, neither, two"
PHRASES = {
    "trains": "from London, to Cardiff, Bristol, tomorrow, Euston to Cardiff Friday, the day, second, agent",
    "cafe": "two large colas, a burger, no onions, make one small, that's all, to go, remove, another",
    "bank": "12345678, 2468, 1234, balance, pay, city water, fifty dollars, the amount, nine thousand",
    "assistant": "computer lights, computer turn on the hall lights, computer timer, kitchen, off, ten",
}
MODES = ["none", "echo", "implicit", "explicit", "summary", "adaptive"]


@cache
def flow_for(name, confirm, initiative):
    return load_flow(EXAMPLES / name / "flow.yaml", confirm, initiative)


class Faults(logging.Handler):
    def emit(self, record):
        raise AssertionError(record.getMessage())


class Call(RuleBasedStateMachine):
    @initialize(
        name=st.sampled_from(sorted(PHRASES)),
        confirm=st.sampled_from(MODES),
        initiative=st.sampled_from(["mixed", "system"]),
    )
    def start(self, name, confirm, initiative):
        self.flow, self.confirm = flow_for(name, confirm, initiative), confirm
        self.phrases = f"{ANYWHERE}, {PHRASES[name]}, {PHRASES[name]}".split(", ")
        logging.getLogger("voxdialog").addHandler(faults := Faults())
        self.faults = faults
        self.begin()

    def teardown(self):
        logging.getLogger("voxdialog").removeHandler(getattr(self, "faults", None))

    def begin(self):
        self.manager, self.waiting_for = Manager(self.flow), None
        self.send(Started(MONDAY))

    def send(self, event):
        manager = self.manager
        twin = Manager.restore(self.flow, manager.save(), copy.deepcopy(manager.vault))
        was_confirming, phase = manager.confirming, manager.state.phase
        actions = manager.handle(event)
        assert twin.handle(event) == actions
        assert twin.save() == manager.save()
        assert actions or manager.state.phase == phase
        if actions:
            self.waiting_for = actions[-1]
            assert isinstance(self.waiting_for, Listen | Invoke | Transfer | End)
        if actions and isinstance(self.waiting_for, Invoke):
            self.check_agreed(was_confirming, event)
        if isinstance(self.waiting_for, End):
            self.begin()

    def check_agreed(self, was_confirming, event):
        fills = self.manager.state.position.slots
        used = [
            name
            for name in fills
            if self.manager.vault.reveal(fills[name].value) in self.waiting_for.arguments
        ]
        assert not [name for name in used if fills[name].status == "doubted"]
        if self.confirm in ("explicit", "summary"):
            assert all(fills[name].status in ("confirmed", "default") for name in used if name != "pin")
        if isinstance(event, Heard) and set(was_confirming) & set(used) and self.confirm != "none":
            assert "yes" in event.text or any(
                fills[name].status != "confirmed" for name in was_confirming if name in fills
            )

    @rule(data=st.data(), confidence=st.sampled_from([1, 1, 0.95, 0.5, 0.1]))
    def speak(self, data, confidence):
        for _ in range(3):
            words = data.draw(st.lists(st.sampled_from(self.phrases), min_size=1, max_size=3))
            self.send(Heard(" ".join(words), confidence))
            self.answer()

    @rule(keys=st.sampled_from(["1", "2", "0", "#", "12345678#2468#", "2", "123", "50#", "*"]))
    def press(self, keys):
        self.send(Keyed(keys))

    @rule()
    def answer(self):
        if isinstance(request := self.waiting_for, Invoke):
            extra = {"idempotency_key": "k"} if request.function == "pay" else {}
            self.send(
                Returned(
                    plain(
                        self.flow.functions[request.function](*request.arguments, **request.keywords, **extra)
                    )
                )
            )

    @rule(
        event=st.sampled_from(
            [Silence(), Silence(), HungUp(), Failed(), Failed(timed_out=True), Started(MONDAY)]
        )
    )
    def interrupt(self, event):
        self.send(event)

    @rule()
    def silence_ends_every_call_that_asks_something(self):
        if self.flow.path.parent.name != "assistant" and len(self.manager.state.history) > 3:
            manager = Manager.restore(self.flow, self.manager.save(), copy.deepcopy(self.manager.vault))
            for _ in range(10):
                manager.handle(Failed())
                manager.handle(Silence())
            assert manager.state.phase == "ended"


TestCall = Call.TestCase
TestCall.settings = settings(max_examples=60, stateful_step_count=25)
