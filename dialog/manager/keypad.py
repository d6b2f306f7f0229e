"""Works out what key presses ask for."""

from dialog.flow.slot_types import RefusalError
from dialog.manager.context import Context
from dialog.manager.state import Question
from dialog.manager.understanding import Answer

TERMINATOR = "#"


def understand_keys(pressed: str, context: Context, question: Question) -> Answer:
    """An answer to the question if the keys make one, else a command, else the reason that they do not."""
    keys = pressed.removesuffix(TERMINATOR)
    answer = Answer()
    if question.wants_yes_or_no and keys in ("1", "2"):
        return Answer(verdict=keys == "1")
    if question.kind == "slot" and keys:
        slot = context.form.slots[question.slots[0]]
        try:
            if (value := slot.type.from_keys(keys, context.state.now)) is not None:
                return Answer(values={slot.name: value})
        except RefusalError as refusal:
            answer.refusals[slot.name] = refusal
    command = next(
        (command for command in context.form.commands if command.spec.key in (keys, pressed)), None
    )
    return Answer(command=command) if command else answer
