"""Semantic interpretation (SISR 1.0): from a parse to its meaning.

Constants and default assignment are worked out here. Only the rules that need script become a
JavaScript program, with one function for each time that such a rule was matched.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from dialog.grammar import sandbox
from dialog.grammar.rules import Document, Reference, Rule, Tag, Token, tags
from dialog.grammar.tags import Constant, Script, effect_of, global_scripts

Event = Reference | Token | Tag | None  # a reference opens a rule, and None closes it

_DECLARES = re.compile(r"\b(?:let|const|class)\s")
_BATCH = 5000  # scripts that compile well within the limits of one run
_RUNTIME = """var __at = 0, __match = [];
function __open(start, end) {
  var value, span, text = (a, b) => ({get text() { return __words.slice(a, b).join(" ") }, score: 1});
  var rules = Object.create({latest: () => value});
  var meta = Object.create({latest: () => span, current: () => text(start, end)});
  return [rules, meta, (name, v, a, b) => { rules[name] = value = v; meta[name] = span = text(a, b) }];
}
"""


@dataclass(slots=True, eq=False)
class _Match:
    """One use of a rule, over the tokens from `start` to `end`."""

    rule: Rule
    start: int
    end: int = 0
    steps: list["Tag | _Match"] = field(default_factory=list)
    needs_script: bool = False


def interpret(events: Iterable[Event], variables: Mapping[str, Any]) -> Any:
    words: list[str] = []
    open_matches: list[_Match] = []
    for event in events:
        if type(event) is Token:
            words.append(event.text)
        elif type(event) is Reference:
            open_matches.append(_Match(event.rule, len(words)))
        elif type(event) is Tag:
            match = open_matches[-1]
            match.steps.append(event)
            if type(effect_of(event, match.rule.document)) is Script:
                match.needs_script = True
        else:
            match = open_matches.pop()
            match.end = len(words)
            if open_matches:
                open_matches[-1].steps.append(match)
                open_matches[-1].needs_script |= match.needs_script
    return _Program(words).run(match, variables) if match.needs_script else _constant_value(match, words)


def _constant_value(match: _Match, words: list[str]) -> Any:
    """A rule's last tag; without tags, the value of its last rule; without those, its text."""
    while match.steps:
        for step in reversed(match.steps):
            if isinstance(step, Tag) and isinstance(step.effect, Constant):
                return step.effect.value
        last = match.steps[-1]
        assert isinstance(last, _Match)
        match = last
    return " ".join(words[match.start : match.end])


class _Program:
    def __init__(self, words: list[str]) -> None:
        self._words = words
        self._tags: list[Tag] = []
        self._matches: list[_Match] = []

    def run(self, root: _Match, variables: Mapping[str, Any]) -> Any:
        self._matches.append(root)
        functions: dict[Document, list[str]] = defaultdict(list)
        for number, match in enumerate(self._matches):  # grows as functions call others
            functions[match.rule.document].append(f"__match[{number}] = function () {{{self._body(match)}}};")
        lines = [_RUNTIME, f"var __words = {json.dumps(self._words)};"]
        lines += [f"var {name} = {json.dumps(value)};" for name, value in variables.items()]
        for document, definitions in functions.items():
            # Each file has its own global scope.
            scripts = [f"{self._blame(tag)}{tag.source}\n;" for tag in global_scripts(document)]
            opening = "(function () {" + ('"use strict";' if document.strict else "")
            lines += [opening, *scripts, *definitions, "})();"]
        lines.append("JSON.stringify(__match[0]()) ?? 'null'")
        return json.loads(sandbox.run("\n".join(lines), self._tags))

    def _body(self, match: _Match) -> str:
        lines = [f"var out = {{}}, [rules, meta, __link] = __open({match.start}, {match.end});"]
        open_blocks = 0
        for step in match.steps:
            if isinstance(step, _Match):
                lines.append(
                    f"__link({json.dumps(step.rule.name)}, {self._value(step)}, {step.start}, {step.end});"
                )
            elif isinstance(effect := effect_of(step, match.rule.document), Script):
                # A block lets a repeated tag declare its names again. Later tags see them while it is open.
                declares = bool(_DECLARES.search(effect.code))
                open_blocks += declares
                lines.append(f"{self._blame(step)}{{{effect.code}\n{';' if declares else '}'}")
            else:
                lines.append(f"out = {json.dumps(effect.value)};")
        has_tags = any(isinstance(step, Tag) for step in match.steps)
        lines.append("return out;" if has_tags else "return rules.latest();")
        return "\n".join(lines) + "}" * open_blocks

    def _value(self, match: _Match) -> str:
        if not match.needs_script:
            return json.dumps(_constant_value(match, self._words))
        self._matches.append(match)
        return f"__match[{len(self._matches) - 1}]()"

    def _blame(self, tag: Tag) -> str:
        self._tags.append(tag)
        return f"__at = {len(self._tags) - 1};"


def check_tags(rules: Iterable[Rule]) -> None:
    """Compiles every script without running it, so that a typing error shows before a caller finds it."""
    scripts: dict[str, Tag] = {}
    for rule in rules:
        scripts.update((tag.source, tag) for tag in global_scripts(rule.document))
        for tag in tags(rule.body):
            if type(effect := effect_of(tag, rule.document)) is Script:
                scripts.setdefault(effect.code, tag)
    sources, owners = list(scripts), list(scripts.values())
    for start in range(0, len(sources), _BATCH):
        batch = json.dumps(sources[start : start + _BATCH])
        sandbox.run(
            f"var __at; {batch}.forEach((code, n) => {{ __at = n; new Function(code) }})", owners[start:]
        )
