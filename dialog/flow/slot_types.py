"""Slot types: which words a slot takes, and the value that they give."""

from collections.abc import Iterator
from datetime import date, datetime
from functools import cache, cached_property
from typing import Any

from dialog.errors import InputError, did_you_mean
from dialog.flow import schema
from dialog.flow.language import Language
from dialog.flow.phrases import Phrasebook
from dialog.flow.source import Text
from dialog.grammar import Grammar, Parse, builtins
from dialog.grammar.rules import Choice, Reference, Rule, Sequence, Tag, Token, levels
from dialog.grammar.tags import Constant
from dialog.grammar.words import split_words


class RefusalError(Exception):
    """The words were understood, but the slot cannot take the value. `reason` names a built-in prompt."""

    def __init__(self, reason: str, **details: Any) -> None:
        super().__init__(reason)
        self.reason, self.details = reason, details


class SlotType:
    """A grammar rule, whose meaning is the value."""

    name = ""
    OPTIONS: tuple[str, ...] = ()
    own_words: frozenset[str] = frozenset()
    """Words that, left over beside a value, show that only a part of it was understood."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule

    @property
    def is_built_in(self) -> bool:
        return bool(self.name)

    def read(self, parse: Parse, now: datetime) -> Any:
        return parse.meaning

    def from_text(self, text: str, now: datetime) -> Any:
        """The value of the whole text, or None if it does not match."""
        parse = self._grammar.parse(text)
        return parse and self.read(parse, now)

    def from_meaning(self, meaning: Any, now: datetime) -> Any:
        """The value for what a form's own rule gave this slot."""
        return meaning

    def from_keys(self, keys: str, now: datetime) -> Any:
        """The value of some key presses, or None if they mean nothing here."""
        return self.from_text(keys, now) or self.from_text(" ".join(keys), now)

    def examples(self) -> list[str]:
        return []

    @cached_property
    def _grammar(self) -> Grammar:
        return Grammar([self.rule])


class ListedType(SlotType):
    def __init__(self, entries: list[dict[Text, list[Text]]], phrasebook: Phrasebook) -> None:
        self.values = [str(value) for entry in entries for value in entry]
        options = []
        for entry in entries:
            [(value, phrases)] = entry.items()
            words = phrasebook.phrase(phrases).body if phrases else Token(value)
            if not phrases and not split_words(value):
                raise InputError(
                    f"'{value}' has no words; add some, as in {{'{value}': words}}", value.location
                )
            options.append(Sequence((words, Tag(value, value.location, Constant(str(value))))))
        super().__init__(phrasebook.rule("values", Choice(tuple(options))))

    def from_meaning(self, meaning: Any, now: datetime) -> Any:
        return meaning if meaning in self.values else self.from_text(str(meaning), now) or meaning

    def examples(self) -> list[str]:
        return self.values[:3]


class BuiltinType(SlotType):
    def __init__(self, options: schema.Slot, language: Language) -> None:
        self.options = options
        grammar = builtins.load(f"builtin:grammar/{self.name}", language.tag)
        super().__init__(grammar.roots[0])
        self.own_words = _words_of(grammar)

    def from_meaning(self, meaning: Any, now: datetime) -> Any:
        return self.from_text(meaning, now) if isinstance(meaning, str) else meaning


class BooleanType(BuiltinType):
    name = "boolean"

    def from_keys(self, keys: str, now: datetime) -> bool | None:
        return {"1": True, "2": False}.get(keys)


class DateType(BuiltinType):
    name = "date"
    OPTIONS = ("prefer", "year")

    def read(self, parse: Parse, now: datetime) -> date:
        written = parse.interpret({"today": now.date().isoformat(), "prefer": self.options.prefer})
        return self._complete(written, now.date())

    def from_meaning(self, meaning: Any, now: datetime) -> Any:
        if len(str(meaning)) == 8 and not str(meaning).strip("0123456789?"):
            return self._complete(str(meaning), now.date())
        return super().from_meaning(meaning, now)

    def _complete(self, written: str, today: date) -> date:
        """The nearest date, in the preferred direction, that fits "yyyymmdd" with ? for what was not said."""
        year, month, day = written[:4], written[4:6], written[6:]
        if day == "??":
            raise RefusalError("day_required")
        if year == "????" and self.options.year:
            raise RefusalError("year_required")
        century = today.year // 100 * 100
        years = (
            range(today.year - 8, today.year + 9)  # far enough to reach a leap year
            if year == "????"
            else [century + shift + int(year[2:]) for shift in (-100, 0, 100)]
            if "?" in year
            else [int(year)]
        )
        dates = list(_existing(years, range(1, 13) if month == "??" else [int(month)], int(day)))
        if not dates:
            raise RefusalError("no_such_date")
        # Callers who give no year mostly mean a day to come, and those who give two digits one gone by.
        prefer = self.options.prefer or ("future" if year == "????" else None)
        if prefer:
            dates = [d for d in dates if (d >= today if prefer == "future" else d <= today)] or dates
        else:
            dates = [d for d in dates if d.year <= today.year + 20] or dates
        return min(dates, key=lambda candidate: abs(candidate - today))


def _existing(years: range | list[int], months: range | list[int], day: int) -> Iterator[date]:
    for year in years:
        for month in months:
            try:
                yield date(year, month, day)
            except ValueError:
                continue


@cache
def _words_of(grammar: Grammar) -> frozenset[str]:
    items = (item for rule in grammar.rules for level in levels(rule.body) for item in level)
    return frozenset(word for item in items if isinstance(item, Token) for word in split_words(item.text))


_BUILTIN: dict[str, type[BuiltinType]] = {kind.name: kind for kind in (BooleanType, DateType)}
_OPTIONS = {option for kind in _BUILTIN.values() for option in kind.OPTIONS}


def slot_type(name: Text, spec: schema.Slot, phrasebook: Phrasebook, language: Language) -> SlotType:
    kind: SlotType
    if spec.type is None:
        kind = SlotType(phrasebook.rule(name, Choice(())))
    elif isinstance(spec.type, list):
        kind = ListedType(spec.type, phrasebook)
    elif spec.type.lower() in _BUILTIN:
        kind = _BUILTIN[spec.type.lower()](spec, language)
    elif "<" in spec.type:
        rule = phrasebook.phrase([spec.type])
        kind = SlotType(rule.body.rule if isinstance(rule.body, Reference) else rule)
    else:
        hint = (
            did_you_mean(spec.type, _BUILTIN) or f"; use a <rule>, a list of values, or {', '.join(_BUILTIN)}"
        )
        raise InputError(f"unknown type '{spec.type}'{hint}", spec.type.location)
    for option in sorted(spec.model_fields_set & _OPTIONS - set(kind.OPTIONS)):
        raise InputError(f"'{option}' does not apply to the type of slot '{name}'", name.location)
    return kind
