"""The model as it would sound in this turn's noise, by a first-order vector Taylor series.

It errs in other places than cleaning the audio does, so the two together hear better than either.
"""

from functools import cache

import numpy as np

from dialog.speech.cepstra import TO_BANDS, TO_CEPSTRA, Frames, channel_mean
from dialog.speech.sphinx.model import STATES, Floats, english_model
from dialog.speech.sphinx.network import SILENCE
from dialog.speech.sphinx.scoring import Gaussians, features_of

_NOISY_RANGE = 4.6  # nats from quiet frames to loud ones; this is 20 dB
_QUIET_SHARE = 0.25
_MAX_MASKING = 2.0  # nats by which noise may have raised a band's mean
_SILENCE_WEIGHT = 10  # against 1 for each phone


def is_noisy(bands: Frames) -> bool:
    quiet, loud = np.quantile(bands.mean(axis=1), [0.1, 0.9])
    return bool(loud - quiet < _NOISY_RANGE)


def compensate(bands: Frames) -> tuple[Floats, Gaussians]:
    """From log bands with their noise left in, to features and the Gaussians to score them with."""
    model, cepstra = english_model(), bands @ TO_CEPSTRA
    quiet = features_of(cepstra)[cepstra[:, 0] <= np.quantile(cepstra[:, 0], _QUIET_SHARE)]
    noise = quiet[:, 0].mean(axis=0) @ TO_BANDS
    channel = _channel(channel_mean(cepstra) @ TO_BANDS, noise)
    noise_ratios = np.exp(noise - channel - model.means[:, 0] @ TO_BANDS)
    # How each Gaussian's noisy cepstra move with its clean ones.
    slopes = np.tensordot(1 / (1 + noise_ratios), TO_CEPSTRA[:, :, None] * TO_BANDS.T[:, None], 1)
    noise_slopes = np.eye(slopes.shape[-1]) - slopes
    means = slopes @ np.moveaxis(model.means, 1, -1)
    means[..., 0] = model.means[:, 0] + np.log1p(noise_ratios) @ TO_CEPSTRA
    variances = slopes**2 @ np.moveaxis(model.variances, 1, -1) + noise_slopes**2 @ quiet.var(axis=0).T
    gaussians = Gaussians(np.moveaxis(means, -1, 1), np.moveaxis(variances, -1, 1))
    return features_of(cepstra - channel @ TO_CEPSTRA), gaussians


def _channel(observed: Frames, noise: Frames) -> Frames:
    """The gains at which ordinary speech, with this noise added, has the observed mean."""
    channel = observed
    for _ in range(4):
        expected = np.logaddexp(_ordinary_speech() + channel, noise).mean(axis=0)
        channel = np.maximum(channel + observed - expected, observed - _MAX_MASKING)
    return channel


@cache
def _ordinary_speech() -> Frames:
    """Log bands of a few hundred frames drawn from the model, less their mean."""
    model = english_model()
    weights = model.weights(np.arange(len(model.phones) * STATES))[0].T.astype(float)
    weights = weights.reshape(len(model.phones), STATES, -1).sum(axis=1)
    weights[model.phones[SILENCE]] *= _SILENCE_WEIGHT
    means = model.means[:, 0].reshape(weights.size, -1)
    bands: Frames = np.random.default_rng(0).choice(means, 400, p=weights.ravel() / weights.sum()) @ TO_BANDS
    centred: Frames = bands - bands.mean(axis=0)
    return centred
