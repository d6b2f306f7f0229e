"""Gathers the active rules, and all that they use from any file, under names that are unique and portable.

Dead ends and typed-only parts are left out. Each tag of the result has its effect worked out.
"""

import json
import re
from dataclasses import dataclass, replace
from itertools import chain, count
from math import inf

from dialog.grammar.grammar import Grammar
from dialog.grammar.rules import (
    NULL,
    SPECIAL_RULES,
    VOID,
    Choice,
    Expansion,
    Reference,
    Repeat,
    Rule,
    Sequence,
    Tag,
    references,
    sequence,
    tags,
)
from dialog.grammar.sampling import Sizes
from dialog.grammar.structure import components
from dialog.grammar.tags import Script, effect_of
from dialog.grammar.writing.notation import code, effect, identifier
from dialog.grammar.writing.scopes import Scopes

_USES_RULES_FREELY = re.compile(r"""\b(?:rules|meta)\b(?!\s*\.|\[(?:"[^"]*"|'[^']*')\])""")
_DEFAULT_ASSIGNMENT = "var tagged; if (!tagged) out = meta.latest() ? rules.latest() : meta.current().text;"


@dataclass
class Merged:
    rules: dict[str, Expansion]
    root: str
    active: list[str]  # the root, and the rules that it chooses between if several were active
    scopes: Scopes

    def add_root(self, body: Expansion) -> None:
        self.root = _unused("main", set(self.rules))
        self.rules = {self.root: body} | self.rules
        self.active.append(self.root)


def merge(grammar: Grammar) -> Merged:
    sizes = Sizes(components(grammar.roots))
    roots = list(dict.fromkeys(grammar.roots))
    bodies = {rule: _prune(rule.body, sizes) if rule.spoken else VOID for rule in roots}
    pending = list(roots)
    for rule in pending:
        for reference in references(bodies[rule]):
            if reference.rule not in bodies:
                bodies[reference.rule] = _prune(reference.rule.body, sizes)
                pending.append(reference.rule)
    # The first file's rules keep their order and, in a clash, their names.
    files = {document: place for place, document in enumerate(dict.fromkeys(r.document for r in bodies))}
    rules = sorted(bodies, key=lambda r: (r not in roots, files[r.document], r.location.line))
    names, scopes = _names(rules), Scopes(rules)
    copies = {names[rule]: _Copier(rule, names, scopes).copy_body(bodies[rule], grammar) for rule in rules}
    merged = Merged(copies, names[roots[0]], [names[root] for root in roots], scopes)
    if len(roots) > 1:
        live = [root for root in roots if bodies[root] is not VOID]
        merged.add_root(Choice(tuple(Reference(names[root], root.location) for root in live)))
    return merged


def script_tag(source: str, rule: Rule) -> Tag:
    return Tag(source, rule.location, Script(source))


def _prune(expansion: Expansion, sizes: Sizes) -> Expansion:
    if sizes.of(expansion) == inf:
        return VOID
    match expansion:
        case Sequence(items, language):
            return Sequence(tuple(_prune(item, sizes) for item in items), language)
        case Choice(items, weights):
            live = [n for n, item in enumerate(items) if sizes.of(item) < inf and (not weights or weights[n])]
            pruned = tuple(_prune(items[n], sizes) for n in live)
            return Choice(pruned, weights and tuple(weights[n] for n in live)) if live[1:] else pruned[0]
        case Repeat(item, _, most):
            return (
                NULL if most == 0 or sizes.of(item) == inf else replace(expansion, item=_prune(item, sizes))
            )
    return expansion


def _names(rules: list[Rule]) -> dict[Rule, str]:
    names: dict[Rule, str] = {}
    taken = set(SPECIAL_RULES)
    for rule in sorted(rules, key=lambda rule: not rule.name.isidentifier()):
        names[rule] = _unused(identifier(rule.name), taken)
        taken.add(names[rule])
    return names


def _unused(name: str, taken: set[str]) -> str:
    return next(n for n in chain([name], (f"{name}_{number}" for number in count(2))) if n not in taken)


class _Copier:
    """Copies one rule. Its scripts are never rewritten: a tag gives a renamed rule its old name back."""

    def __init__(self, rule: Rule, names: dict[Rule, str], scopes: Scopes) -> None:
        self._rule, self._names, self._scopes = rule, names, scopes
        self._aliased: set[Rule] = set()
        self._marks_tags = False

    def copy_body(self, body: Expansion, grammar: Grammar) -> Expansion:
        document = self._rule.document
        effects = [effect_of(tag, document) for tag in tags(body)]
        scripts = "\n".join(found.code for found in effects if isinstance(found, Script))
        self._aliased = {
            rule
            for rule in {reference.rule for reference in references(body)}
            if self._names[rule] != rule.name and (rule.name in scripts or _USES_RULES_FREELY.search(scripts))
        }
        # Any tag switches default assignment off, so a way with only added tags must do it by hand.
        self._marks_tags = bool(self._aliased) and not _always_tagged(body)
        copy = self._copy(body)
        if self._marks_tags:
            copy = Sequence((copy, script_tag(_DEFAULT_ASSIGNMENT, self._rule)))
        language = document.language or ""
        if grammar.mode == "voice" and not f"{grammar.language or language}-".startswith(f"{language}-"):
            return Sequence((copy,), document.language) if language else copy
        return copy

    def _copy(self, expansion: Expansion) -> Expansion:
        match expansion:
            case Sequence(items, language):
                flat = [part for item in items for part in _spliced(self._copy(item))]
                return Sequence(tuple(flat), language) if language else sequence(*flat)
            case Choice(items, weights):
                return Choice(tuple(map(self._copy, items)), weights)
            case Repeat(item):
                return replace(expansion, item=self._copy(item))
            case Tag():
                return self._tag(expansion)
            case Reference(rule=rule):
                reference = Reference(self._names[rule], expansion.location)
                if rule not in self._aliased:
                    return reference
                old = f".{rule.name}" if rule.name.isidentifier() else f"[{json.dumps(rule.name)}]"
                alias = f"rules{old} = rules.{reference.name}; meta{old} = meta.{reference.name};"
                return Sequence((reference, script_tag(alias, self._rule)))
        return expansion

    def _tag(self, tag: Tag) -> Tag:
        found = effect(tag)
        if isinstance(found, Script):
            found = Script(self._scopes.within(self._rule.document, tag, found.code))
        if self._marks_tags:
            found = Script(f"var tagged = true; {code(found)}")
        return Tag(tag.source, tag.location, found)


def _spliced(expansion: Expansion) -> tuple[Expansion, ...]:
    return expansion.items if isinstance(expansion, Sequence) and not expansion.language else (expansion,)


def _always_tagged(expansion: Expansion) -> bool:
    match expansion:
        case Sequence(items):
            return any(map(_always_tagged, items))
        case Choice(items):
            return all(map(_always_tagged, items))
        case Repeat(item, least):
            return least > 0 and _always_tagged(item)
    return isinstance(expansion, Tag)
