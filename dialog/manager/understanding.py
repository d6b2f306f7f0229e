"""Works out what an utterance asks for: negation, self-correction, and which value is for which slot."""

from collections.abc import Container
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from dialog.flow.forms import Command
from dialog.flow.language import Keyword
from dialog.flow.slot_types import RefusalError
from dialog.manager.context import Context
from dialog.manager.mentions import BUILT_IN_COMMANDS, Item, Mention, MentionReader, Naming, Unknown
from dialog.manager.segments import segment
from dialog.manager.state import Candidate, Question


@dataclass
class Answer:
    confidence: float = 1.0
    verdict: bool | None = None  # yes or no
    values: dict[str, Any] = field(default_factory=dict)
    refusals: dict[str, RefusalError] = field(default_factory=dict)
    negated: list[Candidate] = field(default_factory=list)
    named: list[str] = field(default_factory=list)
    ambiguous: list[tuple[Candidate, ...]] = field(default_factory=list)
    command: Command | Keyword | None = None

    @property
    def touches_slots(self) -> bool:
        return bool(self.values or self.refusals or self.negated or self.named or self.ambiguous)

    def keep_only(self, slots: Container[str]) -> None:
        self.values = {name: value for name, value in self.values.items() if name in slots}
        self.refusals = {name: refusal for name, refusal in self.refusals.items() if name in slots}
        self.negated = [candidate for candidate in self.negated if candidate.slot in slots]
        self.named = [name for name in self.named if name in slots]
        self.ambiguous = [
            each for each in self.ambiguous if all(candidate.slot in slots for candidate in each)
        ]

    def __bool__(self) -> bool:
        return self.touches_slots or self.verdict is not None or self.command is not None


def understand(text: str, confidence: float, context: Context, question: Question) -> Answer:
    items = MentionReader(context, question).items(segment(text, context.vocabulary))
    return _Understanding(context, question, Answer(confidence)).of(_self_corrected(_negated(items)))


def _negated(items: list[Item]) -> list[Item]:
    """Applies each "not" to the next thing that it can deny, across any unknown words."""
    result: list[Item] = []
    pending = False
    for number, item in enumerate(items):
        before = result[-1] if result else None
        if item is Keyword.NOT:
            pending = True
            if number == len(items) - 1 and not isinstance(before, Unknown):
                result.append(Keyword.NO)  # "it is not"
        elif item is Keyword.OR and isinstance(before, Mention) and before.negated:
            pending = True
        elif pending and isinstance(item, Mention):
            item.negated = True
            result.append(item)
            pending = False
        elif pending and item in (Keyword.YES, Keyword.WEAK_YES):
            result.append(Keyword.NO)
            pending = False
        elif pending and (isinstance(item, Command) or item in BUILT_IN_COMMANDS):
            pending = False
        else:
            pending = pending and item not in (Keyword.BUT, Keyword.CORRECTION, Keyword.NO)
            result.append(item)
    if pending:  # "yes, it doesn't work" is no yes
        result = [item for item in result if item is not Keyword.WEAK_YES]
    return result


def _self_corrected(items: list[Item]) -> list[Item]:
    """In "to Leeds, no, Leek", the second value takes the place of the first."""
    result: list[Item] = []
    marker: Keyword | None = None
    for item in items:
        earlier = [other for other in result if isinstance(other, Mention) and not other.negated]
        if earlier and item in (Keyword.NO, Keyword.CORRECTION):
            marker = (
                Keyword.NO
                if item is Keyword.NO and result[-1] is earlier[-1]
                else marker or Keyword.CORRECTION
            )
            continue
        if marker and isinstance(item, Mention):
            _replace_earlier(item, earlier, result, marker)
            marker = None
        result.append(item)
    if marker is Keyword.NO and isinstance(result[-1], Mention):  # "York is wrong"
        result[-1].negated = True
    return result


def _replace_earlier(mention: Mention, earlier: list[Mention], result: list[Item], marker: Keyword) -> None:
    if mention.negated:  # "York, no, not York"
        result[:] = [i for i in result if not (isinstance(i, Mention) and _same_value(i, mention))]
        return
    rivals = [other for other in earlier if other.values.keys() & mention.values.keys()]
    if rivals and not mention.cued:
        mention.values = {name: value for name, value in mention.values.items() if name in rivals[-1].values}
        mention.cued = rivals[-1].cued
    elif mention.cued:
        rivals = [other for other in rivals if other.cued] or [
            o for o in earlier[-1:] if _same_value(o, mention)
        ]
    for dropped in rivals[-1:] or (earlier[-1:] if marker is Keyword.NO else []):
        result[:] = [item for item in result if item is not dropped]


def _same_value(one: Mention, other: Mention) -> bool:
    return any(value in other.values.values() for value in one.values.values())


class _Understanding:
    def __init__(self, context: Context, question: Question, answer: Answer) -> None:
        self._context, self._question, self._answer = context, question, answer
        self._frame, self._fills, self._form = context.frame, context.fills, context.form
        self._slots = context.vocabulary.slots
        self._corrects = False  # whether the caller has said that something was wrong

    def of(self, items: list[Item]) -> Answer:
        answer = self._answer
        mentions = [item for item in items if isinstance(item, Mention)]
        answer.verdict = _verdict(items)
        self._negate_after_no(items)
        self._drop_no_before_correction(items, mentions)
        self._corrects |= answer.verdict is False or Keyword.CORRECTION in items or Keyword.CHANGE in items
        for mention in sorted(mentions, key=lambda m: (not m.negated, not m.cued, len(m.values) > 1)):
            if mention.negated:
                self._deny(mention)
            else:
                self._assign(mention)
        self._name(items)
        if not self._expects_verdict():
            answer.verdict = None
        commands = [item for item in items if isinstance(item, Command)]
        built_in = [item for item in items if isinstance(item, Keyword) and item in BUILT_IN_COMMANDS]
        if commands or Keyword.START_OVER in built_in:
            answer.command = commands[0] if commands else Keyword.START_OVER
        elif built_in and not answer.touches_slots:  # "go back to York" is about York
            answer.command = built_in[0]
        return answer

    def _expects_verdict(self) -> bool:
        kind = self._question.kind
        if self._question.wants_yes_or_no or (kind == "change" and self._answer.verdict):
            return True
        return self._answer.verdict is False and (kind == "which" or bool(self._frame.just_read))

    def _negate_after_no(self, items: list[Item]) -> None:
        """With nothing yet to correct, "no Chinese" can only be a negation."""
        if self._expects_verdict() or any(fill.status != "default" for fill in self._fills.values()):
            return
        for before, item in pairwise(items):
            if before is Keyword.NO and isinstance(item, Mention) and not item.cued:
                item.negated = True

    def _drop_no_before_correction(self, items: list[Item], mentions: list[Mention]) -> None:
        """After "To Leeds. Is it a return?", the "no" of "no, Leek" is not the answer."""
        if (
            len(mentions) > 1
            and mentions[0] is items[0]
            and mentions[1].values.keys() & set(self._frame.just_read)
        ):
            first = mentions[0]
            if not first.cued and all(value is False for value in first.values.values()):
                del mentions[0]
                self._corrects = True

    def _deny(self, mention: Mention) -> None:
        values = mention.values
        held = [name for name in values if name in self._fills and self._fills[name].value == values[name]]
        in_question = [name for name in values if name in self._question.slots]
        for name in held or in_question or values:
            if self._slots[name].type.name == "boolean" and isinstance(values[name], bool):
                self._answer.values[name] = not values[name]
            elif not isinstance(values[name], RefusalError):
                self._answer.negated.append(Candidate(name, values[name]))

    def _assign(self, mention: Mention) -> None:
        answer, values = self._answer, mention.values
        names = self._likeliest(mention)
        valid = [name for name in names if not isinstance(values[name], RefusalError)]
        if len(valid) > 1:
            answer.ambiguous.append(tuple(Candidate(name, values[name]) for name in valid))
        elif valid:
            answer.values[valid[0]] = values[valid[0]]
            answer.refusals.pop(valid[0], None)
        elif names and (
            mention.cued or self._corrects or names[0] in self._question.slots or len(names) == 1
        ):
            answer.refusals[names[0]] = values[names[0]]

    def _likeliest(self, mention: Mention) -> list[str]:
        """The slots that the mention is for. More than one leads to a question."""
        answer, question, frame = self._answer, self._question, self._frame
        fitting = [name for name in mention.values if self._can_take(name, mention)]
        taken = answer.values.keys() | answer.refusals.keys()
        free = [name for name in fitting if name not in taken] or fitting
        unchanged = [
            name for name in free if name in self._fills and self._fills[name].value == mention.values[name]
        ]
        tiers: list[Any] = [
            [candidate.slot for candidate in answer.negated],  # "not York, Leeds"
            unchanged if len(question.slots) > 1 else (),  # "York" while a summary is being read
            (frame.just_read or frame.just_given)
            if self._corrects and question.kind in ("slot", "opening")
            else (),
            question.slots,
            frame.just_read,
            self._form.slots,
            self._slots,
        ]
        return next((found for tier in tiers if (found := [name for name in free if name in tier])), [])

    def _can_take(self, name: str, mention: Mention) -> bool:
        if name in self._question.slots or name in self._frame.just_read:
            return True
        if name not in self._form.slots:  # an earlier form's slot can only be changed
            return name in self._fills and self._fills[name].value != mention.values[name]
        return self._form.initiative == "mixed" or name in self._fills or self._question.kind == "opening"

    def _name(self, items: list[Item]) -> None:
        """A slot's name reopens it, or picks it for a value that had two readings."""
        answer, question = self._answer, self._question
        named = [name for item in items if isinstance(item, Naming) for name in item.slots]
        if question.kind == "which":
            candidates = self._frame.ambiguities[0].candidates
            chosen = [candidate for candidate in candidates if candidate.slot in named]
            chosen += [
                c
                for c, word in zip(candidates, (Keyword.FIRST, Keyword.SECOND), strict=False)
                if word in items
            ]
            if len(chosen) == 1:
                answer.values.setdefault(chosen[0].slot, chosen[0].value)
            return
        for candidates in list(answer.ambiguous):
            if len(chosen := [candidate for candidate in candidates if candidate.slot in named]) == 1:
                answer.ambiguous.remove(candidates)
                answer.values[chosen[0].slot] = chosen[0].value
        if question.kind == "change":
            same = [
                n for n, value in answer.values.items() if n in self._fills and self._fills[n].value == value
            ]
            if same and len(same) == len(answer.values):
                named, answer.values = named + same, {}
        if question.kind == "change" or (self._corrects and not answer.values):
            changed = answer.values.keys() | answer.refusals.keys()
            answer.named = [name for name in named if name in self._fills and name not in changed]


def _verdict(items: list[Item]) -> bool | None:
    """The last yes or no. A yes that is hedged, or that may be part of another sentence, is neither."""
    verdict = None
    for number, item in enumerate(items):
        if item is Keyword.NO or (item is Keyword.CHANGE and verdict is None):
            verdict = False
        elif item is Keyword.YES:
            verdict = True
        elif item is Keyword.WEAK_YES and verdict is None:
            doubtful = any(
                isinstance(other, Unknown) or other is Keyword.NEUTRAL for other in items[: number + 2]
            )
            verdict = None if doubtful else True
        elif (
            item is Keyword.BUT
            and verdict
            and not any(isinstance(other, Mention) for other in items[number:])
        ):
            verdict = None
    return verdict
