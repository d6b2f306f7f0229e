"""Says values back to the caller."""

from collections.abc import Iterable
from typing import Any

from dialog.flow.forms import Slot
from dialog.flow.phrases import first_sentence
from dialog.flow.slot_types import OfferedType
from dialog.flow.templates import Template
from dialog.manager.context import Context
from dialog.manager.records import Record


def read_back(context: Context, names: Iterable[str], in_full: bool = False) -> str:
    """Of a list that has only grown, just the new items are read, unless it is wanted `in_full`."""
    texts = []
    for name in names:
        slot, value = context.form.slots[name], context[name]
        previous = context.vault.reveal(context.fills[name].previous) if name in context.fills else None
        if previous and not in_full and len(value) > len(previous) and value[: len(previous)] == previous:
            texts.append(value_text(context, slot, value[len(previous) :]))
        elif previous and not in_full:
            texts.append(
                context.prompter.speaker.format("whole_list", items=value_text(context, slot, value))
            )
        else:
            texts.append(value_text(context, slot, value))
    return ", ".join(filter(None, texts))


def value_text(context: Context, slot: Slot, value: Any) -> str:
    prompter, speaker = context.prompter, context.prompter.speaker
    prompter.mention(slot.name)
    if slot.spec.dont_care and value == slot.spec.dont_care:
        return speaker.format("any", slot=slot.label)
    if slot.fields and slot.name not in (
        slot.spec.readback.names - slot.fields.keys() if slot.spec.readback else ()
    ):
        return speaker.speak([record_text(context, slot, record) for record in value])
    if slot.fields:
        value = [_plain_record(context, slot, record) for record in value]
    elif (
        isinstance(slot.type, OfferedType) and _says_only_bare(slot) and value in context.items_of(slot.name)
    ):
        value = slot.type.labels[context.items_of(slot.name).index(value)]
    elif slot.type.name == "boolean" and not slot.spec.readback and len(context.form.slots) > 1:
        return speaker.format("boolean", value=value, slot=slot.label)  # yes to what?
    return prompter.render(slot.readback, **{slot.key: value})


def _says_only_bare(slot: Slot) -> bool:
    return all(expression.source == slot.name for expression, _ in slot.readback.placeholders)


def record_text(context: Context, slot: Slot, record: Record) -> str:
    template = slot.spec.readback
    if template is None:
        return _plain_record(context, slot, record)
    names = {key: record.get(key) for key in slot.fields}
    is_counted = slot.count in template.names and record.get(slot.count or "") != 1
    has_bare_head = any((p.expression.source, p.style) == (slot.head, "") for p in template.placeholders)
    if is_counted and has_bare_head:
        names[slot.head] = _counted_head(context, names[slot.head], record.get(slot.count or ""))
    return context.prompter.render(template, **names)


def _plain_record(context: Context, slot: Slot, record: Record) -> str:
    """The count, the other plain values and the head, and then the trimmings: "two large colas with ice"."""
    speaker, count = context.prompter.speaker, record.get(slot.count or "")
    gender = context.flow.language.form_of(record.get(slot.head), "gender") or ""
    before, after = [speaker.speak(count, gender)], []
    for key, value in record.items():
        field = slot.fields[key]
        is_trimming = field.is_list or isinstance(value, bool)
        default = field.default(context.state.now)
        if key in (slot.head, slot.count) or (
            value == default and (is_trimming or field.spec.readback or field.cues)
        ):
            continue
        if field.spec.readback:
            after.append(context.prompter.render(field.spec.readback, **record))
        elif isinstance(value, bool):
            after.append(speaker.format("with" if value else "without", name=field.label))
        elif field.is_list:
            added, removed = (
                [v for v in value if v not in (default or ())],
                [v for v in default or () if v not in value],
            )
            after += [
                speaker.format(piece, name=v) for piece, v in (("with", added), ("without", removed)) if v
            ]
        else:
            (after if field.cues else before).append(_with_cue(context, field, value))
    head = _counted_head(context, record.get(slot.head), count)
    return " ".join(filter(None, (*before, head, *after)))


def _counted_head(context: Context, head: Any, count: Any) -> str:
    """A `plural` can have several forms, as in `kávy|káv`, which follow the singular."""
    speaker = context.prompter.speaker
    return (
        speaker.speak(head)
        if count is None
        else speaker.speak(count, f"{speaker.speak(head)}|{speaker.speak(head, 'plural')}")
    )


def _with_cue(context: Context, field: Slot, value: Any) -> str:
    """A cue such as "no {extra}" is part of the meaning."""
    spoken = context.prompter.speaker.speak(value, field.type.style)
    return first_sentence(field.cues[0].body, {field.placeholder: spoken}) if field.cues else spoken


def spoken_lists(context: Context, template: Template) -> dict[str, str]:
    """The words for each list of records, or chosen item, that a prompt names with just `{name}`."""
    bare = {expression.source for expression, style in template.placeholders if not style}
    other = {
        name for e, style in template.placeholders if style or e.source not in e.names for name in e.names
    }
    texts = {}
    for name in (bare - other) & context.fills.keys() & context.flow.slots.keys():
        slot, value = context.flow.slots[name], context[name]
        context.prompter.mention(name)
        if slot.fields and isinstance(value, list):
            is_about_records = (
                slot.spec.readback and name not in slot.spec.readback.names - slot.fields.keys()
            )
            describe = record_text if is_about_records else _plain_record
            texts[name] = context.prompter.speaker.speak(
                [describe(context, slot, record) for record in value]
            )
        elif slot.spec.say:
            texts[name] = context.prompter.render(slot.spec.say, item=value)
    return texts
