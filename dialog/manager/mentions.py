"""Gives each segment the reading that the open question makes likeliest."""

from dataclasses import dataclass
from typing import Any

from dialog.flow.forms import Command, Form, Slot
from dialog.flow.language import Keyword
from dialog.flow.slot_types import RefusalError
from dialog.grammar import Parse
from dialog.manager.context import Context
from dialog.manager.segments import Segment
from dialog.manager.state import Question

BUILT_IN_COMMANDS = (
    Keyword.HELP,
    Keyword.REPEAT,
    Keyword.HOLD_ON,
    Keyword.GO_BACK,
    Keyword.START_OVER,
    Keyword.CANCEL,
)


@dataclass(frozen=True, eq=False)
class Mention:
    """A value, for each slot that it could fill. A slot that cannot take it has the refusal instead."""

    values: dict[str, Any]
    cued: bool
    negated: bool = False


@dataclass
class Naming:
    slots: list[str]


class Unknown:
    pass


Item = Mention | Naming | Command | Keyword | Unknown


class MentionReader:
    def __init__(self, context: Context, question: Question) -> None:
        self._context, self._question = context, question
        self._vocabulary = context.vocabulary

    def items(self, segments: list[Segment]) -> list[Item]:
        """Fillers are left out."""
        items: list[Item] = []
        for number, segment in enumerate(segments):
            read = self._read(segment)
            if (
                len(read) == 1
                and isinstance(read[0], Mention)
                and self._is_partial(read[0], segments, number)
            ):
                read = [Unknown()]
            items += read
        return items

    def _read(self, segment: Segment) -> list[Item]:
        """The order here is the order of priority. Only fillers give nothing."""
        if not segment.readings:
            return [Unknown()]
        question, keywords = self._question, segment.keywords
        values = segment.phrases("value")
        answers = any(slot.name in question.slots for slot, _ in values)
        names, cues = segment.phrases("name"), segment.phrases("cue")

        wants_verdict = question.wants_yes_or_no or self._context.boolean_asked(question)
        if wants_verdict and (verdict := self._verdict(keywords, answers)):
            return [verdict]
        if cues and not answers:
            return self._cued(cues)
        for reading, parse in segment.readings:
            if isinstance(reading, Form) and (mentions := self._sentence(parse)):
                return mentions
        if answers:
            return [self._bare(values)]
        if question.kind in ("which", "change") and (named := names or segment.phrases("pointer")):
            return [Naming([slot.name for slot, _ in named])]
        commands: list[Item] = [reading for reading, _ in segment.readings if isinstance(reading, Command)]
        commands += [keyword for keyword in keywords if keyword in BUILT_IN_COMMANDS]
        if commands:
            return commands[:1]
        if Keyword.NO in keywords and self._context.frame.just_read:
            return [Keyword.NO]
        if values and Keyword.NEUTRAL not in keywords:
            return [self._bare(values)]
        if meaningful := [keyword for keyword in keywords if keyword is not Keyword.FILLER]:
            return [meaningful[0]]
        if names:
            return [Naming([slot.name for slot, _ in names])]
        return [] if segment.is_filler else [Unknown()]

    def _verdict(self, keywords: list[Keyword], is_also_a_value: bool) -> Keyword | None:
        if self._question.kind == "cancel" and Keyword.CANCEL in keywords:
            return Keyword.YES
        verdicts = [Keyword.YES, Keyword.NO] + ([] if is_also_a_value else [Keyword.WEAK_YES])
        return next((verdict for verdict in verdicts if verdict in keywords), None)

    def _bare(self, values: list[tuple[Slot, Parse]]) -> Mention:
        return Mention({slot.name: self._value(slot, parse) for slot, parse in values}, cued=False)

    def _cued(self, cues: list[tuple[Slot, Parse]]) -> list[Item]:
        # A cue with no value in it, such as "round trip", says yes to its slot.
        found = [self._placeholders(parse) or {slot.name: True} for slot, parse in cues]
        if fullest := max((values for values in found if len(values) > 1), key=len, default=None):
            return [Mention({name: value}, cued=True) for name, value in fullest.items()]
        return [Mention({name: value for values in found for name, value in values.items()}, cued=True)]

    def _placeholders(self, parse: Parse) -> dict[str, Any]:
        slots = self._vocabulary.placeholders
        return {
            slots[child.rule].name: self._value(slots[child.rule], child.children[0])
            for child in parse.children
            if child.rule in slots
        }

    def _sentence(self, parse: Parse) -> list[Item]:
        values, slots = self._placeholders(parse), self._context.form.slots
        if not values and isinstance(meaning := parse.meaning, dict):
            for name in (name for name in slots if meaning.get(name) is not None):
                try:
                    values[name] = slots[name].type.from_meaning(meaning[name], self._context.state.now)
                except RefusalError as refusal:
                    values[name] = refusal
        return [Mention({name: value}, cued=True) for name, value in values.items() if value is not None]

    def _value(self, slot: Slot, parse: Parse) -> Any:
        try:
            return slot.type.read(parse, self._context.state.now)
        except RefusalError as refusal:
            return refusal

    def _is_partial(self, mention: Mention, segments: list[Segment], number: int) -> bool:
        """Whether only a piece was matched, as "the thirtieth" is of "the thirtieth of February"."""
        own_words = self._vocabulary.slots[next(iter(mention.values))].type.own_words
        for side in (reversed(segments[:number]), segments[number + 1 :]) if own_words else ():
            beside = next((s for s in side if not (s.is_filler and own_words.issuperset(s.words))), None)
            if beside and not beside.readings and beside.words[0] in own_words:
                return True
        return False
