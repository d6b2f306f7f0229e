"""Writes the ABNF form of SRGS 1.0."""

from pathlib import Path

from dialog.errors import InputError, Location
from dialog.grammar.grammar import Grammar
from dialog.grammar.rules import Expansion, Repeat, Sequence, Tag, Token, sequence
from dialog.grammar.writing.notation import BARE_TOKEN, Notation, number, times
from dialog.grammar.writing.srgs import Srgs


def write_abnf(grammar: Grammar, folder: Path) -> str:
    srgs = Srgs(grammar, folder)
    merged, notation = srgs.merged, _Abnf(srgs, Location(grammar.roots[0].document.file))
    lines = ["#ABNF 1.0 UTF-8;"]
    lines += [f"language {srgs.language};"] if srgs.language else []
    lines += [f"mode {grammar.mode};", f"root ${merged.root};"]
    lines += [f"tag-format <{srgs.tag_format}>;"] if srgs.tag_format else []
    lines += [f"lexicon <{uri}>{f'~<{kind}>' if kind else ''};" for uri, kind in srgs.lexicons.items()]
    lines += [f"{_braced(source)};" for source in srgs.global_tags]
    rules = [notation.rule(name, name in merged.active, body) for name, body in merged.rules.items()]
    return "\n\n".join(["\n".join(lines), *rules]) + "\n"


class _Abnf(Notation):
    def __init__(self, srgs: Srgs, file: Location) -> None:
        self._srgs, self._file = srgs, file

    def token(self, token: Token) -> str:
        if '"' in token.text:
            raise InputError(f"ABNF cannot hold the quotation mark in the token '{token.text}'", self._file)
        return token.text if BARE_TOKEN.fullmatch(token.text) else f'"{token.text}"'

    def tag(self, tag: Tag) -> str:
        return _braced(self._srgs.tag_content(tag))

    def reference(self, name: str) -> str:
        return f"${name}"

    def repeat(self, repeat: Repeat, indent: str) -> str:
        if (repeat.least, repeat.most, repeat.probability) == (0, 1, None):
            return self.bracketed(repeat.item, indent, "[]")
        probability = "" if repeat.probability is None else f" /{number(repeat.probability)}/"
        return f"{self.operand(repeat.item, indent)}<{times(repeat)}{probability}>"

    def item(self, expansion: Expansion, indent: str) -> str:
        if isinstance(expansion, Sequence) and expansion.language:
            return f"{self.bracketed(sequence(*expansion.items), indent)}!{expansion.language}"
        return super().item(expansion, indent)


def _braced(source: str) -> str:
    if "}" not in source and not source.startswith("!{"):
        return f"{{{source}}}"
    # In a valid script this can only be inside a string, a pattern or a comment.
    return "{!{ " + source.replace("!}", r"\x21}") + " }!}"
