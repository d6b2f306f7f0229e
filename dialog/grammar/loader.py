"""Loads grammar files and links their references."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from dialog.errors import InputError, Location, decode, did_you_mean, read_file
from dialog.grammar.collector import paused_collector
from dialog.grammar.grammar import Grammar
from dialog.grammar.jsgf import read_jsgf
from dialog.grammar.rules import GARBAGE, TYPED, Document, Pattern, Reference, Rule, Tag, references
from dialog.grammar.structure import check_size

MAX_MEGABYTES = 32
_JSGF_SUFFIXES = (".jsgf", ".gram", ".jgram")


def load_grammar(source: str | Path, rules: Sequence[str] = ()) -> Grammar:
    """A grammar file, or a built-in such as `builtin:grammar/date`.

    `rules` names the rules to activate. By default, all the public ones are active.
    """
    if isinstance(source, str) and source.startswith("builtin:"):
        from dialog.grammar import builtins

        return builtins.load(source)
    return load_file(Path(source), rules)


def load_file(path: Path, rules: Sequence[str] = (), script: str = "") -> Grammar:
    """`script` is JavaScript for the global scope of every file that is loaded."""
    return _activate(Loader(script).load(path), rules)


def read_grammar(text: str, rules: Sequence[str] = ()) -> Grammar:
    """A grammar from a string. Its imports are looked for in the current folder."""
    return _activate(Loader().read(text), rules)


def _activate(document: Document, names: Sequence[str]) -> Grammar:
    public = {name: rule for name, rule in document.rules.items() if rule.public}
    if not public:
        raise InputError(
            "the grammar has no public rule; put 'public' before one", Location(document.file, 1)
        )
    for name in names:
        if name not in public:
            raise InputError(
                f"there is no public rule <{name}>{did_you_mean(name, public)}", Location(document.file)
            )
    return Grammar([public[name] for name in names] or public.values())


class Loader:
    """Reads each file once, however many others refer to it."""

    def __init__(self, script: str = "") -> None:
        self._script = script
        self._documents: dict[Path, Document] = {}
        self._unlinked: list[Document] = []

    def load(self, path: Path, wanted_at: Location | None = None) -> Document:
        with paused_collector():
            return self._linked(self._open(path, wanted_at))

    def read(self, text: str) -> Document:
        with paused_collector():
            return self._linked(self._read(text.removeprefix("\ufeff"), "<grammar>"))

    def _open(self, path: Path, wanted_at: Location | None) -> Document:
        key = path.resolve()
        if key not in self._documents:
            content = read_file(path, MAX_MEGABYTES, wanted_at)
            self._documents[key] = self._read(decode(content, _encoding(content), str(path)), str(path))
        return self._documents[key]

    def _read(self, text: str, file: str) -> Document:
        document = read_jsgf(re.sub(r"\r\n?", "\n", text), file)
        check_size(document.rules.values())
        if self._script:
            document.scripts.append(Tag(self._script, Location(file)))
        self._unlinked.append(document)
        return document

    def _linked(self, root: Document) -> Document:
        while self._unlinked:
            document = self._unlinked.pop()
            imported = [rule for wanted in document.imports for rule in self._import(wanted, document)]
            for rule in document.rules.values():
                for reference in references(rule.body):
                    reference.rule = document.rules.get(reference.name) or self._find(
                        reference, document, imported
                    )
        return root

    def _find(self, reference: Reference, document: Document, imported: list[Rule]) -> Rule:
        """The rule behind a name that is qualified, or imported."""
        grammar, _, name = reference.name.rpartition(".")
        if regex := name.startswith("TYPED:") and TYPED.get(name.removeprefix("TYPED:")):
            return Rule("typed", Pattern(re.compile(regex, re.ASCII)), False, reference.location, document, False)
        if grammar and _is_called(document, grammar) and name in document.rules:
            return document.rules[name]
        found = {
            r: None for r in imported if r.name == name and (not grammar or _is_called(r.document, grammar))
        }
        if len(found) > 1:
            choices = " or ".join(f"<{rule.document.name}.{name}>" for rule in found)
            raise InputError(f"<{reference.name}> is ambiguous; write {choices}", reference.location)
        if found:
            return next(iter(found))
        if grammar:
            return self._import(reference, document)[0]
        if name == "GARBAGE":
            return Rule(name, GARBAGE, False, reference.location, document)
        known = [*document.rules, *(rule.name for rule in imported)]
        raise InputError(f"rule <{name}> is not defined{did_you_mean(name, known)}", reference.location)

    def _import(self, wanted: Reference, document: Document) -> list[Rule]:
        grammar, _, name = wanted.name.rpartition(".")
        if not grammar:
            raise InputError(f"an import names a grammar and a rule: <{name}.*>", wanted.location)
        other = self._open(_find_file(grammar, document, wanted.location), wanted.location)
        public = {rule.name: rule for rule in other.rules.values() if rule.public}
        if name == "*" and wanted in document.imports:
            return list(public.values())
        if name not in public:
            why = " (it is private)" if name in other.rules else did_you_mean(name, public)
            raise InputError(f"{other.file} has no public rule <{name}>{why}", wanted.location)
        return [public[name]]


def _is_called(document: Document, name: str) -> bool:
    return name in (document.name, document.name.rpartition(".")[2], Path(document.file).stem)


def _find_file(grammar: str, importer: Document, wanted_at: Location) -> Path:
    """`com.acme.places` is com/acme/places, com.acme.places or places, beside the importer or its package."""
    here, pieces = Path(importer.file).parent, grammar.split(".")
    package_root = here.joinpath(*[".."] * importer.name.count("."))
    stems = [here.joinpath(*pieces), package_root.joinpath(*pieces), here / grammar, here / pieces[-1]]
    for stem in stems:
        for suffix in (*_JSGF_SUFFIXES, Path(importer.file).suffix):
            if os.path.isfile(candidate := f"{stem}{suffix}"):  # noqa: PTH113 (Path raises on long names)
                return Path(candidate)
    raise InputError(f"grammar '{grammar}' was not found; expected {stems[0]}.jsgf or .gram", wanted_at)


def _encoding(content: bytes) -> str:
    """What the file declares, by its byte-order mark or else in its header."""
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "UTF-16"
    declared = re.match(rb"\s*#\s*JSGF[ \t]+[\w.]+[ \t]+([\w-]+)", content, re.IGNORECASE)
    return declared[1].decode() if declared else "UTF-8"
