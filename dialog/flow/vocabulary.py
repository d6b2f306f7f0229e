"""All that a caller can say while a form is open, compiled once for hearing and for understanding."""

from collections import defaultdict
from functools import cached_property
from typing import Literal, NamedTuple

from dialog.flow.forms import Command, Form, Slot
from dialog.flow.language import Keyword, Language
from dialog.grammar import Grammar
from dialog.grammar.rules import GARBAGE, Choice, Document, Expansion, Reference, Repeat, Rule, Token

# Without these, the recogniser explains every stray sound with some short command word.
_ANSWER_WEIGHT = 0.03
_ASIDE_WEIGHT = 0.0003
_CHANCE_OF_ANOTHER_PHRASE = 0.03


class SlotPhrase(NamedTuple):
    """A bare value, a value with its cue, the slot's name, or a cue alone."""

    kind: Literal["value", "cue", "name", "pointer"]
    slot: Slot


Reading = SlotPhrase | Form | Command | Keyword  # a form stands for a sentence of its own `hear`


class Vocabulary:
    def __init__(self, form: Form, earlier: tuple[Form, ...], language: Language) -> None:
        """Slots of the `earlier` forms, latest first, can still be corrected."""
        self.form, self.language = form, language
        self.slots = dict(form.slots)
        for other in earlier:
            self.slots |= {name: slot for name, slot in other.slots.items() if name not in self.slots}
        self.placeholders = {slot.placeholder: slot for f in (form, *earlier) for slot in f.slots.values()}

        self.readings: dict[Rule, list[Reading]] = defaultdict(list)
        for slot in self.slots.values():
            if (
                slot.type.name != "boolean"
            ):  # a bare yes or no is a keyword, like the answer to a confirmation
                self.readings[slot.type.rule].append(SlotPhrase("value", slot))
            self.readings[slot.called].append(SlotPhrase("name", slot))
            for cue, pointer in zip(slot.cues, slot.pointers, strict=True):
                self.readings[cue].append(SlotPhrase("cue", slot))
                self.readings[pointer].append(SlotPhrase("pointer", slot))
        for sentence in form.sentences:
            self.readings[sentence].append(form)
        for command in form.commands:
            if command.phrase:
                self.readings[command.phrase].append(command)
        for keyword, rule in language.keywords.items():
            self.readings[rule].append(keyword)
        self.phrases = Grammar(self.readings)

    @cached_property
    def grammar(self) -> Grammar:
        """For the recogniser: the phrases in any order, with unknown words between them."""
        weighted: list[tuple[Expansion, float]] = [(GARBAGE, _ANSWER_WEIGHT)]
        weighted += [(Token(word), _ANSWER_WEIGHT) for word in sorted(self.language.hesitations)]
        weighted += [(Reference.to(rule), max(map(_weight, each))) for rule, each in self.readings.items()]
        body = Repeat(Choice(*zip(*weighted, strict=True)), 1, None, _CHANCE_OF_ANOTHER_PHRASE)
        location = next(iter(self.form.spec.slots)).location
        document = Document(location.file, language=self.language.tag)
        return Grammar([Rule("form", body, True, location, document)])


def _weight(reading: Reading) -> float:
    match reading:
        case Form():
            return 1
        case SlotPhrase("value" | "cue") | Keyword.YES | Keyword.NO | Keyword.FILLER:
            return _ANSWER_WEIGHT
    return _ASIDE_WEIGHT
