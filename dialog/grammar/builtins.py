"""VoiceXML's built-in grammars. Each is a file, builtin/LANGUAGE/TYPE.jsgf, with script in builtin/TYPE.js.

- `boolean` means true or false.
- `date` means "yyyymmdd", with ? for what was not said: "????0309", "??????09", "??681109", "202703??".
  Its tags read the globals `today` ("yyyy-mm-dd") and `prefer` ("future" or "past"), if they are set.
  A day that the calendar lacks does not match, unless that depends on `today` ("the 31st of next month").
"""

from functools import cache
from pathlib import Path

from dialog.errors import InputError, did_you_mean
from dialog.grammar.grammar import Grammar
from dialog.grammar.loader import load_file

FOLDER = Path(__file__).with_name("builtin")
TYPES = ("boolean", "date")
_PREFIX = "builtin:grammar/"


@cache
def load(uri: str, language: str = "en-US") -> Grammar:
    """The grammar for a URI such as `builtin:grammar/date`. It has one root rule."""
    address, _, parameters = uri.partition("?")
    name = address.removeprefix(_PREFIX)
    if name not in TYPES:
        known = [_PREFIX + option for option in TYPES]
        typo = did_you_mean(name.rpartition("/")[2], TYPES)
        raise InputError(f"there is no grammar '{address}', only {' and '.join(known)}{typo}")
    if parameters:
        raise InputError(f"{address} takes no parameters, but was given '{parameters}'")
    grammar = _read(name, language)
    grammar.language = language
    for rule in grammar.rules:
        # Numerals and abbreviations would make the word graph four times the size.
        rule.spoken = not rule.name.startswith("typed_")
    return grammar


def _read(name: str, language: str) -> Grammar:
    languages = sorted(path.parent.name for path in FOLDER.glob(f"*/{name}.jsgf"))
    primary = language.replace("_", "-").partition("-")[0].lower()
    if primary not in languages:
        raise InputError(f"there is no built-in {name} grammar for '{language}', only {', '.join(languages)}")
    script = FOLDER / f"{name}.js"
    return load_file(
        FOLDER / primary / f"{name}.jsgf",
        rules=[_date_order(language)] if name == "date" else [],
        script=script.read_text(encoding="utf-8") if script.exists() else "",
    )


def _date_order(language: str) -> str:
    from babel import Locale, UnknownLocaleError

    try:
        pattern = Locale.parse(language.replace("-", "_")).date_formats["long"].pattern
    except (UnknownLocaleError, ValueError):
        raise InputError(f"'{language}' is not a known language tag, such as en-US or en-GB") from None
    return "day_first" if pattern.index("d") < pattern.index("M") else "month_first"
