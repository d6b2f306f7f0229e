"""A word graph in PocketSphinx's terms: with silence, noise, unknown words and the costs of each."""

import math
from collections import defaultdict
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

_MIN_SHARED_ARCS = 20
_MOST = 0.6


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

    opening = {(word, target): cost for word, target, cost in graph.arcs[0] if word != ANY_WORD}
    for state, arcs in enumerate(graph.arcs):
        skips = {final: graph.finals[state] * GRAMMAR_WEIGHT} if state in graph.finals else {}
        if state and (repeat := _repeated_opening(arcs, opening)):
            surcharge, repeated = repeat
            skips[0] = surcharge * GRAMMAR_WEIGHT
            arcs = [arc for arc in arcs if arc not in repeated]
        word_cost = _word_cost(arcs, lengths)
        for word, target, cost in arcs:
            cost *= GRAMMAR_WEIGHT
            if word == ANY_WORD:
                cost += _word_cost(graph.arcs[state], lengths) + _UNKNOWN_WORD_COST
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


def _repeated_opening(
    arcs: list[Arc], opening: Mapping[tuple[str, int], float]
) -> tuple[float, set[Arc]] | None:
    """The arcs that repeat the start state's, as at each end of a phrase in a loop, and their extra cost.

    Skipping back to the start spares the search a copy of all those words.
    """
    if not len(arcs) >= len(opening) >= _MIN_SHARED_ARCS:
        return None
    by_surcharge = defaultdict(set)
    for arc in arcs:
        if (cost := opening.get((arc.word, arc.target))) is not None:
            by_surcharge[round(arc.cost - cost, 2)].add(arc)
    has_every_word = {arc.word for arc in arcs} >= {word for word, _ in opening}
    for surcharge, repeated in by_surcharge.items():
        if has_every_word and surcharge >= 0 and len(repeated) > _MOST * len(opening):
            return surcharge, repeated
    return None
