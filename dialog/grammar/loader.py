"""Loads grammar files in any syntax, and links their references."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from dialog.errors import InputError, Location, did_you_mean
from dialog.grammar import sources
from dialog.grammar.collector import paused_collector
from dialog.grammar.grammar import Grammar
from dialog.grammar.imports import Imports
from dialog.grammar.rules import VOID, Document, Reference, Rule, Tag, references
from dialog.grammar.structure import check_size

MAX_FILES = 1000
_MEDIA_TYPES = {"application/srgs": "abnf", "application/srgs+xml": "grxml", "application/x-jsgf": "jsgf"}


def load_grammar(
    source: str | Path, rules: Sequence[str] = (), strict: bool = False, network: bool = False
) -> Grammar:
    """A grammar file, or a built-in such as `builtin:grammar/date`.

    `rules` names the rules to activate, in place of the root or of all the public ones. `strict` enforces
    the standards. `network` allows http and https references.
    """
    if isinstance(source, str) and source.startswith("builtin:"):
        from dialog.grammar import builtins

        if rules:
            raise InputError("a built-in grammar has no rules to choose from", Location(source))
        return builtins.load(source)
    loader = Loader(strict=strict, network=network)
    if isinstance(source, str) and sources.is_url(source):
        return _activate(
            loader.load(sources.locate(source, Document("", network=network), Location(source))), rules
        )
    return _activate(loader.load(Path(source)), rules)


def load_file(path: Path, rules: Sequence[str] = (), script: str = "") -> Grammar:
    """`script` is JavaScript for the global scope of every file that is loaded."""
    return _activate(Loader(script).load(path), rules)


def read_grammar(text: str, rules: Sequence[str] = (), strict: bool = False) -> Grammar:
    """A grammar from a string. The files that it refers to are looked for in the current folder."""
    return _activate(Loader(strict=strict).read(text), rules)


def _activate(document: Document, names: Sequence[str]) -> Grammar:
    start = Location(document.file, 1)
    if names:
        names = [names] if isinstance(names, str) else names
        return Grammar(document.public_rule(name.lstrip("$#"), Location(document.file)) for name in names)
    if roots := default_roots(document):
        return Grammar(roots)
    if document.syntax != "jsgf" and not document.rules:  # legal in SRGS, and matches nothing
        return Grammar([Rule("VOID", VOID, True, start, document)])
    raise InputError("the grammar has no public rule, and no root", start)


def default_roots(document: Document) -> list[Rule]:
    """The root, else the public rules, else the one rule that no other uses."""
    if document.root:
        return [document.root.rule]
    if public := [rule for rule in document.rules.values() if rule.public]:
        return public
    if document.strict or document.syntax == "jsgf":
        return []
    used = {r.rule for rule in document.rules.values() for r in references(rule.body) if r.rule is not rule}
    unused = [rule for rule in document.rules.values() if rule not in used]
    return unused if len(unused) == 1 else []


class Loader:
    """Reads each file once, however many others refer to it."""

    def __init__(self, script: str = "", strict: bool = False, network: bool = False) -> None:
        self._script, self._strict, self._network = script, strict, network
        self._documents: dict[sources.Source, Document] = {}
        self._unlinked: list[Document] = []

    def load(self, source: sources.Source, wanted_at: Location | None = None) -> Document:
        with paused_collector():
            return self._linked(self._open(source, wanted_at))

    def read(self, text: str) -> Document:
        with paused_collector():
            return self._linked(self._read(text.removeprefix("\ufeff"), "<grammar>"))

    def _open(self, source: sources.Source, wanted_at: Location | None) -> Document:
        key = os.path.realpath(source) if isinstance(source, Path) else source
        if key not in self._documents:
            if len(self._documents) >= MAX_FILES:
                raise InputError(f"the grammar refers to more than {MAX_FILES:,} files", wanted_at)
            self._documents[key] = self._read(sources.read_text(source, wanted_at), str(source))
        return self._documents[key]

    def _read(self, text: str, file: str) -> Document:
        if not text.strip():
            raise InputError("the file is empty", Location(file, 1))
        document = Document(file, strict=self._strict, network=self._network)
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        _read_any_syntax(text, document)
        sources.refuse_damage(text, document)
        check_size(document.rules.values())
        if document.root:
            document.root.rule = _own_rule(document.root, document)
        if self._script:
            document.scripts.append(Tag(self._script, Location(file)))
        self._unlinked.append(document)
        return document

    def _linked(self, first: Document) -> Document:
        while self._unlinked:
            document = self._unlinked.pop()
            imports = Imports(document, self._open)
            for rule in document.rules.values():
                for reference in references(rule.body):
                    if reference.uri:
                        reference.rule = self._external(reference, reference.uri, document)
                    elif document.syntax == "jsgf" and reference.name not in document.rules:
                        reference.rule = imports.find(reference)
                    else:
                        reference.rule = _own_rule(reference, document)
        return first

    def _external(self, reference: Reference, uri: str, document: Document) -> Rule:
        location = reference.location
        if uri.startswith("builtin:"):
            rule = _builtin(uri, document, location)
        else:
            other = self._open(sources.locate(uri, document, location), location)
            promised = _MEDIA_TYPES.get(reference.media_type or "", other.syntax)
            if promised != other.syntax and self._strict:
                raise InputError(f"{uri} is not of the type {reference.media_type}", location)
            rule = self._rule_in(other, reference)
        if (mode := "dtmf" if uri.startswith("builtin:dtmf") else rule.document.mode) != document.mode:
            raise InputError(
                f"a {document.mode} grammar cannot refer to {uri}, which is for {mode}", location
            )
        return rule

    def _rule_in(self, other: Document, reference: Reference) -> Rule:
        if reference.name:
            return other.public_rule(reference.name, reference.location, or_root=not self._strict)
        roots = default_roots(other)
        if len(roots) == 1 and (other.root or other.syntax == "jsgf" or not self._strict):
            return roots[0]
        raise InputError(f"{reference.uri} has no root; name one of its rules after '#'", reference.location)


def _builtin(uri: str, document: Document, location: Location) -> Rule:
    from dialog.grammar import builtins

    try:
        return builtins.load(uri, document.language or "en-US").roots[0]
    except InputError as error:
        raise InputError(error.message, location) from None


def _own_rule(reference: Reference, document: Document) -> Rule:
    if reference.name not in document.rules:
        hint = did_you_mean(reference.name, document.rules)
        raise InputError(f"rule <{reference.name}> is not defined{hint}", reference.location)
    return document.rules[reference.name]


def _read_any_syntax(text: str, document: Document) -> None:
    """Each reader is imported when needed, which keeps start-up short."""
    start = re.sub(r"(?s)\A(?>(?:\s+|//[^\n]*|/\*.*?\*/)*)", "", text)[:200]
    if re.match(r"<(?![^<>\s]+>\s*=)", start):
        from dialog.grammar.grxml import read_grxml

        document.syntax = "grxml"
        read_grxml(text, document)
    elif re.match(
        r"(?i)#\s*ABNF|(?:(?:public|private|root)\s*)?\$|(?:language|mode|tag-format|meta|base)\s", start
    ):
        from dialog.grammar.abnf import read_abnf

        document.syntax = "abnf"
        read_abnf(text, document)
    else:
        from dialog.grammar.jsgf import read_jsgf

        read_jsgf(text, document)
