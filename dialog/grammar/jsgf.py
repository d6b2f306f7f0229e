"""Reads JSGF 1.0."""

import math
import re
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import lark

from dialog.errors import InputError, Location
from dialog.grammar.rules import (
    SPECIAL_RULES,
    Choice,
    Document,
    Expansion,
    Reference,
    Repeat,
    Rule,
    Tag,
    Token,
    optional,
    sequence,
)
from dialog.grammar.syntax import syntax_error

_TERMINALS = {"TOKENS": "a word", "QUOTED": "", "TAG": "", "STAR": "", "PLUS": "", "WEIGHT": "", "HEADER": ""}
_TERMINALS |= {"RULE": "a <rule>", "NAME": "the grammar's name"}


def read_jsgf(text: str, file: str) -> Document:
    document = Document(file)
    _parse(text, "file", document)
    return document


def read_phrase(text: str, location: Location) -> Expansion:
    """The right-hand side of a rule, found at `location` in some other file."""
    try:
        expansion: Expansion = _parse(text, "phrase", Document(location.file))
    except InputError as error:
        raise InputError(f"in '{text.strip()}': {error.message}", location) from None
    return expansion


def _parse(text: str, start: str, document: Document) -> Any:
    previous = _document.set(document)
    try:
        return _parser().parse(text, start=start)
    except lark.UnexpectedInput as error:
        raise syntax_error(error, text, document.file, _parser(), _TERMINALS) from None
    finally:
        _document.reset(previous)


@cache
def _parser() -> lark.Lark:
    # JSGF ends a tag at the first unescaped "}". Scripts hold braces in pairs, so those are read too,
    # and so is ABNF's {!{ }!}.
    paired = r"\{(?:[^\\{}]++|\\.)*+\}"
    for _ in range(6):
        paired = rf"\{{(?:[^\\{{}}]++|\\.|{paired})*+\}}"
    tag = rf"TAG: /\{{!\{{.*?\}}!\}}|{paired}|\{{(?:[^\\}}]|\\.)*+\}}/s"
    syntax = Path(__file__).with_suffix(".lark").read_text(encoding="utf-8")
    return lark.Lark(f"{syntax}\n{tag}", parser="lalr", start=["file", "phrase"], transformer=_Builder())


# The parser is shared, and builds rules as it goes. This is the file that it is reading.
_document: ContextVar[Document] = ContextVar("document")


def _at(token: lark.Token) -> Location:
    return Location(_document.get().file, token.line or 0, token.column or 0)


class _Builder(lark.Transformer[lark.Token, Any]):
    def file(self, children: list[lark.Token | None]) -> None:
        if children and children[0]:
            fields = children[0].lstrip("#").rstrip(";").split()[1:]
            if fields and fields[0].upper() not in ("V1.0", "1.0"):
                raise InputError(f"JSGF has only version V1.0, not '{fields[0]}'", _at(children[0]))
            _document.get().language = fields[2].replace("_", "-") if len(fields) > 2 else None

    def phrase(self, children: list[Expansion]) -> Expansion:
        return children[0]

    def name(self, children: list[lark.Token]) -> None:
        _document.get().name = str(children[0])

    def import_(self, children: list[lark.Token]) -> None:
        _document.get().imports.append(Reference(children[0][1:-1], _at(children[0])))

    def rule(self, children: list[Any]) -> None:
        public, token, body = children
        name, document = token[1:-1], _document.get()
        if name in ("NULL", "VOID"):
            raise InputError(f"<{name}> is built in, and cannot be defined", _at(token))
        if name in document.rules:
            first = document.rules[name].location.line
            raise InputError(f"rule <{name}> is already defined on line {first}", _at(token))
        document.rules[name] = Rule(name, body, bool(public), _at(token), document)

    def choice(self, children: list[Any]) -> Expansion:
        if tuple not in map(type, children):
            return children[0] if len(children) == 1 else Choice(tuple(children))
        items, weights = zip(
            *(child if type(child) is tuple else (child, 1.0) for child in children), strict=True
        )
        return Choice(items, weights)

    def weighted(self, children: list[Any]) -> tuple[Expansion, float]:
        token, item = children
        try:
            weight = float(token[1:-1].strip().rstrip("fFdD"))
        except ValueError:
            weight = math.nan
        if not 0 <= weight < math.inf:
            raise InputError(f"the weight {token} is not a number of zero or more", _at(token))
        return item, weight

    def sequence(self, children: list[Any]) -> Expansion:
        items: list[Expansion] = []
        for child in children:
            match getattr(child, "type", None):
                case "TOKENS":
                    items += map(Token, child.split())
                case "TAG":
                    source = child[3:-3] if child.startswith("{!{") else _unescape(child[1:-1], r"\\{}")
                    items.append(Tag(source, _at(child)))
                case "QUOTED":
                    items.append(Token(" ".join(_unescape(child[1:-1], r'\\"').split())))
                case "RULE" if child in ("<NULL>", "<VOID>"):
                    items.append(SPECIAL_RULES[child[1:-1]])
                case "RULE":
                    items.append(Reference(child[1:-1], _at(child)))
                case "STAR" | "PLUS":
                    items.append(Repeat(_take_operand(items, child), int(child == "+"), None))
                case _:
                    items.append(child)
        return sequence(*items)

    def group(self, children: list[Expansion]) -> Expansion:
        return children[0]

    def option(self, children: list[Expansion]) -> Expansion:
        return optional(children[0])


def _take_operand(items: list[Expansion], operator: lark.Token) -> Expansion:
    """Removes what `*` or `+` applies to: the last item, with the tags attached to it."""
    if not items:
        raise InputError(f"nothing comes before this '{operator}' to repeat", _at(operator))
    start = len(items) - 1
    while start and isinstance(items[start], Tag):
        start -= 1
    operand = sequence(*items[start:])
    del items[start:]
    return operand


def _unescape(text: str, characters: str) -> str:
    return re.sub(rf"\\([{characters}])", r"\1", text) if "\\" in text else text
