"""Reads the XML form of SRGS 1.0."""

import re

from dialog.errors import InputError, Location, did_you_mean
from dialog.grammar import srgs
from dialog.grammar.markup import XML, Element, parse_xml, split_name
from dialog.grammar.rules import (
    NULL,
    SPECIAL_RULES,
    Choice,
    Document,
    Expansion,
    Reference,
    Sequence,
    Tag,
    Token,
    sequence,
)
from dialog.grammar.weights import parse_weight

NAMESPACE = "http://www.w3.org/2001/06/grammar"
_ATTRIBUTES = {
    "grammar": {"version", "mode", "root", "tag-format"},
    "rule": {"id", "scope"},
    "item": {"repeat", "repeat-prob", "weight"},
    "one-of": set(),
    "ruleref": {"uri", "special", "type"},
    "token": set(),
    "tag": set[str](),
}
_HARMLESS_ATTRIBUTES = {"tag", "repeat", "weight", "id", "name", "lang", "lang-list", "type", "confirm"}


def read_grxml(text: str, document: Document) -> None:
    _Reader(parse_xml(text, document.file), document).read()


class _Reader:
    def __init__(self, root: Element, document: Document) -> None:
        self._root, self._document = root, document
        self._namespace = split_name(root)[0]

    def read(self) -> None:
        root, document = self._root, self._document
        self._read_header(self._at(root))
        for element in root:
            namespace, name = split_name(element)
            if (element.tail or "").strip():
                srgs.forbid(document, "there are words outside the rules", self._at(element))
            if namespace != self._namespace:
                continue
            if name == "rule":
                self._read_rule(element)
                continue
            if document.rules:
                srgs.forbid(document, f"<{name}> must come before the rules", self._at(element))
            if name == "tag":
                document.scripts.append(Tag(element.text or "", self._at(element)))
            elif name == "lexicon":
                document.lexicons.append(Reference("", self._at(element), self._required(element, "uri")))
            elif name == "meta" and element.get("name") == "base":
                document.base = document.base or element.get("content")
            elif name not in ("meta", "metadata"):
                raise InputError(f"<{name}> cannot stand directly in <grammar>", self._at(element))

    def _read_header(self, start: Location) -> None:
        root, document = self._root, self._document
        if (name := split_name(root)[1]) != "grammar":
            raise InputError(f"this is not an SRGS grammar: it starts with <{name}>, not <grammar>", start)
        if self._namespace != NAMESPACE:
            srgs.forbid(document, f'<grammar> needs xmlns="{NAMESPACE}"', start)
        if root.get("version") != "1.0":
            srgs.forbid(document, '<grammar> needs version="1.0"', start)
        self._check_attributes(root, "grammar")
        srgs.set_mode(document, root.get("mode", "voice"), start)
        document.language, document.base = root.get(f"{XML}lang"), root.get(f"{XML}base")
        document.tag_format = root.get("tag-format")
        if name := root.get("root", ""):
            document.root = Reference(name.removeprefix("#"), start)
        srgs.check_language(document, start)

    def _read_rule(self, element: Element) -> None:
        self._check_attributes(element, "rule")
        name, location, items = self._required(element, "id"), self._at(element), self._content(element)
        if not items:
            srgs.forbid(self._document, f"rule '{name}' is empty", location)
        srgs.define_rule(self._document, name, sequence(*items), element.get("scope"), location)

    def _content(self, element: Element) -> list[Expansion]:
        items = self._tokens(element.text, element)
        for child in element:
            if (item := self._expansion(child)) is not None:
                items.append(item)
            items += self._tokens(child.tail, child)
        return items

    def _tokens(self, text: str | None, near: Element) -> list[Expansion]:
        if not text or text.isspace():
            return []
        if '"' not in text and self._document.mode == "voice":
            return list(map(Token, text.split()))
        if text.count('"') % 2:
            srgs.forbid(self._document, "a quotation is not closed", self._at(near))
        words = (" ".join(word.strip('"').split()) for word in re.findall(r'"[^"]*"|[^\s"]+', text))
        return [srgs.token(self._document, word, self._at(near)) for word in words]

    def _expansion(self, element: Element) -> Expansion | None:
        namespace, name = split_name(element)
        item: Expansion
        match name if namespace == self._namespace else None:
            case "item":
                item = sequence(*self._content(element))
            case "tag":
                item = Tag(self._only_text(element), self._at(element))
            case "one-of":
                item = self._choice(element)
            case "ruleref":
                item = self._reference(element)
            case "token":
                item = srgs.token(
                    self._document, " ".join(self._only_text(element).split()), self._at(element)
                )
            case "example":
                return None
            case _:
                hint = did_you_mean(name, _ATTRIBUTES.keys() - {name})
                raise InputError(f"<{name}> has no meaning inside an SRGS rule{hint}", self._at(element))
        return self._with_attributes(item, element, name) if element.attrib else item

    def _with_attributes(self, item: Expansion, element: Element, name: str) -> Expansion:
        self._check_attributes(element, name)
        if (draft_tag := element.get("tag")) is not None:
            item = Sequence((item, Tag(draft_tag, self._at(element))))
        if language := element.get(f"{XML}lang"):
            item = Sequence((item,), language)
        if (count := element.get("repeat")) is not None:
            item = srgs.repeat(item, count, element.get("repeat-prob"), self._at(element))
        return item

    def _choice(self, element: Element) -> Expansion:
        options = [child for child in element if split_name(child)[1] != "example"]
        if any(text and not text.isspace() for text in (element.text, *(child.tail for child in element))):
            raise InputError("words in <one-of> must be inside an <item>", self._at(element))
        if self._document.strict and {split_name(option)[1] for option in options} != {"item"}:
            raise InputError("<one-of> holds one or more <item>, and nothing else", self._at(element))
        items: list[Expansion] = []
        weights: list[float] = []
        for option in options:
            item = self._expansion(option) or NULL
            if split_name(option)[1] != "tag":
                items.append(item)
                weight = option.get("weight")
                weights.append(1.0 if weight is None else parse_weight(weight, self._at(option)))
            elif items:  # some platforms take a tag after an item as that item's
                items[-1] = Sequence((items[-1], item))
            else:
                raise InputError("a <tag> in <one-of> must be inside its <item>", self._at(option))
        return Choice(tuple(items), None if set(weights) <= {1.0} else tuple(weights))

    def _reference(self, element: Element) -> Expansion:
        uri, special, location = element.get("uri"), element.get("special"), self._at(element)
        if (uri is None) == (special is None) or len(element) or (element.text or "").strip():
            raise InputError("<ruleref> needs either 'uri' or 'special', and no content", location)
        if uri is not None:
            return srgs.reference(self._document, uri, element.get("type"), location)
        name = str(special) if self._document.strict else str(special).lstrip("#").upper()
        if name not in SPECIAL_RULES:
            raise InputError(f"the special rules are NULL, VOID and GARBAGE, not '{special}'", location)
        return SPECIAL_RULES[name]

    def _check_attributes(self, element: Element, name: str) -> None:
        for attribute in map(str, element.attrib):
            if attribute not in _ATTRIBUTES[name] and not attribute.startswith("{"):
                problem = f"<{name}> has no attribute '{attribute}'"
                # Ignoring a misspelt or vendor's attribute could silently change what the grammar accepts.
                hint = did_you_mean(attribute, _ATTRIBUTES[name])
                if attribute not in _HARMLESS_ATTRIBUTES and (hint or name not in ("grammar", "rule")):
                    raise InputError(problem + hint, self._at(element))
                srgs.forbid(self._document, problem, self._at(element))

    def _only_text(self, element: Element) -> str:
        if len(element):
            raise InputError(f"<{split_name(element)[1]}> can hold only text", self._at(element))
        return element.text or ""

    def _required(self, element: Element, attribute: str) -> str:
        if value := element.get(attribute):
            return value
        raise InputError(f"<{split_name(element)[1]}> needs '{attribute}'", self._at(element))

    def _at(self, element: Element) -> Location:
        return Location(self._document.file, element.sourceline or 0)
