"""VoiceXML's built-in grammars and a few more, which docs/builtins.md describes.

Each is a file: builtin/LANGUAGE/TYPE.jsgf for voice and builtin/dtmf/TYPE.jsgf for keys. Both can use
the script in builtin/TYPE.js. This module adds what a file cannot say: parameters and locale.
"""

import re
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from dialog.errors import InputError, did_you_mean
from dialog.grammar.counting import limit_length, matching
from dialog.grammar.grammar import Grammar
from dialog.grammar.loader import load_file
from dialog.grammar.rules import (
    Token,
    sequence,
)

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
            rule.accepts = matching(_NARROWED[rule.name])
    grammar.roots[0].name = name  # so that other grammars find it as rules.date
    if name in _SHORTEST:
        limit_length(grammar, *_lengths(parameters, _SHORTEST[name]))
    elif name == "boolean" and keys:
        _set_keys(grammar, {"y": "1", "n": "2"} | parameters)
    return Grammar(grammar.roots)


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
