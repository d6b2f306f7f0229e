"""Carries the global scripts of several files into one, where each had its own scope."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from dialog.grammar import sandbox
from dialog.grammar.rules import Document, Rule, Tag, tags
from dialog.grammar.tags import Script, effect_of, global_scripts

_NAME = re.compile(r"(?<![\w$])(?:[^\W\d]|\$)[\w$]*")
_ASSIGNED = re.compile(rf"(?<!\.)({_NAME.pattern})\s*(?:[-+*/|&]?=(?![=>])|\+\+|--|\s(?:in|of)\s)")
_INCREMENTED = re.compile(rf"(?:\+\+|--)({_NAME.pattern})")
# A script declares a name if, and only if, declaring it once more is a syntax error. Nothing is run.
_FIND_DECLARED = """
const compiles = code => { try { new Function(code); return true } catch (error) { return false } };
const declares = name => compiles(source) && !compiles(`let ${name};\\n${source}`);
const usable = names.filter(name => compiles(`"use strict"; let ${name};`));
JSON.stringify([usable.filter(declares), usable.filter(name => !declares(name) && !(name in globalThis))])"""


class Scopes:
    """A file's globals stay global, unless another file declares one too. Then they go in an object."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._sources: dict[Document, str] = {}
        self._declared: dict[str, list[str]] = {}  # by source, so that files with the same script share it
        self._implicit: set[str] = set()  # assigned but never declared, which strict SISR forbids
        used: dict[str, set[str]] = defaultdict(set)
        for rule in rules:
            source = self._source(rule.document)
            effects = ((tag, effect_of(tag, rule.document)) for tag in tags(rule.body))
            scripts = {effect.code: tag for tag, effect in effects if isinstance(effect, Script)}
            code = "\n;".join(scripts)
            used[source].update(_NAME.findall(code))
            if assigned := _assigned(code) - {*self._declared.get(source, ())}:
                self._implicit.update(_sort_names(assigned, code, list(scripts.values()))[1])
        self._exported = {source: sorted(used[source] & {*names}) for source, names in self._declared.items()}
        owners = Counter(name for names in [*self._declared.values(), self._implicit] for name in names)
        clashing = [source for source, names in self._declared.items() if any(owners[n] > 1 for n in names)]
        self._objects = {source: f"globals_{number}" for number, source in enumerate(clashing, 1)}

    def within(self, document: Document, tag: Tag, code: str) -> str:
        """A rule's script, with its own file's globals in reach."""
        source = self._sources[document]
        if source not in self._objects:
            return code
        names = sorted({*self._exported[source]} & {*_NAME.findall(code)})
        if changed := sorted(_assigned(code).intersection(names)):
            raise sandbox.tag_error(tag, f"sets '{changed[0]}', a global of a file that clashes with another")
        return "".join(f"var {name} = {self._objects[source]}.{name}; " for name in names) + code

    def global_tags(self) -> list[str]:
        implicit = [f"var {', '.join(sorted(self._implicit))};"] if self._implicit else []
        return implicit + [
            f"var {self._objects[source]} = {self._closure(source)};" if source in self._objects else source
            for source in self._declared
        ]

    def opening_tags(self) -> list[str]:
        """Script that sets up the same globals from inside a rule."""
        publish = "Object.defineProperties(globalThis, Object.getOwnPropertyDescriptors({}));"
        return [
            f"globalThis.{self._objects[source]} = {self._closure(source)};"
            if source in self._objects
            else publish.format(self._closure(source))
            for source in self._declared
        ]

    def _source(self, document: Document) -> str:
        if document not in self._sources:
            scripts = global_scripts(document)
            source = self._sources[document] = "\n;\n".join(tag.source.strip() for tag in scripts)
            if source and source not in self._declared:
                self._declared[source], free = _sort_names({*_NAME.findall(source)}, source, scripts)
                local = re.findall(rf"\b(?:var|let|const)\s+({_NAME.pattern})", source)
                self._implicit.update(_assigned(source).intersection(free).difference(local))
        return self._sources[document]

    def _closure(self, source: str) -> str:
        accessors = "".join(
            f"  get {name}() {{ return {name} }}, set {name}(__value) {{ {name} = __value }},\n"
            for name in self._exported[source]
        )
        return f"(function () {{\n{source}\n;return {{\n{accessors}}};\n}})()"


def _assigned(code: str) -> set[str]:
    code = re.sub(r""" "(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)*' | //.* """, "0", code, flags=re.VERBOSE)
    return {*_ASSIGNED.findall(code), *_INCREMENTED.findall(code)} - {"out", "rules", "meta"}


def _sort_names(names: set[str], source: str, blamed: list[Tag]) -> tuple[list[str], list[str]]:
    """The names that the script declares, and those that neither it nor JavaScript does."""
    inputs = f"const source = {json.dumps(source)}, names = {json.dumps(sorted(names))};"
    declared, free = json.loads(sandbox.run(inputs + _FIND_DECLARED, blamed))
    return declared, free
