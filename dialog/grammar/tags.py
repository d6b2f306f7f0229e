"""Decides what a tag does: set a constant, or run script."""

import json
import re
from typing import NamedTuple

from dialog.grammar.rules import Document, Tag


class Constant(NamedTuple):
    value: str | int | float | bool


class Script(NamedTuple):
    code: str


Effect = Constant | Script

_LOOKS_LIKE_SCRIPT = re.compile(
    r"""(?<![\w.-])(?:out|rules|meta)
          (?: \.[^\W\d] | \.\$ | \s*\[ | \s*[-+*/|&?]{0,2}= | \+\+ | --\s*(?:;|$) )
      | \w\(\s*(?:out|rules|meta)\s*[,)]
      | ^\s*(?:var|let|const)\s+[\w$]+\s*[=;,]
      | ^\s*function\s+[\w$]+\s*\(
      | ^\s*(?:if|for|while)\s*\(.*[;={]
    """,
    re.VERBOSE | re.DOTALL,
)
# Long lists are mostly made of these, and they need no script engine.
_ASSIGNS_CONSTANT = re.compile(
    r"""\s*out\s*=\s*
        (?: "(?P<double>[^"\\\n]*)" | '(?P<single>[^'\\\n]*)' | (?P<json>0|-?[1-9]\d{0,14}|true|false) )
        \s*;?\s*""",
    re.VERBOSE,
)


def effect_of(tag: Tag, document: Document) -> Effect:
    if tag.effect is None:
        tag.effect = _read(tag.source)
    return tag.effect


def _read(source: str) -> Effect:
    if found := _ASSIGNS_CONSTANT.fullmatch(source):
        return Constant(
            json.loads(found["json"]) if found["json"] else found["double"] or found["single"] or ""
        )
    return Script(source) if _LOOKS_LIKE_SCRIPT.search(source) else Constant(source.strip())
