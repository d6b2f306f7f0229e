"""What comes out of the manager: any number of `Say`, then one thing to wait for."""

from dataclasses import dataclass, field
from typing import Any

from dialog.grammar import Grammar


@dataclass(frozen=True)
class Say:
    text: str


@dataclass(frozen=True)
class Listen:
    """Wait for the caller. The same question always brings the same `grammar` object."""

    grammar: Grammar = field(repr=False, compare=False)
    timeout: float | None  # seconds of silence, from the end of the prompt


@dataclass(frozen=True)
class Invoke:
    """Run one of the flow's functions, and answer with `Returned` or `Failed`."""

    function: str
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    timeout: float


@dataclass(frozen=True)
class End:
    outcome: str


Action = Say | Listen | Invoke | End
