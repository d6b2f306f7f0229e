"""The kinds of value that flow files and language packs are made of."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from dialog.errors import InputError
from dialog.flow.expressions import Expression, Invocation
from dialog.flow.source import Model, Text, compiled_by, expect_text
from dialog.flow.templates import Template


class Lenient(BeforeValidator):
    """Takes other ways to write a field. The JSON Schema for editors allows `also` beside the full form."""

    def __init__(self, convert: Any, also: dict[str, Any] | None = None) -> None:
        super().__init__(convert)
        object.__setattr__(self, "also", also)

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        full = handler(schema)
        return {"anyOf": [full, getattr(self, "also", None) or full.get("items", {})]}


def _prompt_keys(value: Any) -> Any:
    return value if isinstance(value, dict) and any(value.values()) else {"text": expect_text(value)}


def _name(text: Text) -> Text:
    if not text.isidentifier() or text.startswith("_"):
        raise InputError(f"'{text}' cannot be a name: use letters, digits and '_'", text.location)
    return text


def _keys(text: Text) -> Text:
    if text.strip("0123456789*#ABCD"):
        raise ValueError(f"'{text}' is not on a telephone keypad")
    return text


def beside_its_file(relative: Text) -> Path:
    return Path(relative.location.file).parent / relative.replace("\\", "/")


ONE_OR_MORE = Lenient(lambda value: value if isinstance(value, list) else [value])
ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)

Name = Annotated[Text, AfterValidator(_name)]
Keys = Annotated[Text, AfterValidator(_keys)]
Texts = Annotated[list[Text], ONE_OR_MORE]
Wording = Annotated[Template, compiled_by(lambda text: Template(text, text.location))]
Formula = Annotated[Expression, compiled_by(lambda text: Expression(text, text.location))]
Function = Annotated[Invocation, compiled_by(lambda text: Invocation(text, text.location))]
Seconds = Annotated[float, Field(gt=0, le=3600)]
Share = Annotated[float, Field(ge=0, le=1)]


class FullPrompt(Model):
    text: Wording
    short: Wording | None = None
    """For a caller who is doing well."""
    audio: Text | None = None
    """A recording, played in place of the text."""
    interruptible: bool = True

    @model_validator(mode="after")
    def _has_its_recording(self) -> Self:
        if self.audio and self.text.placeholders:
            raise InputError(
                "a recording cannot hold a {value}; say that in a step of its own", self.audio.location
            )
        if self.audio and not beside_its_file(self.audio).is_file():
            raise InputError(f"there is no file {beside_its_file(self.audio)}", self.audio.location)
        return self


Prompt = Annotated[FullPrompt, Lenient(_prompt_keys, {"type": "string"})]
Prompts = Annotated[list[Prompt], Field(min_length=1), ONE_OR_MORE]


def escalated(prompts: list[FullPrompt], attempt: int) -> FullPrompt:
    """The prompt for the first, second or a later attempt. The last one repeats."""
    return prompts[min(attempt, len(prompts)) - 1]
