"""Help, made from what the open question can understand."""

from dialog.manager.context import Context
from dialog.manager.keypad import numbered_values
from dialog.manager.readback import value_text
from dialog.manager.state import Question

_BY_KIND = {
    "confirm": "confirm_help",
    "summary": "confirm_help",
    "cancel": "yes_or_no",
    "obey": "yes_or_no",
    "more": "more_help",
    "edit": "more_help",
}
_MAX_SUGGESTED_COMMANDS = 3


def explain(context: Context, question: Question) -> None:
    """Says how to answer."""
    form, prompter = context.form, context.prompter
    slot = context.asked(question)
    if question.kind in _BY_KIND:
        prompter.tell(_BY_KIND[question.kind])
    elif question.kind in ("which", "change"):
        return  # these list their answers themselves
    elif written := (slot and slot.spec.help) or form.spec.help:
        prompter.speak(written)
    elif form.kind == "choice":
        prompter.tell("choose_help")
    elif options := [command.example for command in form.options if command.example]:
        prompter.tell("options", options=prompter.either(options))
    elif slot := slot or next(iter(form.slots.values()), None):
        slot = slot.fields.get(slot.head, slot)
        prompter.mention(slot.name if slot.spec.from_ else "")
        if slot.spec.help:
            prompter.speak(slot.spec.help)
        elif slot.type.name == "boolean":
            prompter.tell("yes_or_no")
        elif slot.type.examples and not (
            slot.spec.min or slot.spec.max or slot.spec.length or slot.spec.range
        ):
            prompter.tell("examples", options=prompter.either(slot.type.examples))
        elif requirement := slot.type.requirement(context.state.now):
            prompter.tell(requirement.reason, **requirement.details)


def suggest_commands(context: Context) -> None:
    own = [command.example for command in context.form.commands if command.example and not command.is_option]
    built_in = context.flow.language.words("suggested_commands") if context.form.kind != "listen" else []
    if commands := [*own[: _MAX_SUGGESTED_COMMANDS if built_in else None], *built_in]:
        context.prompter.tell(
            "commands" if built_in else "options", options=context.prompter.either(commands)
        )


def offer_another_way(context: Context, question: Question) -> None:
    """For a caller whose speech is not getting through."""
    prompter, slot = context.prompter, context.asked(question)
    format_piece = prompter.speaker.format
    keys = {
        str(option.spec.key): option.example
        for option in context.form.options
        if option.spec.key and option.example
    }
    if question.wants_yes_or_no or (slot and slot.type.name == "boolean" and not slot.spec.keys):
        keys = {"1": format_piece("yes"), "2": format_piece("no")}
    elif slot:
        values = numbered_values(context, slot)
        if slot.spec.from_:
            keys = {key: value_text(context, slot, value) for key, value in values.items()}
        else:
            keys = {key: prompter.speaker.speak(value) for key, value in values.items()}
    if keys:
        names = {"*": format_piece("star"), "#": format_piece("hash")}
        options = [
            format_piece("key_for", key=names.get(key, key), option=text) for key, text in keys.items()
        ]
        prompter.tell("offer_keys", options=prompter.either(options))
    elif slot and (slot.type.takes_keys or slot.keypad):
        prompter.tell("offer_keypad")
    elif slot and not slot.type.is_built_in and not slot.fields and context.vocabulary.letters:
        prompter.tell("offer_spelling")
