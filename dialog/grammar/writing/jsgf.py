"""Writes JSGF 1.0, within what PocketSphinx reads."""

import json
import re
from pathlib import Path

from dialog.errors import InputError, Location
from dialog.grammar.grammar import Grammar
from dialog.grammar.rules import NULL, Document, Expansion, Reference, Repeat, Sequence, Tag, Token
from dialog.grammar.structure import upper_bound
from dialog.grammar.tags import Constant, Script, effect_of
from dialog.grammar.words import split_words
from dialog.grammar.writing.merging import merge, script_tag
from dialog.grammar.writing.notation import Notation, code, effect, identifier, wrap

_BARE = re.compile(r"""[^\s;=|*+<>()\[\]{}/"\\#]+""")
_WORDS = re.compile(r"\w+(?: \w+)*")
_MAX_NESTED_OPTIONS = 8


def write_jsgf(grammar: Grammar) -> str:
    merged, first = merge(grammar), grammar.roots[0]
    if setup := [script_tag(source, first) for source in merged.scopes.opening_tags()]:
        result = script_tag("out = rules.latest();", first)
        merged.add_root(Sequence((*setup, Reference(merged.root, first.location), result)))
    locale = f" {grammar.language}" if grammar.language else ""
    title = first.document.name.rpartition(".")[2] or Path(first.document.file).stem.strip("<>")
    notation = _Jsgf()
    # PocketSphinx listens for only one public rule.
    rules = [notation.rule(name, name == merged.root, body) for name, body in merged.rules.items()]
    return "\n\n".join([f"#JSGF V1.0 UTF-8{locale};\ngrammar {identifier(title)};", *rules]) + "\n"


class _Jsgf(Notation):
    def token(self, token: Token) -> str:
        # PocketSphinx would look for a quoted token in its dictionary whole, quotes and all.
        words = token.text.split()
        if words and all(_BARE.fullmatch(word) and split_words(word) for word in words):
            return " ".join(words)
        return '"' + re.sub(r'["\\]', r"\\\g<0>", token.text) + '"'

    def tag(self, tag: Tag) -> str:
        return "{" + re.sub(r"[{}\\]", r"\\\g<0>", _tag_content(tag)) + "}"

    def reference(self, name: str) -> str:
        return f"<{name}>"

    def row(self, expansion: Expansion, indent: str) -> str:
        items = expansion.items if isinstance(expansion, Sequence) else (expansion,)
        if not items or isinstance(items[0], Tag):  # a tag must be attached to something
            items = (NULL, *items)
        return wrap((self.item(item, indent) for item in items), indent)

    def repeat(self, repeat: Repeat, indent: str) -> str:
        item, least, most = repeat.item, repeat.least, upper_bound(repeat)
        if most is None:
            operand = self.operand(item, indent)
            return wrap([*[operand] * (least - 1), operand + ("+" if least else "*")], indent)
        pieces = [self.operand(item, indent)] * least if least else []
        if most - least > _MAX_NESTED_OPTIONS:
            pieces += [self.bracketed(item, indent, "[]")] * (most - least)
        elif most > least:
            inner = item if most == least + 1 else Sequence((item, Repeat(item, 0, most - least - 1)))
            pieces.append(self.bracketed(inner, indent, "[]"))
        return wrap(pieces, indent)

    def item(self, expansion: Expansion, indent: str) -> str:
        if isinstance(expansion, Sequence) and expansion.items:
            return self.row(expansion, indent)
        return super().item(expansion, indent)


def _tag_content(tag: Tag) -> str:
    """JSGF does not say which tags are script, so each is written in a way that reads back as it is meant."""
    meant = effect(tag)
    if isinstance(meant, Constant):
        text = meant.value
        return text if isinstance(text, str) and _WORDS.fullmatch(text) else code(meant)
    # Using `out` marks a tag as SISR. Inside a string, nothing is taken for a vendor's notation.
    for source in (code(meant), f"out = out; {code(meant)}", f"out = out; eval({json.dumps(code(meant))});"):
        if _reads_as_script(source, tag.location):
            return source
    raise InputError("this script would have another meaning in JSGF; convert to grxml or abnf", tag.location)


def _reads_as_script(source: str, location: Location) -> bool:
    tag, document = Tag(source, location), Document(location.file)
    document.define("rule", tag, True, location)
    try:
        found = effect_of(tag, document)
    except InputError:
        return False
    return isinstance(found, Script) and found.code == source
