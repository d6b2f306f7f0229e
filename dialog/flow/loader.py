"""Loads a flow file, and refuses one whose parts do not fit together."""

from collections.abc import Iterator
from datetime import tzinfo
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from pydantic import BaseModel

from dialog.errors import InputError, Location, did_you_mean
from dialog.flow import schema
from dialog.flow.expressions import Expression, Invocation
from dialog.flow.flow import Flow
from dialog.flow.forms import FormBuilder
from dialog.flow.functions import check_invocations, load_functions
from dialog.flow.language import load_language
from dialog.flow.phrases import Phrasebook
from dialog.flow.source import Text, read_yaml, validate
from dialog.flow.speaking import STYLES
from dialog.flow.templates import Template
from dialog.grammar.collector import paused_collector

GIVEN_NAMES = ("now", "today", "caller")


def load_flow(
    path: str | Path,
    confirm: schema.ConfirmMode | None = None,
    initiative: schema.InitiativeMode | None = None,
) -> Flow:
    """`confirm` and `initiative` replace the file's defaults, but not what a form or a slot sets."""
    path = Path(path)
    with paused_collector():
        file = validate(schema.FlowFile, read_yaml(path))
    file = file.model_copy(
        update={"confirm": confirm or file.confirm, "initiative": initiative or file.initiative}
    )
    parts = list(_parts(file))
    _check_jumps(file, parts, path)
    _check_names(parts)

    language = load_language(file.language)
    phrasebook = Phrasebook(str(path), language.tag)
    for grammar in file.grammars:
        phrasebook.add_grammar(_beside(path, grammar), grammar.location)
    blocks = dict(
        _blocks({**file.flows, **{f"/{name}": steps for name, steps in file.events.branches().items()}})
    )
    builder = FormBuilder(file, phrasebook, language)
    forms = {
        f"{address}/{index}": builder.build(f"{address}/{index}", step.form)
        for address, steps in blocks.items()
        for index, step in enumerate(steps)
        if isinstance(step, schema.FormStep)
    }
    functions = load_functions(_beside(path, file.actions), file.actions.location) if file.actions else {}
    check_invocations((part for part in parts if isinstance(part, Invocation)), functions)

    lexicon = _beside(path, file.lexicon) if file.lexicon else None
    flow = Flow(path, file, language, _timezone(file.timezone), lexicon, blocks, forms, functions)
    for form in forms.values():
        flow.vocabulary(form, ()).phrases.check_tags()
    return flow


def _beside(flow: Path, relative: str) -> Path:
    return flow.parent / relative.replace("\\", "/")


def _timezone(name: Text | None) -> tzinfo | None:
    if name is None:
        return None
    if name not in (known := available_timezones()):
        raise InputError(f"unknown time zone '{name}'{did_you_mean(name, known)}", name.location)
    return ZoneInfo(name)


def _blocks(named: dict[Any, list[schema.Step]]) -> Iterator[tuple[str, list[schema.Step]]]:
    for address, steps in named.items():
        yield str(address), steps
        for index, step in enumerate(steps):
            yield from _blocks(
                {f"{address}/{index}/{name}": inner for name, inner in step.branches().items()}
            )


def _parts(value: Any) -> Iterator[Any]:
    """Every model, prompt and expression in the file."""
    match value:
        case BaseModel():
            yield value
            yield from _parts(vars(value))
        case dict() | list():
            for item in value.values() if isinstance(value, dict) else value:
                yield from _parts(item)
        case Template() | Expression() | Invocation():
            yield value


def _check_jumps(file: schema.FlowFile, parts: list[Any], path: Path) -> None:
    if "main" not in file.flows:
        location = next((name.location for name in file.flows), Location(str(path), 1))
        raise InputError("a call starts in the flow 'main', and there is none", location)
    for name in file.flows:
        if "/" in name:
            raise InputError("a flow's name cannot hold '/'", name.location)
    for part in parts:
        for target in (getattr(part, "goto", None), getattr(part, "run", None)):
            if target and target not in file.flows:
                hint = did_you_mean(target, file.flows) or f"; the flows are {', '.join(file.flows)}"
                raise InputError(f"there is no flow '{target}'{hint}", target.location)


def _check_names(parts: list[Any]) -> None:
    defined = [name for part in parts for name in _names_defined_by(part)]
    for name in defined:
        if name in ("now", "caller"):
            raise InputError(f"'{name}' is a built-in name; choose another", name.location)
    known = {*defined, *GIVEN_NAMES}
    for part in parts:
        if isinstance(part, Template | Expression | Invocation):
            for unknown in sorted(part.names - known):
                hint = did_you_mean(unknown, known) or "; text in an expression needs quotes"
                raise InputError(f"'{unknown}' is not a slot or a result{hint}", part.location)
        if isinstance(part, Template):
            for _, style in part.placeholders:
                if style and style not in STYLES:
                    raise InputError(f"unknown style '{style}'; use {', '.join(STYLES)}", part.location)


def _names_defined_by(part: Any) -> list[Text]:
    match part:
        case schema.Form():
            return list(part.slots)
        case schema.CallStep() if part.as_:
            return [part.as_]
    return []
