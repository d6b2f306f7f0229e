"""The recogniser's view of a grammar: a weighted automaton over words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from dialog.errors import InputError
from dialog.grammar.automata import Arc, determinise, minimise
from dialog.grammar.rules import Rule
from dialog.grammar.unfolding import unfold
from dialog.grammar.words import ANY_WORD, split_words


@dataclass(frozen=True, eq=False)
class WordGraph:
    """State 0 is the start. A cost is minus the log of a weight, relative to the likeliest alternative.

    The graph accepts every sentence of its grammar. If a rule embeds itself, it accepts some more.
    """

    arcs: list[list[Arc]]  # by source state
    finals: dict[int, float]
    again: float | None = None  # the cost of going from a final state back to the start, if that is allowed

    @cached_property
    def words(self) -> set[str]:
        return {arc.word for arcs in self.arcs for arc in arcs}

    def arcs_from(self, state: int) -> list[Arc]:
        """Including those that go by way of the start again."""
        if self.again is None or state not in self.finals:
            return self.arcs[state]
        extra = self.finals[state] + self.again
        return [*self.arcs[state], *(Arc(word, target, cost + extra) for word, target, cost in self.arcs[0])]

    def cost(self, text: str) -> float | None:
        """The cost of the cheapest path for the text, or None if there is no path."""
        reached = {0: 0.0}
        for word in split_words(text):
            steps = [
                (cost + arc.cost, arc.target)
                for state, cost in reached.items()
                for arc in self.arcs_from(state)
                if arc.word in (word, ANY_WORD)
            ]
            reached = {target: cost for cost, target in sorted(steps, reverse=True)}
        return min((cost + self.finals[s] for s, cost in reached.items() if s in self.finals), default=None)


def build_word_graph(roots: Sequence[Rule]) -> WordGraph:
    automaton = determinise(unfold(roots))
    if automaton is None:
        root = roots[0]
        raise InputError(f"rule <{root.name}> has too many optional paths to listen for", root.location)
    return WordGraph(*minimise(*automaton))
