"""The probability that a meaning is right: that the words fit the audio, times their share among rivals."""

import math
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from dialog.speech.recognizer import NO_MEANING, Alternative, Interpreter
from dialog.speech.sphinx.model import STATES, Floats, english_model
from dialog.speech.sphinx.network import SILENCE
from dialog.speech.sphinx.search import Path, Search

_MAX_RIVALS = 16  # sentences whose meaning is worked out
_FREE_PHONE_COST = 6.0
_USUAL_SILENT_FRAMES = 25  # in the margins that the voice detector leaves


class Signs(NamedTuple):
    """Of how well the words explain the audio. A shortfall is in nats behind a free choice of phones."""

    constant: float
    shortfall: float  # for each frame of the words
    worst_shortfall: float  # of one word, over the root of its frames
    pause_shortfall: float  # log of that outside the words: speech which they leave unexplained
    clarity: float  # log of the nats for each frame by which phones beat silence; noise lowers it
    coverage: float  # the share of the detected speech that the words take up
    phones: float  # log of their number
    slowest_pace: float  # log of the frames for each phone, in the most drawn-out word
    unknown: float  # the share of the speech that wildcards took


# Fitted by benchmarks/calibrate_sphinx.py.
WEIGHTS = Signs(
    constant=-1.95,
    shortfall=-2.33,
    worst_shortfall=-0.06,
    pause_shortfall=-1.59,
    clarity=0.74,
    coverage=4.67,
    phones=0.69,
    slowest_pace=-1.21,
    unknown=0.0,
)
MARGIN_SCALE = 11  # nats that make a rival e times less likely


class Guess(NamedTuple):
    text: str
    meaning: Any
    margin: float  # nats behind the best


class Evidence(NamedTuple):
    path: Path
    signs: Signs
    guesses: list[Guess]  # the best first, each with a meaning of its own

    def hypotheses(self) -> list[Alternative]:
        fit = (1 + math.tanh(np.dot(WEIGHTS, self.signs) / 2)) / 2
        odds = [math.exp(-guess.margin / MARGIN_SCALE) for guess in self.guesses]
        return [
            Alternative(guess.text, fit * own / sum(odds), guess.meaning)
            for guess, own in zip(self.guesses, odds, strict=True)
            if guess.meaning is not NO_MEANING
        ]


def gather_evidence(search: Search, interpret: Interpreter) -> Evidence | None:
    """None if the best path means nothing."""
    path = search.best_path()
    if path is None or not any(word.known for word in path.words):
        return None
    guesses = [Guess(path.text, interpret(path.text), 0.0)]
    if guesses[0].meaning is NO_MEANING:
        return None
    for text, margin in islice(path.rivals.items(), _MAX_RIVALS):
        meaning = interpret(text)
        if all(meaning != guess.meaning for guess in guesses):
            guesses.append(Guess(text, meaning, margin))
    return Evidence(path, _signs(search, path), guesses)


def _signs(search: Search, path: Path) -> Signs:
    network, plain = search.network, search.plain_likelihoods()
    free = _free_phone_scores(plain)
    behind = free - path.likelihoods
    words = [word for word in path.words if word.known]
    frames = np.array([word.end - word.start for word in words])
    phones = np.array([network.lengths[word.word] for word in words])
    shortfalls = np.array([behind[word.start : word.end].sum() for word in words])
    spoken, paused = network.in_word[path.states], network.in_pause[path.states]
    silence = plain[:, english_model().phones[SILENCE]].max(axis=1)
    return Signs(
        constant=1,
        shortfall=shortfalls.sum() / frames.sum(),
        worst_shortfall=(shortfalls / np.sqrt(frames)).max(),
        pause_shortfall=math.log1p(max(0, behind[paused].sum()) / frames.sum()),
        clarity=math.log1p(max(0, (free - silence)[spoken].mean())),
        coverage=frames.sum() / max(frames.sum(), frames.sum() + paused.sum() - _USUAL_SILENT_FRAMES),
        phones=math.log(phones.sum()),
        slowest_pace=math.log((frames / (phones + 1)).max()),
        unknown=1 - spoken.sum() / (~paused).sum(),
    )


def _free_phone_scores(plain: Floats) -> Floats:
    """What each frame adds to the score of the best sequence of any phones. `plain` is by frame and phone."""
    scores = np.full((STATES + 1, plain.shape[1]), -np.inf, np.float32)  # the first row enters the phones
    scores[-1] = 0
    totals = np.zeros(len(plain) + 1, np.float32)
    for time, frame in enumerate(plain.transpose(0, 2, 1), 1):
        scores[0] = scores[-1].max() - _FREE_PHONE_COST
        scores[1:] = np.maximum(scores[1:], scores[:-1]) + frame
        totals[time] = scores[1:].max()
    return np.diff(totals)
