"""Finds the parses of a list of words.

The search is depth first, so earlier alternatives and longer repeats win, and most inputs need one
pass. Each rule is tried once at each position and its results are shared (generalised LL parsing),
which keeps ambiguous and left-recursive grammars polynomial.
"""

from collections.abc import Iterator
from typing import Any

from dialog.errors import InputError
from dialog.grammar.lookahead import Lookahead
from dialog.grammar.parse import Parse, Trail
from dialog.grammar.rules import Rule, Token
from dialog.grammar.steps import ACCEPT, RETURN, AnyWord, Call, Fork, Mark, Step, TypedWord, Word

MAX_WORK = 10_000_000
_STEP_WORK = 10  # a step takes this much longer than passing on a result


class _Attempt:
    """One rule, tried from one position."""

    __slots__ = ("callers", "ends", "resumed", "visited")

    def __init__(self) -> None:
        self.callers: list[tuple[Call, _Attempt, Trail, set[int]]] = []
        self.ends: dict[int, Trail] = {}
        self.visited: set[tuple[Step, int]] = set()
        self.resumed: dict[Call, set[int]] = {}  # where each call has already returned


_Thread = tuple[Any, int, _Attempt, Trail]  # a step, a position, the rule that it is in, and the way there


class Search:
    """All that is known about one list of words."""

    def __init__(self, words: list[str]) -> None:
        self.words = words
        self.could_go_on = False  # whether some path so far wanted a word beyond the last
        self._attempts: dict[tuple[Rule, int], _Attempt] = {}
        self._threads: list[_Thread] = []
        self._after_garbage: list[_Thread] = []  # these wait, so that garbage takes as few words as it can
        self._work = 0

    def matches(self, entry: Step, start: int = 0) -> Iterator[tuple[int, Trail]]:
        """Where each match from `start` ends, and its trail. The preferred ones come first."""
        words, length = self.words, len(self.words)
        threads = self._threads
        threads.append((entry, start, _Attempt(), None))
        while threads:
            step, position, attempt, trail = threads.pop()
            kind = type(step)
            while kind is Word and position < length and words[position] == step.word:
                if step.completes:
                    trail = (trail, step.completes)
                step, position = step.next, position + 1
                kind = type(step)
            if kind is Word:
                self.could_go_on |= position == length
            elif kind is AnyWord or kind is TypedWord:
                self._take_any(step, position, attempt, trail)
            elif kind is Mark:
                threads.append((step.next, position, attempt, (trail, step.tag)))
            elif step is RETURN:
                self._return(position, attempt, trail)
            elif step is ACCEPT:
                yield position, trail
            elif (step, position) not in attempt.visited:
                attempt.visited.add((step, position))
                if kind is Fork:
                    self._fork(step, position, attempt, trail)
                elif kind is Call:
                    self._call(step, position, attempt, trail)
            if not threads:
                threads += reversed(self._after_garbage)
                self._after_garbage.clear()

    def _take_any(self, step: AnyWord | TypedWord, position: int, attempt: _Attempt, trail: Trail) -> None:
        word = self.words[position] if position < len(self.words) else None
        if isinstance(step, TypedWord):
            if word and step.pattern.regex.fullmatch(word):
                self._threads.append((step.next, position + 1, attempt, (trail, Token(word))))
        elif word:
            self._after_garbage.append((step.next, position + 1, attempt, trail))
        else:
            self.could_go_on = True

    def _fork(self, fork: Fork, position: int, attempt: _Attempt, trail: Trail) -> None:
        options = fork.options
        if len(options) > 2:
            if fork.lookahead is None:
                fork.lookahead = Lookahead.of(options)
            options = [options[number] for number in fork.lookahead.options(self.words, position)]
        self._work += _STEP_WORK * len(options)
        for option in reversed(options):
            self._threads.append((option, position, attempt, trail))

    def _call(self, call: Call, position: int, attempt: _Attempt, trail: Trail) -> None:
        rule = call.reference.rule
        called = self._attempts.get((rule, position))
        if called is None:
            called = self._attempts[rule, position] = _Attempt()
            self._threads.append((rule.entry, position, called, None))
        resumed = attempt.resumed.setdefault(call, set())
        called.callers.append((call, attempt, trail, resumed))
        for end, inner in reversed(called.ends.items()):
            if end not in resumed:
                resumed.add(end)
                self._threads.append((call.next, end, attempt, (trail, (call.reference, inner))))
        self._charge(_STEP_WORK + len(called.ends), call)

    def _return(self, position: int, attempt: _Attempt, trail: Trail) -> None:
        reference = attempt.callers[0][0].reference
        accepts = reference.rule.accepts
        if position in attempt.ends or (accepts and not accepts(Parse(reference, trail).meaning)):
            return
        attempt.ends[position] = trail
        for call, caller, before, resumed in reversed(attempt.callers):
            if position not in resumed:
                resumed.add(position)
                self._threads.append((call.next, position, caller, (before, (call.reference, trail))))
        self._charge(_STEP_WORK + len(attempt.callers), attempt.callers[0][0])

    def _charge(self, work: int, call: Call) -> None:
        self._work += work
        if self._work > MAX_WORK:
            rule = call.reference.rule
            raise InputError(
                f"rule <{rule.name}> has too many ways to match these {len(self.words):,} words",
                rule.location,
            )
