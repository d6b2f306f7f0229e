"""Rules compiled for the matcher: linked steps, each of which knows what comes next."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import assert_never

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
    references,
)
from dialog.grammar.structure import upper_bound
from dialog.grammar.words import split_words


@dataclass(slots=True, eq=False, repr=False)
class Word:
    word: str
    completes: Token | None
    next: Step


@dataclass(slots=True, eq=False, repr=False)
class AnyWord:
    next: Step


@dataclass(slots=True, eq=False, repr=False)
class TypedWord:
    pattern: Pattern
    next: Step


@dataclass(slots=True, eq=False, repr=False)
class Mark:
    tag: Tag
    next: Step


@dataclass(slots=True, eq=False, repr=False)
class Call:
    reference: Reference
    next: Step


@dataclass(slots=True, eq=False, repr=False)
class Fork:
    options: list[Step]  # the preferred one first
    lookahead: Lookahead | None = None


class Stop:
    """The end of a rule, the end of a sentence, or a dead end."""


Step = Word | AnyWord | TypedWord | Mark | Call | Fork | Stop
RETURN, ACCEPT, FAIL = Stop(), Stop(), Stop()


def compile_rules(groups: list[list[Rule]]) -> None:
    """Sets each rule's `entry`. Dead ends are left out, so every step lies on the way to a sentence."""
    for group in groups:
        if group[0].entry is not None:
            continue
        sayable = _sayable_rules(group)
        entries = [_compile(rule.body, RETURN, sayable) if rule in sayable else FAIL for rule in group]
        for rule, entry in zip(group, entries, strict=True):
            rule.entry = entry


def _sayable_rules(group: list[Rule]) -> set[Rule]:
    """A rule can be said once some path through it needs only rules that can be said."""
    users: dict[Rule, list[Rule]] = defaultdict(list)
    for rule in group if len(group) > 1 else ():
        for reference in references(rule.body):
            users[reference.rule].append(rule)
    sayable: set[Rule] = set()
    pending = list(group)
    while pending:
        rule = pending.pop()
        if rule not in sayable and _is_sayable(rule.body, sayable):
            sayable.add(rule)
            pending += users[rule]
    return sayable


def _is_sayable(expansion: Expansion, sayable: set[Rule]) -> bool:
    match expansion:
        case Reference(rule=rule):
            return rule in sayable or rule.entry not in (None, FAIL)
        case Sequence(items):
            return all(_is_sayable(item, sayable) for item in items)
        case Choice():
            return any(_is_sayable(item, sayable) for item, _ in expansion.weighted())
        case Repeat(item, least):
            return least == 0 or _is_sayable(item, sayable)
    return True


def _compile(expansion: Expansion, then: Step, sayable: set[Rule]) -> Step:
    if then is FAIL:
        return FAIL
    match expansion:
        case Token(text):
            completes: Token | None = expansion
            for word in reversed(split_words(text)):
                then, completes = Word(word, completes, then), None
            return then
        case Sequence(items):
            for item in reversed(items):
                then = _compile(item, then, sayable)
            return then
        case Tag():
            return Mark(expansion, then)
        case Reference():
            return Call(expansion, then) if _is_sayable(expansion, sayable) else FAIL
        case Choice():
            return fork([_compile(item, then, sayable) for item, _ in expansion.weighted()])
        case Repeat():
            return _compile_repeat(expansion, then, sayable)
        case Pattern():
            return TypedWord(expansion, then)
        case Garbage():
            loop = Fork([then])
            loop.options.append(AnyWord(loop))
            return loop
    assert_never(expansion)


def _compile_repeat(repeat: Repeat, then: Step, sayable: set[Rule]) -> Step:
    if not _is_sayable(repeat.item, sayable):
        return FAIL if repeat.least else then
    most, required = upper_bound(repeat), repeat.least
    step: Step = then
    if most is None:
        loop = Fork([])
        body = _compile(repeat.item, loop, sayable)
        loop.options += [body, then]
        step, required = (body, required - 1) if required else (loop, 0)
    else:
        for _ in range(most - required):
            step = Fork([_compile(repeat.item, step, sayable), then])
    for _ in range(required):
        step = _compile(repeat.item, step, sayable)
    return step


def fork(options: list[Step]) -> Step:
    options = [option for option in options if option is not FAIL]
    return Fork(options) if len(options) > 1 else options[0] if options else FAIL


class Lookahead:
    """A trie of the words that a fork's options begin with, so that long lists cost no more than short.

    It grows only where utterances lead it.
    """

    __slots__ = ("_cursors", "_grown")

    FEW = 4  # this many options are faster to try than to look up
    EFFORT = 50_000  # steps to spend on one level of the trie, shared between its options

    def __init__(self, cursors: list[tuple[int, Step]]) -> None:
        self._cursors = cursors  # each an option's number, and a step that it has reached
        self._grown: tuple[list[int], dict[str, Lookahead]] | None = None

    def options(self, words: list[str], position: int) -> list[int]:
        """The numbers of the options that might match here, in order."""
        found: list[int] = []
        node: Lookahead | None = self
        while node is not None:
            if len(node._cursors) <= self.FEW:
                found += [number for number, _ in node._cursors]
                break
            undecided, branches = node._grown or node._grow()
            found += undecided
            if position == len(words):
                # One option that needs more words is enough to show that the input could go on.
                found += [
                    branch._cursors[0][0] for _, branch in zip(range(1), branches.values(), strict=False)
                ]
                break
            node = branches.get(words[position])
            position += 1
        return sorted(set(found)) if len(found) > 1 else found

    def _grow(self) -> tuple[list[int], dict[str, Lookahead]]:
        undecided: list[int] = []
        branches: dict[str, list[tuple[int, Step]]] = defaultdict(list)
        effort = max(16, self.EFFORT // len(self._cursors))
        for number, step in self._cursors:
            openings = [step] if type(step) is Word else _openings(step, effort)
            if openings is None:
                undecided.append(number)
            for opening in openings or ():
                branches[opening.word].append((number, opening.next))
        self._grown = undecided, {word: Lookahead(cursors) for word, cursors in branches.items()}
        return self._grown


def _openings(start: Step, effort: int) -> list[Word] | None:
    """The words that can come first, or None if that takes too long or depends on what follows the rule."""
    found: list[Word] = []
    seen: set[Step | None] = set()
    pending: list[Step | None] = [start]
    while pending:
        step = pending.pop()
        if step in seen:
            continue
        seen.add(step)
        match step:
            case Word():
                found.append(step)
            case Mark():
                pending.append(step.next)
            case Call():
                pending.append(step.reference.rule.entry)
            case Fork() if len(seen) + len(pending) + len(step.options) <= effort:
                pending += step.options
            case _:
                return None
    return found
