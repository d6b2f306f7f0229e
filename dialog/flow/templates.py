"""Prompts with placeholders: `Your reference is {booking.reference:spell}.`"""

import re
from collections.abc import Callable
from typing import NamedTuple

from dialog.errors import InputError, Location
from dialog.flow.expressions import Expression

_PIECE = re.compile(r"(\{\{|\}\})|\{([^{}]*)\}|([^{}]+)|.", re.DOTALL)
_STYLED = re.compile(r"(.*?):\s*([^:\[\]()'\"]+)", re.DOTALL)


class Placeholder(NamedTuple):
    expression: Expression
    style: str


class Template:
    def __init__(self, source: str, location: Location) -> None:
        self.source, self.location = " ".join(source.split()), location
        self.parts = [self._part(found) for found in _PIECE.finditer(self.source)]
        self.placeholders = [part for part in self.parts if isinstance(part, Placeholder)]
        self.names = frozenset[str]().union(*(part.expression.names for part in self.placeholders))

    def _part(self, found: re.Match[str]) -> str | Placeholder:
        doubled, inside, plain = found.groups()
        if doubled or plain:
            return plain or doubled[0]
        if not inside or not inside.strip():
            raise InputError(f"a brace in '{self.source}' is unpaired or holds no name", self.location)
        source, style = styled.groups() if (styled := _STYLED.fullmatch(inside)) else (inside, "")
        return Placeholder(Expression(source, self.location), style.strip())

    def render(self, speak: Callable[[Placeholder], str]) -> str:
        """Values are put in once, and are never read as templates themselves."""
        if not self.placeholders:
            return "".join(map(str, self.parts))
        text = "".join(part if isinstance(part, str) else speak(part) for part in self.parts)
        return re.sub(r" (?=[.,?!](?: |$))", "", " ".join(text.split()))
