"""Names, numbers and layout that several syntaxes write alike."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from decimal import Decimal

from dialog.grammar.rules import Choice, Expansion, Garbage, Reference, Repeat, Sequence, Tag, Token
from dialog.grammar.tags import Constant, Effect

WIDTH = 100
BARE_TOKEN = re.compile(r"\w[\w.-]*")


def identifier(name: str) -> str:
    """The nearest name that every syntax, and script, allows."""
    name = "".join(c if f"_{c}".isidentifier() else "_" for c in name)
    return name if name.isidentifier() else f"_{name}"


def number(value: float) -> str:
    """Without an exponent, which SRGS lacks."""
    return f"{Decimal(repr(value)).normalize():f}"


def code(effect: Effect) -> str:
    if isinstance(effect, Constant):
        return f"out = {json.dumps(effect.value, ensure_ascii=False)};"
    return effect.code.strip()


def effect(tag: Tag) -> Effect:
    """Merging works out the effect of every tag."""
    assert tag.effect is not None
    return tag.effect


def times(repeat: Repeat) -> str:
    if repeat.least == repeat.most:
        return str(repeat.least)
    return f"{repeat.least}-{'' if repeat.most is None else repeat.most}"


class Notation(ABC):
    """What ABNF and JSGF share: sequences, alternatives and brackets, on several lines if need be."""

    @abstractmethod
    def token(self, token: Token) -> str: ...

    @abstractmethod
    def tag(self, tag: Tag) -> str: ...

    @abstractmethod
    def reference(self, name: str) -> str: ...

    @abstractmethod
    def repeat(self, repeat: Repeat, indent: str) -> str: ...

    def rule(self, name: str, public: bool, body: Expansion) -> str:
        head = f"{'public ' if public else ''}{self.reference(name)} ="
        text = self.bare(body, "    ")
        return f"{head} {text};" if _fits(f"{head} {text};") else f"{head}\n    {text};"

    def bare(self, expansion: Expansion, indent: str) -> str:
        """The expansion where it needs no brackets."""
        if not (isinstance(expansion, Choice) and expansion.items):
            return self.row(expansion, indent)
        texts = [self.row(item, indent + "  ") for item in expansion.items]
        if expansion.weights:
            texts = [f"/{number(w)}/ {text}" for w, text in zip(expansion.weights, texts, strict=True)]
        line = " | ".join(texts)
        return line if _fits(indent + line) else f"\n{indent}| ".join(texts)

    def row(self, expansion: Expansion, indent: str) -> str:
        """The expansion as one alternative."""
        plain = isinstance(expansion, Sequence) and expansion.items and not expansion.language
        items = expansion.items if isinstance(expansion, Sequence) and plain else (expansion,)
        return wrap((self.item(item, indent) for item in items), indent)

    def item(self, expansion: Expansion, indent: str) -> str:
        """The expansion as part of a sequence."""
        match expansion:
            case Token():
                return self.token(expansion)
            case Tag():
                return self.tag(expansion)
            case Reference(name):
                return self.reference(name)
            case Repeat():
                return self.repeat(expansion, indent)
            case Sequence(()):
                return self.reference("NULL")
            case Choice(()):
                return self.reference("VOID")
            case Garbage():
                return self.reference("GARBAGE")
            case Sequence(items):
                return self.bracketed(Sequence(items), indent)
        return self.bracketed(expansion, indent)

    def operand(self, expansion: Expansion, indent: str) -> str:
        """The expansion in front of a repeat operator."""
        text = self.item(expansion, indent) if isinstance(expansion, Token | Reference) else ""
        return text if text and " " not in text else self.bracketed(expansion, indent)

    def bracketed(self, expansion: Expansion, indent: str, brackets: str = "()") -> str:
        text = self.bare(expansion, indent + "  ")
        if "\n" in text:
            text = f"\n{indent}  {text}\n{indent}"
        return brackets[0] + text + brackets[1]


def wrap(pieces: Iterable[str], indent: str) -> str:
    """Breaks lines only between the pieces, because they can hold script and quoted tokens."""
    written: list[str] = []
    column = len(indent)
    for piece in pieces:
        if written:
            full = column + len(piece.partition("\n")[0]) >= WIDTH
            written.append(f"\n{indent}" if full else " ")
            column = len(indent) if full else column + 1
        written.append(piece)
        column = len(piece.rpartition("\n")[2]) + (0 if "\n" in piece else column)
    return "".join(written)


def _fits(line: str) -> bool:
    return len(line) <= WIDTH and "\n" not in line
