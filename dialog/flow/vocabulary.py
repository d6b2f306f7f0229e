"""All that a caller can say while a form is open, compiled once for hearing and for understanding."""

from collections import defaultdict
from functools import cached_property
from typing import Literal, NamedTuple

from dialog.flow.forms import Command, Form, Slot
from dialog.flow.language import Keyword, Language
from dialog.grammar import Grammar
from dialog.grammar.rules import GARBAGE, Choice, Document, Reference, Repeat, Rule, Token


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
        phrases = [Reference.to(rule) for rule in self.readings]
        body = Repeat(Choice((*phrases, *map(Token, sorted(self.language.hesitations)), GARBAGE)), 1, None)
        location = next(iter(self.form.spec.slots)).location
        return Grammar(
            [Rule("form", body, True, location, Document(location.file, language=self.language.tag))]
        )
