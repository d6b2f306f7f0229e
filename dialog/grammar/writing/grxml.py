"""Writes the XML form of SRGS 1.0."""

import re
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from dialog.errors import InputError, Location
from dialog.grammar.grammar import Grammar
from dialog.grammar.rules import Choice, Expansion, Reference, Repeat, Sequence, Tag, Token
from dialog.grammar.writing.notation import WIDTH, number, times, wrap
from dialog.grammar.writing.srgs import Srgs

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_Attributes = dict[str, str | None]


def write_grxml(grammar: Grammar, folder: Path) -> str:
    srgs = Srgs(grammar, folder)
    merged, writer = srgs.merged, _Writer(srgs, Location(grammar.roots[0].document.file))
    header = _attributes(
        {"xml:lang": srgs.language, "mode": grammar.mode, "root": merged.root, "tag-format": srgs.tag_format}
    )
    lines = ['<?xml version="1.0" encoding="UTF-8"?>']
    lines += ['<grammar xmlns="http://www.w3.org/2001/06/grammar" version="1.0"', f"        {header}>"]
    lines += [f"  <lexicon{_attributes({'uri': uri, 'type': kind})}/>" for uri, kind in srgs.lexicons.items()]
    lines += [f"  {_tag(source)}" for source in srgs.global_tags]
    for name, body in merged.rules.items():
        scope = "public" if name in merged.active else None
        lines += ["", "  " + writer.element("rule", {"id": name, "scope": scope}, body, "  ")]
    return "\n".join([*lines, "</grammar>", ""])


class _Writer:
    def __init__(self, srgs: Srgs, file: Location) -> None:
        self._srgs, self._file = srgs, file

    def element(self, name: str, attributes: _Attributes, content: Expansion, indent: str) -> str:
        items: tuple[Expansion, ...] = (content,)
        if isinstance(content, Sequence) and content.items and not content.language:
            items = content.items
        inner = indent + "  "
        pieces = [self._piece(item, inner) for item in items]
        start = f"<{name}{_attributes(attributes)}>"
        line = f"{start}{' '.join(pieces)}</{name}>"
        if len(indent + line) <= WIDTH and "\n" not in line:
            return line
        only_words = all(isinstance(item, Token) for item in items)
        text = wrap(pieces, inner) if only_words else f"\n{inner}".join(pieces)
        return f"{start}\n{inner}{text}\n{indent}</{name}>"

    def _piece(self, expansion: Expansion, indent: str) -> str:
        match expansion:
            case Token(text):
                if _NOT_XML.search(text):
                    raise InputError(f"XML cannot hold the control character in {text!r}", self._file)
                return f"<token>{escape(text)}</token>" if re.search(r'[\s"]', text) else escape(text)
            case Tag():
                return _tag(self._srgs.tag_content(expansion))
            case Reference(name):
                return f'<ruleref uri="#{name}"/>'
            case Sequence(()):
                return '<ruleref special="NULL"/>'
            case Choice(()):
                return '<ruleref special="VOID"/>'
            case Choice(items, weights):
                inner = indent + "  "
                lines = [
                    f"{inner}{self._item(item, number(weights[n]) if weights else None, inner)}\n"
                    for n, item in enumerate(items)
                ]
                return f"<one-of>\n{''.join(lines)}{indent}</one-of>"
            case Sequence() | Repeat():
                return self._item(expansion, None, indent)
        return '<ruleref special="GARBAGE"/>'

    def _item(self, content: Expansion, weight: str | None, indent: str) -> str:
        attributes = {"weight": weight}
        if isinstance(content, Repeat):
            attributes["repeat"] = times(content)
            attributes["repeat-prob"] = None if content.probability is None else number(content.probability)
            content = content.item
        if isinstance(content, Sequence):
            attributes["xml:lang"] = content.language
            content = Sequence(content.items)
        return self.element("item", attributes, content, indent)


def _attributes(attributes: _Attributes) -> str:
    return "".join(f" {name}={quoteattr(value)}" for name, value in attributes.items() if value is not None)


def _tag(source: str) -> str:
    source = _NOT_XML.sub(lambda found: f"\\u{ord(found[0]):04x}", source)
    if re.search("[<&]", source) and "]]>" not in source:
        return f"<tag><![CDATA[{source}]]></tag>"
    return f"<tag>{escape(source)}</tag>"
