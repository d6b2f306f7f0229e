"""The rule model. Every grammar syntax, and every phrase in a flow, is read into these classes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from dialog.errors import InputError, Location, did_you_mean

if TYPE_CHECKING:
    from dialog.grammar.steps import Step
    from dialog.grammar.tags import Effect, TagReader


@dataclass(slots=True, eq=False)
class Token:
    """A word, or several that were quoted as one, in the grammar's own spelling."""

    text: str


@dataclass(slots=True, eq=False)
class Tag:
    source: str
    location: Location
    effect: Effect | None = field(default=None, repr=False)  # worked out on first use


@dataclass(slots=True, eq=False)
class Reference:
    name: str
    location: Location
    uri: str | None = None  # for an SRGS reference to another file, whose root it means if `name` is empty
    media_type: str | None = None
    rule: Rule = field(init=False, repr=False)  # set by linking

    @classmethod
    def to(cls, rule: Rule) -> Reference:
        reference = cls(rule.name, rule.location)
        reference.rule = rule
        return reference


@dataclass(slots=True, eq=False)
class Sequence:
    items: tuple[Expansion, ...]
    language: str | None = None  # where it differs from the file's


@dataclass(slots=True, eq=False)
class Choice:
    items: tuple[Expansion, ...]
    weights: tuple[float, ...] | None = None

    def weighted(self) -> list[tuple[Expansion, float]]:
        """The items that can be said, likeliest first."""
        if self.weights is None:
            return [(item, 1.0) for item in self.items]
        possible = [pair for pair in zip(self.items, self.weights, strict=True) if pair[1] > 0]
        return sorted(possible, key=lambda pair: -pair[1])


@dataclass(slots=True, eq=False)
class Repeat:
    item: Expansion
    least: int
    most: int | None  # None: no end
    probability: float | None = None  # of each repetition beyond `least`


@dataclass(slots=True, eq=False)
class Garbage:
    """Any words, or none."""


@dataclass(slots=True, eq=False)
class Pattern:
    """One typed word that no list could hold, such as 1234 or 17:30. Built-in grammars use these."""

    regex: re.Pattern[str]


Expansion = Token | Tag | Reference | Sequence | Choice | Repeat | Garbage | Pattern

_GROUPS = (Sequence, Choice)
_COMPOUND = {Sequence, Choice, Repeat}

NULL = Sequence(())
VOID = Choice(())
GARBAGE = Garbage()
SPECIAL_RULES: dict[str, Expansion] = {"NULL": NULL, "VOID": VOID, "GARBAGE": GARBAGE}

_AMOUNT = r"(\d{1,3}(,\d{3}){1,4}|\d{1,15})(\.\d{1,15})?|\.\d{1,15}"
_DAY, _MONTH, _YEAR = r"0?[1-9]|[12]\d|3[01]", r"0?[1-9]|1[0-2]", r"(19|20)\d\d"
_HOUR = r"[01]?\d|2[0-3]"
TYPED = {
    "digits": r"\d+",
    "number": rf"-?({_AMOUNT})",
    "ordinal": r"\d{1,9}(st|nd|rd|th)",
    "clock": r"([01]?\d|2[0-3])[:.][0-5]\d|(0?[1-9]|1[0-2])([:.][0-5]\d)?[ap]\.?m",
    "amount": rf"[$£€¥₹]({_AMOUNT})|({_AMOUNT})[$£€¥₹]",
    "international": r"\+\d{1,15}",
    "letters": r"[a-zà-öø-ž]+",
    "code": r"[a-z]*\d[a-z\d]*",
    # For languages with a decimal comma, and with spaces between the thousands.
    "integer": r"\d{1,15}",
    "up_to_99": r"\d\d?",
    "up_to_999": r"[1-9]\d{0,2}",
    "thousands": r"\d{3}",
    "decimal": r"\d{1,15}[,.]\d{1,15}",
    "decimal_group": r"\d{3}[,.]\d{1,15}",
    "negative": r"-\d{1,15}([,.]\d{1,15})?",
    "crowns_or_euros": r"\d{1,15}([,.]\d\d?)?(kč|kc|€)|€\d{1,15}([,.]\d\d?)?",
    "day": _DAY,
    "month": _MONTH,
    "year": _YEAR,
    "dotted_date": rf"({_DAY})\.({_MONTH})(\.{_YEAR})?",
    "hour": _HOUR,
    "hour_and_minutes": rf"({_HOUR})[:.][0-5]\d",
}


@dataclass(slots=True, eq=False)
class Rule:
    name: str
    body: Expansion = field(repr=False)
    public: bool
    location: Location
    document: Document = field(repr=False)
    spoken: bool = True  # False for what is only ever typed, which the word graph leaves out
    heard_as: Rule | None = field(
        default=None, repr=False
    )  # the same sentences, in a form that unfolds better
    accepts: Callable[[Any], bool] | None = None  # a test that the meaning must pass
    entry: Step | None = field(default=None, repr=False)  # compiled on first use


@dataclass(eq=False)
class Document:
    """One grammar file."""

    file: str
    name: str = ""
    language: str | None = None
    mode: Literal["voice", "dtmf"] = "voice"
    tag_format: str | None = None
    root: Reference | None = None
    base: str | None = None  # what relative URIs start from, if not the file's folder
    lexicons: list[Reference] = field(default_factory=list)  # each has only a `uri`
    rules: dict[str, Rule] = field(default_factory=dict)
    imports: list[Reference] = field(default_factory=list)
    scripts: list[Tag] = field(default_factory=list)  # global tags
    syntax: Literal["jsgf", "abnf", "grxml"] = "jsgf"
    defines_garbage: bool = False
    strict: bool = False
    network: bool = False  # whether its references may be fetched
    tag_reader: TagReader | None = field(default=None, repr=False)  # made on first use

    def public_rule(self, name: str, wanted_at: Location, or_root: bool = True) -> Rule:
        rule = self.rules.get(name)
        if rule and (rule.public or (or_root and self.root and self.root.name == name)):
            return rule
        why = " (it is private)" if rule else did_you_mean(name, self.rules)
        raise InputError(f"{self.file} has no public rule <{name}>{why}", wanted_at)

    def define(self, name: str, body: Expansion, public: bool, location: Location) -> None:
        if name in self.rules:
            raise InputError(
                f"rule <{name}> is already defined on line {self.rules[name].location.line}", location
            )
        self.rules[name] = Rule(name, body, public, location, self)


def sequence(*items: Expansion) -> Expansion:
    return items[0] if len(items) == 1 else Sequence(items)


def optional(item: Expansion) -> Repeat:
    return Repeat(item, 0, 1)


def parts(expansion: Expansion) -> tuple[Expansion, ...]:
    if isinstance(expansion, _GROUPS):
        return expansion.items
    return (expansion.item,) if isinstance(expansion, Repeat) else ()


def levels(expansion: Expansion) -> Iterator[list[Expansion]]:
    """An expansion, then its parts, then theirs. It does not enter other rules."""
    level = [expansion]
    while level:
        yield level
        level = [part for item in level if type(item) in _COMPOUND for part in parts(item)]


def references(expansion: Expansion) -> list[Reference]:
    return [item for level in levels(expansion) for item in level if type(item) is Reference]


def tags(expansion: Expansion) -> list[Tag]:
    return [item for level in levels(expansion) for item in level if type(item) is Tag]
