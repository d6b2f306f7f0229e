"""Decides what a form asks next, and which values that question confirms or reads back."""

from dialog.manager.context import Context
from dialog.manager.foresight import names_about_to_be_used
from dialog.manager.state import Question


def next_question(context: Context, wanted: Question | None = None) -> Question | None:
    """None once the form is full and agreed. `wanted` comes before all but an ambiguity."""
    if ambiguities := context.frame.ambiguities:
        return Question("which", tuple(candidate.slot for candidate in ambiguities[0].candidates))
    if wanted and wanted.kind == "change":
        return wanted
    urgent = [name for name in _with_status(context, "new", "doubted") if context.needs_yes(name)]
    carried = tuple(name for name in unread(context) if name not in urgent)
    if wanted:
        return Question("slot", wanted.slots, carried)
    if missing := missing_slots(context):
        return Question("confirm", tuple(urgent)) if urgent else Question("slot", (missing[0],), carried)
    if summary := _summarised(context):
        urgent = [name for name in urgent if context.fills[name].status == "new" or name not in summary]
        return Question("confirm", tuple(urgent)) if urgent else Question("summary", summary)
    if urgent or _needs_last_yes(context, carried):
        return Question("confirm", tuple(name for name in context.form.slots if name in (*urgent, *carried)))
    return None


def missing_slots(context: Context) -> list[str]:
    slots = context.form.slots
    return [name for name, slot in slots.items() if name not in context.fills and not slot.spec.optional]


def unread(context: Context) -> tuple[str, ...]:
    """The values that wait for a question to carry them."""
    slots = context.form.slots
    new = _with_status(context, "new")
    return tuple(name for name in new if slots[name].confirm in ("echo", "implicit", "adaptive"))


def _with_status(context: Context, *statuses: str) -> list[str]:
    fills = context.fills
    return [name for name in context.form.slots if name in fills and fills[name].status in statuses]


def _needs_last_yes(context: Context, names: tuple[str, ...]) -> bool:
    """Whether values that no question is left to carry must be confirmed, or can just be read back."""
    if any(context.form.slots[name].confirm != "adaptive" for name in names):
        return True
    unsure = {name for name in names if context.fills[name].confidence < 1}
    if any(context.fills[name].confidence < context.flow.settings.thresholds.final for name in unsure):
        return True
    return bool(unsure and unsure & names_about_to_be_used(context))


def _summarised(context: Context) -> tuple[str, ...]:
    """The slots of the summary, if one is due."""
    form, fills = context.form, context.fills
    given = _with_status(context, "new", "read", "doubted", "confirmed")
    if wording := form.spec.summary:
        chosen = {*given, *wording.names}
    else:
        chosen = {name for name in given if form.slots[name].confirm == "summary"}
        chosen.update(unread(context) if chosen else ())
    slots = tuple(name for name in form.slots if name in chosen and name in fills)
    asked = context.frame.question
    agreed = asked and asked.kind == "summary" and all(fills[name].status == "confirmed" for name in slots)
    return () if agreed else slots
