"""Makes a turn's audio what the models were trained on."""

import numpy as np

from dialog.speech.audio import RATE, Samples

_PEAK = 16_000
_HISS_DB = 55  # below the peak
_HISS = np.random.default_rng(0).standard_normal(RATE) * _PEAK * 10 ** (-_HISS_DB / 20)


def conditioned(samples: Samples) -> Samples:
    """At one level, and without digital silence, which no model has heard."""
    audio = samples - samples.mean()
    audio *= _PEAK / max(1.0, np.abs(audio).max())
    rounded: Samples = np.rint(audio + np.resize(_HISS, len(audio))).astype(np.int16)
    return rounded
