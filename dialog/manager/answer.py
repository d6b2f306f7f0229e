"""What a turn of the caller's asks for, whether it was said or keyed."""

from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

from dialog.flow.pack import Keyword
from dialog.flow.slot_types import RefusalError
from dialog.manager.mentions import Instruction
from dialog.manager.state import Candidate


@dataclass(repr=False)  # its values may be sensitive
class Answer:
    confidence: float = 1.0
    slot_confidences: dict[str, float] = field(default_factory=dict)
    verdict: bool | None = None  # yes or no
    values: dict[str, Any] = field(default_factory=dict)
    alternatives: dict[str, list[Any]] = field(default_factory=dict)
    refusals: dict[str, RefusalError] = field(default_factory=dict)
    negated: list[Candidate] = field(default_factory=list)
    named: list[str] = field(default_factory=list)
    ambiguous: list[tuple[Candidate, ...]] = field(default_factory=list)
    ends_list: bool = False
    is_whole: bool = False  # the terminator says that no more digits follow
    command: Instruction | Keyword | None = None

    @property
    def touches_slots(self) -> bool:
        return bool(self.values or self.refusals or self.negated or self.named or self.ambiguous)

    def keep_only(self, slots: Container[str]) -> None:
        self.values = {name: value for name, value in self.values.items() if name in slots}
        self.refusals = {name: refusal for name, refusal in self.refusals.items() if name in slots}
        self.negated = [candidate for candidate in self.negated if candidate.slot in slots]
        self.named = [name for name in self.named if name in slots]
        self.ambiguous = [each for each in self.ambiguous if all(option.slot in slots for option in each)]

    def __bool__(self) -> bool:
        return self.touches_slots or self.ends_list or self.verdict is not None or self.command is not None
