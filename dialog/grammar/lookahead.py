"""Narrows a fork's options by the words that come next, so that long lists cost no more than short ones."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any, NamedTuple

from dialog.grammar.steps import RETURN, Call, Fork, Mark, Step, TypedWord, Word

_EFFORT = 100_000  # steps to spend on one level of the trie, shared between its options
_LEAST_EFFORT = 16
_MAX_CALLS = 12
_MAX_DEPTH = 8  # words
_FEW = 2  # this many options are faster to try than to tell apart

_Place = tuple[Any, Any]  # a step, and the places to return to as a linked list


class _Level(NamedTuple):
    undecided: list[int]  # options that may match whatever comes
    by_pattern: list[tuple[re.Pattern[str], set[int]]]
    by_word: dict[str, Lookahead]


class Lookahead:
    """A trie of the words that the options begin with. It grows only where utterances lead it."""

    __slots__ = ("_cursors", "_level", "_numbers")

    def __init__(self, cursors: list[tuple[int, _Place]]) -> None:
        self._cursors = cursors  # each an option's number, and a place that it has reached
        self._numbers = list(dict.fromkeys(number for number, _ in cursors))
        self._level: _Level | None = None

    @classmethod
    def of(cls, options: list[Step]) -> Lookahead:
        return cls([(number, (option, None)) for number, option in enumerate(options)])

    def options(self, words: list[str], position: int) -> list[int]:
        """The numbers of the options that might match here, in order."""
        found: list[int] = []
        node = self
        for depth in range(_MAX_DEPTH):
            if depth and len(node._numbers) <= _FEW:
                break
            undecided, by_pattern, by_word = node._level or node._grow()
            found += undecided
            if position + depth == len(words):
                # One option that needs more words is enough to show that the input could go on.
                return sorted({*found, *next((branch._numbers[:1] for branch in by_word.values()), ())})
            word = words[position + depth]
            for pattern, numbers in by_pattern:
                if pattern.fullmatch(word):
                    found += numbers
            if word not in by_word:
                return sorted(set(found)) if len(found) > 1 else found
            node = by_word[word]
        return sorted({*found, *node._numbers}) if found else node._numbers

    def _grow(self) -> _Level:
        undecided: list[int] = []
        by_pattern: dict[re.Pattern[str], set[int]] = defaultdict(set)
        by_word: dict[str, list[tuple[int, _Place]]] = defaultdict(list)
        effort = max(_LEAST_EFFORT, _EFFORT // len(self._cursors))
        for number, place in self._cursors:
            openings = [place] if type(place[0]) is Word else _openings(place, effort)
            if openings is None:
                undecided.append(number)
            for step, returns in openings or ():
                if type(step) is Word:
                    by_word[step.word].append((number, (step.next, returns)))
                else:
                    by_pattern[step.pattern.regex].add(number)
        branches = {word: Lookahead(cursors) for word, cursors in by_word.items()}
        self._level = _Level(list(dict.fromkeys(undecided)), list(by_pattern.items()), branches)
        return self._level


def _openings(start: _Place, effort: int) -> list[_Place] | None:
    """The places of the words that can come first. None if that takes too long, or could be anything."""
    found: list[_Place] = []
    seen: set[_Place] = set()
    pending = [(start, 0)]
    while pending:
        place, calls = pending.pop()
        if place in seen:
            continue
        seen.add(place)
        step, returns = place
        kind = type(step)
        if kind is Word or kind is TypedWord:
            found.append(place)
        elif kind is Mark:
            pending.append(((step.next, returns), calls))
        elif kind is Call and calls < _MAX_CALLS:  # left recursion would go on for ever
            pending.append(((step.reference.rule.entry, (step.next, returns)), calls + 1))
        elif kind is Fork and len(seen) + len(pending) + len(step.options) <= effort:
            pending += [((option, returns), calls) for option in step.options]
        elif step is RETURN and returns:
            pending.append((returns, calls))
        else:
            return None
    return found
