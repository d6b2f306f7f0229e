"""Opens a form, and puts its questions."""

from dataclasses import replace

from dialog.manager import navigation
from dialog.manager.actions import Listen
from dialog.manager.confirmation import next_question, unread
from dialog.manager.context import Context
from dialog.manager.filling import clear_form
from dialog.manager.state import Frame, Question
from dialog.manager.wording import closing_text, question_text


def open_form(context: Context, keep: bool = True) -> None:
    position, form = context.state.position, context.form
    position.stack[-1] = Frame(context.frame.block, context.frame.index)
    navigation.open_form(context)
    clear_form(context, keep)
    parked = position.parked.pop(form.address, {})
    context.fills.update(parked)
    has_room = any(
        name not in context.fills or context.fills[name].status == "default" for name in form.slots
    )
    if form.spec.ask and form.initiative == "mixed" and has_room and not parked:
        ask(context, Question("opening"))
    else:
        carry_on(context)


def carry_on(context: Context, wanted: Question | None = None) -> None:
    """Asks what the form needs next, or closes it."""
    if question := next_question(context, wanted):
        context.frame.just_read = question.carried
        _mark_read(context, question.carried)
        ask(context, question)
        return
    context.state.read_at_close = unread(context)
    _mark_read(context, context.state.read_at_close)
    if text := closing_text(context, context.state.read_at_close):
        context.say(text)
        context.state.repeatable.append(text)
    navigation.close_form(context)


def ask(context: Context, question: Question) -> None:
    frame, state = context.frame, context.state
    frame.question = question
    if state.read_at_close:
        earlier = context.vocabulary.slots.keys() - context.form.slots.keys()
        frame.just_read += tuple(name for name in state.read_at_close if name in earlier)
        state.read_at_close = ()
    context.say(question_text(context, question))
    listen(context)


def listen(context: Context, timeout: float | None = None) -> None:
    question = context.frame.question
    slot = context.form.slots[question.slots[0]] if question and question.kind == "slot" else None
    timeout = timeout or (slot and slot.spec.timeout) or context.flow.settings.timeout
    context.actions.append(Listen(context.vocabulary.grammar, timeout))


def _mark_read(context: Context, slots: tuple[str, ...]) -> None:
    for name in slots:
        context.fills[name] = replace(context.fills[name], status="read")
