"""A loaded flow: everything that calls share, and that none of them changes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import lru_cache
from pathlib import Path
from typing import Any

from dialog.flow.forms import Form
from dialog.flow.language import Language
from dialog.flow.schema import FlowFile, Step
from dialog.flow.vocabulary import Vocabulary


@dataclass(eq=False)
class Flow:
    path: Path
    settings: FlowFile = field(repr=False)
    language: Language
    timezone: tzinfo | None
    lexicon: Path | None
    blocks: dict[str, list[Step]] = field(repr=False)
    """Each list of steps by its address: "main", "main/2/on_error", "/gave_up"."""
    forms: dict[str, Form] = field(repr=False)
    """By the address of their step: "main/1"."""
    functions: dict[str, Callable[..., Any]] = field(repr=False)

    def __post_init__(self) -> None:
        self.vocabulary = lru_cache(maxsize=256)(self._vocabulary)

    def _vocabulary(self, form: Form, earlier: tuple[Form, ...]) -> Vocabulary:
        return Vocabulary(form, earlier, self.language)
