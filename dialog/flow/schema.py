"""The flow file, as pydantic models."""

from __future__ import annotations

from typing import Annotated, Any, ClassVar, Literal, Self, cast

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, model_validator

from dialog.errors import InputError
from dialog.flow.expressions import Expression, Invocation
from dialog.flow.source import Model, Text, compiled_by, expect_text, unknown_key_hint
from dialog.flow.templates import Template


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _lowered(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _name(text: Text) -> Text:
    if not text.isidentifier() or text.startswith("_"):
        raise InputError(f"'{text}' cannot be a name: use letters, digits and '_'", text.location)
    return text


def _keys(text: Text) -> Text:
    if text.strip("0123456789*#ABCD"):
        raise ValueError(f"'{text}' is not on a telephone keypad")
    return text


Name = Annotated[Text, AfterValidator(_name)]
Keys = Annotated[Text, AfterValidator(_keys)]
Prompt = Annotated[Template, compiled_by(lambda text: Template(text, text.location))]
Prompts = Annotated[list[Prompt], BeforeValidator(_listed), Field(min_length=1)]
Formula = Annotated[Expression, compiled_by(lambda text: Expression(text, text.location))]
Function = Annotated[Invocation, compiled_by(lambda text: Invocation(text, text.location))]
Phrases = Annotated[list[Text], BeforeValidator(_listed)]
Seconds = Annotated[float, Field(gt=0, le=3600)]
Share = Annotated[float, Field(ge=0, le=1)]
ConfirmMode = Literal["none", "echo", "implicit", "explicit", "summary", "adaptive"]
InitiativeMode = Literal["mixed", "system"]
Confirm = Annotated[ConfirmMode, BeforeValidator(_lowered)]
Initiative = Annotated[InitiativeMode, BeforeValidator(_lowered)]


class Command(Model):
    hear: Phrases = []
    key: Keys | None = None
    goto: Text | None = None
    run: Text | None = None
    """Runs a flow, then returns to the open question."""

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if not (self.hear or self.key) or bool(self.goto) == bool(self.run):
            raise ValueError("a command needs 'hear' or 'key', and either 'goto' or 'run'")
        return self


def _slot_type_kind(value: Any) -> str:
    return "values" if isinstance(value, list) else "name"


def _value_entry(value: Any) -> Any:
    if isinstance(value, dict) and len(value) != 1:
        raise ValueError("give each value its own item: '- value: phrase | other phrase'")
    return value if isinstance(value, dict) else {expect_text(value): []}


SlotType = Annotated[
    Annotated[Text, Tag("name")]
    | Annotated[
        list[Annotated[dict[Text, Phrases], BeforeValidator(_value_entry)]],
        Field(min_length=1),
        Tag("values"),
    ],
    Discriminator(_slot_type_kind),
]


class Slot(Model):
    type: SlotType | None = None
    """A <rule>, a list of values or a built-in type. A slot that the form's `hear` fills can do without."""
    ask: Prompt | None = None
    ask_implicit: Prompt | None = None
    hear: Phrases = []
    """Cue words around the value, as in `(from | leaving) {origin}`."""
    readback: Prompt | None = None
    called: Phrases = []
    """What callers call this slot, if not its name."""
    help: Prompt | None = None
    confirm: Confirm | None = None
    timeout: Seconds | None = None
    default: Text | None = None
    """The slot is never asked, but can be said."""
    optional: bool = False
    """The same, with no value unless it is said."""
    prefer: Annotated[Literal["future", "past"], BeforeValidator(_lowered)] | None = None
    year: Literal["required"] | None = None


class Check(Model):
    require: Formula
    say: Prompt
    reask: Text | None = None


class Form(Model):
    slots: Annotated[dict[Name, Slot], Field(min_length=1)]
    ask: Prompt | None = None
    hear: Phrases = []
    """Rules whose meanings name slots."""
    help: Prompt | None = None
    summary: Prompt | None = None
    keep: Annotated[list[Text], BeforeValidator(_listed)] = []
    checks: list[Check] = []
    commands: list[Command] = []
    confirm: Confirm | None = None
    initiative: Initiative | None = None


class BaseStep(Model):
    BRANCHES: ClassVar[tuple[str, ...]] = ()

    def branches(self) -> dict[str, list[Step]]:
        """The lists of steps inside this one."""
        return {name: steps for name in self.BRANCHES if (steps := getattr(self, name)) is not None}


class SayStep(BaseStep):
    say: Prompt


class FormStep(BaseStep):
    form: Form


class CallStep(BaseStep):
    BRANCHES = ("on_error",)
    call: Function
    as_: Name | None = Field(None, alias="as")
    timeout: Seconds = 30
    on_error: list[Step] | None = None


class GotoStep(BaseStep):
    goto: Text


class EndStep(BaseStep):
    end: Text


_STEP_KINDS = ["say", "form", "call", "goto", "end"]


def _step_kind(step: Any) -> str:
    if not isinstance(step, dict) or not step:
        raise InputError("a step is a key and its value, as in 'say: Hello.'", cast(Any, step).location)
    kinds = [key for key in step if key in _STEP_KINDS]
    if not kinds:
        key = next(iter(step))
        raise InputError(f"unknown step '{key}'{unknown_key_hint(key, step, _STEP_KINDS)}", key.location)
    return f"{kinds[0]} step"


Step = Annotated[
    Annotated[SayStep, Tag("say step")]
    | Annotated[FormStep, Tag("form step")]
    | Annotated[CallStep, Tag("call step")]
    | Annotated[GotoStep, Tag("goto step")]
    | Annotated[EndStep, Tag("end step")],
    Discriminator(_step_kind),
]


class Events(BaseStep):
    BRANCHES = ("gave_up", "error", "cancelled", "hangup")
    nomatch: Prompts | None = None
    noinput: Prompts | None = None
    gave_up: list[Step] | None = None
    error: list[Step] | None = None
    cancelled: list[Step] | None = None
    hangup: list[Step] | None = None


class Thresholds(Model):
    reject: Share = 0.3
    """Below this confidence, a result is a nomatch."""
    explicit: Share = 0.7
    """Below this, `adaptive` asks for a yes."""
    final: Share = 0.9
    """The same, when no question is left to carry the value."""


class FlowFile(Model):
    version: Literal["1"] = "1"
    language: Text | None = None
    timezone: Text | None = None
    grammars: Annotated[list[Text], BeforeValidator(_listed)] = []
    lexicon: Text | None = None
    actions: Text | None = None
    confirm: Confirm = "adaptive"
    initiative: Initiative = "mixed"
    thresholds: Thresholds = Field(default_factory=Thresholds)
    max_failures: Annotated[int, Field(ge=1, le=100)] = 3
    timeout: Seconds = 6
    """Seconds of silence that count as no answer."""
    events: Events = Field(default_factory=Events)
    commands: list[Command] = []
    flows: dict[Text, list[Step]]
