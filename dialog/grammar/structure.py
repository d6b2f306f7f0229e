"""Facts about rules as a whole: their size, and which ones are recursive."""

from collections.abc import Iterable, Iterator

from dialog.errors import InputError
from dialog.grammar.rules import Expansion, Repeat, Rule, levels, parts, references
from dialog.grammar.words import MAX_WORDS

MAX_NESTING = 100
MAX_REPEATED_ITEMS = 200_000


def upper_bound(repeat: Repeat) -> int | None:
    """A bound that no utterance can reach is no bound, and is much cheaper to compile."""
    return None if repeat.most is None or repeat.most >= MAX_WORDS else repeat.most


def check_size(rules: Iterable[Rule]) -> None:
    """Refuses rules that would exhaust the stack or the memory when compiled."""
    added = 0
    for rule in rules:
        written, repeats = 0, False
        for depth, level in enumerate(levels(rule.body)):
            if depth > MAX_NESTING:
                raise InputError(f"rule <{rule.name}> nests deeper than {MAX_NESTING} levels", rule.location)
            written += len(level)
            repeats = repeats or Repeat in map(type, level)
        if repeats:
            added += max(0, _unrolled_size(rule.body) - written)
        if added > MAX_REPEATED_ITEMS:
            raise InputError(
                f"the repeats in rule <{rule.name}> come to more than {MAX_REPEATED_ITEMS:,} items",
                rule.location,
            )


def _unrolled_size(expansion: Expansion) -> int:
    inner = sum(map(_unrolled_size, parts(expansion)))
    if isinstance(expansion, Repeat):
        inner *= max(expansion.least, upper_bound(expansion) or 1)
    return 1 + inner


def components(roots: Iterable[Rule], heard: bool = False) -> list[list[Rule]]:
    """All reachable rules, grouped by mutual recursion. A group comes after the groups that it uses.

    This is Tarjan's algorithm, with its own stack because chains of rules can be long.
    """
    groups: list[list[Rule]] = []
    unfinished: list[Rule] = []
    lowest: dict[Rule, float] = {}
    path: list[tuple[Rule, int, Iterator[Rule]]] = []

    def enter(rule: Rule) -> None:
        lowest[rule] = len(unfinished)
        used = (reference.rule for reference in references(rule.body))
        path.append((rule, len(unfinished), (other.heard_as or other for other in used) if heard else used))
        unfinished.append(rule)

    for root in roots:
        if root not in lowest:
            enter(root)
        while path:
            rule, position, used = path[-1]
            other = next(used, None)
            if other is None:
                path.pop()
                if lowest[rule] == position:
                    groups.append(unfinished[position:])
                    lowest.update(dict.fromkeys(groups[-1], float("inf")))
                    del unfinished[position:]
                else:
                    caller = path[-1][0]
                    lowest[caller] = min(lowest[caller], lowest[rule])
            elif other in lowest:
                lowest[rule] = min(lowest[rule], lowest[other])
            else:
                enter(other)
    return groups
