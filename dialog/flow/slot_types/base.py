"""What every slot type does."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from dialog.errors import InputError
from dialog.grammar import Grammar, Parse
from dialog.grammar.rules import Rule
from dialog.grammar.sampling import sample


class RefusalError(Exception):
    """The words were understood, but the slot cannot take the value. `reason` names a built-in prompt."""

    def __init__(self, reason: str, **details: Any) -> None:
        super().__init__(reason)
        self.reason, self.details = reason, details


class TooShortError(RefusalError):
    """These may be the first digits of a longer number."""

    def __init__(self, digits: str, length: int) -> None:
        super().__init__("wrong_length", length=length)
        self.digits = digits


@dataclass(frozen=True)
class Several:
    """Words that have more than one reading, as "half past five" does."""

    values: tuple[Any, ...]

    @staticmethod
    def of(values: list[Any]) -> Any:
        return values[0] if len(values) == 1 else Several(tuple(values))


class SlotType:
    """A grammar rule, whose meaning is the value."""

    name = ""
    style = ""  # how its values are spoken
    OPTIONS: tuple[str, ...] = ()
    own_words: frozenset[str] = frozenset()
    """Words that, left over beside a value, show that only a part of it was understood."""
    key_length: int | None = None
    """How many keys make a whole entry, if that is fixed."""
    takes_keys = False

    def __init__(self, rule: Rule) -> None:
        self.rule = rule

    @property
    def is_built_in(self) -> bool:
        return bool(self.name)

    def read(self, parse: Parse, now: datetime) -> Any:
        return parse.meaning

    def is_doubtful(self, parse: Parse) -> bool:
        """Whether almost any word would match like this, so that it counts only when it stands alone."""
        return False

    def is_distinctive(self, parse: Parse, value: Any) -> bool:
        """Whether it can be taken with no cue and no question."""
        return True

    def requirement(self, now: datetime) -> RefusalError | None:
        """What its options demand of a value, for help to say."""
        return None

    def from_text(self, text: str, now: datetime) -> Any:
        """The value of the whole text, or None if it does not match."""
        parse = self.grammar.parse(text)
        return parse and self.read(parse, now)

    def from_meaning(self, meaning: Any, now: datetime) -> Any:
        """The value for what another rule gave this slot."""
        return meaning

    def from_keys(self, keys: str, now: datetime) -> Any:
        """The value of some key presses, or None if they mean nothing here."""
        value = self.from_text(keys, now)
        return self.from_text(" ".join(keys), now) if value is None else value

    def from_spelling(self, letters: str, now: datetime) -> Any:
        """The value that is spelled like this, with or without its spaces."""
        graph = self.grammar.word_graph
        paths = [(0, letters, "")]
        for state, rest, text in paths:  # grows
            if not rest and state in graph.finals:
                return self.from_text(text, now)
            if len(paths) < 10_000:
                fitting = (arc for arc in graph.arcs[state] if rest.startswith(arc.word))
                paths += [(arc.target, rest[len(arc.word) :], f"{text} {arc.word}") for arc in fitting]
        return None

    @cached_property
    def examples(self) -> list[str]:
        try:
            return sorted(dict.fromkeys(filter(None, sample(self.grammar, 8, seed=1))), key=len)[:2]
        except InputError:  # it has no sentence
            return []

    @cached_property
    def grammar(self) -> Grammar:
        return Grammar([self.rule])
