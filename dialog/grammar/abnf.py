"""Reads the ABNF form of SRGS 1.0."""

import re
from functools import cache
from typing import Any

import lark

from dialog.errors import InputError, Location
from dialog.grammar import srgs
from dialog.grammar.rules import (
    NULL,
    SPECIAL_RULES,
    Document,
    Expansion,
    Reference,
    Sequence,
    Tag,
    Token,
    optional,
    sequence,
)
from dialog.grammar.syntax import Builder, Parser, at, paired_braces, reading

_DRAFT_REPEATS = {"*": "0-", "+": "1-", "?": "0-1"}


def read_abnf(text: str, document: Document) -> None:
    start = Location(document.file, 1)
    if not re.match(r"#ABNF 1\.0( [\w.-]+)?;\n", text):
        srgs.forbid(document, "the first line must be '#ABNF 1.0;' or '#ABNF 1.0 ENCODING;'", start)
    _parser(document.strict).parse(text, "file", document)
    srgs.check_language(document, start)


@cache
def _parser(strict: bool) -> Parser:
    tag = r"\{[^}]*\}" if strict else paired_braces("[^{}]++") + r"|\{[^}]*\}"
    names = {"TOKENS": "a word", "RULE": "a $rule", "NAME": "a name", "URI": "a <URI>", "STRING": "a string"}
    return Parser("abnf.lark", tag, _Builder(), ["file"], names)


class _Builder(Builder):
    def file(self, children: list[lark.Token | None]) -> None:
        """Also checks that the header declares nothing twice, and comes before the rules."""
        document, declared = reading.get(), set[str]()
        first_rule = min((rule.location for rule in document.rules.values()), default=None)
        for keyword in filter(None, children):
            if keyword in declared and keyword.type in ("LANGUAGE", "MODE", "BASE", "TAG_FORMAT", "ROOT"):
                raise InputError(f"'{keyword}' is declared twice", at(keyword))
            if first_rule and at(keyword) > first_rule:
                if keyword.type in ("MODE", "BASE"):
                    raise InputError(f"'{keyword}' must come before the rules", at(keyword))
                srgs.forbid(document, "declarations must come before the rules", at(keyword))
            declared.add(keyword)

    def setting(self, children: list[lark.Token]) -> lark.Token:
        keyword, written = children
        document, value = reading.get(), written.strip("<>\"'")
        if keyword in ("base", "tag-format") and written.type != "URI":
            srgs.forbid(document, f"write {keyword} <{value}>", at(written))
        match keyword:
            case "language":
                document.language = value
            case "mode":
                srgs.set_mode(document, value, at(written))
            case "base":
                document.base = value
            case _:
                document.tag_format = value
        return keyword

    def root(self, children: list[lark.Token]) -> lark.Token:
        reading.get().root = Reference(children[1][1:], at(children[1]))
        return children[0]

    def lexicon(self, children: list[lark.Token]) -> lark.Token:
        reading.get().lexicons.append(Reference("", at(children[1]), children[1][1:-1]))
        return children[0]

    def meta(self, children: list[lark.Token]) -> lark.Token:
        keyword, name, content = children
        if keyword == "meta" and name[1:-1] == "base":
            reading.get().base = reading.get().base or content[1:-1]
        return keyword

    def script(self, children: list[lark.Token]) -> lark.Token:
        reading.get().scripts.append(_tag(children[0]))
        return children[0]

    def rule(self, children: list[Any]) -> None:
        scope, name, body = children
        srgs.define_rule(reading.get(), name[1:], body, scope, at(name))

    def sequence(self, children: list[Any]) -> Expansion:
        document = reading.get()
        items: list[Expansion] = []
        for child in children:
            match getattr(child, "type", None):
                case "TOKENS":
                    items += self.tokens(child, at(child))
                case "TAG":
                    items.append(_tag(child))
                case "QUOTED" if items and isinstance(last := items[-1], Token) and last.text.endswith(":"):
                    raise InputError(f"write this value as a tag: {last.text[:-1]} {{{child}}}", at(child))
                case "QUOTED":
                    items.append(srgs.token(document, " ".join(child[1:-1].split()), at(child)))
                case "RULE":
                    items.append(SPECIAL_RULES.get(child[1:]) or Reference(child[1:], at(child)))
                case "OPERATOR" if document.mode == "dtmf" and child == "*":
                    srgs.forbid(document, 'the key * needs quotes: "*"', at(child))
                    items.append(Token("*"))
                case "REPEAT" | "OPERATOR" | "ATTACHMENT":
                    if not items:
                        raise InputError(f"nothing comes before '{child}'", at(child))
                    items[-1] = _modified(items[-1], child)
                case _:
                    items.append(child)
        return sequence(*items)

    def tokens(self, text: str, location: Location) -> list[Expansion]:
        document = reading.get()
        return [srgs.token(document, word, location) for word in text.split()]

    def external(self, children: list[lark.Token]) -> Reference:
        uri, media_type = children
        if uri[1] == "(":
            srgs.forbid(reading.get(), f"write $<{uri[2:-1]}>", at(uri))
        return srgs.reference(reading.get(), uri[2:-1], media_type and media_type[2:-1], at(uri))

    def group(self, children: list[Expansion]) -> Expansion:
        return children[0] if children else NULL

    def option(self, children: list[Expansion]) -> Expansion:
        return optional(self.group(children))


def _modified(item: Expansion, suffix: lark.Token) -> Expansion:
    if suffix.type == "ATTACHMENT":
        return Sequence((item,), suffix[1:])
    if count := _DRAFT_REPEATS.get(suffix):
        srgs.forbid(reading.get(), f"'{suffix}' is reserved; write <{count}>", at(suffix))
        return srgs.repeat(item, count, None, at(suffix))
    count, weighted, probability = suffix[1:-1].partition("/")
    return srgs.repeat(item, count, probability.rstrip("/ ") if weighted else None, at(suffix))


def _tag(token: lark.Token) -> Tag:
    is_long = token.startswith("{!{")
    if is_long and not token.endswith("}!}"):
        raise InputError("the tag that starts with {!{ here is not closed", at(token))
    return Tag(token[3:-3] if is_long else token[1:-1], at(token))
