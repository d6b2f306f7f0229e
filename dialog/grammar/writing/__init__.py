"""Writes a grammar as one self-contained file, in any syntax."""

from pathlib import Path
from typing import Literal

from dialog.grammar.collector import paused_collector
from dialog.grammar.grammar import Grammar
from dialog.grammar.writing.abnf import write_abnf
from dialog.grammar.writing.fsg import write_fsg
from dialog.grammar.writing.grxml import write_grxml
from dialog.grammar.writing.jsgf import write_jsgf

__all__ = ["convert"]


def convert(grammar: Grammar, to: Literal["grxml", "abnf", "jsgf", "fsg"], folder: Path = Path()) -> str:
    """The text of the file, to be saved as UTF-8 in `folder`, from where it refers to any lexicons."""
    with paused_collector():
        match to:
            case "grxml":
                return write_grxml(grammar, folder)
            case "abnf":
                return write_abnf(grammar, folder)
            case "jsgf":
                return write_jsgf(grammar)
            case "fsg":
                return write_fsg(grammar)
    raise ValueError(f"unknown syntax {to!r}")
