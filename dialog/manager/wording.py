"""Puts a question into words."""

import re
from collections.abc import Iterable

from dialog.flow.forms import Slot
from dialog.manager.context import Context
from dialog.manager.state import Question


def question_text(context: Context, question: Question) -> str:
    form = context.form
    match question.kind:
        case "opening":
            return context.render(form.spec.ask) if form.spec.ask else ""
        case "slot":
            return _ask(context, form.slots[question.slots[0]], question.carried)
        case "summary" if form.spec.summary:
            summary = context.render(form.spec.summary)
            return summary if summary.endswith("?") else f"{_sentence(summary)} {context.wording('confirm')}"
        case "confirm" | "summary":
            return f"{_sentence(read_back(context, question.slots))} {context.wording('confirm')}"
        case "change":
            names = [context.wording("the_slot", slot=form.slots[name].label) for name in question.slots]
            return context.wording("change", options=context.speaker.listing(names, either=True))
        case "which":
            return context.wording("which", options=context.speaker.listing(_readings(context), either=True))
        case "cancel":
            return context.wording("cancel")


def closing_text(context: Context, slots: Iterable[str]) -> str:
    return _sentence(read_back(context, slots))


def read_back(context: Context, slots: Iterable[str]) -> str:
    return ", ".join(_read_back(context, context.form.slots[name]) for name in slots)


def help_text(context: Context, question: Question) -> str:
    form = context.form
    if question.kind in ("confirm", "summary"):
        return context.wording("confirm_help")
    if question.kind == "cancel":
        return context.wording("yes_or_no")
    slot = form.slots[question.slots[0]] if question.kind == "slot" else None
    if written := (slot and slot.spec.help) or form.spec.help:
        return context.render(written)
    slot = slot or next(iter(form.slots.values()))
    if slot.spec.help:
        return context.render(slot.spec.help)
    if slot.type.name == "boolean":
        return context.wording("yes_or_no")
    examples = slot.type.examples()
    return (
        context.wording("examples", options=context.speaker.listing(examples, either=True))
        if examples
        else ""
    )


def _ask(context: Context, slot: Slot, carried: tuple[str, ...]) -> str:
    slots = context.form.slots
    echoed = [name for name in carried if slots[name].confirm == "echo"]
    implied = [name for name in carried if name not in echoed]
    template = slot.spec.ask_implicit
    if (
        template
        and template.names & set(implied)
        and all(context[name] is not None for name in template.names)
    ):
        implied = [name for name in implied if name not in template.names]
    else:
        template = slot.spec.ask or (context.form.spec.ask if len(slots) == 1 else None)
    text = context.render(template) if template else context.wording("ask", slot=slot.label)
    if implied:
        text = f"{read_back(context, implied)}, {_uncapitalised(context, slot, text)}"
    return f"{closing_text(context, echoed)} {text[:1].upper()}{text[1:]}".strip()


def _readings(context: Context) -> list[str]:
    slots, candidates = context.vocabulary.slots, context.frame.ambiguities[0].candidates
    texts = [context.render(slots[c.slot].readback, **{c.slot: c.value}) for c in candidates]
    if len(set(texts)) == len(texts):
        return texts
    return [context.wording("named_value", value=c.value, slot=slots[c.slot].label) for c in candidates]


def _sentence(text: str) -> str:
    return text if not text or text[-1] in ".?!" else f"{text}."


def _read_back(context: Context, slot: Slot) -> str:
    if slot.type.name == "boolean" and not slot.spec.readback and len(context.form.slots) > 1:
        return context.wording("boolean", value=context[slot.name], slot=slot.label)  # yes to what?
    return context.render(slot.readback)


def _uncapitalised(context: Context, slot: Slot, question: str) -> str:
    word = re.split(r"[^\w]", question)[0]
    is_name = not slot.type.is_built_in and slot.type.from_text(word, context.state.now) == word
    keeps_capital = is_name or word in context.flow.language.capitalised or word[1:] != word[1:].lower()
    return question if keeps_capital else question[:1].lower() + question[1:]
