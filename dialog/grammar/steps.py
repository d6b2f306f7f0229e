"""Rules compiled for the matcher: linked steps, each of which knows what comes next."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING, assert_never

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

if TYPE_CHECKING:
    from dialog.grammar.lookahead import Lookahead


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
