"""Commands, and what happens when the caller is not understood."""

from dialog.flow.forms import Command
from dialog.flow.language import Keyword, escalated
from dialog.manager import asking, navigation
from dialog.manager.context import Context
from dialog.manager.state import Question
from dialog.manager.wording import help_text

HOLD_SECONDS = 60


def fail(context: Context, question: Question, event: str) -> None:
    """`event` is `nomatch` or `noinput`."""
    state, settings = context.state, context.flow.settings
    state.failures += 1
    if state.failures >= settings.max_failures:
        navigation.raise_event(context, "gave_up")
        return
    if written := getattr(settings.events, event):
        context.say(context.render(escalated(written, state.failures)))
    else:
        context.say(context.wording(event, state.failures))
        if state.failures > 1:
            context.say(help_text(context, question))
    if question.kind == "opening" and state.failures > 1 and _has_questions(context):
        asking.carry_on(context)  # one slot at a time is easier
    else:
        asking.ask(context, question)


def _has_questions(context: Context) -> bool:
    return any(slot.spec.ask and name not in context.fills for name, slot in context.form.slots.items())


def obey(context: Context, question: Question, command: Command | Keyword) -> None:
    state = context.state
    match command:
        case Command(spec) if spec.goto:
            navigation.abandon_for(context, spec.goto)
        case Command(spec):
            navigation.enter(context, str(spec.run))
        case Keyword.HELP:
            context.say(help_text(context, question))
            asking.ask(context, question)
        case Keyword.REPEAT:
            for text in state.repeatable:
                context.say(text)
            asking.ask(context, question)
        case Keyword.HOLD_ON:
            context.say(context.wording("hold_on"))
            asking.listen(context, HOLD_SECONDS)
        case Keyword.GO_BACK if state.history:
            state.position, state.repeatable = state.history.pop(), []
            context.say(context.wording("go_back"))
        case Keyword.GO_BACK:
            context.say(context.wording("cannot_go_back"))
            asking.ask(context, question)
        case Keyword.START_OVER:
            context.say(context.wording("start_over"))
            asking.open_form(context, keep=False)
        case Keyword.CANCEL:
            context.frame.set_aside = question
            asking.ask(context, Question("cancel"))
