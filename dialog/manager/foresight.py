"""Looks at the steps ahead, to see which values a `call` will use before the caller speaks again."""

from dialog.flow import schema
from dialog.manager.context import Context


def names_about_to_be_used(context: Context) -> set[str]:
    """Every branch counts, since the conditions may depend on results that do not exist yet."""
    used: set[str] = set()
    blocks, seen = context.flow.blocks, set[str]()

    def falls_through(block: str, start: int = 0) -> bool:
        for index, step in enumerate(blocks[block][start:], start):
            match step:
                case schema.FormStep(form=form) if form.slots.keys() <= set(form.keep):
                    pass  # it may have nothing to ask
                case schema.FormStep() | schema.EndStep():
                    return False
                case schema.GotoStep(goto=target):
                    if target not in seen:
                        seen.add(target)
                        falls_through(target)
                    return False
                case schema.CallStep():
                    used.update(step.call.names)
            for branch in step.branches():
                falls_through(f"{block}/{index}/{branch}")
        return True

    for frame in reversed(context.state.position.stack):
        if not falls_through(frame.block, frame.index + 1):
            break
    return used
