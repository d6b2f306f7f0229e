"""Applies an answer to the open form: validate, then commit."""

from dataclasses import replace
from typing import Any

from dialog.flow import schema
from dialog.manager.context import Context
from dialog.manager.state import Ambiguity, Candidate, Fill, Question
from dialog.manager.understanding import Answer


def clear_form(context: Context, keep: bool) -> None:
    form, results = context.form, context.state.position.results
    for name in form.slots:
        preset = results.pop(name, None)
        kept = keep and name in form.spec.keep
        if kept and preset is not None:
            context.fills[name] = Fill(preset, status="confirmed")
        elif not (kept and name in context.fills):
            _reset(context, name)


def _reset(context: Context, name: str) -> None:
    context.fills.pop(name, None)
    if (default := context.form.slots[name].default(context.state.now)) is not None:
        context.fills[name] = Fill(default, status="default")


class Filling:
    def __init__(self, context: Context, question: Question, answer: Answer) -> None:
        self._context, self._question, self._answer = context, question, answer
        self._frame, self._fills, self._form = context.frame, context.fills, context.form
        self._before = dict(context.fills)
        under_review = question.slots if question.reviews_values else self._frame.just_read
        self._in_question = [name for name in under_review if name in self._fills]
        self._changes = {name: value for name, value in answer.values.items() if self._is_new(name, value)}

    def _is_new(self, name: str, value: Any) -> bool:
        fill = self._fills.get(name)
        return fill is None or fill.value != value or fill.status == "default"

    def apply(self) -> Question | None:
        """Gives the next question, if the answer itself decides that."""
        answer = self._answer
        confidence = self._settle_ambiguity()
        for candidate in answer.negated:
            self._negate(candidate)
        for name in answer.named:
            self._deny(name)
        if self._question.kind == "change" and not self._objects_to_something():
            self._mark(self._in_question, "doubted")  # "nothing, it was right after all"
        elif answer.verdict:
            refused_or_changed = self._changes.keys() | answer.refusals.keys()
            self._mark([name for name in self._in_question if name not in refused_or_changed], "confirmed")
        elif answer.verdict is False and len(self._in_question) == 1:
            self._disagree(self._in_question[0])
        elif answer.verdict is False and self._in_question and not self._objects_to_something():
            return Question("change", tuple(self._in_question))

        for name, value in self._changes.items():
            if name in self._in_question:
                self._deny(name)
            self._fills[name] = Fill(value, confidence)
        for name, refusal in answer.refusals.items():
            self._context.say(self._context.wording(refusal.reason, **refusal.details))
            self._restore(name)
        self._frame.just_given = tuple(self._changes)
        refused = [Question("slot", (name,)) for name in answer.refusals if name not in self._fills]
        return self._run_checks() or next(iter(refused), None)

    def _settle_ambiguity(self) -> float:
        """Gives the confidence of this turn's values."""
        answer, frame = self._answer, self._frame
        confidence = answer.confidence
        if self._question.kind == "which":
            confidence = min(confidence, frame.ambiguities[0].confidence)
            if answer.verdict is False or answer.values or answer.ambiguous:
                frame.ambiguities = frame.ambiguities[1:]
            answer.verdict = None
        frame.ambiguities += tuple(Ambiguity(candidates, confidence) for candidates in answer.ambiguous)
        return confidence

    def _objects_to_something(self) -> bool:
        answer = self._answer
        return bool(self._changes or answer.refusals or answer.named or answer.negated or answer.ambiguous)

    def _disagree(self, name: str) -> None:
        answer = self._answer
        if name in answer.values and name not in self._changes:  # "no, York", of York
            self._mark([name], "doubted")
        elif not (answer.named or answer.negated):  # unless the caller says that something else is wrong
            self._deny(name)

    def _mark(self, names: list[str], status: Any) -> None:
        for name in names:
            if name in self._fills:
                self._fills[name] = replace(self._fills[name], status=status)

    def _negate(self, candidate: Candidate) -> None:
        if candidate.slot in self._fills and self._fills[candidate.slot].value == candidate.value:
            self._deny(candidate.slot)
        else:
            self._frame.denied += (candidate,)

    def _deny(self, name: str) -> None:
        if fill := self._fills.pop(name, None):
            self._frame.denied += (Candidate(name, fill.value),)
            self._frame.setbacks += (name,)
            if fill.status != "default" and not self._form.slots[name].spec.ask:
                _reset(self._context, name)

    def _restore(self, name: str) -> None:
        """A change was refused, so the earlier value stays. If the caller objected to it, it needs a yes."""
        frame, earlier = self._frame, self._before.get(name)
        if earlier and Candidate(name, earlier.value) in frame.denied:
            frame.denied = tuple(other for other in frame.denied if other != Candidate(name, earlier.value))
            self._fills[name] = replace(earlier, status="doubted")
        else:
            frame.setbacks += (name,)
            self._fills.pop(name, None)
            self._fills.update({name: earlier} if earlier else {})

    def _run_checks(self) -> Question | None:
        changed, question = set(self._changes), None
        replaced = {
            name for name in changed if name in self._before and self._before[name].status != "default"
        }
        while check := next((check for check in self._form.spec.checks if self._fails(check, changed)), None):
            self._context.say(self._context.render(check.say))
            involved = [name for name in self._form.slots if name in check.require.names]
            if refused := [name for name in involved if name in replaced]:
                for name in refused:
                    self._restore(name)
                replaced.difference_update(refused)
            else:
                name = str(check.reask or involved[-1])
                self._fills.pop(name, None)
                self._frame.setbacks += (name,)
                question = question or Question("slot", (name,))
        return question

    def _fails(self, check: schema.Check, changed: set[str]) -> bool:
        involved = check.require.names & self._form.slots.keys()
        is_due = involved & changed and involved <= self._fills.keys()
        return bool(is_due) and not check.require.evaluate(self._context)
