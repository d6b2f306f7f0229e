"""Resolves the rule names of a JSGF grammar, which may be imported or qualified."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from dialog.errors import InputError, Location, did_you_mean
from dialog.grammar.rules import TYPED, Document, Pattern, Reference, Rule

_SUFFIXES = (".jsgf", ".gram", ".jgram", ".grxml", ".abnf")


class Imports:
    def __init__(self, document: Document, open_file: Callable[[Path, Location], Document]) -> None:
        self._document, self._open = document, open_file
        self._imported: dict[str, list[Rule]] = {}
        for wanted in document.imports:
            for rule in self._import(wanted):
                self._imported[rule.name] = list(dict.fromkeys([*self._imported.get(rule.name, []), rule]))

    def find(self, reference: Reference) -> Rule:
        """For a name that is not simply one of the file's own."""
        document, location = self._document, reference.location
        grammar, _, name = reference.name.rpartition(".")
        if grammar and _is_called(document, grammar) and name in document.rules:
            return document.rules[name]
        found = [r for r in self._imported.get(name, []) if not grammar or _is_called(r.document, grammar)]
        if len(found) > 1:
            choices = " or ".join(f"<{rule.document.name}.{name}>" for rule in found)
            raise InputError(f"<{reference.name}> is ambiguous; write {choices}", location)
        if found or (grammar and name != "*"):
            return (found or self._import(reference))[0]
        if name.startswith("TYPED:") and (regex := TYPED.get(name.removeprefix("TYPED:"))):
            return Rule(
                "typed", Pattern(re.compile(regex, re.ASCII)), False, location, document, spoken=False
            )
        hint = did_you_mean(name, [*document.rules, *self._imported])
        raise InputError(f"rule <{name}> is not defined{hint}", location)

    def _import(self, wanted: Reference) -> list[Rule]:
        grammar, _, name = wanted.name.rpartition(".")
        if not grammar.strip("."):
            raise InputError(f"an import names a grammar and a rule: <{name}.*>", wanted.location)
        other = self._open(self._file_of(grammar, wanted.location), wanted.location)
        if name == "*":
            return [rule for rule in other.rules.values() if rule.public]
        return [other.public_rule(name, wanted.location)]

    def _file_of(self, grammar: str, wanted_at: Location) -> Path:
        """`com.acme.places` is com/acme/places, com.acme.places or places, beside the file or its package."""
        importer, pieces = Path(self._document.file), grammar.split(".")
        here = importer.parent
        package_root = here.joinpath(*[".."] * self._document.name.count("."))
        stems = [here.joinpath(*pieces), package_root.joinpath(*pieces), here / grammar, here / pieces[-1]]
        for stem in stems:
            for suffix in (importer.suffix, *_SUFFIXES):
                if os.path.isfile(candidate := f"{stem}{suffix}"):  # noqa: PTH113 (Path raises on long names)
                    return Path(candidate)
        raise InputError(f"grammar '{grammar}' was not found; expected {stems[0]}.jsgf or .gram", wanted_at)


def _is_called(document: Document, name: str) -> bool:
    return name in (document.name, document.name.rpartition(".")[2], Path(document.file).stem)
