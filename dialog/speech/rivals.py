"""The sentences that differ from the best one by a word, and how close each came."""

from collections.abc import Iterator, Mapping
from heapq import nlargest
from itertools import islice
from typing import Any, NamedTuple

from dialog.grammar import ANY_WORD, Arc, Grammar, WordGraph
from dialog.speech.phonemes import Phones
from dialog.speech.sphinx_network import GRAMMAR_WEIGHT
from dialog.speech.sphinx_search import Search, Segment

_MAX_RIVALS = 16  # for one word
_MAX_NEAR_MISSES = 3
_NEAR_MARGIN = 20.0
_STRESSED_LENGTH = 0.6  # as a share of the longest word


class Rival(NamedTuple):
    text: str
    meaning: Any
    margin: float  # nats by which it lost
    sounds_the_same: bool


def find_rivals(grammar: Grammar, search: Search, spoken: list[Segment], meaning: Any) -> list[Rival]:
    """The closest first, each with a meaning of its own."""
    graph = grammar.word_graph
    # Stray short words are normal beside a wildcard, and such a grammar's meaning may not cover every word.
    open_ended = ANY_WORD in graph.words
    words = [segment.word for segment in spoken]
    longest = max(segment.frames for segment in spoken if segment.known)
    min_frames = longest * _STRESSED_LENGTH if open_ended else 0
    own_cost = graph.cost(" ".join(words)) or 0
    close = []
    for index, others in enumerate(_substitutes(graph, words, open_ended)):
        word = words[index]
        if word == ANY_WORD or spoken[index].frames < min_frames:
            continue
        candidates = _most_alike(word, others - {word, ANY_WORD, ""}, search.sounds)
        homophones = {other for other in candidates if search.sounds[other][0] in search.sounds[word]}
        if open_ended:
            candidates = [other for other in candidates if other not in homophones]
        elif "" in others and len(words) > 1:
            candidates.append("")
        for other, margin in islice(_near_misses(search, spoken[index], candidates), _MAX_NEAR_MISSES):
            text = " ".join(filter(None, [*words[:index], other, *words[index + 1 :]]))
            if (cost := graph.cost(text)) is not None:
                close.append((max(0, margin + GRAMMAR_WEIGHT * (cost - own_cost)), text, other in homophones))
    rivals: list[Rival] = []
    for margin, text, sounds_the_same in sorted(close)[:_MAX_RIVALS]:
        parse = grammar.parse(text)
        if parse is None:
            continue
        rival = Rival(text, parse.meaning, margin, sounds_the_same)
        if open_ended or rival.meaning not in [meaning, *(other.meaning for other in rivals)]:
            rivals.append(rival)
    return rivals


def _near_misses(search: Search, segment: Segment, candidates: list[str]) -> Iterator[tuple[str, float]]:
    while candidates and (found := search.closest_rival(segment, candidates)):
        yield found
        word, margin = found
        if margin > _NEAR_MARGIN:
            return
        candidates = [other for other in candidates if other != word]


def _substitutes(graph: WordGraph, words: list[str], same_target: bool) -> Iterator[set[str]]:
    """For each word, those that could stand in its place; "" if it could be left out."""
    states = {0}
    for word, following in zip(words, [*words[1:], None], strict=True):
        arcs: list[Arc] = [arc for state in states for arc in graph.arcs_from(state)]
        targets = {arc.target for arc in arcs if arc.word == word}
        reachable = states | {arc.target for arc in arcs}
        viable = targets if same_target else {s for s in reachable if _continues(graph, s, following)}
        yield {arc.word for arc in arcs if arc.target in viable} | ({""} if states & viable else set())
        states = targets


def _continues(graph: WordGraph, state: int, word: str | None) -> bool:
    return state in graph.finals if word is None else any(arc.word == word for arc in graph.arcs_from(state))


def _most_alike(word: str, others: set[str], sounds: Mapping[str, list[Phones]]) -> list[str]:
    def features(phones: Phones) -> set[object]:
        return {*phones, *zip(("", *phones), (*phones, ""), strict=True)}

    def likeness(other: str) -> float:
        theirs = features(sounds[other][0])
        return len(own & theirs) / len(own | theirs)

    own = features(sounds[word][0])
    return nlargest(_MAX_RIVALS, sorted(others), key=likeness)
