"""Works out what key presses ask for."""

from typing import Any

from dialog.flow.forms import Slot
from dialog.flow.pack import Keyword
from dialog.flow.slot_types import ListedType, RefusalError
from dialog.flow.vocabulary import Ordinal
from dialog.manager.actions import KeyRules
from dialog.manager.answer import Answer
from dialog.manager.context import Context
from dialog.manager.mentions import Instruction, Item, Mention, offered_items
from dialog.manager.state import Question
from dialog.manager.understanding import answer_from

_DIGITS = "123456789"


def key_rules(context: Context, question: Question) -> KeyRules:
    settings, slot = context.flow.settings.keypad, context.asked(question)
    commands = (command.spec.key for command in context.form.commands if command.spec.key)
    choices = frozenset(map(str, (*commands, *_replies(context, question))))
    takes_entry = bool(slot and not isinstance(slot.spec.keys, dict) and _takes_entry(slot))
    length = slot and slot.type.key_length and slot.type.key_length - len(entered(context))
    terminator = settings.terminator.replace("none", "")
    return KeyRules(
        terminator, settings.timeout, choices, takes_entry, length or None, slot.keypad if slot else None
    )


def _takes_entry(slot: Slot) -> bool:
    if isinstance(slot.type, ListedType):
        return any(value.isdigit() and len(value) > 1 for value in slot.type.values[:50])
    return not (slot.spec.from_ or slot.is_text) or slot.keypad is not None


def entered(context: Context) -> str:
    """The digits of a long number so far."""
    return "".join(context.vault.reveal(chunk.value) for chunk in context.frame.chunks)


def split_entry(keys: str, rules: KeyRules) -> tuple[str, str]:
    """The keys for this question, and those that were typed ahead for the next."""
    if rules.takes_entry and rules.terminator and rules.terminator in keys:
        end = keys.index(rules.terminator) + 1
    else:
        end = next((end for end in range(1, len(keys)) if rules.is_complete(keys[:end])), len(keys))
        end += bool(rules.terminator) and keys[end:].startswith(rules.terminator)
    return keys[:end], keys[end:]


def numbered_values(context: Context, slot: Slot) -> dict[str, Any]:
    """The value for each key: the slot's own `keys`, or a short list counted from 1."""
    if isinstance(slot.spec.keys, dict):
        return {
            str(key): slot.type.from_meaning(str(value), context.state.now)
            for key, value in slot.spec.keys.items()
        }
    values = (
        slot.type.values
        if isinstance(slot.type, ListedType)
        else context.page() or context.items_of(slot.name)
    )
    free = [key for key in _DIGITS if all(command.spec.key != key for command in context.form.commands)]
    is_short = len(values) <= len(free) and not any(str(value).isdigit() for value in values)
    return dict(zip(_DIGITS if context.form.page else free, values, strict=False)) if is_short else {}


def _replies(context: Context, question: Question) -> dict[str, Item]:
    """The keys that answer the question by themselves."""
    slot = context.asked(question)
    if question.wants_yes_or_no or (slot and slot.type.name == "boolean" and not slot.spec.keys):
        return {"1": Keyword.YES, "2": Keyword.NO}
    if question.kind == "which":
        return {key: Ordinal(number) for number, key in enumerate(_DIGITS[: len(question.slots)])}
    if slot and (isinstance(slot.spec.keys, dict) or question.assisted or context.form.page):
        return {
            key: Mention({slot.name: value}, cued=True)
            for key, value in numbered_values(context, slot).items()
        }
    return {}


def understand_keys(entry: str, context: Context, question: Question) -> Answer:
    """An answer to the question if the keys make one, else a command, else the reason that they do not."""
    keys = entry.removesuffix(key_rules(context, question).terminator)
    replies, slot = _replies(context, question), context.asked(question)
    item = replies.get(keys) or replies.get(entry)
    if item is None and slot and keys and (value := _entry_value(context, slot, keys, entry)) is not None:
        item = Mention({slot.name: value}, cued=True)
    answer = answer_from([item], context, question) if item else Answer()
    answer.is_whole = keys != entry
    command = next((command for command in context.form.commands if command.spec.key in (keys, entry)), None)
    is_answer = answer and not answer.refusals
    return answer if is_answer or not command else Answer(command=Instruction(command, {}))


def _entry_value(context: Context, slot: Slot, keys: str, entry: str) -> Any:
    now = context.state.now
    try:
        if slot.keypad:
            parse = slot.keypad.parse(keys) or slot.keypad.parse(entry)
            return parse and slot.type.from_meaning(parse.meaning, now)
        return None if slot.spec.keys else offered_items(context, slot, slot.type.from_keys(keys, now))
    except RefusalError as refusal:
        return refusal
