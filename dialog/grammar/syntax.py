"""What the readers of the two text syntaxes, JSGF and ABNF, have in common."""

import re
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import lark

from dialog.errors import InputError, Location
from dialog.grammar.rules import Choice, Document, Expansion, Tag, Token, sequence
from dialog.grammar.weights import parse_weight

_ENCLOSURES = {
    "{": ("tag", r"[^}]*}"),
    '"': ("quotation", r'".*"'),
    "<": ("name", r"\S*>"),
    "/*": ("comment", r"(?s).*\*/"),
}

# One more alternative with only words, and perhaps a weight and a tag. The lexer takes a whole run of these
# as one terminal, which loads long lists four times faster.
_PLAIN_ALTERNATIVE = re.compile(
    r"\|\s*+(?:\/(\d{1,9}(?:\.\d+)?)\/\s*+)?(\w[\w\s'.,&-]*+)(?:\{([^{}\\]*+)\}\s*+)?(?=[|;)\]])"
)

# A parser is shared, and builds rules as it goes. This is the file that it is reading.
reading: ContextVar[Document] = ContextVar("reading")


def at(token: lark.Token) -> Location:
    return Location(reading.get().file, token.line or 0, token.column or 0)


def paired_braces(plain: str) -> str:
    """A pattern for a tag with paired braces inside. The standards forbid those, but scripts have them."""
    # Atomic groups throughout the grammars, since `(...)*+` is broken before Python 3.11.5.
    pattern = rf"\{{(?>(?:{plain})*)\}}"
    for _ in range(6):
        pattern = rf"\{{(?>(?:{plain}|{pattern})*)\}}"
    return pattern


class Builder(lark.Transformer[lark.Token, Any]):
    def choice(self, children: list[Any]) -> Expansion:
        items: list[Expansion] = []
        weights: dict[int, float] = {}
        for child in children:
            for item, weight in self._alternatives(child):
                if weight is not None:
                    weights[len(items)] = weight
                items.append(item)
        if not weights:
            return items[0] if len(items) == 1 else Choice(tuple(items))
        if len(weights) < len(items) and reading.get().strict and reading.get().syntax == "jsgf":
            first = next(child for child in children if isinstance(child, tuple | lark.Token))
            location = first[2] if isinstance(first, tuple) else at(first)
            raise InputError("if one alternative has a weight, all must", location)
        return Choice(tuple(items), tuple(weights.get(number, 1.0) for number in range(len(items))))

    def _alternatives(self, child: Any) -> Iterator[tuple[Expansion, float | None]]:
        if not isinstance(child, lark.Token):
            yield child[:2] if type(child) is tuple else (child, None)
            return
        file, line, column = at(child)
        text, line_start, position = f"{child};", 1 - column, 0
        for found in _PLAIN_ALTERNATIVE.finditer(text):
            weight, words, tag = found.groups()
            start = found.start(2) if tag is None else found.start(3) - 1
            if breaks := text.count("\n", position, start):
                line, line_start = line + breaks, text.rindex("\n", position, start) + 1
            position, location = start, Location(file, line, start - line_start + 1)
            items = self.tokens(words, location)
            if tag is not None:
                items.append(Tag(tag, location))
            yield sequence(*items), float(weight) if weight else None

    def tokens(self, text: str, location: Location) -> list[Expansion]:
        return list(map(Token, text.split()))

    def weighted(self, children: list[Any]) -> tuple[Expansion, float, Location]:
        token, item = children
        return item, parse_weight(token, at(token)), at(token)


class Parser:
    def __init__(
        self, syntax: str, tag: str, builder: Builder, start: list[str], names: dict[str, str]
    ) -> None:
        """`tag` is the pattern of a tag. `names` describes the terminals that error messages may suggest."""
        source = Path(__file__).with_name(syntax).read_text(encoding="utf-8")
        source += rf"TAG: /\{{!\{{.*?\}}!\}}|{tag}/s"
        source += f"\nPLAIN_ALTERNATIVES.2: /(?>(?:{_PLAIN_ALTERNATIVE.pattern})+)/"
        self._lark = lark.Lark(source, parser="lalr", start=start, transformer=builder)
        literals = {t.name: f"'{t.pattern.value}'" for t in self._lark.terminals if t.pattern.type == "str"}
        self._names = literals | names

    def parse(self, text: str, start: str, document: Document) -> Any:
        previous = reading.set(document)
        try:
            return self._lark.parse(text, start=start)
        except lark.UnexpectedInput as error:
            location = Location(document.file, max(error.line, 1), max(error.column, 1))
            raise InputError(self._explain(error, text), location) from None
        finally:
            reading.reset(previous)

    def _explain(self, error: lark.UnexpectedInput, text: str) -> str:
        at_end = isinstance(error, lark.UnexpectedToken) and error.token.type == "$END"
        rest = "" if at_end else text[error.pos_in_stream or 0 :]
        for opener, (what, closed) in _ENCLOSURES.items():
            if rest.startswith(opener) and not re.match(closed, rest):
                return f"the {what} that starts with {opener} here is not closed"
        wanted = getattr(error, "expected", None) or getattr(error, "allowed", None) or ()
        options = sorted({self._names.get(name, "") for name in wanted} - {""})
        if rest.startswith("=") and "';'" in options:
            return "unexpected '='; does the rule before this one lack its ';'?"
        found = f"'{rest.split(maxsplit=1)[0][:30]}'" if rest.strip() else "end"
        return f"unexpected {found}" + (f"; expected {' or '.join(options)}" if options else "")
