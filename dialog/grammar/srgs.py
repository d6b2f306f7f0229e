"""What the XML and ABNF forms of SRGS 1.0 have in common."""

import posixpath
import re
from urllib.parse import urljoin

from dialog.errors import InputError, Location
from dialog.grammar.rules import SPECIAL_RULES, Document, Expansion, Reference, Repeat, Token, sequence

_KEY_NAMES = {"star": "*", "pound": "#", "hash": "#"}


def forbid(document: Document, problem: str, location: Location) -> None:
    """For what the standard forbids, but deployed platforms accept with only one reading."""
    if document.strict:
        raise InputError(problem, location)


def define_rule(
    document: Document, name: str, body: Expansion, scope: str | None, location: Location
) -> None:
    if name in SPECIAL_RULES:
        raise InputError(f"{name} is a special rule, and cannot be defined", location)
    if not re.fullmatch(r"[^\W\d][\w·]*", name):
        forbid(document, f"'{name}' cannot be a rule's name", location)
    if scope not in (None, "public", "private"):
        forbid(document, f"the scope is 'public' or 'private', not '{scope}'", location)
    document.define(name, body, (scope or "").lower() == "public", location)


def set_mode(document: Document, mode: str, location: Location) -> None:
    if mode not in ("voice", "dtmf"):
        problem = f"the mode is 'voice' or 'dtmf', not '{mode}'"
        forbid(document, problem, location)
        if mode.lower() not in ("voice", "speech", "dtmf"):
            raise InputError(problem, location)
    document.mode = "dtmf" if mode.lower() == "dtmf" else "voice"


def check_language(document: Document, location: Location) -> None:
    if document.mode == "voice" and not document.language:
        forbid(document, "a voice grammar must declare its language", location)


def token(document: Document, text: str, location: Location) -> Expansion:
    if document.mode == "voice":
        return Token(text)
    keys = "".join(_KEY_NAMES.get(word.lower(), word.removeprefix("dtmf-")) for word in text.split())
    if keys.upper().strip("0123456789*#ABCD"):
        raise InputError(f"'{text}' is not a key; the keys are 0 to 9, *, # and A to D", location)
    return sequence(*map(Token, keys))


def repeat(item: Expansion, count: str, probability: str | None, location: Location) -> Repeat:
    found = re.fullmatch(r"\s*(\d{1,18})\s*(-\s*(\d{1,18})?)?\s*", count)
    if not found:
        raise InputError(f"'{count}' is not a repeat such as 3, 0-1 or 1-", location)
    least = int(found[1])
    most = int(found[3]) if found[3] else None if found[2] else least
    if most is not None and most < least:
        raise InputError(f"the repeat {count} ends before it starts", location)
    if probability is not None and not re.fullmatch(r"\s*(0*\.\d+|0+\.?|0*1(\.0*)?)\s*", probability):
        raise InputError(f"the repeat probability {probability} is not between 0 and 1", location)
    return Repeat(item, least, most, None if probability is None else float(probability))


def reference(document: Document, uri: str, media_type: str | None, location: Location) -> Reference:
    address, _, name = uri.strip().partition("#")
    if not (address or name):
        raise InputError("this reference names no rule", location)
    return Reference(name, location, under_base(document, uri.strip()) if address else None, media_type)


def under_base(document: Document, uri: str) -> str:
    base = document.base
    if not base or re.match(r"[a-zA-Z][\w+.-]*:", uri):
        return uri
    return urljoin(base, uri) if re.match(r"\w+://\w", base) else posixpath.join(posixpath.dirname(base), uri)
