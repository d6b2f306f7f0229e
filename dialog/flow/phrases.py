"""Turns the phrases written in a flow into rules."""

from collections.abc import Callable, Mapping
from pathlib import Path

from dialog.errors import InputError, Location, did_you_mean
from dialog.flow.source import Text
from dialog.grammar.jsgf import read_phrase
from dialog.grammar.loader import Loader, default_roots
from dialog.grammar.rules import Choice, Document, Expansion, Reference, Repeat, Rule, Sequence, Tag, Token
from dialog.grammar.structure import check_size


class Phrasebook:
    """The rules that a flow can name, and the maker of new ones."""

    def __init__(self, file: str, language: str) -> None:
        self._document = Document(file, language=language)
        self._loader = Loader()
        self._named: dict[str, list[Rule]] = {}

    def add_grammar(self, path: Path, wanted_at: Location) -> None:
        document = self._loader.load(path, wanted_at)
        roots = default_roots(document)
        for rule in document.rules.values():
            if rule.public or rule in roots:
                for name in {rule.name, f"{document.name or path.stem}.{rule.name}"}:
                    self._named[name] = list(dict.fromkeys([*self._named.get(name, []), rule]))

    def named(self, name: str, location: Location) -> Rule:
        match self._named.get(name, []):
            case [rule]:
                return rule
            case []:
                hint = did_you_mean(name, self._named) or "; is it public, and its file under 'grammars'?"
                raise InputError(f"there is no rule <{name}>{hint}", location)
            case rules:
                files = " and ".join(rule.location.file for rule in rules)
                raise InputError(f"<{name}> is in both {files}; write <grammar.{name}>", location)

    def rule(self, name: str, body: Expansion, location: Location | None = None) -> Rule:
        return Rule(name, body, False, location or Location(self._document.file), self._document)

    def phrase(self, texts: list[Text], placeholders: Mapping[str, Expansion] = {}) -> Rule:
        """A rule for any of the texts, which are in JSGF notation and may hold `{placeholders}`."""
        bodies = tuple(self._read(text, placeholders) for text in texts)
        return self.rule("phrase", bodies[0] if len(bodies) == 1 else Choice(bodies), texts[0].location)

    def _read(self, text: Text, placeholders: Mapping[str, Expansion]) -> Expansion:
        def link(leaf: Expansion) -> Expansion:
            match leaf:
                case Reference(name):
                    return Reference.to(self.named(name, text.location))
                case Tag(source) if (name := source.strip()) in placeholders:
                    return placeholders[name]
                case Tag(source):
                    hint = did_you_mean(source, placeholders)
                    raise InputError(
                        f"{{{source}}} is not a slot that can be heard here{hint}", text.location
                    )
            return leaf

        body = read_phrase(text, text.location)
        check_size([self.rule("phrase", body, text.location)])
        return _replace_leaves(body, link)


def _replace_leaves(expansion: Expansion, replace: Callable[[Expansion], Expansion]) -> Expansion:
    match expansion:
        case Sequence(items):
            return Sequence(tuple(_replace_leaves(item, replace) for item in items))
        case Choice(items, weights):
            return Choice(tuple(_replace_leaves(item, replace) for item in items), weights)
        case Repeat(item, least, most):
            return Repeat(_replace_leaves(item, replace), least, most)
    return replace(expansion)


def first_sentence(expansion: Expansion, stand_ins: Mapping[Rule, str], depth: int = 0) -> str:
    """The plainest way to say it: first alternatives, and nothing optional."""
    match expansion:
        case Token(text):
            return text
        case Reference(rule=rule) if depth < 20:
            return stand_ins.get(rule) or first_sentence(rule.body, stand_ins, depth + 1)
        case Repeat(item, least) if least:
            return first_sentence(item, stand_ins, depth)
        case Sequence(items) | Choice(items):
            chosen = items[:1] if isinstance(expansion, Choice) else items
            return " ".join(filter(None, (first_sentence(item, stand_ins, depth) for item in chosen)))
    return ""
