"""Runs JavaScript with no way to the host, and within limits."""

from collections.abc import Sequence
from typing import Any

from dialog.errors import InputError
from dialog.grammar.rules import Tag

MAX_SECONDS = 1
MAX_MEGABYTES = 64
MAX_STACK_KILOBYTES = 2048


def run(program: str, tags: Sequence[Tag]) -> Any:
    """The program's result. It keeps `__at` set to the number of the tag that is to blame for an error."""
    import quickjs

    # A new context each time, so that nothing passes from one caller to the next, or between threads.
    context = quickjs.Context()
    context.set_time_limit(MAX_SECONDS)
    context.set_memory_limit(MAX_MEGABYTES * 2**20)
    context.set_max_stack_size(MAX_STACK_KILOBYTES * 2**10)
    try:
        return context.eval(program)
    except (quickjs.JSException, UnicodeError) as error:
        context.set_memory_limit(-1)
        number = context.get("__at")
        tag = tags[number if isinstance(number, int) and 0 <= number < len(tags) else 0]
        raise tag_error(tag, _cause(str(error))) from None


def tag_error(tag: Tag, problem: str) -> InputError:
    source = " ".join(tag.source.split())
    return InputError(
        f"the tag {{{source if len(source) < 60 else source[:57] + '...'}}} {problem}", tag.location
    )


def _cause(message: str) -> str:
    first_line = message.partition("\n")[0]
    if "interrupted" in first_line:
        return f"ran for more than {MAX_SECONDS} second"
    if "out of memory" in first_line or first_line in (
        "null",
        "(Failed obtaining QuickJS error string. Concurrency issue?)",
    ):
        return f"used more than {MAX_MEGABYTES} MB"
    return f"failed: {first_line[:200]}"
