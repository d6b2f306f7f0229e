"""A spoken call on the terminal. Everything goes through `Text`, so that no one's words become markup."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from rich.console import Console
from rich.live import Live
from rich.text import Text

from dialog.call.conversation import Reply
from dialog.call.events import CallEvent, Exchange, Hearing, Retracted
from dialog.manager.actions import MASK, Say
from dialog.manager.events import Heard, HungUp, Keyed, Silence


def show_call(events: Iterable[CallEvent], file: TextIO) -> None:
    console = Console(file=file, soft_wrap=True)
    shown: tuple[Any, ...] = ()
    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as status:
        for event in events:
            status.update(_status(event), refresh=True)
            if not isinstance(event, Exchange):
                if row := _transcript(event):
                    console.print(row)
                continue
            reply = event.reply
            if reply.values and (reply.values, reply.confirming) != shown and event.caller != HungUp():
                console.print(_row("slots", "magenta", Text("  ").join(_slots(reply))))
            shown = reply.values, reply.confirming
            if reply.ended:
                console.print(_row("ended", "dim", reply.ended))


def _status(event: CallEvent) -> Text:
    if isinstance(event, Hearing) and event.text:
        return _row("you", "green", (f"{event.text} ...", "dim"))
    if isinstance(event, Hearing) or (isinstance(event, Exchange) and not event.reply.ended):
        return _row("you", "green", ("listening (Ctrl-C hangs up)", "dim"))
    return Text()


def _transcript(event: CallEvent) -> Text | None:
    match event:
        case Say(text) if text:
            return _row("system", "cyan", text)
        case Heard(text, confidence) if text:
            colour = "green" if confidence >= 0.7 else "yellow"
            return _row("you", "green", text, (f"  {confidence:.0%}", colour))
        case Retracted():
            return _row("you", "green", ("(carrying on)", "dim"))
        case Keyed(keys):
            return _row("you", "green", ("(keys)" if keys == MASK else f"({len(keys)} keys)", "dim"))
        case Heard() | Silence() | HungUp():
            notes = {Heard: "(not understood)", Silence: "(silence)", HungUp: "(hung up)"}
            return _row("you", "green", (notes[type(event)], "dim"))
    return None


def _slots(reply: Reply) -> Iterator[Text]:
    for name, value in reply.as_json()["values"].items():
        written = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        yield Text.assemble(
            (f"{name}: ", "dim"), written, ("?" if name in reply.confirming else "", "yellow")
        )


def _row(label: str, colour: str, *parts: str | Text | tuple[str, str]) -> Text:
    row = Text.assemble((f"{label:>6}  ", f"bold {colour}"), *parts)
    row.plain = "".join(character if character.isprintable() else " " for character in row.plain)
    return row
