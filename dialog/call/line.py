"""A half-duplex line over a channel: first the system speaks, then the caller."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dialog.call.channel import FRAME, Channel, Frame, Recording
from dialog.call.echo import LOOK_BACK, MAX_DELAY, REVERBERATION, EchoFinder, end_of_ringing
from dialog.manager.actions import Say
from dialog.speech.audio import RATE, Samples

BETWEEN_PROMPTS = RATE * 3 // 10
EAGER_START = RATE // 2  # without an echo, a reply may begin this long before the prompt ends
MAX_PLAYBACK_LAG = 120 * RATE  # generous, since frames pile up while a back end works

_NOTHING = np.zeros(0, np.int16)
_PLAIN = Say("")


class _Queued(NamedTuple):
    end: int  # in samples played
    length: int
    interruptible: bool


class Line:
    """Keeps the system's own voice out of what it hears, and as much of the caller's in as it can."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._echo = EchoFinder()
        self._sent = self._played = 0
        self._prompt = self._overheard = _NOTHING  # the last prompt, and the caller's side until its end
        self._queued: deque[_Queued] = deque()
        self._gap = 0  # the silence that must come before another prompt
        self._typed_ahead = Frame(_NOTHING, 0)
        self.clock = 0  # samples since the caller's turn began

    def play(self, samples: Samples, say: Say = _PLAIN) -> None:
        """Queues the sound of a prompt, and the pause after it."""
        pause = round(say.pause * RATE)
        gap = self._gap if len(samples) else 0
        sound = np.pad(samples, (gap, pause))
        if not len(sound):
            return
        if say.sensitive and isinstance(self._channel, Recording):
            self._channel.play_unrecorded(sound)
        else:
            self._channel.play(sound)
        self._sent += len(sound)
        self._queued.append(_Queued(self._sent, len(sound), say.interruptible))
        self._gap = 0 if pause else BETWEEN_PROMPTS
        if pause >= MAX_DELAY + REVERBERATION:
            self._prompt = _NOTHING  # any echo ends within the pause
        elif len(samples):
            self._prompt = sound
        elif len(self._prompt):
            self._prompt = np.concatenate([self._prompt, sound])

    def conceal_caller(self, concealed: bool) -> None:
        if isinstance(self._channel, Recording):
            self._channel.conceal_caller(concealed)

    def keep_for_next_turn(self, frame: Frame) -> None:
        self._typed_ahead = replace(frame, samples=_NOTHING)

    def finish_playing(self) -> None:
        """Returns when all prompts have been heard, or the caller has hung up."""
        overheard = deque([_NOTHING], maxlen=2 * LOOK_BACK // FRAME)
        presses: list[tuple[int, str]] = []
        deadline = self.clock + self._sent - self._played + MAX_PLAYBACK_LAG
        while self._played < self._sent and self.clock < deadline and (frame := self._read()):
            overheard.append(frame.samples)
            presses += [(self.clock, key) for key in frame.keys]
            while self._queued and self._queued[0].end <= self._played:
                prompt = self._queued.popleft()
                if not prompt.interruptible:
                    presses = [(time, key) for time, key in presses if time <= self.clock - prompt.length]
        self._queued.clear()
        self._played = self._sent
        self._overheard = np.concatenate(overheard)
        keys = self._typed_ahead.keys + "".join(key for _, key in presses)
        self._typed_ahead = replace(self._typed_ahead, keys=keys)

    def listen(self) -> Iterator[Frame]:
        """The caller's side, from the end of the prompts until a hang-up."""
        self.clock = self._gap = 0
        prompt, self._prompt = self._prompt, _NOTHING
        typed_ahead, self._typed_ahead = self._typed_ahead, Frame(_NOTHING, 0)
        if typed_ahead.keys:
            yield typed_ahead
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
