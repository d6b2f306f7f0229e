"""A simulated room, as a live channel that runs faster than real time."""

import numpy as np

from dialog.call.channel import FRAME, Frame
from dialog.speech.audio import RATE


class Room:
    """A microphone that hears faint noise, the caller, and the speaker's echo.

    `replies` holds a list for each time that the speaker falls silent. Its items are
    (seconds from then, samples or keys). The caller hangs up at `patience` seconds.
    """

    def __init__(self, replies=(), echo=0.0, delay=0.0, ringing=0.0, patience=120):
        self.clock = 0
        self.prompts = []  # where each starts and ends
        self._replies = iter(replies)
        self._echo, self._delay = echo, round(delay * RATE)
        self._sound = np.random.default_rng(0).normal(0, 8, patience * RATE)
        self._ringing = round(ringing * RATE)
        self._keys = []
        self._new_prompt = False

    def play(self, samples):
        start = max([self.clock, *(end for _, end in self.prompts)])
        self.prompts.append((start, start + len(samples)))
        self._add(start + self._delay, self._reverberated(samples) * self._echo)
        self._new_prompt = True

    def read(self):
        if self._new_prompt:
            self._new_prompt = False
            for seconds, act in next(self._replies, ()):
                at = self.prompts[-1][1] + round(seconds * RATE)
                self._keys.append((at, act)) if isinstance(act, str) else self._add(at, act)
        start, self.clock = self.clock, self.clock + FRAME
        if self.clock > len(self._sound):
            return None
        return Frame(
            self._sound[start : self.clock].clip(-32768, 32767).astype(np.int16),
            played=sum(end - begin for begin, end in self.prompts if end <= self.clock),
            keys="".join(keys for at, keys in self._keys if start <= at < self.clock),
        )

    def _reverberated(self, samples):
        """The direct sound, and reflections as strong as it that fade by 60 dB in `ringing` seconds."""
        fade = np.logspace(0, -3, self._ringing)
        reflections = np.random.default_rng(1).normal(size=self._ringing) * fade / (np.linalg.norm(fade) or 1)
        length = len(samples) + self._ringing
        return np.fft.irfft(np.fft.rfft(samples, length) * np.fft.rfft([1, *reflections], length), length)

    def _add(self, start, samples):
        place = self._sound[start : start + len(samples)]
        place += samples[: len(place)]
