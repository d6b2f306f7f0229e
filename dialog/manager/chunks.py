"""Collects a long number that the caller gives a few digits at a time."""

from dialog.flow.slot_types import RefusalError, TooShortError
from dialog.flow.slot_types.builtin import DigitsType
from dialog.manager.answer import Answer
from dialog.manager.context import Context
from dialog.manager.keypad import entered
from dialog.manager.state import Fill, Question

LONG_NUMBER = 6  # digits


def gather_chunks(context: Context, question: Question, answer: Answer) -> bool:
    """Whether the number is still incomplete. Once it is not, the answer holds all of it."""
    frame, slot = context.frame, context.asked(question)
    if (
        not (slot and isinstance(slot.type, DigitsType) and (slot.spec.length or 0) >= LONG_NUMBER)
        or question.field
    ):
        return False
    was_denied = answer.verdict is False and bool(frame.chunks)
    if was_denied:
        frame.chunks, answer.verdict = frame.chunks[:-1], None
        frame.setbacks += (slot.name,)
    chunk = answer.refusals.get(slot.name)
    if not isinstance(chunk, TooShortError):
        frame.chunks = () if chunk or slot.name in answer.values else frame.chunks
        return was_denied and not answer
    try:
        answer.values[slot.name] = slot.type.checked(entered(context) + chunk.digits, context.state.now)
        answer.confidence = min([answer.confidence, *(each.confidence for each in frame.chunks)])
        answer.slot_confidences = {}
        del answer.refusals[slot.name]
    except RefusalError as refusal:
        if isinstance(refusal, TooShortError) and not answer.is_whole and not answer.values:
            frame.chunks += (Fill(context.seal(slot.name, chunk.digits), answer.confidence),)
            frame.just_read = ()
            return True
        answer.refusals[slot.name] = refusal
    frame.chunks = ()
    return False
