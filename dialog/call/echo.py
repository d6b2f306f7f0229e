"""Tells the system's own voice from the caller's by how loudness rises and falls."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from dialog.speech.audio import RATE, Samples

# Samples
MAX_DELAY = RATE // 2  # wireless speakers can be this much later than they say
LOOK_BACK = 3 * RATE  # how much of a prompt's end is compared
REVERBERATION = RATE * 6 // 10  # how long a room may ring
_MAX_LEAD = RATE // 5  # devices also overstate their latency
_STEP = RATE // 50

# Correlations of loudness
_ALIKE = 0.6
_UNLIKE = 0.4

_SLOWEST_FADE = 10 ** (-60 / 20 * _STEP / RATE)  # per step: 60 dB a second


class EchoFinder:
    """Compares each prompt with what the microphone heard, and gathers the evidence over the call."""

    def __init__(self) -> None:
        self._likeness = np.zeros((_MAX_LEAD + MAX_DELAY) // _STEP + 1)  # for each possible delay
        self._compared = 0

    def observe(self, prompt: Samples, heard: Samples) -> None:
        """`heard` runs until MAX_DELAY after the prompt's end."""
        sent = _contour(prompt[-LOOK_BACK:])
        if len(sent):
            needed = len(sent) + len(self._likeness) - 1
            received = np.concatenate([np.zeros(needed), _contour(heard)])[-needed:]
            windows = sliding_window_view(received, len(sent))
            self._likeness += len(sent) * (_standardised(windows) @ _standardised(sent))
            self._compared += len(sent)

    @property
    def delay(self) -> int | None:
        """In samples. None if there is clearly no echo, as with a headset; 0 while that is in doubt."""
        best = int(self._likeness.argmax())
        if self._likeness[best] > _ALIKE * self._compared:
            return best * _STEP - _MAX_LEAD
        return None if self._likeness[best] < _UNLIKE * self._compared else 0


def end_of_ringing(heard: Samples, echo_end: int) -> int:
    """The quietest moment between an echo's end and the first sound too loud to be the room ringing on."""
    before = _contour(heard[max(0, echo_end - REVERBERATION) : echo_end])
    after = _contour(heard[echo_end : len(heard) - (len(heard) - echo_end) % _STEP])
    ringing = (before[::-1] * _SLOWEST_FADE ** np.arange(len(before))).max(initial=0)
    too_loud = np.flatnonzero(after > 2 * ringing * _SLOWEST_FADE ** np.arange(len(after)))
    quiet = after[: too_loud[0]] if len(too_loud) else after
    return echo_end + (int(quiet.argmin()) * _STEP if len(quiet) else 0)


def _contour(samples: Samples) -> NDArray[np.float64]:
    """The loudness of each step, counted back from the end."""
    return np.asarray(samples[len(samples) % _STEP :].reshape(-1, _STEP).std(axis=1))


def _standardised(contours: NDArray[np.float64]) -> NDArray[np.float64]:
    """Scaled for correlating, except that the ripple of a steady noise is left small."""
    centred = contours - contours.mean(axis=-1, keepdims=True)
    swing, level = (np.linalg.norm(part, axis=-1, keepdims=True) for part in (centred, contours))
    return np.asarray(centred / (np.maximum(swing, level / 3) + 1e-9))
