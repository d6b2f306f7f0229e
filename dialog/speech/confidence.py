"""The probability that a result's meaning is right, as a logistic model of five signs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from dialog.speech.recognizer import MAX_CONFIDENCE, Alternative
from dialog.speech.rivals import Rival

_CLEAR_MARGIN = 100.0
_MARGIN_SCALE = 20.0  # nats that make a rival e times less likely
_TIE_SCALE = 5.0
_MIN_ALTERNATIVE = 0.01


class Fit(NamedTuple):
    """How well the words explain the audio."""

    shortfall: float  # nats behind a free choice of phones, over the root of the number of frames
    coverage: float  # the share of the detected speech, with its margins, that the words take up
    slowest_pace: float  # frames for each phone, in the most drawn-out word


def confidence(fit: Fit, rivals: Sequence[Rival] = ()) -> float:
    """The weights are a logistic regression on recordings in and out of their grammars."""
    closest = min([_CLEAR_MARGIN, *(rival.margin for rival in rivals)])
    log_odds = (
        1.53
        - 0.244 * min(fit.shortfall, 100)
        + 5.12 * fit.coverage
        - 1.65 * math.log(fit.slowest_pace)
        + 0.018 * closest
        - 1.19 * math.log1p(sum(map(_odds, rivals)))
    )
    # However well it fits, a word that sounds just like its rival is a toss-up.
    return min(MAX_CONFIDENCE, _logistic(log_odds), _logistic(closest / _TIE_SCALE))


def alternatives(best_confidence: float, rivals: Sequence[Rival]) -> tuple[Alternative, ...]:
    """The rivals share no more than the probability that the best result leaves."""
    if not rivals:
        return ()
    scale = min(best_confidence, (1 - best_confidence) / sum(map(_odds, rivals)))
    others = (Alternative(rival.text, scale * _odds(rival), rival.meaning) for rival in rivals)
    return tuple(other for other in others if other.confidence >= _MIN_ALTERNATIVE)


def _odds(rival: Rival) -> float:
    return math.exp(-min(rival.margin, 2 * _CLEAR_MARGIN) / _MARGIN_SCALE)


def _logistic(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
