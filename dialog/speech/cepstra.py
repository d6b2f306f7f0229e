"""The features that PocketSphinx's English model was trained on: denoised mel cepstra.

They are computed here because PocketSphinx normalises live audio by the mean of earlier utterances,
which makes a first turn inaccurate and every later one depend on those before it.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from dialog.speech.audio import RATE, Samples

FRAME_STEP = RATE // 100

Frames = NDArray[np.float64]

_WINDOW = np.hamming(410)
_FFT_SIZE = 512
_PRE_EMPHASIS = 0.97
_BANDS = 25
_CEPSTRA = 13
_LIFTER = 22
_MAX_GAIN = 20


def _mel_filters() -> Frames:
    mels = np.linspace(np.log1p(130 / 700), np.log1p(6800 / 700), _BANDS + 2)
    edges = np.rint(700 * np.expm1(mels) * _FFT_SIZE / RATE)
    bins = np.arange(_FFT_SIZE // 2 + 1)
    triangles = np.array([np.interp(bins, corners, [0, 1, 0]) for corners in sliding_window_view(edges, 3)])
    filters: Frames = triangles.T * 2 / ((edges[2:] - edges[:-2]) * RATE / _FFT_SIZE)
    return filters


def _cosine_transform() -> Frames:
    orders = np.arange(_CEPSTRA)
    cosines = np.cos(np.pi / _BANDS * np.outer(np.arange(_BANDS) + 0.5, orders))
    lifter = 1 + _LIFTER / 2 * np.sin(np.pi * orders / _LIFTER)
    transform: Frames = cosines * np.sqrt(np.where(orders, 2, 1) / _BANDS) * lifter
    return transform


_FILTERS = _mel_filters()
_TRANSFORM = _cosine_transform()
_NEIGHBOURS = np.abs(np.subtract.outer(np.arange(_BANDS), np.arange(_BANDS))) <= 4
_SMOOTHING = _NEIGHBOURS / _NEIGHBOURS.sum(axis=0)


class FrontEnd:
    """Turns one utterance into cepstra, piece by piece."""

    def __init__(self) -> None:
        self._rest = np.zeros(1)
        self._trackers: tuple[Frames, Frames, Frames, Frames] | None = None

    def feed(self, samples: Samples) -> Frames:
        audio = np.concatenate([self._rest, samples])
        emphasised = audio[1:] - _PRE_EMPHASIS * audio[:-1]
        if len(emphasised) < len(_WINDOW):
            self._rest = audio
            return np.zeros((0, _CEPSTRA))
        frames = sliding_window_view(emphasised, len(_WINDOW))[::FRAME_STEP]
        self._rest = audio[len(frames) * FRAME_STEP :]
        bands = np.abs(np.fft.rfft(frames * _WINDOW, _FFT_SIZE)) ** 2 @ _FILTERS + 1e-4
        cepstra: Frames = np.log(bands * self._gains(bands) + 1e-4) @ _TRANSFORM
        return cepstra

    def _gains(self, bands: Frames) -> Frames:
        """Noise suppression with temporal masking, after Kim and Stern's power-normalised cepstra."""
        first = bands[0]
        power, noise, floor, peak = self._trackers or (first, first / _MAX_GAIN, first / _MAX_GAIN, first * 0)
        gains = np.empty_like(bands)
        for index, frame in enumerate(0.3 * bands):
            power = 0.7 * power + frame
            noise = _follow_troughs(noise, power)
            signal = np.maximum(power - noise, 1.0)
            floor = _follow_troughs(floor, signal)
            peak = 0.85 * peak
            masked = np.where(signal < 0.85 * peak, 0.2 * peak, signal)
            peak = np.maximum(peak, signal)
            gains[index] = np.maximum(masked, floor) / power
        self._trackers = power, noise, floor, peak
        smoothed: Frames = gains.clip(1 / _MAX_GAIN, _MAX_GAIN) @ _SMOOTHING
        return smoothed


def _follow_troughs(envelope: Frames, level: Frames) -> Frames:
    """Rises slowly and falls fast."""
    change = level - envelope
    return envelope + np.minimum(0.005 * change, 0.5 * change)
