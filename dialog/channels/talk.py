"""A spoken call on this machine, with all its parts opened and closed."""

import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from pathlib import Path

from dialog.call.channel import Channel
from dialog.call.conversation import Conversation
from dialog.call.loop import CallEvent, run_call
from dialog.channels.microphone import open_microphone
from dialog.channels.recorder import Recorder
from dialog.channels.recordings import RecordedCaller
from dialog.errors import InputError
from dialog.flow import Flow
from dialog.speech.audio import read_audio
from dialog.speech.recognizer import load_recognizer
from dialog.speech.voice import open_voice


def talk(
    flow: Flow,
    *,
    audio: Sequence[Path] = (),
    record: Path | None = None,
    engine: str = "sphinx",
    now: datetime | None = None,
    input_device: str | None = None,
    output_device: str | None = None,
) -> Generator[CallEvent, None, None]:
    """Runs one call over the microphone and speaker, or with the files in `audio` as the caller's turns."""
    turns = [read_audio(path) for path in audio]  # a bad file shows before any action has run
    if record and record.exists() and any(record.samefile(path) for path in audio):
        raise InputError(f"recording to {record} would overwrite one of the caller's turns")
    with ExitStack() as stack:
        voice = stack.enter_context(open_voice(flow.language.tag))
        recognizer = load_recognizer(engine, flow.lexicon)
        channel: Channel
        if turns:
            channel = RecordedCaller(turns)
        else:
            channel = stack.enter_context(open_microphone(input_device, output_device))
            stack.enter_context(_on_first_interrupt(channel.hang_up))
        if record:
            channel = stack.enter_context(closing(Recorder(channel, record)))
        yield from run_call(Conversation(flow, now), channel, recognizer, voice)


@contextmanager
def _on_first_interrupt(hang_up: Callable[[], None]) -> Iterator[None]:
    """Ctrl-C hangs up, so a running action finishes and the flow hears of it. A second one interrupts."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def handle(*_: object) -> None:
        signal.signal(signal.SIGINT, previous)
        hang_up()

    previous = signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
