"""A word graph in PocketSphinx's terms: with silence, noise, unknown words and the costs of each."""

import math
from collections.abc import Mapping
from statistics import fmean

from pocketsphinx import FsgModel, LogMath

from dialog.grammar import ANY_WORD, Arc, WordGraph
from dialog.speech.phonemes import PHONES

# As fillers, phones are modelled without context, so that a loop over them is cheap.
UNKNOWN_PHONES = {f"[{phone}]": phone for phone in PHONES}
FILLERS = {"<s>": "SIL", "</s>": "SIL", "<sil>": "SIL", "[NOISE]": "+NSN+"} | UNKNOWN_PHONES

# Costs are in nats of acoustic log-likelihood.
GRAMMAR_WEIGHT = 6.5
_BRANCHING_COST = 120.0
_MAX_WORD_COST = 45.0
_SILENCE_COST = 5.0
_NOISE_COST = 30.0
_UNKNOWN_WORD_COST = 10.0
_UNKNOWN_PHONE_COST = 18.0


def build_network(
    graph: WordGraph, names: Mapping[str, str], lengths: Mapping[str, int], logmath: LogMath
) -> FsgModel:
    """`names` are the words' names in the decoder's dictionary, and `lengths` their numbers of phones."""
    final = len(graph.arcs)
    wild_targets = sorted({arc.target for arcs in graph.arcs for arc in arcs if arc.word == ANY_WORD})
    phone_loops = {target: final + 1 + number for number, target in enumerate(wild_targets)}
    network = FsgModel("grammar", logmath, 1.0, final + 1 + len(phone_loops))
    network.set_start_state(0)
    network.set_final_state(final)
    ids = {word: network.word_add(name) for word, name in names.items()}

    def score(cost: float) -> int:
        return int(logmath.ln_to_log(-cost))

    unknown_openings = [arc for arc in graph.arcs[0] if arc.word == ANY_WORD]
    opening_cost = _word_cost(graph.arcs[0], lengths)
    for state, arcs in enumerate(graph.arcs):
        skips = {final: graph.finals[state] * GRAMMAR_WEIGHT} if state in graph.finals else {}
        if state and skips and graph.again is not None:
            again = graph.finals[state] + graph.again
            skips[0] = again * GRAMMAR_WEIGHT
            arcs = [*arcs, *(arc._replace(cost=arc.cost + again) for arc in unknown_openings)]
        word_cost = _word_cost(arcs, lengths)
        for word, target, cost in arcs:
            cost *= GRAMMAR_WEIGHT
            if word == ANY_WORD:
                cost += (opening_cost if graph.again else word_cost) + _UNKNOWN_WORD_COST
                network.null_trans_add(state, phone_loops[target], score(cost))
            else:
                network.trans_add(state, target, score(cost + word_cost), ids[word])
        network.add_silence("<sil>", state, math.exp(-_SILENCE_COST))
        network.add_silence("[NOISE]", state, math.exp(-_NOISE_COST))
        for target, cost in skips.items():
            network.null_trans_add(state, target, score(cost))
        if state in phone_loops:
            for name in UNKNOWN_PHONES:
                network.add_silence(name, phone_loops[state], math.exp(-_UNKNOWN_PHONE_COST))
            # PocketSphinx never takes two skips in a row. So a loop yields at least one phone,
            # and needs its own copy of the skips that follow it.
            for target, cost in ({state: 0.0} | skips).items():
                network.null_trans_add(phone_loops[state], target, score(cost))
    return network


def _word_cost(choices: list[Arc], lengths: Mapping[str, int]) -> float:
    """The more and the shorter the words to choose from, the likelier that one fits by chance."""
    phones = [lengths[arc.word] for arc in choices if arc.word != ANY_WORD]
    return min(_MAX_WORD_COST, _BRANCHING_COST * math.log(len(phones)) / fmean(phones) ** 2) if phones else 0
