"""Unfolds rules into one nondeterministic automaton.

Each reference gets its own copy of the rule, except inside a recursive group, whose rules are copied
once and linked to each other. That is exact for left and right recursion. For a rule that embeds
itself it forgets the depth, so the matcher has the last word.
"""

from collections.abc import Sequence as Listing
from math import log

from dialog.errors import InputError
from dialog.grammar.automata import END, START, Network
from dialog.grammar.rules import (
    Choice,
    Expansion,
    Garbage,
    Pattern,
    Reference,
    Repeat,
    Rule,
    Sequence,
    Tag,
    Token,
)
from dialog.grammar.structure import components, upper_bound
from dialog.grammar.words import ANY_WORD, split_words

MAX_PARTS = 1_500_000

_Copies = dict[Rule, tuple[int, int]]  # where each rule of the current group begins and ends


def unfold(roots: Listing[Rule]) -> Network:
    unfolder = _Unfolder(components(roots, heard=True))
    for root in roots:
        unfolder.add_root(root)
    return unfolder.network


class _Unfolder:
    def __init__(self, groups: list[list[Rule]]) -> None:
        self.network = Network()
        self._group = {rule: group for group in groups for rule in group}
        self._pending: list[tuple[Rule, _Copies]] = []
        self._parts = 0

    def add_root(self, root: Rule) -> None:
        self._refer(root, START, END, 0.0, {})
        while self._pending:
            rule, copies = self._pending.pop()
            self._add(rule.body, *copies[rule], 0.0, copies)
            if self._parts > MAX_PARTS:
                raise InputError(
                    f"rule <{root.name}> is too large to listen for: over {MAX_PARTS:,} parts once unfolded",
                    root.location,
                )

    def _add(self, expansion: Expansion, source: int, target: int, cost: float, copies: _Copies) -> None:
        """Adds paths from `source` to `target`, but none back to the one or onward from the other."""
        network = self.network
        self._parts += 1
        match expansion:
            case Token(text) if words := split_words(text):
                for word in words[:-1]:
                    middle = network.new_state()
                    network.arcs[source].append((word, middle, cost))
                    source, cost = middle, 0.0
                network.arcs[source].append((words[-1], target, cost))
            case Sequence(items) if spoken := [item for item in items if type(item) is not Tag]:
                for item in spoken[:-1]:
                    middle = network.new_state()
                    self._add(item, source, middle, cost, copies)
                    source, cost = middle, 0.0
                self._add(spoken[-1], source, target, cost, copies)
            case Choice():
                weighted = expansion.weighted()
                for item, weight in weighted:
                    self._add(item, source, target, cost + log(weighted[0][1] / weight), copies)
            case Reference(rule=rule):
                rule = rule.heard_as or rule
                same_group = self._group[rule] is self._group[next(iter(copies))]
                self._refer(rule, source, target, cost, copies if same_group else {})
            case Repeat():
                self._repeat(expansion, source, target, cost, copies)
            case Garbage():
                loop = network.new_state()
                network.skip(source, loop, cost)
                network.arcs[loop].append((ANY_WORD, loop, 0.0))
                network.skip(loop, target, 0.0)
            case Pattern():
                pass  # it is typed, never said
            case _:
                network.skip(source, target, cost)

    def _refer(self, rule: Rule, source: int, target: int, cost: float, copies: _Copies) -> None:
        if not rule.spoken:
            return
        if rule not in copies:
            copies[rule] = self.network.new_state(), self.network.new_state()
            self._pending.append((rule, copies))
        self._parts += 4
        self.network.skip(source, copies[rule][0], cost)
        self.network.skip(copies[rule][1], target, 0.0)

    def _repeat(self, repeat: Repeat, source: int, target: int, cost: float, copies: _Copies) -> None:
        network, most = self.network, upper_bound(repeat)
        # A probability of 0 or 1 biases the recogniser but forbids nothing.
        odds = 0.0 if repeat.probability is None else _log_odds(min(max(repeat.probability, 0.001), 0.999))
        go_on, stop = max(0.0, -odds), max(0.0, odds)
        for count in range(max(repeat.least, 1) if most is None else most):
            if count >= repeat.least:
                network.skip(source, target, cost + stop)
                cost += go_on
            before, after = network.new_state(), network.new_state()
            network.skip(source, before, cost)
            self._add(repeat.item, before, after, 0.0, copies)
            source, cost = after, 0.0
        if most is None:
            network.skip(source, before, go_on)
        network.skip(source, target, stop if most is None else cost)


def _log_odds(probability: float) -> float:
    return log(probability / (1 - probability))
