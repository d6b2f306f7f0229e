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

# The model has never heard perfect silence, so faint noise is added: this far below the loudest frame.
_COMFORT_NOISE_DB = 45
_HISS = np.random.default_rng(0).standard_normal(RATE)

# A word or two say little about the channel, so their mean is drawn towards that of ordinary speech.
_USUAL_MEAN = np.array([0, 4, -3, 5, -4, 0, -4, -3, 0, -2, 0, -1, -1])
_USUAL_MEAN_FRAMES = 30
_LOOKAHEAD_FRAMES = 80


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
        self._samples_seen = 0
        self._peak = 1.0
        self._trackers: tuple[Frames, Frames, Frames, Frames] | None = None
        self._waiting = np.zeros((0, _CEPSTRA))
        self._sum = np.zeros(_CEPSTRA)
        self._count = 0

    def feed(self, samples: Samples, flush: bool) -> Frames:
        """Cepstra less their mean so far. Unless flushed, the latest are held back for a better mean."""
        fresh = self.cepstra(self._with_comfort_noise(samples))
        self._sum += fresh.sum(axis=0)
        self._count += len(fresh)
        frames = np.concatenate([self._waiting, fresh])
        ready = len(frames) if flush else max(0, len(frames) - _LOOKAHEAD_FRAMES)
        self._waiting = frames[ready:]
        mean = (self._sum + _USUAL_MEAN * _USUAL_MEAN_FRAMES) / (self._count + _USUAL_MEAN_FRAMES)
        mean[0] = self._sum[0] / max(1, self._count)  # there is no usual loudness
        normalised: Frames = frames[:ready] - mean
        return normalised

    def _with_comfort_noise(self, samples: Samples) -> Frames:
        levels = samples[: len(samples) // FRAME_STEP * FRAME_STEP].reshape(-1, FRAME_STEP).std(axis=1)
        self._peak = levels.max(initial=self._peak)
        hiss = _HISS[(self._samples_seen + np.arange(len(samples))) % len(_HISS)]
        self._samples_seen += len(samples)
        noisy: Frames = samples + hiss * self._peak * 10 ** (-_COMFORT_NOISE_DB / 20)
        return noisy

    def cepstra(self, samples: Frames) -> Frames:
        """Exactly what PocketSphinx's own front end gives."""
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
