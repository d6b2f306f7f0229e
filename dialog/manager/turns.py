"""One turn of the caller's, from the event to the next question."""

from dialog.manager import asking, navigation, repair
from dialog.manager.context import Context
from dialog.manager.events import Heard, Keyed, Silence
from dialog.manager.filling import Filling
from dialog.manager.keypad import understand_keys
from dialog.manager.state import Candidate, Fill, Question
from dialog.manager.understanding import Answer, understand

UNDOABLE_ANSWERS = 20
MAX_SETBACKS = 6  # denials and refusals of one slot's value


def take_turn(context: Context, event: Heard | Keyed | Silence) -> None:
    frame = context.frame
    question = frame.question
    assert question
    if isinstance(event, Silence):
        repair.fail(context, question, "noinput")
        return
    answer = (
        understand_keys(event.keys, context, question)
        if isinstance(event, Keyed)
        else _best(event, context, question)
    )
    if not answer:
        repair.fail(context, question, "nomatch")
        return
    context.state.failures = 0
    if frame.set_aside:
        if answer.verdict:
            navigation.raise_event(context, "cancelled")
            return
        question, frame.question, frame.set_aside = frame.set_aside, frame.set_aside, None
        answer.verdict = None
    if answer.command:
        repair.obey(context, question, answer.command)
    elif answer:
        _apply(context, question, answer)
    else:
        asking.ask(context, question)


def _best(heard: Heard, context: Context, question: Question) -> Answer:
    """The likeliest hypothesis that means something, and that the caller has not already denied."""
    least = context.flow.settings.thresholds.reject
    denied = Answer()
    for hypothesis in (heard, *heard.alternatives):
        if hypothesis.confidence < least and not denied:
            break
        answer = understand(hypothesis.text, hypothesis.confidence, context, question)
        was_denied = any(Candidate(*pair) in context.frame.denied for pair in answer.values.items())
        replaces_denied = answer.values.keys() & denied.values.keys()
        if was_denied and heard.confidence < 1:
            denied = denied or answer
        elif replaces_denied or (answer and not denied):
            return answer
    return denied


def _apply(context: Context, question: Question, answer: Answer) -> None:
    state = context.state
    before = state.position.snapshot()
    state.repeatable = []
    question = _step_back_if_correcting(context, question, answer)
    held = {name: fill.value for name, fill in context.fills.items()}
    wanted = Filling(context, question, answer).apply()
    changed = answer.ambiguous or held != {name: fill.value for name, fill in context.fills.items()}
    if changed and question.kind != "which":  # that answer only completes the one before it
        state.history = [*state.history, before][-UNDOABLE_ANSWERS:]
    setbacks = context.frame.setbacks
    if setbacks and setbacks.count(setbacks[-1]) >= MAX_SETBACKS:
        navigation.raise_event(context, "gave_up")
    else:
        asking.carry_on(context, wanted)


def _step_back_if_correcting(context: Context, question: Question, answer: Answer) -> Question:
    """An answer about a finished form reopens it. Only what it says about that form then counts."""
    frame = context.frame
    about = [*answer.values, *answer.refusals, *answer.named]
    about += [c.slot for c in answer.negated if context[c.slot] == c.value]
    about += [candidate.slot for candidates in answer.ambiguous for candidate in candidates]
    if answer.verdict is False and question.kind not in ("confirm", "summary", "which"):
        about += frame.just_read
    earlier = [name for name in about if name not in context.form.slots]
    if earlier:
        address = frame.address
        later = {name: value for name, value in answer.values.items() if name in context.form.slots}
        navigation.reopen_form_of(context, earlier[0])
        context.state.position.parked[address] |= {
            n: Fill(value, answer.confidence) for n, value in later.items()
        }
        if question.kind in ("confirm", "summary"):
            answer.verdict = None
        question = context.frame.question = Question("opening")
    answer.keep_only(context.form.slots.keys())
    return question
