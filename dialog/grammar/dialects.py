"""Rewrites older and vendor tag styles as standard SISR script.

- Dollars, from the SISR drafts, Microsoft and Java: `$.to = $city;`, `$._value = $$;`, `this.$value = 1;`.
- Keys, from SpeechWorks and Nuance: `TO = city.CODE;`. Every name that a rule assigns is a key of its result.

Both have a name for a rule's own value (`_value`, `SWI_meaning`). It is the whole result, unless the rule
has other keys too.
"""

import re
from collections.abc import Callable
from functools import cached_property

from dialog.grammar.rules import Document, Rule, Tag, references, tags
from dialog.grammar.sandbox import tag_error

_REGEX = r"(?:(?<=[=(,:?&|!])|(?<=[=(,:?&|!] ))/(?![/*])(?:[^/\\\n]|\\.)+/"
_NOT_CODE = _REGEX + r"""|\"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|//[^\n]*|/\*.*?\*/"""
_NAME = r"(?:[^\W\d]|\$)[\w$]*"
_PATH = re.compile(rf"{_NOT_CODE}|(?<![\w$.])(?P<path>{_NAME}(?:\.{_NAME})*)", re.DOTALL)
_ASSIGNMENT = re.compile(r"\s*[-+*/]?=(?!=)")
_OWN_VALUE = ("_value", "$value", "SWI_meaning")
_TEXT = ("SWI_literal", "SWI_spoken", "$tokens")
_USES_DOLLARS = re.compile(
    rf"(?<![\w$])(?:\$(?:value)?(?:\.{_NAME})*|this\.{_NAME})\s*(?:[-+*/]?=|\[|\()|=\s*\$[^\d\s]"
)
_USES_KEYS = re.compile(
    rf"""(?<![\w$.])(?!out\b){_NAME}\s*\+?=\s*(?:["'(\[]|{_NAME}\s*[.+?(]|SWI_|[^;]*;)|\bSWI_\w+\s*="""
)


class Dialects:
    def __init__(self, document: Document) -> None:
        self._document = document

    def uses_dollars(self, source: str) -> bool:
        return bool(_USES_DOLLARS.search(source))

    def uses_keys(self, source: str) -> bool:
        """`N=1` is code if other tags are, and otherwise as much a literal as `size=large`."""
        return bool(_USES_KEYS.search(source) or (self._has_keys and re.match(rf"\s*{_NAME}\s*=", source)))

    def from_dollars(self, tag: Tag) -> str:
        if "$" not in tag.source and "this." not in tag.source and not self._is_microsoft:
            return tag.source
        return _rewrite(tag.source, lambda path, after: self._dollar_path(tag, path, after))

    def from_keys(self, tag: Tag) -> str:
        if re.search(r"\bSWI_disallow\b", tag.source):
            raise tag_error(tag, "uses SWI_disallow, which cannot be interpreted")
        return _rewrite(tag.source, lambda path, after: self._key_path(tag, path, after))

    def _dollar_path(self, tag: Tag, path: list[str], after: str) -> str | None:
        head, *rest = path
        if head == "$value":
            head, rest = "$", path
        if head in ("$", "this") and not re.search(
            r"\bfunction\b" if head == "this" else r"\bvar \$\W", tag.source
        ):
            return self._own(tag, rest, after)
        if head == "$$$" or (head.endswith("$") and head[1:-1] in self._rule_names):
            return ".".join(["meta.latest()" if head == "$$$" else f"meta.{head[1:-1]}", *rest])
        if head == "$$" or (head.startswith("$") and head[1:] in self._rule_names):
            return _child("latest()" if head == "$$" else head[1:], rest)
        if self._is_microsoft and head == "out":
            return self._own(tag, rest, after)
        if self._is_microsoft and head == "rules" and rest[1:]:
            return _child(rest[0], rest[1:])
        return None

    def _key_path(self, tag: Tag, path: list[str], after: str) -> str | None:
        head, *rest = path
        is_key = head in self._keys_by_rule[self._owners[tag]]
        if head in self._rule_names and (rest or not is_key):
            return _child(head, rest)
        if head in _TEXT or is_key:
            return self._own(tag, path, after)
        return "undefined" if head in self._all_keys else None

    def _own(self, tag: Tag, path: list[str], after: str) -> str:
        if (
            path[:1]
            and (path[0] in _TEXT or path[:2] == ["_attributes", "text"])
            and not _ASSIGNMENT.match(after)
        ):
            return "meta.current().text"
        target = current = ".".join(["out", *path])
        if path and path[0] in _OWN_VALUE and self._keys_by_rule[self._owners[tag]] <= set(_OWN_VALUE):
            target = ".".join(["out", *path[1:]])
            current = target if path[1:] else '(JSON.stringify(out) == "{}" ? undefined : out)'
        # These engines add to an unset key as if it were empty.
        if after.lstrip().startswith("+=") and path:
            return f'{target} = {current} ?? "", {target}'
        if _ASSIGNMENT.match(after) or re.match(r"\s*(\+\+|--)", after):
            return target
        return f'({current} ?? "")' if after.lstrip().startswith("+") and path else current

    @cached_property
    def _keys_by_rule(self) -> dict[Rule, set[str]]:
        """The names that each rule's tags assign, apart from declared variables."""
        assigned = re.compile(rf"(?<![\w$.])(?:(?:\$|this|out)\.)?({_NAME})(?:\.{_NAME})*\s*[-+*/]?=(?!=)")
        found = {}
        for rule in self._document.rules.values():
            code = re.sub(_NOT_CODE, "''", ";".join(tag.source for tag in tags(rule.body)))
            declared = re.findall(rf"\b(?:var|let|const)\s+({_NAME})", code)
            found[rule] = set(assigned.findall(code)) - {*declared, "$", "out"}
        return found

    @cached_property
    def _all_keys(self) -> set[str]:
        return set().union(*self._keys_by_rule.values())

    @cached_property
    def _has_keys(self) -> bool:
        return any(_USES_KEYS.search(tag.source) for tag in self._owners)

    @cached_property
    def _owners(self) -> dict[Tag, Rule]:
        return {tag: rule for rule in self._document.rules.values() for tag in tags(rule.body)}

    @cached_property
    def _rule_names(self) -> set[str]:
        return {each.rule.name for rule in self._document.rules.values() for each in references(rule.body)}

    @property
    def _is_microsoft(self) -> bool:
        return "-ms/" in (self._document.tag_format or "").lower()


def _child(name: str, path: list[str]) -> str:
    value = f"rules.{name}"
    if path[:1] and path[0] in _TEXT:
        return ".".join([f"meta.{name}.text", *path[1:]])
    if path[:2] == ["_attributes", "text"]:
        return f"meta.{name}.text"
    if path[:1] and path[0] in _OWN_VALUE:
        value, path = f"({value}?.{path[0]} ?? {value})", path[1:]
    return ".".join([value, *path])


def _rewrite(source: str, replace: Callable[[list[str], str], str | None]) -> str:
    """`replace` gets each dotted name and the code after it."""

    def rewritten(found: re.Match[str]) -> str:
        before, after = source[: found.start()].rstrip()[-1:], source[found.end() : found.end() + 20]
        is_object_key = before in ("{", ",") and after.lstrip().startswith(":")
        if not found["path"] or is_object_key:
            return found[0]
        return replace(found["path"].split("."), after) or found[0]

    return _PATH.sub(rewritten, source)
