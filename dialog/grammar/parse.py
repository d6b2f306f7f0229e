"""A match: which rules, tokens and tags an utterance went through."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from dialog.errors import InputError
from dialog.grammar import sisr
from dialog.grammar.rules import Reference, Rule, Tag, Token

# What one rule has matched so far, as a linked list with the latest entry outermost.
# The matcher's threads share these, which makes branching free.
Trail = tuple["Trail", "Token | Tag | tuple[Reference, Trail]"] | None

MAX_EVENTS = 1_000_000


class Parse:
    __slots__ = ("_reference", "_trail")

    def __init__(self, reference: Reference, trail: Trail) -> None:
        self._reference = reference
        self._trail = trail

    @property
    def rule(self) -> Rule:
        return self._reference.rule

    @property
    def text(self) -> str:
        """The words, in the grammar's spelling."""
        return " ".join(event.text for event in self._events() if type(event) is Token)

    @property
    def meaning(self) -> Any:
        """What the tags make of the words: a value that JSON can hold."""
        return sisr.interpret(self._events(), {})

    def interpret(self, variables: Mapping[str, Any]) -> Any:
        """The meaning, with `variables` as globals for script tags."""
        return sisr.interpret(self._events(), variables)

    @property
    def children(self) -> list[Parse]:
        """The matches of the rules that this one refers to, in order."""
        return parses_in(self._trail)

    @property
    def tree(self) -> str:
        """The parse in the notation of the W3C SRGS test suite."""
        pieces: list[str] = []
        first = True
        for event in self._events():
            comma, first = "" if first else ",", isinstance(event, Reference)
            match event:
                case Reference():
                    pieces.append(f"{comma}${f'<{event.uri}>' if event.uri else event.name}[")
                case Token(text):
                    pieces.append(f'{comma}"{text}"')
                case Tag(source):
                    pieces.append(f"{comma}{{!{{{source}}}!}}")
                case None:
                    pieces.append("]")
        return "".join(pieces)

    def _events(self) -> Iterator[sisr.Event]:
        # No recursion: a parse can be as deep as its utterance is long.
        pending: list[Token | Tag | tuple[Reference, Trail] | None] = [(self._reference, self._trail)]
        for _ in range(MAX_EVENTS):
            if not pending:
                return
            entry = pending.pop()
            if isinstance(entry, tuple):
                reference, trail = entry
                yield reference
                pending.append(None)
                while trail:
                    trail, inner = trail
                    pending.append(inner)
            else:
                yield entry
        raise InputError(f"the parse has more than {MAX_EVENTS:,} parts", self.rule.location)

    def __repr__(self) -> str:
        return f"<Parse {self.tree}>"


def parses_in(trail: Trail) -> list[Parse]:
    found = []
    while trail:
        trail, entry = trail
        if isinstance(entry, tuple):
            found.append(Parse(*entry))
    return found[::-1]
