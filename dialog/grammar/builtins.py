"""VoiceXML's built-in grammars and a few more, which docs/builtins.md describes.

Each is a file: builtin/LANGUAGE/TYPE.jsgf for voice and builtin/dtmf/TYPE.jsgf for keys. Both can use
the script in builtin/TYPE.js. This module adds what a file cannot say: parameters and locale.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from dialog.errors import InputError, did_you_mean
from dialog.grammar.grammar import Grammar
from dialog.grammar.loader import load_file
from dialog.grammar.rules import (
    NULL,
    VOID,
    Choice,
    Expansion,
    Pattern,
    Reference,
    Repeat,
    Rule,
    Sequence,
    Tag,
    Token,
    optional,
    references,
    sequence,
)
from dialog.grammar.steps import FAIL

if TYPE_CHECKING:
    from babel import Locale

FOLDER = Path(__file__).with_name("builtin")
KEY_TYPES = ("boolean", "currency", "date", "digits", "number", "phone", "time")
TYPES = (*KEY_TYPES, "code", "letters", "ordinal")
MAX_LENGTH = 40

_SHORTEST = {"code": 1, "digits": 1, "letters": 1, "phone": 3}
_PARAMETERS = {"boolean": ("y", "n")} | dict.fromkeys(_SHORTEST, ("length", "minlength", "maxlength"))
# Rules of these names take only part of what their <TYPED:...> pattern does.
_NARROWED = {
    "typed_unsigned": r"[^-]+",
    "typed_whole": r"[\d,]+",
    "typed_mantissa": r"\d{1,3}(\.\d{1,3})?",
    "typed_large_price": r"\D\d{1,3}(\.\d{1,3})?",
    "typed_nth": r"0*[1-9].*",
    "typed_sum": r"[\d,]*(\.\d\d?)?",
    "typed_price": r"[^.]*(\.\d\d?\D?)?",
    "typed_pence": r"\d\d?p",
    "typed_cents": r"\d\d?c",
    "typed_minutes": r"[0-5]\d",
    "typed_few_minutes": r"0?[1-9]|[1-5]\d",
    "typed_hour": r"0?[1-9]|1[0-2]",
    "typed_12_hour": r"(0?[1-9]|1[0-2])[:.]?[0-5]\d",
    "typed_late": r"(1[3-9]|2[0-3])[:.]\d\d",
    "typed_24_hour": r"([01]?\d|2[0-3])[0-5]\d",
    "typed_extension": r"(x|ext)\d+",
    "typed_with_extension": r"\d+x\d+",
    "typed_agreeing": r"(.)\1.+",
}
# These lie outside <counted>, so their meaning is tested. N stands for the lengths that are allowed.
_COUNTED_BY_MEANING = {
    "typed_letters": ".{N}",
    "typed_international": r"\+\d{N}",
    "typed_joined": r"\d{N}x\d+",
}


@lru_cache(maxsize=256)
def load(uri: str, language: str = "en-US") -> Grammar:
    """The grammar for a URI such as `builtin:dtmf/digits?length=4`. It has one root rule."""
    address, _, query = uri.partition("?")
    keys = address.startswith("builtin:dtmf/")
    name = address.removeprefix("builtin:dtmf/" if keys else "builtin:grammar/")
    if name not in (known := KEY_TYPES if keys else TYPES):
        typo = did_you_mean(name.rpartition("/")[2], known)
        prefix = f"builtin:{'dtmf' if keys else 'grammar'}/"
        raise InputError(f"there is no grammar '{address}', only {prefix} with {', '.join(known)}{typo}")
    parameters = _parameters(address, query, _PARAMETERS.get(name, ()))
    grammar = _read(name, language, keys)
    for rule in grammar.rules:
        rule.document.language, rule.document.mode = language, "dtmf" if keys else "voice"
        # Numerals and abbreviations would make the word graph four times the size.
        rule.spoken &= not rule.name.startswith("typed_")
        if rule.name in _NARROWED:
            rule.accepts = _matching(_NARROWED[rule.name])
    if name in _SHORTEST:
        _limit_length(grammar, *_lengths(parameters, _SHORTEST[name]))
    elif name == "boolean" and keys:
        _set_keys(grammar, {"y": "1", "n": "2"} | parameters)
    return Grammar(grammar.roots)


def _matching(regex: str) -> Callable[[str], bool]:
    return lambda meaning: re.fullmatch(regex, meaning) is not None


def _read(name: str, language: str, keys: bool) -> Grammar:
    file = FOLDER / f"{name}.js"
    script = file.read_text(encoding="utf-8") if file.exists() else ""
    if keys:
        return load_file(FOLDER / "dtmf" / f"{name}.jsgf", [name], script)
    languages = sorted({path.parent.name for path in FOLDER.glob(f"*/{name}.jsgf")} - {"dtmf"})
    primary = language.replace("_", "-").partition("-")[0].lower()
    if primary not in languages:
        raise InputError(f"there is no built-in {name} grammar for '{language}', only {', '.join(languages)}")
    if name == "currency":
        script += _local_money(_locale(language))
    root = _date_order(_locale(language)) if name == "date" else name
    return load_file(FOLDER / primary / f"{name}.jsgf", [root], script)


def _locale(language: str) -> "Locale":
    from babel import Locale, UnknownLocaleError

    try:
        return Locale.parse(language.replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        raise InputError(f"'{language}' is not a known language tag, such as en-US or en-GB") from None


def _date_order(locale: "Locale") -> str:
    pattern = locale.date_formats["long"].pattern
    return "day_first" if pattern.index("d") < pattern.index("M") else "month_first"


def _local_money(locale: "Locale") -> str:
    """Script that says whose dollars and cents are meant."""
    from babel.numbers import get_territory_currencies

    local = get_territory_currencies(locale.territory or "US")
    dollar = next((code for code in local if locale.currency_symbols.get(code) == "$"), "USD")
    return f'const dollar = "{dollar}", cent = "{"EUR" if "EUR" in local else dollar}";'


def _parameters(address: str, query: str, known: tuple[str, ...]) -> dict[str, str]:
    if query and not known:
        raise InputError(f"{address} takes no parameters, but was given '{query}'")
    parameters: dict[str, str] = {}
    for pair in filter(str.strip, re.split("[;&]", query)):
        name, _, value = (unquote(part).strip() for part in pair.lower().partition("="))
        if name not in known:
            raise InputError(f"{address} takes {', '.join(known)}, not '{name}'{did_you_mean(name, known)}")
        if parameters.setdefault(name, value) != value:
            raise InputError(f"{address} was given two values for {name}")
    return parameters


def _set_keys(grammar: Grammar, keys: dict[str, str]) -> None:
    if keys["y"] == keys["n"]:
        raise InputError(f"y and n must be different keys, but both are '{keys['y']}'")
    for name, value in keys.items():
        if not re.fullmatch(r"[0-9a-d*#]{1,9}", value):
            raise InputError(f"{name} must be 1 to 9 keys out of 0-9, *, # and A-D, not '{value}'")
        grammar.roots[0].document.rules[name].body = sequence(*map(Token, value))


def _lengths(parameters: dict[str, str], shortest: int) -> tuple[int, int | None]:
    for name, value in parameters.items():
        if not re.fullmatch("[0-9]{1,9}", value) or not int(name != "minlength") <= int(value) <= MAX_LENGTH:
            raise InputError(f"{name} must be a whole number from 1 to {MAX_LENGTH}, not '{value}'")
    least = max((int(value) for name, value in parameters.items() if name != "maxlength"), default=None)
    most = min((int(value) for name, value in parameters.items() if name != "minlength"), default=None)
    if least is None:
        return min(shortest, most or shortest), most
    if most and least > most:
        raise InputError(f"no length fits {' and '.join(map('='.join, parameters.items()))}")
    return max(least, 1), most


def _limit_length(grammar: Grammar, least: int, most: int | None) -> None:
    """Rewrites the rule <counted>, so that the matcher and the word graph both count characters."""
    if (least, most) == (1, None):
        return
    rules = {rule.name: rule for rule in grammar.rules}
    for name in _COUNTED_BY_MEANING.keys() & rules:
        rules[name].accepts = _matching(_COUNTED_BY_MEANING[name].replace("N", f"{least},{most or ''}"))
    counted = rules["counted"]
    whole = [
        Reference.to(rule)
        for rule in grammar.rules
        if rule.name.startswith("whole_") and least <= (size := int(rule.name[6:])) <= (most or size)
    ]
    counter = _Counter(counted.document.rules, least, most)
    counted.body = Choice((*whole, counter.to_match(), counter.to_hear()))


class _Piece(NamedTuple):
    """A rule named size_N, with _from_X if its first word can fill the gap that a size_N_to_X leaves.

    "Twenty" leaves a gap that "one" fills, so the two are never counted as the pieces 20 and 1.
    """

    rule: Rule
    weight: float
    size: int
    fills: str | None = None
    gap: str | None = None


class _Counter:
    """Makes rules that count characters: one for each number so far, and each gap left open."""

    def __init__(self, rules: dict[str, Rule], least: int, most: int | None) -> None:
        self._run, self._least, self._most = rules["run"], least, most
        self._pieces = list(self._pieces_in(rules["piece"], 1.0))
        self._rests: dict[tuple[int, str | None], Rule] = {}

    def to_match(self) -> Reference:
        """Each rule takes a piece and then the rest, so the matcher visits only the counts that occur."""
        return Reference.to(replace(self._rest(0, None), spoken=False))

    def to_hear(self) -> Reference:
        """The same sentences without tags. Each rule ends in a piece, which determinises far faster."""
        whole = replace(self._run, name="heard", entry=FAIL)  # the matcher never tries it
        pieces = [(piece, _inlined(Reference.to(piece.rule))) for piece in self._pieces if piece.rule.spoken]
        ways: dict[tuple[int, str | None], list[tuple[Expansion, float]]] = {(0, None): [(NULL, 1.0)]}
        ends: list[Expansion] = []
        last = self._most or self._least
        for count in range(last + 1):
            for gap in [gap for reached, gap in ways if reached == count]:
                # A way back that can never be taken makes the rules one recursive group. The word graph
                # copies such a group once, rather than once for each path through it.
                back = sequence(VOID, Reference.to(whole), VOID), 1.0
                items, weights = zip(*ways[count, gap], back, strict=True)
                before = Reference.to(replace(whole, body=Choice(items, weights)))
                ends += [before] * (count >= self._least)
                for piece, words in pieces:
                    if count < last and self._fits(piece, count, gap):
                        after = min(count + piece.size, last), piece.gap
                        ways.setdefault(after, []).append((sequence(before, words), piece.weight))
        whole.body = sequence(Choice(tuple(ends)), NULL if self._most else optional(Reference.to(self._run)))
        return Reference.to(whole)

    def _fits(self, piece: _Piece, count: int, gap: str | None) -> bool:
        return not (gap and piece.fills == gap) and (not self._most or count + piece.size <= self._most)

    def _pieces_in(self, rule: Rule, weight: float) -> Iterator[_Piece]:
        if found := re.fullmatch(r"size_(\d)(?:_from_([a-z]+))?(?:_to_([a-z]+))?", rule.name):
            yield _Piece(rule, weight, int(found[1]), found[2], found[3])
        elif isinstance(rule.body, Pattern):
            longest = self._most or self._least
            for size in range(1, longest + 1):
                length = f"{size}," if size == longest and not self._most else size
                body = Pattern(re.compile(f"(?=.{{{length}}}$)(?:{rule.body.regex.pattern})", re.ASCII))
                yield _Piece(replace(rule, body=body), weight, size)
        else:
            options = rule.body.weighted() if isinstance(rule.body, Choice) else [(rule.body, 1.0)]
            for option, share in options:
                yield from self._pieces_in(references(option)[0].rule, weight * share / options[0][1])

    def _rest(self, count: int, gap: str | None) -> Rule:
        if (count, gap) not in self._rests:
            self._rests[count, gap] = replace(self._run, name="rest", body=self._next_piece(count, gap))
        return self._rests[count, gap]

    def _next_piece(self, count: int, gap: str | None) -> Expansion:
        if count == self._least and not self._most:
            return Reference.to(self._run)
        pieces = [piece for piece in self._pieces if self._fits(piece, count, gap)]
        options = tuple(self._then_rest(piece, count + piece.size) for piece in pieces)
        return Choice(options, tuple(piece.weight for piece in pieces))

    def _then_rest(self, piece: _Piece, count: int) -> Expansion:
        first = Reference.to(piece.rule)
        join = f'out = "" + rules.{piece.rule.name}'
        if count == self._most:
            return sequence(first, Tag(join, self._run.location))
        enough = count >= self._least and not self._most
        rule = self._rest(self._least, None) if enough else self._rest(count, piece.gap)
        rest = Reference.to(rule) if count < self._least else optional(Reference.to(rule))
        return sequence(first, rest, Tag(f'{join} + (rules.rest ?? "")', self._run.location))


def _inlined(expansion: Expansion) -> Expansion:
    """What can be said of it, with no references."""
    match expansion:
        case Reference(rule=rule):
            return _inlined(rule.body) if rule.spoken else VOID
        case Sequence(items) | Choice(items):
            return replace(expansion, items=tuple(map(_inlined, items)))
        case Repeat(item):
            return replace(expansion, item=_inlined(item))
    return expansion
