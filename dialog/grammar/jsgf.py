"""Reads JSGF 1.0."""

import re
from functools import cache
from typing import Any

import lark

from dialog.errors import InputError, Location
from dialog.grammar.rules import (
    SPECIAL_RULES,
    Document,
    Expansion,
    Reference,
    Repeat,
    Tag,
    Token,
    optional,
    sequence,
)
from dialog.grammar.syntax import Builder, Parser, at, paired_braces, reading


def read_jsgf(text: str, document: Document) -> None:
    document.defines_garbage = bool(re.search(r"<GARBAGE>\s*=", text))  # JSGF does not reserve that name
    _parser().parse(text, "file", document)
    if document.strict and not (re.match(r"#JSGF[ \t]+[Vv]1\.0[^;\n]*;", text) and document.name):
        raise InputError(
            "JSGF starts with '#JSGF V1.0;' and then 'grammar NAME;'", Location(document.file, 1)
        )


def read_phrase(text: str, location: Location) -> Expansion:
    """The right-hand side of a rule, found at `location` in some other file."""
    try:
        expansion: Expansion = _parser().parse(text, "phrase", Document(location.file))
    except InputError as error:
        raise InputError(f"in '{text.strip()}': {error.message}", location) from None
    return expansion


@cache
def _parser() -> Parser:
    tag = paired_braces(r"[^\\{}]++|\\.") + r"|\{(?>(?:[^\\}]|\\.)*)\}"
    names = {"TOKENS": "a word", "RULE": "a <rule>", "NAME": "the grammar's name", "STAR": "", "PLUS": ""}
    return Parser("jsgf.lark", tag, _Builder(), ["file", "phrase"], names)


class _Builder(Builder):
    def file(self, children: list[lark.Token | None]) -> None:
        if children and children[0]:
            fields = children[0].lstrip("#").rstrip(";").split()[1:]
            if fields and fields[0].upper() not in ("V1.0", "1.0"):
                raise InputError(f"JSGF has only version V1.0, not '{fields[0]}'", at(children[0]))
            reading.get().language = fields[2].replace("_", "-") if len(fields) > 2 else None

    def phrase(self, children: list[Expansion]) -> Expansion:
        return children[0]

    def name(self, children: list[lark.Token]) -> None:
        reading.get().name = str(children[0])

    def import_(self, children: list[lark.Token]) -> None:
        reading.get().imports.append(Reference(children[0][1:-1], at(children[0])))

    def rule(self, children: list[Any]) -> None:
        public, token, body = children
        document = reading.get()
        if token in ("<NULL>", "<VOID>"):
            raise InputError(f"{token} is built in, and cannot be defined", at(token))
        document.define(token[1:-1], body, bool(public), at(token))

    def sequence(self, children: list[Any]) -> Expansion:
        items: list[Expansion] = []
        for child in children:
            match getattr(child, "type", None):
                case "TOKENS":
                    items += map(Token, child.split())
                case "TAG":
                    source = child[3:-3] if child.startswith("{!{") else _unescape(child[1:-1], r"\\{}")
                    items.append(Tag(source, at(child)))
                case "QUOTED" if child in ('"<s>"', '"</s>"', '"<sil>"'):  # Sphinx's names for silence
                    items.append(SPECIAL_RULES["NULL"])
                case "QUOTED":
                    items.append(Token(" ".join(_unescape(child[1:-1], r'\\"').split())))
                case "RULE" if _is_special(child[1:-1]):
                    items.append(SPECIAL_RULES[child[1:-1]])
                case "RULE":
                    items.append(Reference(child[1:-1], at(child)))
                case "STAR" | "PLUS":
                    items.append(Repeat(_take_operand(items, child), int(child == "+"), None))
                case _:
                    items.append(child)
        return sequence(*items)

    def group(self, children: list[Expansion]) -> Expansion:
        return children[0]

    def option(self, children: list[Expansion]) -> Expansion:
        return optional(children[0])


def _is_special(name: str) -> bool:
    return name in SPECIAL_RULES and not (name == "GARBAGE" and reading.get().defines_garbage)


def _take_operand(items: list[Expansion], operator: lark.Token) -> Expansion:
    """Removes what `*` or `+` applies to: the last item, with the tags attached to it."""
    if not items:
        raise InputError(f"nothing comes before this '{operator}' to repeat", at(operator))
    start = len(items) - 1
    while start and isinstance(items[start], Tag):
        start -= 1
    operand = sequence(*items[start:])
    del items[start:]
    return operand


def _unescape(text: str, characters: str) -> str:
    return re.sub(rf"\\([{characters}])", r"\1", text) if "\\" in text else text
