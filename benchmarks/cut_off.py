"""How often a seven-digit number is cut off, as recorded and with a pause of one second in its middle.

python benchmarks/cut_off.py [ENGINE]
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from recognition import CORPORA

from dialog import Conversation, load_flow, load_grammar, load_recognizer, recognize
from dialog.call.loop import run_call
from dialog.manager.events import Heard
from dialog.speech.audio import RATE, read_audio
from dialog.speech.voice import open_voice

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from room import Room

FLOW = "{confirm: none, flows: {main: [form: {slots: {number: {type: digits, length: 7, ask: Number.}}}]}}"
DIGITS = CORPORA / "speech/digits"
START = 2  # seconds into the call


def main() -> None:
    recognizer, grammar = load_recognizer(*sys.argv[1:]), load_grammar("builtin:grammar/digits")
    cases = [json.loads(line) for line in (DIGITS / "cases.jsonl").read_text().splitlines()]
    numbers = [(read_audio(DIGITS / c["audio"]), c["meaning"]) for c in cases if len(c["meaning"]) == 7]
    with tempfile.TemporaryDirectory() as folder, open_voice() as voice:
        (path := Path(folder, "flow.yaml")).write_text(FLOW)
        flow = load_flow(path)
        for pause in (0, 1):
            cut = right = 0
            for samples, number in numbers:
                words = recognize(grammar, samples, recognizer).words
                middle = round((words[2].end + words[3].start) / 2 * RATE)
                gap = max(0, pause - (words[3].start - words[2].end))
                speech = np.insert(samples, middle, np.resize(samples[: RATE // 20], round(gap * RATE)))
                room, call = Room(script=[(START, speech)], patience=15), Conversation(flow)
                events = run_call(call, room, recognizer, voice)
                times = [room.clock / RATE for event in events if isinstance(event, Heard)]
                cut += bool(times) and times[0] < START + gap + words[-1].start
                right += call.reply.values.get("number") == number
            print(f"pause {pause} s: {cut} of {len(numbers)} cut off, {right} right", flush=True)


if __name__ == "__main__":
    main()
