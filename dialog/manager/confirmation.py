"""Decides what a form asks next, and which values that question confirms or reads back."""

from dataclasses import replace

from dialog.flow.forms import Slot
from dialog.manager.context import Context
from dialog.manager.foresight import names_about_to_be_used
from dialog.manager.records import first_gap
from dialog.manager.state import Question


def next_question(context: Context, wanted: Question | None = None) -> Question | None:
    """None once the form is full and agreed. `wanted` comes before all but an ambiguity."""
    if ambiguities := context.frame.ambiguities:
        return Question("which", tuple(candidate.slot for candidate in ambiguities[0].candidates))
    if wanted and wanted.kind in ("change", "edit"):
        return wanted
    urgent = [name for name in _with_status(context, "new", "doubted") if context.needs_yes(name)]
    carried = tuple(name for name in unread(context) if name not in urgent)
    if wanted:
        return Question("slot", wanted.slots, carried)
    if pending := _pending(context):
        # A record is completed before it is read back.
        unfinished = pending.slots if pending.field else ()
        urgent, carried = (
            [n for n in urgent if n not in unfinished],
            tuple(n for n in carried if n not in unfinished),
        )
        if context.asks_for_text(pending):  # an objection would be taken down as the text
            final = context.flow.settings.thresholds.final
            unsure = (name for name in carried if context.fills[name].confidence < final)
            urgent += [name for name in unsure if context.form.slots[name].confirm != "echo"]
        return Question("confirm", tuple(urgent)) if urgent else replace(pending, carried=carried)
    if summary := _summarised(context):
        urgent = [name for name in urgent if context.fills[name].status == "new" or name not in summary]
        return Question("confirm", tuple(urgent)) if urgent else Question("summary", summary)
    if urgent or _needs_last_yes(context, carried):
        return Question("confirm", tuple(name for name in context.form.slots if name in (*urgent, *carried)))
    return None


def _pending(context: Context) -> Question | None:
    """The question for the first slot that is not complete. A list that is under way comes first."""
    slots, fills = context.form.slots, context.fills
    for name, slot in slots.items():
        if slot.is_list and name in fills:
            if gap := first_gap(context, slot):
                return Question("slot", (name,), field=gap[1].name)
            if fills[name].is_open:
                return Question("more", (name,))
    missing = (name for name, slot in slots.items() if name not in fills and not slot.spec.optional)
    return next((Question("slot", (name,)) for name in missing if context.is_active(slots[name])), None)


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
    used = names_about_to_be_used(context) if unsure else set()
    return bool(unsure & used) or "alternatives" in used


def _summarised(context: Context) -> tuple[str, ...]:
    """The slots of the summary, if one is due."""
    form, fills = context.form, context.fills
    given = _with_status(context, "new", "read", "doubted", "confirmed")
    if wording := form.spec.summary:
        chosen = {
            name
            for name in (*given, *wording.names)
            if name in form.slots and not _is_unspoken(form.slots[name])
        }
    else:
        chosen = {name for name in given if form.slots[name].confirm == "summary"}
        chosen.update(unread(context) if chosen else ())
    slots = tuple(name for name in form.slots if name in chosen and name in fills)
    asked = context.frame.question
    agreed = asked and asked.kind == "summary" and all(fills[name].status == "confirmed" for name in slots)
    return () if agreed else slots


def _is_unspoken(slot: Slot) -> bool:
    return slot.spec.sensitive and slot.confirm == "none"
