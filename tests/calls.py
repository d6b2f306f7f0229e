"""Helpers for tests that hold conversations."""

import json
from datetime import datetime
from pathlib import Path
from textwrap import dedent

from dialog.call.conversation import Conversation
from dialog.flow import load_flow

MONDAY = datetime(2027, 3, 1, 9)
EXAMPLES = Path(__file__).parents[1] / "flows"
JOURNEY = """
    commands: [{hear: agent, key: "0", goto: agent}, {hear: opening hours, run: hours}]
    flows:
      main:
        - form:
            ask: What journey?
            slots:
              origin:
                type: &towns [York, Leeds, Leek, Hull]
                ask: Where from?
                hear: leaving {origin}
                readback: from {origin}
              destination: {type: *towns, ask: "Where to?", readback: "to {destination}"}
              bike: {type: boolean, hear: bike, optional: true}
              day: {type: date, prefer: future, ask: "Which day?", readback: "on {day}"}
            checks: [{require: origin != destination, say: Same town., reask: destination}]
        - end: booked
      agent: [end: agent]
      hours: [say: We never close.]
"""


def write_flow(folder, source, actions=None, **files):
    source = dedent(source)
    if actions:
        files["actions.py"], source = actions, f"actions: actions.py\n{source}"
    for name, text in {**files, "flow.yaml": source}.items():
        (folder / name).write_text(dedent(text), encoding="utf-8")
    return folder / "flow.yaml"


def start(path, **defaults):
    call = Conversation(load_flow(path, **defaults), MONDAY)
    call.start()
    return call


def after(call, *turns):
    """The last reply, as JSON would show it. A turn is text, or text and a confidence."""
    for turn in turns:
        call.hear(*([turn] if isinstance(turn, str) else turn))
    return json.loads(json.dumps(call.reply.as_json()))
