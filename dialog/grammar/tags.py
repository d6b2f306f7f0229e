"""Decides what a tag does: set a constant, or run SISR script."""

import json
import re
from functools import cached_property
from typing import NamedTuple

from dialog.grammar.dialects import Dialects
from dialog.grammar.rules import Document, Tag, tags
from dialog.grammar.sandbox import tag_error


class Constant(NamedTuple):
    value: str | int | float | bool


class Script(NamedTuple):
    code: str


Effect = Constant | Script

# out.x, out = ..., rules[...] or f(out), but not "going out" or "house rules"
_USES_SISR = re.compile(
    r"""(?<![\w.$-])(?:out|rules|meta)
          (?: \.[^\W\d] | \.\$ | \s*\[ | \s*[-+*/|&?]{0,2}= | \+\+ | --\s*(?:;|$) )
      | \w\(\s*(?:out|rules|meta)\s*[,)]
    """,
    re.VERBOSE,
)
# var n = ..., or function f(
_DECLARATION = re.compile(r"\b(?:(?:var|let|const)\s+([\w$]+)\s*[=;,]|function\s+([\w$]+)\s*\()")
_STATEMENT = re.compile(r"\s*(?:(?:if|for|while|switch)\s*\(.*[;={]|//|/\*)", re.DOTALL)
_QUOTED = r"""(?: "(?P<double>[^"\\\n]*)" | '(?P<single>[^'\\\n]*)' )"""
# Long lists are mostly made of these, and they need no script engine.
_ASSIGNS_CONSTANT = re.compile(
    rf"\s*out\s*=\s*(?:{_QUOTED} | (?P<json>0|-?[1-9]\d{{0,14}}|true|false))\s*;?\s*", re.VERBOSE
)
_ONLY_A_STRING = re.compile(rf"\s*{_QUOTED}\s*;?\s*", re.VERBOSE)
_PLAIN_TEXT = re.compile(r"[\w\s]*")
_NUANCE_8 = re.compile(r"\s*(?:<\w+\s+[^<>]+>\s*)+$|\s*(?:return|assign)\s*\(")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)


def effect_of(tag: Tag, document: Document) -> Effect:
    """Older and vendor styles come out as standard SISR."""
    if tag.effect is None:
        document.tag_reader = document.tag_reader or TagReader(document)
        tag.effect = document.tag_reader.read(tag)
    return tag.effect


def global_scripts(document: Document) -> list[Tag]:
    return [] if (document.tag_format or "").endswith("literals") else document.scripts


class TagReader:
    """A file that declares no format is judged by its tags as a whole."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._format = (document.tag_format or "").strip().lower().replace("1.0.2006", "1.0")
        self._dialects = Dialects(document)

    def read(self, tag: Tag) -> Effect:
        source = tag.source
        if self._format == "semantics/1.0-literals":
            return Constant(_ESCAPE.sub(_unescape, source.strip()))
        if not source.strip() and (self._format or self._uses_sisr):
            return Script("")
        if not self._format and _PLAIN_TEXT.fullmatch(source):
            return Constant(source.strip())
        effect = self._read_undeclared(tag) if not self._format else self._read_declared(tag)
        if isinstance(effect, Script) and (found := _ASSIGNS_CONSTANT.fullmatch(effect.code)):
            return Constant(json.loads(found["json"]) if found["json"] else _string(found))
        return effect

    def _read_declared(self, tag: Tag) -> Effect:
        source, document = tag.source, self._document
        if self._format == "semantics/1.0" and document.strict:
            return Script(source)
        if self._format not in ("semantics/1.0", "semantics-ms/1.0", "swi-semantics/1.0") or document.strict:
            raise tag_error(tag, f"is in the format '{document.tag_format}', which cannot be interpreted")
        # As script these would do nothing, or fail.
        if found := _ONLY_A_STRING.fullmatch(source):
            return Constant(_string(found))
        if re.fullmatch(r"\s*-?(0|[1-9]\d*)(\.\d+)?\s*", source):
            return Constant(json.loads(source))
        if re.fullmatch(r"\s*\w+\s*", source) and source.strip() not in {"out", *self._declared_names}:
            return Constant(source.strip())
        if self._format == "swi-semantics/1.0" and not _USES_SISR.search(source):
            return Script(self._dialects.from_keys(tag))
        return Script(self._dialects.from_dollars(tag))

    def _read_undeclared(self, tag: Tag) -> Effect:
        source = tag.source
        if found := _ONLY_A_STRING.fullmatch(source):
            return Constant(_string(found))
        if _USES_SISR.search(source) or self._dialects.uses_dollars(tag):
            return Script(self._dialects.from_dollars(tag))
        if self._dialects.uses_keys(tag):
            return Script(source if self._uses_sisr else self._dialects.from_keys(tag))
        first = re.match(r"\s*([\w$]+)\s*(?:[-+*/]?=|\+\+|--|[.(\[])", source)
        if (
            _STATEMENT.match(source)
            or _DECLARATION.search(source)
            or (first and first[1] in self._declared_names)
        ):
            return Script(source)
        if _NUANCE_8.match(source):
            raise tag_error(
                tag, "is in Nuance 8's own notation, which cannot be interpreted; rewrite it in SISR"
            )
        return Constant(source.strip())

    @cached_property
    def _sources(self) -> list[str]:
        in_rules = (tag for rule in self._document.rules.values() for tag in tags(rule.body))
        return [tag.source for tag in (*self._document.scripts, *in_rules)]

    @cached_property
    def _uses_sisr(self) -> bool:
        return any(map(_USES_SISR.search, self._sources))

    @cached_property
    def _declared_names(self) -> set[str]:
        return {found[1] or found[2] for source in self._sources for found in _DECLARATION.finditer(source)}


def _string(found: re.Match[str]) -> str:
    return found["double"] or found["single"] or ""


def _unescape(found: re.Match[str]) -> str:
    if code := found[1] or found[2]:
        return chr(int(code, 16))
    return {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v"}.get(found[3], found[3])
