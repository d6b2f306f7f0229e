"""Determinisation and minimisation of weighted automata, where the cheapest path counts."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from heapq import heapify, heappop, heappush
from typing import NamedTuple

START, END = 0, 1
_PRECISION = 3  # decimal places at which two costs count as the same


class Arc(NamedTuple):
    word: str
    target: int
    cost: float


_Arcs = list[list[tuple[str, int, float]]]
_Subset = tuple[tuple[int, float], ...]  # states, each with the cost that it still owes


class Network:
    """A nondeterministic automaton from START to END, with skips that take no word."""

    def __init__(self) -> None:
        self.arcs: _Arcs = [[], []]
        self.skips: dict[int, list[tuple[int, float]]] = defaultdict(list)

    def new_state(self) -> int:
        self.arcs.append([])
        return len(self.arcs) - 1

    def skip(self, source: int, target: int, cost: float) -> None:
        self.skips[source].append((target, cost))

    def closure(self, subset: _Subset) -> Iterable[tuple[int, float]]:
        """The subset with all that its skips reach, each at its lowest cost."""
        if len(subset) == 1 and subset[0][0] not in self.skips:
            return subset
        reached: dict[int, float] = {}
        queue = [(cost, state) for state, cost in subset]
        heapify(queue)
        while queue:
            cost, state = heappop(queue)
            if state not in reached:
                reached[state] = cost
                for target, extra in self.skips.get(state, ()):
                    heappush(queue, (cost + extra, target))
        return reached.items()


def determinise(network: Network) -> tuple[_Arcs, dict[int, float]] | None:
    """Some automata have no deterministic form, or a vast one. Those only lose their skips.

    None means that even this takes too long.
    """
    size = len(network.arcs) + sum(map(len, network.arcs))
    result = _subsets(network, merge=True, effort=200_000 + 2 * size)
    return result or _subsets(network, merge=False, effort=400_000 + 3 * size)


def _subsets(network: Network, merge: bool, effort: int) -> tuple[_Arcs, dict[int, float]] | None:
    subsets: list[_Subset] = [((START, 0.0),)]
    numbers = {subsets[0]: 0}
    arcs: _Arcs = []
    finals: dict[int, float] = {}
    for subset in subsets:  # grows as new ones are found
        moves: dict[str, dict[int, float]] = defaultdict(dict)
        for state, owed in network.closure(subset):
            if state == END:
                finals[len(arcs)] = round(owed, _PRECISION)
            effort -= 1 + len(network.arcs[state])
            for word, target, cost in network.arcs[state]:
                targets = moves[word]
                if target not in targets or owed + cost < targets[target]:
                    targets[target] = owed + cost
        if effort < 0:
            return None
        outgoing = []
        for word, targets in moves.items():
            for cost, reached in _groups(targets, merge):
                number = numbers.setdefault(reached, len(subsets))
                if number == len(subsets):
                    subsets.append(reached)
                outgoing.append((word, number, round(cost, _PRECISION) if cost else 0.0))
        arcs.append(outgoing)
    return arcs, finals


def _groups(targets: dict[int, float], merge: bool) -> list[tuple[float, _Subset]]:
    if len(targets) == 1 or not merge:
        return [(cost, ((target, 0.0),)) for target, cost in targets.items()]
    least = min(targets.values())
    return [
        (least, tuple(sorted((target, round(cost - least, _PRECISION)) for target, cost in targets.items())))
    ]


def minimise(arcs: _Arcs, finals: dict[int, float]) -> tuple[list[list[Arc]], dict[int, float]]:
    """Drops the states that lead nowhere, and merges those with the same future."""
    sources: list[list[int]] = [[] for _ in arcs]
    for state, outgoing in enumerate(arcs):
        for _, target, _ in outgoing:
            sources[target].append(state)
    alive = _reaching(finals, sources)
    if len(alive) < len(arcs):
        arcs = [[arc for arc in outgoing if arc[1] in alive] for outgoing in arcs]
    classes = _classes(arcs, finals, sources, alive)

    kept, numbers = [0], {classes[0]: 0}
    merged: list[list[Arc]] = []
    for state in kept:  # grows as new classes are reached
        for _, target, _ in arcs[state]:
            if numbers.setdefault(classes[target], len(kept)) == len(kept):
                kept.append(target)
        merged.append(
            list(dict.fromkeys(Arc(w, numbers[classes[target]], cost) for w, target, cost in arcs[state]))
        )
    return merged, {number: finals[state] for number, state in enumerate(kept) if state in finals}


def _reaching(finals: Iterable[int], sources: list[list[int]]) -> set[int]:
    found, pending = set(finals), list(finals)
    while pending:
        for source in sources[pending.pop()]:
            if source not in found:
                found.add(source)
                pending.append(source)
    return found


def _classes(arcs: _Arcs, finals: dict[int, float], sources: list[list[int]], alive: set[int]) -> list[int]:
    """A number for each state, which states share if they have the same future."""
    classes = [-1] * len(arcs)

    def future(state: int) -> Hashable:
        return finals.get(state), frozenset(
            [(word, classes[target], cost) for word, target, cost in arcs[state]]
        )

    # States that reach no loop are settled in one pass, from the end backwards.
    settled: dict[Hashable, int] = {}
    waiting = [len(outgoing) for outgoing in arcs]
    ready = [state for state in alive if not waiting[state]]
    for state in ready:  # grows
        classes[state] = settled.setdefault(future(state), len(settled))
        for source in sources[state]:
            waiting[source] -= 1
            if not waiting[source]:
                ready.append(source)

    # The rest start as one class, which splits until nothing changes. Only the states that lead to a
    # changed one are looked at again, so a long chain costs no more than its length.
    unsettled = alive.difference(ready)
    sizes, futures = {-1: len(unsettled)}, dict[int, Hashable]()
    while unsettled:
        splits: dict[tuple[int, Hashable], list[int]] = defaultdict(list)
        for state in unsettled:
            splits[classes[state], future(state)].append(state)
        unsettled = set()
        for (old, shared), states in sorted(splits.items(), key=lambda split: len(split[1])):
            if len(states) == sizes[old] or futures.get(old) == shared:
                futures[old] = shared
                continue
            new = len(settled) + len(sizes)
            sizes[old] -= len(states)
            sizes[new], futures[new] = len(states), shared
            for state in states:
                classes[state] = new
                unsettled.update(sources[state])
    return classes
