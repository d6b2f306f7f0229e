"""Works out what an utterance asks for, and which value is for which slot."""

from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

from dialog.flow.forms import Command
from dialog.flow.language import Keyword
from dialog.flow.slot_types import RefusalError
from dialog.manager.context import Context
from dialog.manager.mentions import BUILT_IN_COMMANDS, Item, Mention, MentionReader, Naming, Unknown
from dialog.manager.revision import negate, self_correct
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
        self.ambiguous = [each for each in self.ambiguous if all(option.slot in slots for option in each)]

    def __bool__(self) -> bool:
        return self.touches_slots or self.verdict is not None or self.command is not None


def understand(text: str, confidence: float, context: Context, question: Question) -> Answer:
    items = MentionReader(context, question).items(segment(text, context.vocabulary))
    return _Understanding(context, question, Answer(confidence)).of(items)


class _Understanding:
    def __init__(self, context: Context, question: Question, answer: Answer) -> None:
        self._context, self._question, self._answer = context, question, answer
        self._frame, self._fills, self._form = context.frame, context.fills, context.form
        self._slots = context.vocabulary.slots
        self._corrects = False  # whether the caller has said that something was wrong

    def of(self, items: list[Item]) -> Answer:
        answer = self._answer
        items = [Keyword.NOT if self._means_not(items, n) else item for n, item in enumerate(items)]
        items = self_correct(negate(items))
        mentions = [item for item in items if isinstance(item, Mention)]
        answer.verdict = _verdict(items)
        self._answer_yes_or_no_slot(mentions)
        self._corrects = answer.verdict is False or Keyword.CORRECTION in items or Keyword.CHANGE in items
        alternatives = self._offer_alternatives(items)
        # The clearest come first, and leave the others fewer slots to choose from.
        for mention in sorted(mentions, key=lambda m: (not m.negated, not m.cued, len(m.values) > 1)):
            if mention.negated:
                self._deny(mention)
            elif mention not in alternatives:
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

    def _means_not(self, items: list[Item], number: int) -> bool:
        """Before a value, "no" and "cancel" can deny it."""
        item, following = items[number], next(iter(items[number + 1 :]), None)
        if not isinstance(following, Mention) or item not in (Keyword.NO, Keyword.CANCEL):
            return False
        if item is Keyword.CANCEL:
            return bool(self._holding(following))
        name, value = next(iter(following.values.items()))
        if value is True:  # "no milk", unless it answers "No milk. Is that right?"
            return not (self._question.reviews_values and self._context[name] is False)
        could_correct = (
            any(fill.status != "default" for fill in self._fills.values())
            or any(isinstance(earlier, Mention) for earlier in items[:number])
            or self._question.kind == "which"
        )
        return not (could_correct or following.cued or self._context.boolean_asked(self._question))

    def _holding(self, mention: Mention) -> list[str]:
        """The slots that already have this value."""
        return [
            n for n, value in mention.values.items() if n in self._fills and self._fills[n].value == value
        ]

    def _answer_yes_or_no_slot(self, mentions: list[Mention]) -> None:
        """After "To Leeds, is it a return?", a bare "no" is the answer, but that of "no, Leek" is not."""
        answer, name = self._answer, self._context.boolean_asked(self._question)
        corrects = any(mention.values.keys() & set(self._frame.just_read) for mention in mentions)
        if name and answer.verdict is not None and (answer.verdict or not corrects):
            answer.values[name], answer.verdict = answer.verdict, None

    def _expects_verdict(self) -> bool:
        kind = self._question.kind
        if self._question.wants_yes_or_no or (kind == "change" and self._answer.verdict):
            return True
        return self._answer.verdict is False and (kind == "which" or bool(self._frame.just_read))

    def _offer_alternatives(self, items: list[Item]) -> list[Mention]:
        """Makes a question of "tea or coffee", and gives the mentions that it is about."""
        for first, word, second in zip(items, items[1:], items[2:], strict=False):
            if word is Keyword.OR and isinstance(first, Mention) and isinstance(second, Mention):
                for name in [name for name in self._likeliest(first) if name in second.values][:1]:
                    values = first.values[name], second.values[name]
                    if values[0] != values[1] and not any(isinstance(v, RefusalError) for v in values):
                        self._answer.ambiguous.append(tuple(Candidate(name, value) for value in values))
                        return [first, second]
        return []

    def _deny(self, mention: Mention) -> None:
        values = mention.values
        in_question = [name for name in values if name in self._question.slots]
        for name in self._holding(mention) or in_question or values:
            if isinstance(values[name], bool) and self._slots[name].type.name == "boolean":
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
        elif names:
            answer.refusals[names[0]] = values[names[0]]

    def _likeliest(self, mention: Mention) -> list[str]:
        """The slots that the mention is for. More than one leads to a question."""
        answer, question, frame = self._answer, self._question, self._frame
        fitting = [name for name in mention.values if self._can_take(name, mention)]
        free = [name for name in fitting if name not in answer.values and name not in answer.refusals]
        just_denied = [candidate.slot for candidate in answer.negated]  # "not York, Leeds"
        restated = self._holding(mention) if len(question.slots) > 1 else []  # "York", during a summary
        being_corrected = frame.just_read or frame.just_given
        preferences: list[Container[str]] = [
            just_denied,
            restated,
            being_corrected if self._corrects and question.kind in ("slot", "opening") else (),
            question.slots,
            frame.just_read,
            self._form.slots,
            self._slots,
        ]
        for preferred in preferences:
            if found := [name for name in free or fitting if name in preferred]:
                return found
        return []

    def _can_take(self, name: str, mention: Mention) -> bool:
        if name in self._question.slots or name in self._frame.just_read:
            return True
        if name not in self._form.slots:  # an earlier form's slot can only be changed
            return name in self._fills and name not in self._holding(mention)
        return self._form.initiative == "mixed" or name in self._fills

    def _name(self, items: list[Item]) -> None:
        """A slot's name reopens it, or picks it for a value that had two readings."""
        answer, question = self._answer, self._question
        named = [name for item in items if isinstance(item, Naming) for name in item.slots]
        if question.kind == "which":
            candidates = self._frame.ambiguities[0].candidates
            ordinals = zip(candidates, (Keyword.FIRST, Keyword.SECOND), strict=False)
            chosen = [c for c, word in ordinals if word in items] or [
                c for c in candidates if c.slot in named
            ]
            if len(chosen) == 1:
                answer.values.setdefault(chosen[0].slot, chosen[0].value)
            return
        for candidates in list(answer.ambiguous):
            if len(chosen := [candidate for candidate in candidates if candidate.slot in named]) == 1:
                answer.ambiguous.remove(candidates)
                answer.values[chosen[0].slot] = chosen[0].value
        if question.kind == "change" and all(self._context[n] == value for n, value in answer.values.items()):
            named, answer.values = [*named, *answer.values], {}  # "Which should I change?" "York."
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
            around = items[: number + 2]
            verdict = None if any(isinstance(o, Unknown) or o is Keyword.NEUTRAL for o in around) else True
        elif item is Keyword.BUT and verdict and not any(isinstance(o, Mention) for o in items[number:]):
            verdict = None
    return verdict
