"""The records of a list: which fields they have, and which they lack."""

from typing import Any

from dialog.flow.forms import Slot
from dialog.manager.context import Context

Record = dict[str, Any]


def applies(context: Context, field: Slot, owner: Slot, record: Record) -> bool | None:
    """None while its `if` names a field that is unfilled."""
    condition = field.spec.if_
    if condition and not (condition.names & owner.fields.keys()) <= record.keys():
        return None
    return condition is None or bool(
        condition.evaluate(record if condition.names <= record.keys() else context.along_with(record))
    )


def settled(context: Context, slot: Slot, record: Record) -> Record:
    """With its defaults, and without the fields that do not apply."""
    known = {key: field.default(context.state.now) for key, field in slot.fields.items()}
    if slot.count and not slot.fields[slot.count].spec.ask:
        known[slot.count] = known[slot.count] or 1
    known = {key: value for key, value in (known | record).items() if value is not None}
    return {
        key: value
        for key, value in known.items()
        if applies(context, slot.fields[key], slot, known) is not False
    }


def first_gap(context: Context, slot: Slot) -> tuple[int, Slot] | None:
    """The number of the first incomplete record, and the field to ask for. A record's head comes first."""
    for number, record in enumerate(context[slot.name] or () if slot.fields else ()):
        for field in (slot.fields[slot.head], *slot.fields.values()):
            if field.is_required and field.key not in record and applies(context, field, slot, record):
                return number, field
    return None
