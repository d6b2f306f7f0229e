"""Gives each segment the reading that the open question makes likeliest."""

from dataclasses import dataclass
from typing import Any

from dialog.flow.forms import Command, Form, Slot
from dialog.flow.pack import BUILT_IN_COMMANDS, LIST_WORDS, Keyword
from dialog.flow.slot_types import OfferedType, RefusalError, Several
from dialog.flow.vocabulary import Ordinal
from dialog.grammar import Parse
from dialog.manager.context import Context
from dialog.manager.segments import Segment
from dialog.manager.state import Question


@dataclass(frozen=True, eq=False)
class Mention:
    """A value, for each slot that it could fill. A slot that cannot take it has the refusal instead."""

    values: dict[str, Any]
    cued: bool
    negated: bool = False


@dataclass
class Naming:
    slots: list[str]


@dataclass
class Instruction:
    """One of the flow's commands or menu options, and the values in its phrase."""

    command: Command
    values: dict[str, Any]


class Unknown:
    pass


Item = Mention | Naming | Instruction | Keyword | Ordinal | Unknown


class MentionReader:
    def __init__(self, context: Context, question: Question) -> None:
        self._context, self._question = context, question
        self._vocabulary, self._form = context.vocabulary, context.form
        asked = context.asked(question)
        self._wants_verdict = (
            question.wants_yes_or_no
            or bool(asked and asked.type.name == "boolean")
            or len(context.page()) == 1
        )

    def items(self, segments: list[Segment]) -> list[Item]:
        """Fillers are left out."""
        items: list[Item] = []
        for number, segment in enumerate(segments):
            read = self._read(segment) if segment.readings else [Unknown()]
            if (
                len(read) == 1
                and isinstance(read[0], Mention)
                and self._is_partial(read[0], segments, number)
            ):
                read = [Unknown()]
            follows_any = items[-1:] == [Keyword.DONT_CARE] and len(segments[number - 1].words) == 1
            if follows_any and read and isinstance(read[0], Mention):  # as in "any Thai places"
                items.pop()
            items += read
        return items

    def _read(self, segment: Segment) -> list[Item]:
        """The order here is the order of priority. Only fillers give nothing."""
        values, cues = segment.phrases("value"), segment.phrases("cue")
        answers = [pair for pair in values if pair[0].owner in self._question.slots]
        if reply := self._reply(segment, bool(answers)):
            return [reply]
        if cues and not answers:
            return self._cued(cues)
        for reading, parse in segment.readings:
            if isinstance(reading, Form) and (mentions := self._sentence(parse)):
                return mentions
        if answers:
            return [self._bare(values)]
        named = segment.phrases("name") or segment.phrases("pointer")
        if named and self._question.kind in ("which", "change"):
            return [Naming([slot.owner for slot, _ in named])]
        for reading, parse in segment.readings:
            if isinstance(reading, Command):
                return [Instruction(reading, self._placeholders(parse, reading.slots))]
        return self._aside(segment)

    def _reply(self, segment: Segment, is_also_a_value: bool) -> Item | None:
        """Words that answer this kind of question, whatever else they may mean."""
        question, keywords = self._question, segment.keywords
        expected: list[Keyword] = []
        if question.kind in ("more", "edit"):
            expected += [Keyword.DONE]
        if self._wants_verdict:
            expected += [Keyword.YES, Keyword.NO, *[Keyword.WEAK_YES] * (not is_also_a_value)]
        if question.kind == "cancel" and Keyword.CANCEL in keywords:
            return Keyword.YES
        is_option = any(isinstance(reading, Command) and reading.is_option for reading, _ in segment.readings)
        if (question.kind == "which" or self._form.kind in ("choice", "menu")) and not is_option:
            expected += [Keyword.LAST, *([] if question.reviews_values else [Keyword.NONE, Keyword.MORE])]
            for reading, _ in segment.readings:
                if isinstance(reading, Ordinal):
                    return reading
        return next((keyword for keyword in expected if keyword in keywords), None)

    def _aside(self, segment: Segment) -> list[Item]:
        """For words that are no answer to the question, and none of the flow's commands."""
        keywords = segment.keywords
        if commands := [keyword for keyword in keywords if keyword in BUILT_IN_COMMANDS]:
            return [commands[0]]
        if Keyword.NO in keywords and self._context.frame.just_read:
            return [Keyword.NO]
        if (
            not {Keyword.NEUTRAL, Keyword.UNSURE} & set(keywords)
            and (mention := self._bare(segment.phrases("value"))).values
        ):
            return [mention]
        if meaningful := [keyword for keyword in keywords if keyword not in (Keyword.FILLER, *LIST_WORDS)]:
            return [Keyword.DONE if Keyword.DONE in meaningful else meaningful[0]]
        if names := segment.phrases("name"):
            return [Naming([slot.owner for slot, _ in names])]
        joints: list[Item] = [keyword for keyword in keywords if keyword in LIST_WORDS]
        if joints and self._vocabulary.has_lists:
            return joints[:1]
        return [] if segment.is_filler else [Unknown()]

    def _bare(self, phrases: list[tuple[Slot, Parse]]) -> Mention:
        """Values that are too easily said by chance count only for the question, or what was just read."""
        expected = (*self._question.slots, *self._context.frame.just_read)
        values = {}
        for slot, parse in phrases:
            value = self._value(slot, parse)
            if slot.owner in expected or slot.type.is_distinctive(parse, value):
                values[slot.name] = value
        return Mention(values, cued=False)

    def _cued(self, cues: list[tuple[Slot, Parse]]) -> list[Item]:
        # A cue with no value in it, such as "round trip", says yes to its slot.
        slots = self._vocabulary.placeholders
        found = [self._placeholders(parse, slots) or {slot.name: True} for slot, parse in cues]
        if fullest := max((values for values in found if len(values) > 1), key=len, default=None):
            return [Mention({name: value}, cued=True) for name, value in fullest.items()]
        return [Mention({name: value for values in found for name, value in values.items()}, cued=True)]

    def _placeholders(self, parse: Parse, slots: dict[Any, Slot]) -> dict[str, Any]:
        children = [child for child in parse.children if child.rule in slots]
        return {slots[c.rule].name: self._value(slots[c.rule], c.children[0]) for c in children}

    def _sentence(self, parse: Parse) -> list[Item]:
        values, slots = self._placeholders(parse, self._vocabulary.placeholders), self._form.slots
        if values or not isinstance(meaning := parse.meaning, dict):
            return [Mention({name: value}, cued=True) for name, value in values.items()]
        items: list[Item] = []
        for name in (name for name in slots if meaning.get(name) is not None):
            given = meaning[name]
            for each in given if slots[name].is_list and isinstance(given, list) else [given]:
                fields = slots[name].fields if isinstance(each, dict) else {}
                pairs = [(field, each.get(key)) for key, field in fields.items()] or [(slots[name], each)]
                items += [Keyword.AND] * slots[name].is_list
                items += [self._from_meaning(slot, value) for slot, value in pairs if value is not None]
        return items

    def _from_meaning(self, slot: Slot, meaning: Any) -> Item:
        try:
            value = slot.type.from_meaning(meaning, self._context.state.now)
        except RefusalError as refusal:
            value = refusal
        return Unknown() if value is None else Mention({slot.name: value}, cued=True)

    def _value(self, slot: Slot, parse: Parse) -> Any:
        try:
            value = slot.type.read(parse, self._context.state.now)
        except RefusalError as refusal:
            return refusal
        if slot.type.name == "date":
            self._context.date_words[slot.name, str(value)] = parse.text
        return offered_items(self._context, slot, value)

    def _is_partial(self, mention: Mention, segments: list[Segment], number: int) -> bool:
        """Whether only a piece was matched, as "the thirtieth" is of "the thirtieth of February"."""
        own_words = self._vocabulary.slots[next(iter(mention.values))].type.own_words
        for side in (reversed(segments[:number]), segments[number + 1 :]) if own_words else ():
            beside = next((s for s in side if not (s.is_filler and own_words.issuperset(s.words))), None)
            if beside and not beside.readings and beside.words[0] in own_words:
                return True
        return False


def offered_items(context: Context, slot: Slot, value: Any) -> Any:
    """A type that was made during the call gives the numbers of items. This gives the items."""
    if not isinstance(slot.type, OfferedType) or value is None:
        return value
    items = context.items_of(slot.name)
    return Several.of([items[number] for number in readings_of(value)])


def readings_of(value: Any) -> tuple[Any, ...]:
    return value.values if isinstance(value, Several) else (value,)
