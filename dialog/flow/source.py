"""YAML with positions, checked against a pydantic model."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, GetPydanticSchema, ValidationError, model_validator
from pydantic_core import ErrorDetails, core_schema
from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from dialog.errors import InputError, Location, decode, did_you_mean, read_file

MAX_MEGABYTES = 8
MAX_NESTING = 60
MAX_NODES = 1_000_000  # with aliases written out
# Editors read `7` and `true` as a number and a truth value, although to us they are text.
_ANY_SCALAR = core_schema.union_schema(
    [core_schema.str_schema(), core_schema.float_schema(), core_schema.bool_schema()]
)


class Text(str):
    """A YAML scalar that knows where it stands."""

    location: Location

    @classmethod
    def at(cls, text: str, location: Location) -> Self:
        located = cls(text)
        located.location = location
        return located

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> core_schema.CoreSchema:
        return _text_schema(lambda text: text)


class _Mapping(dict[Text, Any]):
    location: Location


class _Listing(list[Any]):
    location: Location


def compiled_by(compile_text: Callable[[Text], Any], may_be_empty: bool = False) -> GetPydanticSchema:
    """Marks a field that is written as text and held as something else."""
    return GetPydanticSchema(lambda *_: _text_schema(compile_text, may_be_empty))


def _text_schema(convert: Callable[[Text], Any], may_be_empty: bool = False) -> core_schema.CoreSchema:
    return core_schema.no_info_plain_validator_function(
        lambda value: convert(value if may_be_empty and value == "" else expect_text(value)),
        json_schema_input_schema=_ANY_SCALAR,
    )


def expect_text(value: Any) -> Text:
    if isinstance(value, Text):
        if not value.strip():
            raise ValueError("this is empty; if it starts with '#', put it in quotes")
        return value
    if isinstance(value, dict) and not any(value.values()):
        example = "{" + ", ".join(value) + "}"
        raise ValueError(f'text that starts with "{{" needs quotes: "{example}"')
    raise ValueError("expected text; if it starts with '[' or '{', or holds ': ', put it in quotes")


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, _Mapping):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in data:
                if key not in known:
                    raise InputError(f"unknown key '{key}'{unknown_key_hint(key, data, known)}", key.location)
        return data


def unknown_key_hint(key: Text, mapping: dict[Text, Any], known: list[str]) -> str:
    if mapping[key] == "" and any(
        other.location.line == key.location.line for other in mapping if other != key
    ):
        return "; inside { }, text with a comma needs quotes"
    return did_you_mean(key, known) or f"; the keys here are {', '.join(known)}"


M = TypeVar("M", bound=Model)


def read_yaml(path: Path, wanted_at: Location | None = None) -> Any:
    """Lists, mappings and `Text`. Nothing is taken for a number or a truth value."""
    file = str(path)
    text = decode(read_file(path, MAX_MEGABYTES, wanted_at), "UTF-8", file).replace("\r\n", "\n")
    yaml = YAML(typ="base", pure=True)
    yaml.max_depth = MAX_NESTING
    try:
        root = yaml.compose(text)
    except MarkedYAMLError as error:
        raise _syntax_error(error, text.split("\n"), file) from None
    except ReaderError as error:
        raise InputError(error.reason, Location(file, text.count("\n", 0, error.position) + 1)) from None
    if root is None:
        raise InputError("the file is empty", Location(file, 1))
    return _Reader(file, text).convert(root, 0)


class _Reader:
    def __init__(self, file: str, text: str) -> None:
        self._file, self._text, self._nodes = file, text, 0

    def convert(self, node: Node, depth: int) -> Any:
        location = Location(self._file, node.start_mark.line + 1, node.start_mark.column + 1)
        self._nodes += 1
        if depth > MAX_NESTING or self._nodes > MAX_NODES:
            raise InputError(
                f"aliases make this deeper than {MAX_NESTING} or larger than {MAX_NODES:,}", location
            )
        if isinstance(node, SequenceNode):
            listing = _Listing(self.convert(item, depth + 1) for item in node.value)
            listing.location = location
            return listing
        if isinstance(node, MappingNode):
            return self._mapping(node, depth, location)
        return Text.at(node.value, location)

    def _mapping(self, node: Node, depth: int, location: Location) -> _Mapping:
        mapping = _Mapping()
        mapping.location = location
        for key_node, value_node in node.value:
            key, value = self.convert(key_node, depth + 1), self.convert(value_node, depth + 1)
            if not isinstance(key, Text):
                raise InputError("text that starts with '{' or '[' needs quotes", location)
            if key in mapping:
                raise InputError(f"'{key}' is given twice", key.location)
            if isinstance(value, Text):
                self._refuse_cut_sentence(value, value_node)
                if not value:
                    value.location = key.location
            mapping[key] = value
        merged = mapping.pop(Text("<<"), [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise InputError("'<<' takes a mapping", location)
            mapping.update(defaults | mapping)
        return mapping

    def _refuse_cut_sentence(self, value: Text, node: Node) -> None:
        """In `say: Press # now`, YAML takes the key's name for the start of a comment."""
        end = node.end_mark.index
        if (
            isinstance(node, ScalarNode)
            and not node.style
            and self._text.startswith(" #", end)
            and _AWAITS_KEY.search(value)
        ):
            raise InputError("YAML cuts this text short at ' #'; put it in quotes", value.location)


_AWAITS_KEY = re.compile(r"\b(press|dial|hit|key|enter|by|with|then|the|or|and)$", re.IGNORECASE)


# Text that YAML misreads: it goes on after a leading [...] or {...}, starts with *, or holds ": ".
_UNQUOTED_TEXT = re.compile(r"""\s*(?:- )?(\w+): +((?:\[[^]]*]|\{[^}]*}) *[^\s#].*|\*.*|[^"'\[{].*: .*)""")


def _syntax_error(error: MarkedYAMLError, lines: list[str], file: str) -> InputError:
    mark = error.problem_mark or error.context_mark
    problem = error.problem or error.context or "this is not YAML"
    line = lines[min(mark.line, len(lines) - 1)]
    if "depth" in problem:
        problem = f"this nests deeper than {MAX_NESTING} levels"
    elif "\t" in line[: mark.column + 1]:
        problem = "indent with spaces, not tabs"
    elif found := _UNQUOTED_TEXT.fullmatch(line):
        problem += f'; if this is text, put it in quotes: {found[1]}: "{found[2].strip()}"'
    return InputError(problem, Location(file, mark.line + 1, mark.column + 1))


def validate(model: type[M], data: Any) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise _explain(error.errors()[0], data) from None


def _explain(problem: ErrorDetails, data: Any) -> InputError:
    name = ""
    for part in problem["loc"]:  # it also holds the names of union members, which are not in the data
        if isinstance(data, dict) and part in data and not str(part).endswith(" step"):
            name, data = str(part), data[part]
        elif isinstance(data, list) and isinstance(part, int):
            data = data[part]
    match problem["type"]:
        case "missing":
            return InputError(f"'{problem['loc'][-1]}' is missing here", data.location)
        case "value_error":
            message = str(problem["ctx"]["error"])
        case "model_type" | "dict_type":
            message = "expected keys and values (key: value)"
        case "list_type" | "tuple_type":
            message = "expected a list: start each item with '- '"
        case _:
            message = problem["msg"].replace("Input should be", "expected")
            message += f", not '{data}'" if isinstance(data, str) else ""
    return InputError(f"{name}: {message}" if name else message, data.location)
