"""How a model may write a word. It spells what it hears, and cannot know that "leak" is Leek."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from pocketsphinx import get_model_path

from dialog.errors import InputError
from dialog.grammar import Grammar
from dialog.speech.lexicon import Lexicon

_HOMOPHONE_COST = 0.7
_MAX_HOMOPHONES = 12


class Speller:
    def __init__(self, grammar: Grammar, lexicon: Lexicon, alphabet: set[str]) -> None:
        self._declared, self._lexicon, self._alphabet = grammar.pronunciations, lexicon, alphabet
        self._language = (grammar.language or "en").replace("_", "-").partition("-")[0].lower()[:2]
        self._known: dict[str, dict[str, float]] = {}

    def spellings(self, word: str) -> dict[str, float]:
        """Each with its cost."""
        if word not in self._known:
            homophones = dict.fromkeys(self._homophones(word), _HOMOPHONE_COST)
            found = homophones | dict.fromkeys(self._readings(word), 0.0)
            self._known[word] = {text: cost for text, cost in found.items() if self.can_write(text)}
        return self._known[word]

    def check(self, word: str) -> None:
        if not self.can_write(word) and not self.spellings(word):
            raise InputError(
                f"the model has no way to write '{word}'; spell it out, or use a model of its language"
            )

    def can_write(self, text: str) -> bool:
        return bool(text) and self._alphabet.issuperset(text)

    def _readings(self, word: str) -> Iterator[str]:
        yield word
        plain = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
        yield plain if not self.can_write(word) or self._language == "en" else word
        yield plain.replace("'", "").replace(".", " ") if self._language == "en" else word
        yield from (text.lower() for alphabet, text in self._declared.get(word, ()) if alphabet == "alias")
        if re.search(r"\d", word):
            yield from (" ".join(re.findall(r"[^\W\d]+", text)) for text in self._with_numbers_said(word))

    def _with_numbers_said(self, word: str) -> Iterator[str]:
        from num2words import num2words

        def said(form: str, pattern: str) -> str:
            return re.sub(
                pattern, lambda found: f" {num2words(found[1], lang=self._language, to=form)} ", word
            )

        for form, pattern in (("cardinal", r"(\d+)"), ("cardinal", r"(\d)"), ("year", r"(\d{4})")):
            with suppress(NotImplementedError, OverflowError):
                text = (
                    said("ordinal", r"(\d+)\D+")
                    if re.fullmatch(r"\d+(st|nd|rd|th)", word)
                    else said(form, pattern)
                )
                if not re.search(r"\d", text):
                    yield from (text, text.replace(" and ", " "), text.replace("zero", "oh"))

    def _homophones(self, word: str) -> list[str]:
        """Only in English, for which there is a dictionary."""
        if self._language != "en":
            return []
        try:
            ways = self._lexicon.pronounce(word, self._declared.get(word, ()))
        except InputError:
            return []
        return [other for phones in ways for other in _by_sound().get(" ".join(phones), ())[:_MAX_HOMOPHONES]]


@cache
def _by_sound() -> dict[str, list[str]]:
    words = defaultdict(list)
    for line in Path(get_model_path("en-us/cmudict-en-us.dict")).read_text("utf-8").splitlines():
        word, _, phones = line.partition(" ")
        words[phones].append(word.partition("(")[0])
    return words
