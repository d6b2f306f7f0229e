"""Limits the length of what a built-in grammar such as `digits` takes."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from dialog.grammar.grammar import Grammar
from dialog.grammar.rules import (
    NULL,
    VOID,
    Choice,
    Expansion,
    Pattern,
    Reference,
    Repeat,
    Rule,
    Sequence,
    Tag,
    optional,
    references,
    sequence,
)

# These lie outside <counted>, so their meaning is tested. N stands for the lengths that are allowed.
_COUNTED_BY_MEANING = {
    "typed_letters": ".{N}",
    "typed_international": r"\+\d{N}",
    "typed_joined": r"\d{N}x\d+",
}


def matching(regex: str) -> Callable[[str], bool]:
    return lambda meaning: re.fullmatch(regex, meaning) is not None


def limit_length(grammar: Grammar, least: int, most: int | None) -> None:
    """Rewrites the rule <counted>, so that the matcher and the word graph both count characters."""
    if (least, most) == (1, None):
        return
    rules = {rule.name: rule for rule in grammar.rules}
    for name in _COUNTED_BY_MEANING.keys() & rules:
        rules[name].accepts = matching(_COUNTED_BY_MEANING[name].replace("N", f"{least},{most or ''}"))
    counted = rules["counted"]
    whole = [
        Reference.to(rule)
        for rule in grammar.rules
        if rule.name.startswith("whole_") and least <= (size := int(rule.name[6:])) <= (most or size)
    ]
    counter = _Counter(counted.document.rules, least, most)
    counted.body = Choice((*whole, Reference.to(counter.rule())))


class _Piece(NamedTuple):
    """A rule named size_N, with _from_X if its first word can fill the gap that a size_N_to_X leaves.

    "Twenty" leaves a gap that "one" fills, so the two are never counted as the pieces 20 and 1.
    """

    rule: Rule
    weight: float
    size: int
    fills: str | None = None
    gap: str | None = None


class _Counter:
    """Makes rules that count characters: one for each number so far, and each gap left open."""

    def __init__(self, rules: dict[str, Rule], least: int, most: int | None) -> None:
        self._run, self._least, self._most = rules["run"], least, most
        self._pieces = list(self._pieces_in(rules["piece"], 1.0))
        self._rests: dict[tuple[int, str | None], Rule] = {}

    def rule(self) -> Rule:
        """Each rule takes a piece and then the rest, so the matcher visits only the counts that occur."""
        return replace(self._rest(0, None), heard_as=self._to_hear())

    def _to_hear(self) -> Rule:
        """The same sentences without tags. Each rule ends in a piece, which determinises far faster."""
        whole = replace(self._run, name="heard")
        pieces = [(piece, _inlined(Reference.to(piece.rule))) for piece in self._pieces if piece.rule.spoken]
        ways: dict[tuple[int, str | None], list[tuple[Expansion, float]]] = {(0, None): [(NULL, 1.0)]}
        ends: list[Expansion] = []
        last = self._most or self._least
        for count in range(last + 1):
            for gap in [gap for reached, gap in ways if reached == count]:
                # A way back that can never be taken makes the rules one recursive group. The word graph
                # copies such a group once, rather than once for each path through it.
                back = sequence(VOID, Reference.to(whole), VOID), 1.0
                items, weights = zip(*ways[count, gap], back, strict=True)
                before = Reference.to(replace(whole, body=Choice(items, weights)))
                ends += [before] * (count >= self._least)
                for piece, words in pieces:
                    if count < last and self._fits(piece, count, gap):
                        after = min(count + piece.size, last), piece.gap
                        ways.setdefault(after, []).append((sequence(before, words), piece.weight))
        whole.body = sequence(Choice(tuple(ends)), NULL if self._most else optional(Reference.to(self._run)))
        return whole

    def _fits(self, piece: _Piece, count: int, gap: str | None) -> bool:
        return not (gap and piece.fills == gap) and (not self._most or count + piece.size <= self._most)

    def _pieces_in(self, rule: Rule, weight: float) -> Iterator[_Piece]:
        if found := re.fullmatch(r"size_(\d)(?:_from_([a-z]+))?(?:_to_([a-z]+))?", rule.name):
            yield _Piece(rule, weight, int(found[1]), found[2], found[3])
        elif isinstance(rule.body, Pattern):
            longest = self._most or self._least
            for size in range(1, longest + 1):
                length = f"{size}," if size == longest and not self._most else size
                body = Pattern(re.compile(f"(?=.{{{length}}}$)(?:{rule.body.regex.pattern})", re.ASCII))
                yield _Piece(replace(rule, body=body), weight, size)
        else:
            options = rule.body.weighted() if isinstance(rule.body, Choice) else [(rule.body, 1.0)]
            for option, share in options:
                yield from self._pieces_in(references(option)[0].rule, weight * share / options[0][1])

    def _rest(self, count: int, gap: str | None) -> Rule:
        if (count, gap) not in self._rests:
            self._rests[count, gap] = replace(self._run, name="rest", body=self._next_piece(count, gap))
        return self._rests[count, gap]

    def _next_piece(self, count: int, gap: str | None) -> Expansion:
        if count == self._least and not self._most:
            return Reference.to(self._run)
        pieces = [piece for piece in self._pieces if self._fits(piece, count, gap)]
        options = tuple(self._then_rest(piece, count + piece.size) for piece in pieces)
        return Choice(options, tuple(piece.weight for piece in pieces))

    def _then_rest(self, piece: _Piece, count: int) -> Expansion:
        first = Reference.to(piece.rule)
        join = f'out = "" + rules.{piece.rule.name}'
        if count == self._most:
            return sequence(first, Tag(join, self._run.location))
        enough = count >= self._least and not self._most
        rule = self._rest(self._least, None) if enough else self._rest(count, piece.gap)
        rest = Reference.to(rule) if count < self._least else optional(Reference.to(rule))
        return sequence(first, rest, Tag(f'{join} + (rules.rest ?? "")', self._run.location))


def _inlined(expansion: Expansion) -> Expansion:
    """What can be said of it, with no references."""
    match expansion:
        case Reference(rule=rule):
            return _inlined(rule.body) if rule.spoken else VOID
        case Sequence(items) | Choice(items):
            return replace(expansion, items=tuple(map(_inlined, items)))
        case Repeat(item):
            return replace(expansion, item=_inlined(item))
    return expansion
