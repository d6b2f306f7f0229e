"""The probability that a result's meaning is right, as a logistic model of five signs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from dialog.speech.recognizer import MAX_CONFIDENCE, Alternative
from dialog.speech.rivals import Rival
from dialog.speech.sphinx_network import GRAMMAR_WEIGHT

_CLEAR_MARGIN = 100.0
_MARGIN_SCALE = 20.0  # nats that make a rival e times less likely
_MIN_ALTERNATIVE = 0.01


class Fit(NamedTuple):
    """How well the words explain the audio."""

    shortfall: float  # nats behind a free choice of phones, over the root of the number of frames
    coverage: float  # the share of the detected speech that the words take up
    slowest_pace: float  # frames for each phone, in the most drawn-out word


def confidence(fit: Fit, rivals: Sequence[Rival] = ()) -> float:
    """The weights are a logistic regression on recordings in and out of their grammars."""
    closest = min([_CLEAR_MARGIN, *(rival.margin for rival in rivals)])
    log_odds = (
        -1.20
        - 0.275 * min(fit.shortfall, 100)
        + 4.83 * fit.coverage
        - 0.62 * math.log(fit.slowest_pace)
        + 0.0199 * closest
        - 1.15 * math.log1p(sum(map(_odds, rivals)))
    )
    # However well it fits, a word that sounds just like its rival is a toss-up.
    ties = sum(math.exp(-rival.margin / GRAMMAR_WEIGHT) for rival in rivals if rival.sounds_the_same)
    return min(MAX_CONFIDENCE, 1 / (1 + math.exp(-log_odds)), 1 / (1 + ties))


def alternatives(best_confidence: float, rivals: Sequence[Rival]) -> tuple[Alternative, ...]:
    """The rivals share no more than the probability that the best result leaves."""
    if not rivals:
        return ()
    scale = min(best_confidence, (1 - best_confidence) / sum(map(_odds, rivals)))
    others = (Alternative(rival.text, scale * _odds(rival), rival.meaning) for rival in rivals)
    return tuple(other for other in others if other.confidence >= _MIN_ALTERNATIVE)


def _odds(rival: Rival) -> float:
    return math.exp(-min(rival.margin, 2 * _CLEAR_MARGIN) / _MARGIN_SCALE)
