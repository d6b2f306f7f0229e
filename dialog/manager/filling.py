"""Applies an answer to the open form: validate, then commit."""

from dataclasses import replace
from typing import Any

from dialog.flow import schema
from dialog.manager.answer import Answer
from dialog.manager.context import Context
from dialog.manager.records import first_gap
from dialog.manager.state import Ambiguity, Candidate, Fill, Question, Status


def clear_form(context: Context, keep: bool) -> None:
    form, results = context.form, context.state.position.results
    for name in form.slots:
        preset = results.pop(name, None)
        kept = keep and name in form.spec.keep
        if kept and preset is not None:
            context.fills[name] = Fill(preset, status="confirmed")
        elif not (kept and name in context.fills):
            _reset(context, name)
    settle_conditions(context)


def _reset(context: Context, name: str) -> None:
    context.fills.pop(name, None)
    if (default := context.form.slots[name].default(context.state.now)) is not None:
        context.fills[name] = Fill(context.seal(name, default), status="default")


def settle_conditions(context: Context) -> None:
    """An inactive slot holds nothing, and one that becomes active gets its default."""
    for slot in context.form.slots.values():
        if not slot.spec.if_:
            continue
        if not context.is_active(slot):
            context.fills.pop(slot.name, None)
        elif slot.name not in context.fills and slot.name not in context.frame.setbacks:
            _reset(context, slot.name)


class Filling:
    def __init__(self, context: Context, question: Question, answer: Answer) -> None:
        self._context, self._question, self._answer = context, question, answer
        self._frame, self._fills, self._form = context.frame, context.fills, context.form
        self._before = dict(context.fills)
        under_review = question.slots if question.reviews_values else self._frame.just_read
        self._in_question = [name for name in under_review if name in self._fills]
        self._changes = {name: value for name, value in answer.values.items() if self._is_new(name, value)}
        self._wanted: Question | None = None

    def _is_new(self, name: str, value: Any) -> bool:
        return (
            name not in self._fills or self._context[name] != value or self._fills[name].status == "default"
        )

    def apply(self) -> Question | None:
        """Gives the next question, if the answer itself decides that."""
        answer = self._answer
        confidence = self._settle_ambiguity()
        for candidate in answer.negated:
            self._negate(self._sealed(candidate))
        for name in answer.named:
            self._deny(name)
        if self._question.kind in ("more", "edit"):
            self._take_reply_to_more()
        else:
            self._take_verdict()
        for name, value in self._changes.items():
            self._change(
                name,
                value,
                confidence
                if self._question.kind == "which"
                else answer.slot_confidences.get(name, confidence),
            )
        if answer.ends_list:
            self._close_lists()
        for name, refusal in answer.refusals.items():
            self._context.prompter.tell(refusal.reason, **refusal.details)
            self._restore(name)
            if name not in self._fills:
                self._wanted = self._wanted or Question("slot", (name,))
        self._frame.just_given = tuple(self._changes)
        settle_conditions(self._context)
        self._run_checks()
        settle_conditions(self._context)
        return self._wanted

    def _sealed(self, candidate: Candidate) -> Candidate:
        return Candidate(candidate.slot, self._context.seal(candidate.slot, candidate.value))

    def _settle_ambiguity(self) -> float:
        """Gives the confidence of this turn's values."""
        answer, frame = self._answer, self._frame
        confidence = answer.confidence
        if self._question.kind == "which":
            confidence = min(confidence, frame.ambiguities[0].confidence)
            if answer.verdict is False or answer.values or answer.ambiguous:
                frame.ambiguities = frame.ambiguities[1:]
            answer.verdict = None
        frame.ambiguities += tuple(
            Ambiguity(tuple(map(self._sealed, each)), confidence) for each in answer.ambiguous
        )
        return confidence

    def _take_reply_to_more(self) -> None:
        if self._answer.verdict is not None and not self._objects_to_something():
            self._answer.ends_list = not self._answer.verdict
            self._wanted = Question("slot", self._question.slots) if self._answer.verdict else None

    def _take_verdict(self) -> None:
        answer, in_question = self._answer, self._in_question
        if self._question.kind == "change" and not self._objects_to_something():
            self._mark(in_question, "doubted")  # "nothing, it was right after all"
        elif answer.verdict:
            refused_or_changed = self._changes.keys() | answer.refusals.keys()
            self._mark([name for name in in_question if name not in refused_or_changed], "confirmed")
        elif answer.verdict is False and len(in_question) == 1:
            if in_question[0] in answer.values and in_question[0] not in self._changes:  # "no, York", of York
                self._mark(in_question, "doubted")
            elif not (answer.named or answer.negated):  # unless the caller says that something else is wrong
                self._deny(in_question[0])
        elif answer.verdict is False and in_question and not self._objects_to_something():
            self._wanted = Question("change", tuple(in_question))

    def _objects_to_something(self) -> bool:
        answer = self._answer
        return bool(self._changes or answer.refusals or answer.named or answer.negated or answer.ambiguous)

    def _change(self, name: str, value: Any, confidence: float) -> None:
        slot, old, seal = self._form.slots[name], self._fills.get(name), self._context.seal
        if not slot.is_list:
            if name in self._in_question:
                self._deny(name)
            others = tuple(seal(name, other) for other in self._answer.alternatives.get(name, ()))
            self._fills[name] = Fill(seal(name, value), confidence, alternatives=others)
        elif value or self._answer.ends_list or not slot.is_required:
            unread = old if old and old.status == "new" and not self._question.reviews_values else None
            self._fills[name] = Fill(
                seal(name, value),
                min(confidence, unread.confidence) if unread else confidence,
                is_open=old.is_open if old else slot.is_required,
                previous=unread.previous if unread else old and old.value,
            )
        else:
            self._fills.pop(name, None)

    def _close_lists(self) -> None:
        for name in {*self._question.slots, *self._changes}:
            if self._form.slots[name].is_list:
                self._fills[name] = replace(
                    self._fills.get(name) or Fill([], self._answer.confidence), is_open=False
                )

    def _mark(self, names: list[str], status: Status) -> None:
        for name in names:
            if name in self._fills:
                self._fills[name] = replace(self._fills[name], status=status)

    def _negate(self, candidate: Candidate) -> None:
        if candidate.slot in self._fills and self._fills[candidate.slot].value == candidate.value:
            self._deny(candidate.slot)
        else:
            self._frame.denied = (*self._frame.denied[-50:], candidate)

    def _deny(self, name: str) -> None:
        slot, fill = self._form.slots[name], self._fills.get(name)
        if fill is None:
            return
        self._frame.setbacks += (name,)
        if not slot.is_list:
            del self._fills[name]
            self._frame.denied += (Candidate(name, fill.value),)
            if fill.status != "default" and not slot.spec.ask:
                _reset(self._context, name)
        elif name in self._changes:
            return
        elif fill.is_open and name not in self._answer.named:  # only the latest change is wrong
            del self._fills[name]
            self._fills.update(
                {name: Fill(fill.previous, status="read", is_open=True)} if fill.previous else {}
            )
        else:
            self._fills[name] = replace(fill, status="new", is_open=True, previous=None)
            self._wanted = Question("edit", (name,))

    def _restore(self, name: str) -> None:
        """A change was refused, so the earlier value stays. If the caller objected to it, it needs a yes."""
        frame, earlier = self._frame, self._before.get(name)
        earlier = earlier if earlier and earlier.status != "default" else None  # the caller wanted another
        if earlier and Candidate(name, earlier.value) in frame.denied:
            frame.denied = tuple(other for other in frame.denied if other != Candidate(name, earlier.value))
            self._fills[name] = replace(earlier, status="doubted")
        else:
            frame.setbacks += (name,)
            self._fills.pop(name, None)
            self._fills.update({name: earlier} if earlier else {})

    def _run_checks(self) -> None:
        changed = set(self._changes)
        replaced = {
            name for name in changed if name in self._before and self._before[name].status != "default"
        }
        while check := next((check for check in self._form.spec.checks if self._fails(check, changed)), None):
            self._context.prompter.speak(check.say)
            involved = [name for name in self._form.slots if name in check.require.names]
            if refused := [name for name in involved if name in replaced]:
                for name in refused:
                    self._restore(name)
                replaced.difference_update(refused)
            else:
                name = str(check.reask or involved[-1])
                self._fills.pop(name, None)
                self._frame.setbacks += (name,)
                self._wanted = self._wanted or Question("slot", (name,))

    def _fails(self, check: schema.Check, changed: set[str]) -> bool:
        involved = check.require.names & self._form.slots.keys()
        if not (involved & changed and involved <= self._fills.keys()):
            return False
        slots = [self._form.slots[name] for name in involved]
        if any(
            first_gap(self._context, slot) or self._context[slot.name] == slot.spec.dont_care
            for slot in slots
        ):
            return False
        return not check.require.evaluate(self._context)
