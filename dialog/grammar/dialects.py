"""Rewrites older and vendor tag styles as standard SISR script.

- Dollars, from the SISR drafts, Microsoft and Java: `$.to = $city;`, `$._value = $$;`, `this.$value = 1;`.
- Keys, from SpeechWorks and Nuance: `TO = city.CODE;`. Every name that a rule assigns is a key of its result.

Both have a name for a rule's own value (`_value`, `SWI_meaning`). It is the whole result, unless the rule
has other keys too.
"""

import re
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from dialog.grammar.rules import Document, Rule, Tag, references, tags
from dialog.grammar.sandbox import tag_error

_NAME = r"(?:[^\W\d]|\$)[\w$]*"
_ASSIGNS = r"\s*(?:[-+*/]?=(?!=)|\+\+|--)"  # what follows a name that is being set
_REGEX = r"(?:(?<=[=(,:?&|!])|(?<=[=(,:?&|!] ))/(?![/*])(?:[^/\\\n]|\\.)+/"
_NOT_CODE = _REGEX + r"""|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|//[^\n]*|/\*(?s:.*?)\*/"""
_PATH = re.compile(rf"{_NOT_CODE}|(?<![\w$.])(?P<path>{_NAME}(?:\.{_NAME})*)")  # such as city.CODE
_ASSIGNED = re.compile(rf"(?<![\w$.])(?:(?:\$|this|out)\.)?({_NAME})((?:\.{_NAME})*){_ASSIGNS}")
_SETS_KEY = re.compile(rf"\s*(?!out\b){_NAME}{_ASSIGNS}\s*(?P<value>.*)", re.DOTALL)
_USES_DOLLARS = re.compile(  # `$.x =`, `$.push(`, `this.x =` or `= $city`, but not "$5 or less"
    rf"(?<![\w$])(?:\$(?:value)?(?:\.{_NAME})*|this\.{_NAME})(?:{_ASSIGNS}|[\[(])|=\s*\$[^\d\s]"
)
_OWN_VALUE = {"_value", "$value", "SWI_meaning"}
_TEXT = {"SWI_literal", "SWI_spoken", "$tokens"}
_ENGINE_HINTS = {"SWI_scoreDelta", "SWI_safeKey", "SWI_decoy"}
_UNSUPPORTED = re.compile(rf"\b(SWI_disallow|SWI_vars|_attributes(?=\.\w+{_ASSIGNS}))\b")


class _Names(NamedTuple):
    """Of one rule."""

    code: str  # all its tags, without strings and comments
    keys: set[str]  # that it assigns, apart from declared variables
    rules: set[str]  # that it refers to


class Dialects:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._names_by_rule: dict[Rule, _Names] = {}

    def uses_dollars(self, tag: Tag) -> bool:
        named = re.match(r"\s*\$(\w+)", tag.source)
        return bool(_USES_DOLLARS.search(tag.source) or (named and named[1] in self._names(tag).rules))

    def uses_keys(self, tag: Tag) -> bool:
        """`size=large` is code in a file where other tags clearly are, and otherwise a literal."""
        return self._clearly_sets_key(tag) or (bool(_SETS_KEY.match(tag.source)) and self._has_keys)

    def from_dollars(self, tag: Tag) -> str:
        if "$" not in tag.source and "this." not in tag.source and not self._is_microsoft:
            return tag.source
        code = self._rewrite(tag, self._dollar_path)
        is_expression = tag.source.lstrip().startswith("$") and not re.search(
            rf"{_ASSIGNS}|\w\(|;\s*\S", code
        )
        return f"out = {code}" if is_expression else code  # in the first draft, {$a + $b} was the result

    def from_keys(self, tag: Tag) -> str:
        return self._rewrite(tag, self._key_path)

    def _rewrite(self, tag: Tag, replace: Callable[[Tag, list[str], str], str | None]) -> str:
        """`replace` gets each dotted name and the code after it. None leaves the name alone."""
        source = tag.source
        if unsupported := _UNSUPPORTED.search(source):
            raise tag_error(tag, f"uses {unsupported[1]}, which cannot be interpreted")

        def rewritten(found: re.Match[str]) -> str:
            before, after = source[: found.start()].rstrip()[-1:], source[found.end() :]
            is_object_key = before in ("{", ",") and after.lstrip().startswith(":")
            if not found["path"] or is_object_key or after.startswith("{"):  # `${...}` in a template
                return found[0]
            path = found["path"].replace("._attributes.text", ".$tokens").split(".")
            return replace(tag, path, after) or found[0]

        return _PATH.sub(rewritten, source)

    def _dollar_path(self, tag: Tag, path: list[str], after: str) -> str | None:
        (head, *rest), rules = path, self._names(tag).rules
        is_ordinary = re.search(r"\bfunction\b" if head == "this" else r"\bvar \$\W", tag.source)
        if head == "$value":
            return self._own(tag, path, after)
        if (head in ("$", "this") and not is_ordinary) or (head == "out" and self._is_microsoft):
            return self._own(tag, rest, after)
        if head == "$$$" or (head.endswith("$") and head[1:-1] in rules):
            return ".".join(["meta.latest()" if head == "$$$" else f"meta.{head[1:-1]}", *rest])
        if head == "$$" or (head.startswith("$") and head[1:] in rules):
            return _child("latest()" if head == "$$" else head[1:], rest)
        if head == "rules" and rest[1:] and self._is_microsoft:
            return _child(rest[0], rest[1:])
        return None

    def _key_path(self, tag: Tag, path: list[str], after: str) -> str | None:
        (head, *rest), names = path, self._names(tag)
        if head in _ENGINE_HINTS:
            return f"globalThis.{head}"
        if head in names.rules and (rest or head not in names.keys):
            return _child(head, rest)
        if head in _TEXT or head in names.keys:
            return self._own(tag, path, after)
        is_unset_key = head in self._all_keys and head not in _declared(names.code)
        return "undefined" if is_unset_key else None

    def _own(self, tag: Tag, path: list[str], after: str) -> str:
        """A part of the rule's own result: `TO` is `out.TO`, and a lone `_value` is `out` itself."""
        names, is_set = self._names(tag), re.match(_ASSIGNS, after)
        if path and path[0] in _TEXT and not is_set:
            return ".".join(["meta.current().text", *path[1:]])
        if path[1:] == ["_value"] and not re.search(rf"\.{re.escape(path[0])}\.(?!_value)", names.code):
            path = path[:1]
        target = current = ".".join(["out", *path])
        if path and path[0] in _OWN_VALUE and names.keys <= _OWN_VALUE:
            target = ".".join(["out", *path[1:]])
            current = target if path[1:] else '(JSON.stringify(out) == "{}" ? undefined : out)'
        # These engines add to an unset key as if empty: `V += x` is `out.V = out.V ?? "", out.V += x`.
        if path and (added := re.match(r"\s*\+([=+]?)\s*(.*)", after, re.DOTALL)):
            start = f"({current} ?? {self._empty_for(added[2] if added[1] != '+' else '1')})"
            return f"{target} = {start}, {target}" if added[1] else start
        return target if is_set else current

    def _empty_for(self, operand: str) -> str:
        """0 if the operand is a number, or a key that the file sets to one. Otherwise the empty string."""
        key = re.match(rf"(?:{_NAME}\.)*({_NAME})", operand)
        return "0" if operand[:1].isdigit() or (key and key[1] in self._numeric_keys) else '""'

    def _clearly_sets_key(self, tag: Tag) -> bool:
        found = _SETS_KEY.match(tag.source)
        if not found:
            return bool(re.search(rf"\bSWI_\w+{_ASSIGNS}|[;){{]\s*{_NAME}\s*=\s*[\"']", tag.source))
        value = found["value"].strip()
        is_simple = value in self._names(tag).rules or re.fullmatch(r"-?[\d.]+", value)
        is_code = re.match(rf"""["'(\[]|{_NAME}\s*[.+?(]|SWI_|[^;]*;""", value)
        return bool(is_code or (is_simple and self._document.syntax != "jsgf"))

    def _names(self, tag: Tag) -> _Names:
        rule = self._owners.get(tag)
        if rule is None:
            return _Names("", set(), set())
        if rule not in self._names_by_rule:
            code = re.sub(_NOT_CODE, "''", ";".join(each.source for each in tags(rule.body)))
            keys = {found[1] for found in _ASSIGNED.finditer(code)} - {
                *_declared(code),
                *_ENGINE_HINTS,
                "$",
                "out",
            }
            self._names_by_rule[rule] = _Names(code, keys, {each.rule.name for each in references(rule.body)})
        return self._names_by_rule[rule]

    @cached_property
    def _all_keys(self) -> set[str]:
        return set().union(
            *(self._names(tag).keys for tag in {r: t for t, r in self._owners.items()}.values())
        )

    @cached_property
    def _numeric_keys(self) -> set[str]:
        return {key for tag in self._owners for key in re.findall(rf"({_NAME})\s*=\s*-?\d", tag.source)}

    @cached_property
    def _has_keys(self) -> bool:
        return any(map(self._clearly_sets_key, self._owners))

    @cached_property
    def _owners(self) -> dict[Tag, Rule]:
        return {tag: rule for rule in self._document.rules.values() for tag in tags(rule.body)}

    @property
    def _is_microsoft(self) -> bool:
        return "-ms/" in (self._document.tag_format or "").lower()


def _declared(code: str) -> set[str]:
    lists = re.findall(r"\b(?:var|let|const)\s+([^;]*)", code)
    return {name for names in lists for name in re.findall(rf"(?:^|,)\s*({_NAME})\s*(?==|,|$)", names)}


def _child(name: str, path: list[str]) -> str:
    value = f"rules.{name}"
    if path and path[0] in _TEXT:
        value, path = f"meta.{name}.text", path[1:]
    elif path and path[0] in _OWN_VALUE:
        value, path = f"({value}?.{path[0]} ?? {value})", path[1:]
    return ".".join([value, *path])
