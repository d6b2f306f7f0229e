"""The format of a language pack: all that the runtime says and understands without being told."""

from enum import StrEnum
from typing import Literal

from dialog.flow.fields import Prompts, Texts
from dialog.flow.source import Model, Text


class Keyword(StrEnum):
    """The English pack says what each of these is for."""

    YES = "yes"
    WEAK_YES = "weak_yes"
    NO = "no"
    NOT = "not"
    OR = "or"
    BUT = "but"
    CORRECTION = "correction"
    REPLACE = "replace"
    CHANGE = "change"
    DONT_CARE = "dont_care"
    DONE = "done"
    NONE = "none"
    MORE = "more"
    LAST = "last"
    MORNING = "morning"
    EVENING = "evening"
    A = "a"
    ANOTHER = "another"
    THE = "the"
    AND = "and"
    MAKE = "make"
    UNSURE = "unsure"
    NEUTRAL = "neutral"
    FILLER = "filler"
    HELP = "help"
    REPEAT = "repeat"
    HOLD_ON = "hold_on"
    GO_BACK = "go_back"
    START_OVER = "start_over"
    CANCEL = "cancel"


# These give a list its shape, and are fillers anywhere else.
LIST_WORDS = (Keyword.A, Keyword.ANOTHER, Keyword.THE, Keyword.AND, Keyword.MAKE)
BUILT_IN_COMMANDS = (
    Keyword.HELP,
    Keyword.REPEAT,
    Keyword.HOLD_ON,
    Keyword.GO_BACK,
    Keyword.START_OVER,
    Keyword.CANCEL,
)


class Pack(Model):
    version: Literal["1"] = "1"
    prompts: dict[Text, Prompts] = {}
    formats: dict[Text, Prompts] = {}
    hear: dict[Keyword, Texts] = {}
    ordinals: Texts = []
    words: dict[Text, Texts] = {}
    plurals: dict[Text, Text] = {}
    spoken: dict[Text, dict[Text, Text]] = {}
    currencies: dict[Text, list[Text]] = {}
    type_names: dict[Text, Texts] = {}
    examples: dict[Text, Texts] = {}
    types: dict[Text, Text] = {}
    """A grammar file for a built-in type, with the same result format."""

    def overridden_by(self, other: "Pack") -> "Pack":
        changes = {name: getattr(other, name) for name in other.model_fields_set}
        merged = {
            n: getattr(self, n) | part if isinstance(part, dict) else part for n, part in changes.items()
        }
        return self.model_copy(update=merged)
