"""Prompts with placeholders: `Your reference is {booking.reference:spell}.`"""

import re
from collections.abc import Callable
from typing import NamedTuple

from dialog.errors import InputError, Location
from dialog.flow.expressions import Expression

PAUSE_MARK = "\ue000"  # rendered text holds the seconds of each pause between two of these
DEFAULT_PAUSE, LONGEST_PAUSE = 0.5, 10

_PIECE = re.compile(r"(\{\{|\}\})|\{([^{}]*)\}|([^{}]+)|.", re.DOTALL)
_STYLED = re.compile(r"(.*?):\s*([\w.]+|[^:\[\]]*\|[^:\[\]]*)", re.DOTALL)


class Placeholder(NamedTuple):
    expression: Expression
    style: str  # a name such as `spell`, or forms to select from: `ticket|tickets`


class Template:
    def __init__(self, source: str, location: Location) -> None:
        self.source, self.location = " ".join(source.replace(PAUSE_MARK, "").split()), location
        self.parts = [self._part(found) for found in _PIECE.finditer(self.source)]
        self.placeholders = [part for part in self.parts if isinstance(part, Placeholder)]
        self.names = frozenset[str]().union(*(part.expression.names for part in self.placeholders))

    def _part(self, found: re.Match[str]) -> str | Placeholder:
        doubled, inside, plain = found.groups()
        if doubled or plain:
            return plain or doubled[0]
        if not inside or not inside.strip():
            raise InputError(f"a brace in '{self.source}' is unpaired or holds no name", self.location)
        source, style = styled.groups() if (styled := _STYLED.fullmatch(inside.strip())) else (inside, "")
        if source.strip() != "pause":
            return Placeholder(Expression(source, self.location), style)
        if style and not (re.fullmatch(r"\d*\.?\d+", style) and float(style) <= LONGEST_PAUSE):
            raise InputError(f"a pause is in seconds, up to {LONGEST_PAUSE}: {{pause:1.5}}", self.location)
        return f"{PAUSE_MARK}{style or DEFAULT_PAUSE}{PAUSE_MARK}"

    def render(self, speak: Callable[[Placeholder], str]) -> str:
        """Values are put in once, and are never read as templates themselves."""
        if not self.placeholders:
            return "".join(map(str, self.parts))
        pieces = (
            part if isinstance(part, str) else speak(part).replace(PAUSE_MARK, "") for part in self.parts
        )
        return re.sub(r" (?=[.,?!](?: |$))", "", " ".join("".join(pieces).split()))
