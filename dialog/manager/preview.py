"""What words would mean at the open question, without taking a turn. Recognisers weigh guesses by it."""

from typing import Any

from dialog.manager.context import Context
from dialog.manager.mentions import Instruction
from dialog.manager.state import Question
from dialog.manager.understanding import understand
from dialog.manager.values import shown


def meaning_of(text: str, context: Context, question: Question) -> dict[str, Any]:
    """The values by slot, and what else was asked for under keys that start with "_". Empty for a nomatch."""
    answer = understand(text, 1.0, context, question)
    command: Any = answer.command
    if isinstance(command, Instruction):
        command = [command.command.example, str(command.values)]
    elif context.form.kind == "listen" and not context.frame.set_aside:
        return {}
    asides = {
        "_yes": answer.verdict,
        "_command": command,
        "_done": answer.ends_list or None,
        "_named": answer.named or None,
        "_refused": {name: [each.reason, vars(each).get("digits")] for name, each in answer.refusals.items()}
        or None,
        "_not": [[each.slot, shown(each.value)] for each in answer.negated] or None,
        "_either": [[[each.slot, shown(each.value)] for each in group] for group in answer.ambiguous] or None,
    }
    return {**shown(answer.values), **{key: value for key, value in asides.items() if value is not None}}
