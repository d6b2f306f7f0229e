"""Random sentences of a grammar."""

from collections.abc import Iterator
from itertools import accumulate
from math import inf
from random import Random

from dialog.errors import InputError
from dialog.grammar.grammar import Grammar
from dialog.grammar.rules import Choice, Expansion, Garbage, Reference, Repeat, Rule, Sequence, Tag, Token
from dialog.grammar.structure import components
from dialog.grammar.words import MAX_WORDS, split_words

MAX_PARTS = 100_000  # in the shortest sentence
_FREE_LOOPS = 20  # after this many recursions and open-ended repeats, a sentence takes the shortest way out
_FREE_PARTS = 5000  # and after this many parts of any kind
_ATTEMPTS = 1000


def sample(grammar: Grammar, count: int, seed: int | None = None) -> Iterator[str]:
    """Sentences that can be spoken, in the grammar's spelling, following its weights and probabilities."""
    sampler = _Sampler(grammar, Random(seed))
    return (sampler.sentence() for _ in range(count))


class Sizes:
    """The fewest parts that it takes to say each expansion: infinitely many for a dead end."""

    def __init__(self, groups: list[list[Rule]]) -> None:
        self._rules: dict[Rule, float] = {}
        self._known: dict[Expansion, float] = {}
        for group in groups:
            while self._shrink(group):
                pass

    def of(self, expansion: Expansion) -> float:
        return self._measure(expansion, self._known)

    def _shrink(self, group: list[Rule]) -> bool:
        shrunk = False
        for rule in reversed(group):
            if rule.spoken and (size := self._measure(rule.body, {})) < self._rules.get(rule, inf):
                self._rules[rule], shrunk = size, True
        return shrunk and len(group) > 1

    def _measure(self, expansion: Expansion, known: dict[Expansion, float]) -> float:
        if isinstance(expansion, Token | Tag | Garbage):
            return 1
        if expansion not in known:
            match expansion:
                case Reference(rule=rule):
                    size = self._rules.get(rule, inf)
                case Sequence(items):
                    size = sum(self._measure(item, known) for item in items)
                case Choice():
                    size = min((self._measure(item, known) for item, _ in expansion.weighted()), default=inf)
                case Repeat(item, least):
                    size = least and least * self._measure(item, known)
                case _:  # only ever typed
                    size = inf
            known[expansion] = size if size == inf else min(size + 1, 1e300)
        return known[expansion]


class _Sampler:
    def __init__(self, grammar: Grammar, random: Random) -> None:
        groups = components(grammar.roots)
        self._grammar, self._random, self._sizes = grammar, random, Sizes(groups)
        self._group = {rule: number for number, group in enumerate(groups) for rule in group}
        self._has_checks = any(rule.accepts for rule in self._group)
        self._start = Choice(tuple(map(Reference.to, grammar.roots)))
        self._options: dict[tuple[Choice, bool], tuple[list[Expansion], list[float]]] = {}
        if self._sizes.of(self._start) == inf:
            raise self._error("has no sentence: every way through it meets VOID or never ends")
        if self._sizes.of(self._start) > MAX_PARTS:
            raise self._error(f"is too long to sample: its shortest sentence has over {MAX_PARTS:,} parts")

    def sentence(self) -> str:
        for _ in range(_ATTEMPTS):
            text = " ".join(self._tokens())
            if len(split_words(text)) > MAX_WORDS:
                raise self._error(f"is too long to sample: it gave a sentence of over {MAX_WORDS:,} words")
            if not self._has_checks or self._grammar.parse(text):
                return text
        raise self._error(f"turned down {_ATTEMPTS:,} of its own sentences in a row")

    def _tokens(self) -> Iterator[str]:
        pending: list[tuple[Expansion, int]] = [(self._start, -1)]  # each with the group of its rule
        loops = parts = 0
        while pending:
            expansion, group = pending.pop()
            parts += 1
            hurry = loops >= _FREE_LOOPS or parts >= _FREE_PARTS
            match expansion:
                case Token(text):
                    yield text
                case Reference(rule=rule):
                    loops += self._group[rule] == group
                    pending.append((rule.body, self._group[rule]))
                case Sequence(items):
                    pending += [(item, group) for item in reversed(items)]
                case Choice():
                    pending.append((self._choose(expansion, hurry), group))
                case Repeat(item, least, most):
                    extra = 0 if hurry else self._extra_repetitions(expansion)
                    loops += extra if most is None else 0
                    pending += [(item, group)] * (least + extra)

    def _choose(self, choice: Choice, hurry: bool) -> Expansion:
        if (choice, hurry) not in self._options:
            sized = [(item, weight, self._sizes.of(item)) for item, weight in choice.weighted()]
            limit = min(size for _, _, size in sized) if hurry else MAX_PARTS
            usable = [(item, weight) for item, weight, size in sized if size <= limit]
            totals = accumulate(weight / usable[0][1] for _, weight in usable)
            self._options[choice, hurry] = [item for item, _ in usable], list(totals)
        items, cumulative = self._options[choice, hurry]
        return self._random.choices(items, cum_weights=cumulative)[0]

    def _extra_repetitions(self, repeat: Repeat) -> int:
        if self._sizes.of(repeat.item) > MAX_PARTS:
            return 0
        room = _FREE_LOOPS if repeat.most is None else min(repeat.most - repeat.least, _FREE_PARTS)
        probability = 0.5 if repeat.probability is None else repeat.probability
        return next((count for count in range(room) if self._random.random() >= probability), room)

    def _error(self, problem: str) -> InputError:
        root = self._grammar.roots[0]
        return InputError(f"rule <{root.name}> {problem}", root.location)
