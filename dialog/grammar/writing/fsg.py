"""Writes the word graph in PocketSphinx's finite-state format."""

from math import exp

from dialog.grammar.grammar import Grammar
from dialog.grammar.words import ANY_WORD
from dialog.grammar.writing.notation import identifier

_MAX_COST = 60.0  # PocketSphinx refuses a probability that single precision rounds to zero


def write_fsg(grammar: Grammar) -> str:
    graph = grammar.word_graph
    final = len(graph.arcs)
    lines = [f"FSG_BEGIN {identifier(grammar.roots[0].name)}", f"NUM_STATES {final + 1}"]
    lines += ["START_STATE 0", f"FINAL_STATE {final}", ""]
    for state, arcs in enumerate(graph.arcs):
        lines += [
            f"TRANSITION {state} {arc.target} {_probability(arc.cost)} {arc.word}"
            for arc in arcs
            if arc.word != ANY_WORD  # the format has no wildcard
        ]
        if state in graph.finals:
            lines.append(f"TRANSITION {state} {final} {_probability(graph.finals[state])}")
    return "\n".join([*lines, "FSG_END", ""])


def _probability(cost: float) -> str:
    return f"{exp(-min(max(cost, 0.0), _MAX_COST)):.6g}"
