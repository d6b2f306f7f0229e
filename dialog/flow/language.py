"""A flow's language: its pack, with the flow's own changes, ready for use."""

import re
from functools import cache
from pathlib import Path

import babel
from num2words import CONVERTER_CLASSES

from dialog.errors import InputError, Location, did_you_mean
from dialog.flow import schema
from dialog.flow.fields import FullPrompt, beside_its_file, escalated
from dialog.flow.pack import Pack
from dialog.flow.phrases import Phrasebook
from dialog.flow.source import Text, read_yaml, validate
from dialog.flow.templates import Template
from dialog.grammar import Grammar, builtins, load_grammar
from dialog.grammar.rules import Rule
from dialog.grammar.words import split_words

PACKS = Path(__file__).with_name("languages")
_KEYED_PARTS = ("prompts", "formats", "hear", "words")  # every pack has the keys that the English one has


class Language:
    def __init__(self, locale: babel.Locale, pack: Pack, approved: set[Text] | None, currency: str) -> None:
        self.tag = str(locale).replace("_", "-")
        self.locale, self.pack, self.currency = locale, pack, currency
        self._approved = approved
        self._phrasebook = Phrasebook("language pack", self.tag)
        self.keywords = {keyword: self.phrase(texts) for keyword, texts in pack.hear.items() if texts}
        self.ordinals = [self.phrase([text]) for text in pack.ordinals]
        self.hesitations = frozenset(word for text in self.words("hesitations") for word in split_words(text))
        self.has_number_words = locale.language in CONVERTER_CLASSES
        self._types: dict[str, Grammar] = {}

    def phrase(self, texts: list[Text]) -> Rule:
        return self._phrasebook.phrase(texts)

    def words(self, kind: str) -> list[Text]:
        return self.pack.words[Text(kind)]

    def prompt(self, name: str, attempt: int = 1) -> FullPrompt | None:
        """None if the flow allows only approved wording, and has none for this."""
        is_allowed = self._approved is None or name in self._approved
        return escalated(self.pack.prompts[Text(name)], attempt) if is_allowed else None

    def format(self, name: str) -> Template:
        return self.pack.formats[Text(name)][0].text

    def form_of(self, value: object, form: str) -> str | None:
        """A spoken form that the pack or the flow gives for a value."""
        if isinstance(value, str | int) and (given := self.pack.spoken.get(Text(value), {}).get(Text(form))):
            return given
        if form == "plural" and isinstance(value, str):
            ending = next((ending for ending in self.pack.plurals if re.search(ending, value)), None)
            return ending and re.sub(ending, self.pack.plurals[ending], value, count=1)
        return None

    def type_grammar(self, name: str, wanted_at: Location) -> Grammar:
        if name not in self._types:
            own = self.pack.types.get(Text(name))
            try:
                grammar = own and load_grammar(beside_its_file(own))
                self._types[name] = grammar or builtins.load(f"builtin:grammar/{name}", self.tag)
            except InputError as error:
                hint = "" if own else "; name a grammar file for it under the pack's 'types'"
                raise InputError(error.message + hint, error.location or wanted_at) from None
        return self._types[name]


def load_language(file: schema.FlowFile) -> Language:
    locale, english = _locale(file.language), _shipped("en")
    own = file.pack or Pack()
    if isinstance(own, Text):
        own = validate(Pack, read_yaml(beside_its_file(own), own.location))
    _check_own_pack(own, english)
    shipped_pack = _shipped(locale.language) if (PACKS / f"{locale.language}.yaml").exists() else Pack()
    pack = shipped_pack.overridden_by(own)
    missing = [
        key for part in _KEYED_PARTS for key in getattr(english, part) if key not in getattr(pack, part)
    ]
    if missing and file.language:
        shipped = " and ".join(sorted(path.stem for path in PACKS.glob("*.yaml")))
        raise InputError(
            f"the pack for '{file.language}' lacks {', '.join(missing)}"
            if file.pack
            else f"there is no language pack for '{file.language}', only for {shipped}; "
            f"to write one, translate a copy of {PACKS / 'en.yaml'} and name it under 'pack'",
            file.language.location,
        )
    spoken: dict[Text, dict[Text, Text]] = {}
    for table in (shipped_pack.spoken, own.spoken, file.spoken):  # a new form leaves a value's others alone
        spoken |= {value: spoken.get(value, {}) | forms for value, forms in table.items()}
    pack = pack.model_copy(update={"spoken": spoken})
    return Language(locale, pack, set(own.prompts) if file.approved_only else None, _currency(file, locale))


def _check_own_pack(own: Pack, english: Pack) -> None:
    for part in ("prompts", "formats", "words"):
        known = getattr(english, part)
        for key in getattr(own, part).keys() - known.keys():
            raise InputError(f"a pack's {part} have no '{key}'{did_you_mean(key, known)}", key.location)
    for ending in own.plurals:
        try:
            re.sub(ending, own.plurals[ending], "")
        except re.error as error:
            raise InputError(
                f"this is not a regular expression and its replacement: {error}", ending.location
            ) from None


def _locale(written: Text | None) -> babel.Locale:
    try:
        return babel.Locale.parse((written or "en-US").replace("_", "-"), sep="-")
    except (ValueError, babel.UnknownLocaleError):
        raise InputError(
            f"'{written}' is not a language tag such as en-US", (written and written.location) or None
        ) from None


def _currency(file: schema.FlowFile, locale: babel.Locale) -> str:
    from babel.core import get_global
    from babel.numbers import get_territory_currencies, is_currency

    if file.currency and not is_currency(file.currency.upper()):
        raise InputError(f"'{file.currency}' is not a currency code such as USD", file.currency.location)
    territory = locale.territory or get_global("likely_subtags").get(locale.language, "US")[-2:]
    return (file.currency or next(iter(get_territory_currencies(territory)), "USD")).upper()


@cache
def _shipped(language: str) -> Pack:
    return validate(Pack, read_yaml(PACKS / f"{language}.yaml"))
