"""Forms and slots, ready to be filled."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from dialog.errors import InputError, did_you_mean
from dialog.flow import schema
from dialog.flow.language import Language
from dialog.flow.phrases import Phrasebook
from dialog.flow.slot_types import RefusalError, SlotType, slot_type
from dialog.flow.source import Text
from dialog.flow.templates import Placeholder, Template
from dialog.grammar.rules import Choice, Expansion, Reference, Rule, Sequence, Token, optional, references


@dataclass(eq=False)
class Slot:
    name: str
    spec: schema.Slot
    type: SlotType
    confirm: schema.ConfirmMode
    readback: Template
    placeholder: Rule
    """Stands for this slot's value inside a cue."""
    called: Rule
    cues: list[Rule] = field(default_factory=list)
    pointers: list[Rule] = field(default_factory=list)
    """The cues without the value, which answer "from York, or to York?"."""

    @property
    def label(self) -> str:
        return _label(self.name)

    def default(self, now: datetime) -> Any:
        written = self.spec.default
        if written is None:
            return None
        try:
            value = self.type.from_text(written, now)
        except RefusalError:
            value = None
        if value is None and self.type.name:
            value = (
                {"true": True, "false": False}.get(written.lower()) if self.type.name == "boolean" else None
            )
            if value is None:
                raise InputError(
                    f"'{written}' is not a {self.type.name} that this slot takes", written.location
                )
        return str(written) if value is None else value


@dataclass(eq=False)
class Command:
    spec: schema.Command
    phrase: Rule | None


@dataclass(eq=False)
class Form:
    address: str
    spec: schema.Form
    slots: dict[str, Slot]
    initiative: schema.InitiativeMode
    sentences: list[Rule]
    """The form's own `hear`."""
    commands: list[Command]


class FormBuilder:
    def __init__(self, file: schema.FlowFile, phrasebook: Phrasebook, language: Language) -> None:
        self._file, self._phrasebook, self._language = file, phrasebook, language
        self._commands = self._build_commands(file.commands)

    def build(self, address: str, spec: schema.Form) -> Form:
        slots = {str(name): self._slot(name, slot, spec) for name, slot in spec.slots.items()}
        for name in spec.keep:
            if name not in slots:
                raise InputError(f"this form has no slot '{name}'{did_you_mean(name, slots)}", name.location)
        for check in spec.checks:
            involved = check.require.names & slots.keys()
            if not involved:
                raise InputError("this check names none of the form's slots", check.require.location)
            if check.reask and check.reask not in involved:
                message = f"'reask' must be a slot of this check: {' or '.join(sorted(involved))}"
                raise InputError(message, check.reask.location)
        articles = optional(self._any_of("articles"))
        values = {name: Sequence((articles, Reference.to(slot.placeholder))) for name, slot in slots.items()}
        nothing = dict.fromkeys(slots, optional(self._any_of("pronouns")))
        for slot in slots.values():
            slot.cues, slot.pointers = self._cues(slot, values), self._cues(slot, nothing)
            for cue in slot.cues:
                named = any(reference.rule is slot.placeholder for reference in references(cue.body))
                if not named and slot.type.name != "boolean":
                    raise InputError(f"say where the value stands, as in: from {{{slot.name}}}", cue.location)
        sentences = [self._phrasebook.phrase([text], values) for text in spec.hear]
        commands = self._build_commands(spec.commands) + self._commands
        return Form(address, spec, slots, spec.initiative or self._file.initiative, sentences, commands)

    def _slot(self, name: Text, spec: schema.Slot, form: schema.Form) -> Slot:
        if spec.type is None and not form.hear:
            raise InputError(f"slot '{name}' needs a 'type'", name.location)
        kind = slot_type(name, spec, self._phrasebook, self._language)
        names = [*spec.called, *self._language.pack.type_names.get(Text(kind.name), [])]
        called: list[Expansion] = [
            Token(_label(name)),
            *(self._phrasebook.phrase([text]).body for text in names),
        ]
        slot = Slot(
            name=str(name),
            spec=spec,
            type=kind,
            confirm=spec.confirm or form.confirm or self._file.confirm,
            readback=spec.readback or Template(f"{{{name}}}", name.location),
            placeholder=self._phrasebook.rule(name, Reference.to(kind.rule)),
            called=self._phrasebook.rule(name, Choice(tuple(called))),
        )
        slot.default(datetime(2000, 1, 1))  # a wrong default shows now, and not in a call
        return slot

    def _cues(self, slot: Slot, placeholders: dict[str, Any]) -> list[Rule]:
        cues = [self._phrasebook.phrase([text], placeholders) for text in slot.spec.hear]
        parts = slot.readback.parts
        named = [part.expression.source for part in parts if isinstance(part, Placeholder)]
        if named == [slot.name] and any(isinstance(part, str) and re.search(r"\w", part) for part in parts):
            items = tuple(Token(part) if isinstance(part, str) else placeholders[slot.name] for part in parts)
            cues.append(self._phrasebook.rule(slot.name, Sequence(items), slot.readback.location))
        return cues

    def _build_commands(self, specs: list[schema.Command]) -> list[Command]:
        return [Command(spec, self._phrasebook.phrase(spec.hear) if spec.hear else None) for spec in specs]

    def _any_of(self, kind: str) -> Choice:
        return Choice(tuple(map(Token, self._language.words[kind])))


def _label(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower()
