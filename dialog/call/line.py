"""A half-duplex line over a channel: first the system speaks, then the caller."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from dialog.call.channel import FRAME, Channel, Frame
from dialog.call.echo import LOOK_BACK, MAX_DELAY, REVERBERATION, EchoFinder, end_of_ringing
from dialog.speech.audio import RATE, Samples

BETWEEN_PROMPTS = RATE * 3 // 10
EAGER_START = RATE // 2  # without an echo, a reply may begin this long before the prompt ends
MAX_PLAYBACK_LAG = 120 * RATE  # generous, since frames pile up while a back end works

_NOTHING = np.zeros(0, np.int16)


class Line:
    """Keeps the system's own voice out of what it hears, and as much of the caller's in as it can."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._echo = EchoFinder()
        self._sent = self._played = 0
        self._prompt = self._overheard = _NOTHING  # the last prompt, and the caller's side until its end
        self._typed_ahead = ""
        self.clock = 0  # samples since the caller's turn began

    def play(self, samples: Samples) -> None:
        if len(samples):
            if len(self._prompt):
                samples = np.pad(samples, (BETWEEN_PROMPTS, 0))
            self._channel.play(samples)
            self._sent += len(samples)
            self._prompt = samples

    def finish_playing(self) -> None:
        """Returns when all prompts have been heard, or the caller has hung up."""
        overheard = deque([_NOTHING], maxlen=2 * LOOK_BACK // FRAME)
        deadline = self.clock + self._sent - self._played + MAX_PLAYBACK_LAG
        while self._played < self._sent and self.clock < deadline and (frame := self._read()):
            overheard.append(frame.samples)
            self._typed_ahead += frame.keys
        self._played = self._sent
        self._overheard = np.concatenate(overheard)

    def listen(self) -> Iterator[Frame]:
        """The caller's side, from the end of the prompts until a hang-up."""
        self.clock = 0
        prompt, self._prompt = self._prompt, _NOTHING
        keys, self._typed_ahead = self._typed_ahead, ""
        if keys:
            yield Frame(_NOTHING, self._played, keys)
        if len(prompt):
            yield from self._after(prompt)
        while frame := self._read():
            yield frame

    def _after(self, prompt: Samples) -> Iterator[Frame]:
        """Holds sound back until any echo has come and gone, and then gives the part that is the caller's."""
        held, prompt_end = [self._overheard], len(self._overheard)
        yield from self._hold(held, until=MAX_DELAY)
        self._echo.observe(prompt, np.concatenate(held)[: prompt_end + MAX_DELAY])
        if (delay := self._echo.delay) is None:
            start = max(0, prompt_end - min(EAGER_START, len(prompt)))
        else:
            yield from self._hold(held, until=delay + REVERBERATION)
            start = end_of_ringing(np.concatenate(held), max(0, prompt_end + delay))
        yield Frame(np.concatenate(held)[start:], self._played)

    def _hold(self, held: list[Samples], until: int) -> Iterator[Frame]:
        """Gives only what cannot be an echo."""
        while self.clock < until and (frame := self._read()):
            held.append(frame.samples)
            if frame.whole_turn:
                yield frame
            elif frame.keys:
                yield replace(frame, samples=_NOTHING)

    def _read(self) -> Frame | None:
        frame = self._channel.read()
        if frame:
            self._played = max(self._played, frame.played)
            self.clock += len(frame.samples)
        return frame
