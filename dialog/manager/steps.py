"""Runs a flow's steps until one of them has to wait."""

from dialog.flow import schema
from dialog.manager import asking, navigation
from dialog.manager.actions import Invoke, Listen
from dialog.manager.context import Context
from dialog.manager.events import Failed, Returned
from dialog.manager.state import Finished, Frame
from dialog.manager.values import plain

MAX_EFFORT = 10_000  # steps between two turns of the caller's
INVOCATION_EFFORT = 100


def run_steps(context: Context) -> None:
    state = context.state
    while state.outcome is None and not (
        context.actions and isinstance(context.actions[-1], Listen | Invoke)
    ):
        state.effort += 1
        if state.effort > MAX_EFFORT:
            raise navigation.RunawayError(
                f"flow '{context.frame.block}' loops without waiting for the caller"
            )
        steps = context.flow.blocks[context.frame.block]
        if context.frame.index < len(steps):
            _run(context, steps[context.frame.index])
        else:
            _leave(context)


def _run(context: Context, step: schema.Step) -> None:
    state = context.state
    match step:
        case schema.SayStep():
            text = context.render(step.say)
            context.say(text)
            state.repeatable.append(text)
            navigation.advance(context)
        case schema.FormStep() if state.caller_gone:
            state.outcome = "hangup"
        case schema.FormStep() if context.frame.question:
            asking.ask(context, context.frame.question)
        case schema.FormStep():
            asking.open_form(context)
        case schema.CallStep(call=call):
            names = context.agreed()
            arguments = tuple(plain(argument.evaluate(names)) for argument in call.arguments)
            keywords = {name: plain(argument.evaluate(names)) for name, argument in call.keywords.items()}
            navigation.commit(context)
            state.effort += INVOCATION_EFFORT
            context.actions.append(Invoke(call.function, arguments, keywords, step.timeout))
        case schema.GotoStep():
            navigation.jump(context, str(step.goto))
        case schema.EndStep():
            state.outcome = str(step.end)


def _leave(context: Context) -> None:
    """The end of a list of steps."""
    state, position = context.state, context.state.position
    if len(position.stack) == 1:
        block = context.frame.block
        state.outcome = block[1:] if block.startswith("/") else "hangup" if state.caller_gone else "done"
        return
    position.stack.pop()
    if context.frame.question:  # a command's flow is over, and its forms with it
        depth = len(position.stack)
        position.finished = tuple(
            form for form in position.finished if not _is_inside(form, context.frame, depth)
        )
    else:
        navigation.advance(context)


def _is_inside(form: Finished, frame: Frame, depth: int) -> bool:
    return len(form.stack) > depth and form.stack[depth - 1].address == frame.address


def finish_invocation(context: Context, event: Returned | Failed) -> None:
    frame, position = context.frame, context.state.position
    step = context.flow.blocks[frame.block][frame.index]
    assert isinstance(step, schema.CallStep)
    if step.as_:
        position.slots.pop(step.as_, None)
        position.results[str(step.as_)] = event.result if isinstance(event, Returned) else None
    if isinstance(event, Returned):
        navigation.advance(context)
    elif step.on_error is not None:
        navigation.enter(context, f"{frame.address}/on_error")
    else:
        navigation.raise_event(context, "error")
