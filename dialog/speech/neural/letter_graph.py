"""A word graph spelled out letter by letter, and the model's tokens that lead through it.

Any way to cut a word into tokens will do. It is all built on demand, so a long list costs little.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dialog.grammar import ANY_WORD, Arc, WordGraph
from dialog.speech.neural.spelling import Speller

# Costs are in nats of the model's log probability.
GRAMMAR_WEIGHT = 0.3
_JOIN_COST = 3.0  # "steakhouse" for "steak house"
_JOINED_LETTER_COST = 0.7  # "amy" for "a m y"
_SPLIT_COST = 3.0  # "gastro pub" for "gastropub"


class Moves(NamedTuple):
    """The tokens that can come next, with the cost of each, where it leads and the words that it passes."""

    tokens: NDArray[np.int64]
    costs: NDArray[np.float64]
    targets: list[tuple[Place, tuple[str, ...]]]


class Place:
    """Some letters into a word. The cheapest way to finish is already paid for."""

    def __init__(self, graph: LetterGraph, rests: list[tuple[str, Arc, float]], letters: int) -> None:
        self._graph, self._rests, self.letters = graph, rests, letters
        self.ends = [(arc, cost) for rest, arc, cost in rests if not rest]

    @cached_property
    def children(self) -> dict[str, tuple[Place, float]]:
        groups = defaultdict(list)
        for rest, arc, cost in self._rests:
            if rest:
                groups[rest[0]].append((rest[1:], arc, cost))
        children = {}
        for letter, rests in groups.items():
            least = min(cost for _, _, cost in rests)
            owed = [(rest, arc, cost - least) for rest, arc, cost in rests]
            children[letter] = Place(self._graph, owed, self.letters + 1), least
        return children

    @cached_property
    def moves(self) -> Moves:
        """For when a space has been written, or the word has begun."""
        return _moves(self._walk(self._graph.token_trie, 0.0, ()))

    @cached_property
    def opening_moves(self) -> Moves:
        """For the start of a word, straight after another."""
        trie = self._graph.token_trie
        joined = self._walk({key: node for key, node in trie.items() if key != " "}, _JOIN_COST, ())
        return _moves([*self._walk({" ": trie.get(" ", {})}, 0.0, ()), *joined])

    def _walk(
        self, trie: dict[Any, Any], cost: float, passed: tuple[str, ...]
    ) -> Iterator[tuple[int, float, Any]]:
        for token in trie.get(None, ()):
            yield token, cost, (self, passed)
        for letter in trie.keys() & self.children.keys():
            child, extra = self.children[letter]
            yield from child._walk(trie[letter], cost + extra, passed)
        if " " in trie and " " not in self.children and (self.children or not self.letters):
            yield from self._walk(trie[" "], cost + (_SPLIT_COST if self.letters else 0), passed)
        # One token may hold several spelled letters.
        inside_token = trie is not self._graph.token_trie and len(trie) > (None in trie)
        for arc, owed in self.ends if self.letters == 1 and inside_token else ():
            if len(arc.word) == 1:
                rest = {key: node for key, node in trie.items() if key is not None}
                following = self._graph.start_of(arc.target)
                yield from following._walk(rest, cost + owed + _JOINED_LETTER_COST, (*passed, arc.word))


def _moves(found: Any) -> Moves:
    tokens, costs, targets = tuple(zip(*found, strict=True)) or ((), (), ())
    return Moves(np.array(tokens, np.int64), np.array(costs, np.float64), list(targets))


class LetterGraph:
    def __init__(self, words: WordGraph, speller: Speller, tokens: list[str]) -> None:
        self.words, self._speller = words, speller
        self._starts: dict[int, Place] = {}
        self.token_trie: dict[Any, Any] = {}  # by letter; under None are the tokens that end there
        for number, token in enumerate(tokens):
            node = self.token_trie
            for letter in token:
                node = node.setdefault(letter, {})
            if token:
                node.setdefault(None, []).append(number)
        self.unknown = {
            state: arc for state, arcs in enumerate(words.arcs) for arc in arcs if arc.word == ANY_WORD
        }
        for word in sorted(words.words - {ANY_WORD}):
            speller.check(word)

    def start_of(self, state: int) -> Place:
        if state not in self._starts:
            rests = [
                (spelling, arc, cost + GRAMMAR_WEIGHT * arc.cost)
                for arc in self.words.arcs[state]
                if arc.word != ANY_WORD
                for spelling, cost in self._speller.spellings(arc.word).items()
            ]
            self._starts[state] = Place(self, rests, 0)
        return self._starts[state]
