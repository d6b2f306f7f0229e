"""Language packs: all that the runtime says and understands without being told."""

from enum import StrEnum
from functools import cache
from pathlib import Path

import babel

from dialog.errors import InputError, Location
from dialog.flow.phrases import Phrasebook
from dialog.flow.schema import Phrases, Prompts
from dialog.flow.source import Model, Text, read_yaml, validate
from dialog.flow.templates import Template
from dialog.grammar.words import split_words

_PACKS = Path(__file__).with_name("languages")


class Keyword(StrEnum):
    YES = "yes"
    WEAK_YES = "weak_yes"
    NO = "no"
    NOT = "not"
    OR = "or"
    BUT = "but"
    CORRECTION = "correction"
    CHANGE = "change"
    FIRST = "first"
    SECOND = "second"
    NEUTRAL = "neutral"
    FILLER = "filler"
    HELP = "help"
    REPEAT = "repeat"
    HOLD_ON = "hold_on"
    GO_BACK = "go_back"
    START_OVER = "start_over"
    CANCEL = "cancel"


class Pack(Model):
    prompts: dict[Text, Prompts]
    hear: dict[Keyword, Phrases]
    words: dict[Text, list[Text]]
    type_names: dict[Text, Phrases]


class Language:
    def __init__(self, tag: str, pack: Pack, file: str) -> None:
        self.tag = tag
        self.locale = babel.Locale.parse(tag, sep="-")
        self.pack = pack
        phrasebook = Phrasebook(file, tag)
        self.keywords = {keyword: phrasebook.phrase(texts) for keyword, texts in pack.hear.items()}
        self.words = {
            str(kind): [" ".join(split_words(w)) for w in words] for kind, words in pack.words.items()
        }
        self.capitalised = frozenset(pack.words[Text("capitalised")])
        self.hesitations = frozenset(self.words["hesitations"])

    def prompt(self, name: str, attempt: int = 1) -> Template:
        return escalated(self.pack.prompts[Text(name)], attempt)


def escalated(wordings: list[Template], attempt: int) -> Template:
    """The wording for the first, second or a later attempt. The last one repeats."""
    return wordings[min(attempt, len(wordings)) - 1]


def load_language(written: Text | None) -> Language:
    location = written.location if written else Location("")
    try:
        locale = babel.Locale.parse((written or "en-US").replace("_", "-"), sep="-")
    except (ValueError, babel.UnknownLocaleError):
        raise InputError(f"'{written}' is not a language tag such as en-US", location) from None
    if not (_PACKS / f"{locale.language}.yaml").exists():
        raise InputError(f"there is no language pack for '{written}'", location)
    return _shipped(str(locale).replace("_", "-"), locale.language)


@cache
def _shipped(tag: str, pack: str) -> Language:
    path = _PACKS / f"{pack}.yaml"
    return Language(tag, validate(Pack, read_yaml(path)), str(path))
