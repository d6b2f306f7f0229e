"""Moves a call from one place in its flow to another."""

from copy import copy
from dataclasses import replace

from dialog.manager.context import Context
from dialog.manager.state import Finished, Frame

MAX_DEPTH = 100
CORRECTABLE_FORMS = 4


class RunawayError(Exception):
    """The flow goes round in circles without waiting for the caller."""


def advance(context: Context) -> None:
    stack = context.state.position.stack
    stack[-1] = Frame(stack[-1].block, stack[-1].index + 1)


def enter(context: Context, block: str) -> None:
    """Runs a list of steps, and then comes back."""
    stack = context.state.position.stack
    if len(stack) >= MAX_DEPTH:
        raise RunawayError(f"flows run one another more than {MAX_DEPTH} deep")
    stack.append(Frame(block))


def jump(context: Context, flow: str) -> None:
    """A jump to a flow that is running starts it again, and it still returns to whatever ran it."""
    stack = context.state.position.stack
    del stack[max((depth for depth, frame in enumerate(stack) if frame.block == flow), default=0) :]
    stack.append(Frame(flow))


def abandon_for(context: Context, block: str) -> None:
    """Leaves all open and finished forms behind."""
    position = context.state.position
    for name in context.awaiting_yes():
        position.slots[name] = replace(position.slots[name], status="doubted")
    position.stack[:] = [Frame(block)]
    position.finished, position.parked = (), {}


def raise_event(context: Context, event: str) -> None:
    """Runs the flow's steps for `gave_up`, `error`, `cancelled` or `hangup`, or else ends the call."""
    block, stack = f"/{event}", context.state.position.stack
    if block in context.flow.blocks and not (stack and stack[0].block == block):
        abandon_for(context, block)
        context.state.failures = 0
    else:
        if event != "hangup":
            context.say(context.wording(event))
        context.state.outcome = event


def commit(context: Context) -> None:
    """Something has changed in the world, so nothing before it can be undone or corrected."""
    context.state.history.clear()
    context.state.position.finished, context.state.position.parked = (), {}


def open_form(context: Context) -> None:
    """Coming round to a form again starts afresh from there."""
    position = context.state.position
    addresses = [form.address for form in position.finished]
    if context.frame.address in addresses:
        position.finished = position.finished[: addresses.index(context.frame.address)]


def close_form(context: Context) -> None:
    position = context.state.position
    finished = Finished(tuple(map(copy, position.stack)), dict(position.results))
    position.finished = (*position.finished, finished)[-CORRECTABLE_FORMS:]
    advance(context)


def reopen_form_of(context: Context, slot: str) -> None:
    """Steps back to the finished form that holds a slot, and undoes the results that came after it."""
    position, forms = context.state.position, context.flow.forms
    number = max(n for n, form in enumerate(position.finished) if slot in forms[form.address].slots)
    reopened, later = position.finished[number], position.finished[number + 1 :]
    just_read = context.frame.just_read
    for address in (context.frame.address, *(form.address for form in reversed(later))):
        names = forms[address].slots.keys() & position.slots.keys() - forms[reopened.address].slots.keys()
        position.parked[address] = {
            name: position.slots.pop(name) for name in forms[address].slots if name in names
        }
    position.stack[:] = map(copy, reopened.stack)
    position.results, position.finished = dict(reopened.results), position.finished[:number]
    context.frame.just_read = tuple(name for name in just_read if name in context.form.slots)
