"""The type for free speech."""

from datetime import datetime

from dialog.flow.slot_types.base import SlotType


class TextType(SlotType):
    """Its rule matches nothing, so it takes no words unless the manager hands it a whole utterance."""

    name = style = "text"

    def from_text(self, text: str, now: datetime) -> str:
        return text

    def from_keys(self, keys: str, now: datetime) -> None:
        return None
