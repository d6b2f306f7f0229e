"""Types whose values are listed: in the flow, or by a function during the call."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from dialog.errors import InputError
from dialog.flow.language import Language
from dialog.flow.phrases import Phrasebook
from dialog.flow.slot_types.base import Several, SlotType
from dialog.flow.source import Text
from dialog.flow.speaking import Speaker
from dialog.grammar import Grammar, Parse
from dialog.grammar.rules import Choice, Expansion, Sequence, Tag, Token
from dialog.grammar.tags import Constant
from dialog.grammar.words import split_words

_LONGEST_PART = 5  # words of an item's wording that can stand for the item
_MAX_ITEMS_WITH_PARTS = 300


class ListedType(SlotType):
    def __init__(
        self, entries: list[dict[Text, list[Text]]], phrasebook: Phrasebook, language: Language, plurals: bool
    ) -> None:
        self.values = [str(value) for entry in entries for value in entry]
        self._sharing: dict[str, list[str]] = defaultdict(list)  # by words, the values that have them
        options = []
        for [(value, phrases)] in (entry.items() for entry in entries):
            if not phrases and not split_words(value):
                raise InputError(f"'{value}' has no words; add some: {{'{value}': words}}", value.location)
            wordings: list[Expansion] = (
                list(_alternatives(phrasebook.phrase(phrases).body)) if phrases else [Token(value)]
            )
            wordings += map(Token, _other_forms(value, wordings, language, plurals))
            for text in dict.fromkeys(filter(None, map(_plain_text, wordings))):
                self._sharing[" ".join(split_words(text))].append(str(value))
            tag = Tag(value, value.location, Constant(str(value)))
            options += [Sequence((wording, tag)) for wording in wordings]
        super().__init__(phrasebook.rule("values", Choice(tuple(options))))
        self.examples = list(dict.fromkeys(self._first_wordings(options)))[:3]

    def _first_wordings(self, options: list[Sequence]) -> Iterator[str]:
        seen = set()
        for wording, tag in (option.items for option in options[:50]):
            if tag not in seen and (text := _plain_text(wording)):
                seen.add(tag)
                yield text

    def read(self, parse: Parse, now: datetime) -> Any:
        sharing = list(dict.fromkeys(self._sharing.get(" ".join(split_words(parse.text)), ())))
        return Several.of(sharing) if sharing else parse.meaning

    def from_meaning(self, meaning: Any, now: datetime) -> Any:
        return meaning if meaning in self.values else self.from_text(str(meaning), now) or meaning


def _alternatives(expansion: Expansion) -> tuple[Expansion, ...]:
    return expansion.items if isinstance(expansion, Choice) and not expansion.weights else (expansion,)


def _plain_text(expansion: Expansion) -> str | None:
    items = expansion.items if isinstance(expansion, Sequence) else (expansion,)
    tokens = [item.text for item in items if isinstance(item, Token)]
    return " ".join(tokens) if len(tokens) == len(items) else None


def _other_forms(value: Text, wordings: list[Expansion], language: Language, plurals: bool) -> Iterator[str]:
    for name, forms in language.pack.spoken.get(value, {}).items():
        yield from forms.split("|") if name != "gender" else ()
    for text in filter(None, map(_plain_text, list(wordings))):
        if plurals and (plural := language.form_of(text, "plural")):
            yield plural
        if text.isascii() and text.isdigit() and len(text) < 7:
            yield Speaker(language, datetime.min).speak(int(text))


class Offer(NamedTuple):
    """One of the items that a function gave, as words."""

    label: str  # as it is read out
    parts: list[str]  # its values, as spoken and as written


class OfferedType(SlotType):
    """Any words that tell an item from the others pick it. The value is the item's number."""

    def __init__(self, offers: list[Offer], phrasebook: Phrasebook, language: Language) -> None:
        self.labels = [offer.label for offer in offers]
        keywords = Grammar(language.keywords.values())
        self._numbers: dict[str, list[int]] = defaultdict(list)
        whole: dict[str, list[int]] = defaultdict(list)
        for number, offer in enumerate(offers):
            texts = [split_words(text) for text in (offer.label, *offer.parts)]
            for text in dict.fromkeys(" ".join(words) for words in texts if words):
                whole[text].append(number)
            for part in sorted(_parts(texts[1:])) if len(offers) <= _MAX_ITEMS_WITH_PARTS else ():
                self._numbers[part].append(number)
        for part, numbers in list(self._numbers.items()):
            if len(part) < 2 or 1 < len(numbers) == len(offers) or keywords.parse(part):
                del self._numbers[part]
        self._numbers |= whole  # "York" is York, although it is also a part of "New York"
        super().__init__(phrasebook.rule("items", Choice(tuple(map(Token, self._numbers)))))
        self.examples = self.labels[:3]
        self.own_words = frozenset(
            word for offer in offers for part in offer.parts for word in split_words(part)
        )

    def read(self, parse: Parse, now: datetime) -> Any:
        return Several.of(self._numbers[parse.text])


def _parts(texts: list[list[str]]) -> set[str]:
    return {
        " ".join(words[start : start + size])
        for words in texts
        for start in range(len(words))
        for size in range(1, _LONGEST_PART + 1)
    }
