"""Free speech from a CTC model's scores: greedily, or by a beam search with an n-gram model."""

import math
from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dialog.speech.dictation_model import END, LanguageModel, load_language_model
from dialog.speech.recognizer import MAX_CONFIDENCE

__all__ = ["LanguageModel", "load_language_model", "transcribe"]

_BEAM = 24
_TOKENS_PER_FRAME = 8
_MODEL_WEIGHT = 0.5
# Nats
_TOKEN_MARGIN = 10  # behind the frame's best
_WORD_BONUS = 1.0
_UNKNOWN_WORD = -7.0  # so a word that the model lacks still gets through if it is said clearly

TimedWord = tuple[str, int, int]


class _Emission(NamedTuple):
    token: int
    start: int
    end: int


class _Prefix(NamedTuple):
    words: tuple[str, ...]
    unfinished: str
    last_token: int  # the blank, if the same token may be emitted anew


class _Path(NamedTuple):
    """All alignments of a prefix. `emissions` are those of the likeliest, whose score is `best`."""

    sound: float
    language: float
    best: float
    emissions: tuple[_Emission, ...]


def transcribe(
    log_probabilities: NDArray[Any],
    tokens: Sequence[str],
    blank: int,
    language_model: LanguageModel | None = None,
) -> tuple[list[TimedWord], float]:
    """Words with their first frame and the one after their last, and the chance that all are right.

    `log_probabilities` is frames by tokens. In `tokens`, a space marks a word boundary.
    """
    if language_model:
        emissions, confidence = _search(log_probabilities, tokens, blank, language_model)
    else:
        emissions = _greedy(log_probabilities, blank)
        peaks = (log_probabilities[start:end, token].max() for token, start, end in emissions)
        confidence = math.exp(sum(peaks))
    words = _words(emissions, tokens)
    return words, min(MAX_CONFIDENCE, confidence) if words else 0.0


def _greedy(log_probabilities: NDArray[Any], blank: int) -> Sequence[_Emission]:
    best = log_probabilities.argmax(axis=1)
    starts = np.flatnonzero(np.diff(best, prepend=-1)).tolist()
    runs = zip(starts, [*starts[1:], len(best)], strict=False)
    return [_Emission(int(best[start]), start, end) for start, end in runs if best[start] != blank]


def _words(emissions: Sequence[_Emission], tokens: Sequence[str]) -> list[TimedWord]:
    words: list[TimedWord] = [("", 0, 0)]
    for token, start, end in emissions:
        for number, piece in enumerate(tokens[token].split(" ")):
            if number:
                words.append(("", 0, 0))
            if piece:
                text, first, _ = words[-1]
                words[-1] = text + piece, first if text else start, end
    return [word for word in words if word[0]]


def _search(
    log_probabilities: NDArray[Any], tokens: Sequence[str], blank: int, model: LanguageModel
) -> tuple[Sequence[_Emission], float]:
    def promise(item: tuple[_Prefix, _Path]) -> float:
        prefix, path = item
        return path.sound + path.language + (0 if prefix.unfinished in model.beginnings else _UNKNOWN_WORD)

    beam = [(_Prefix((), "", blank), _Path(0, 0, 0, ()))]
    for frame, scores in enumerate(log_probabilities):
        near = np.flatnonzero(scores >= scores.max() - _TOKEN_MARGIN).tolist()
        grown: dict[_Prefix, _Path] = {}
        for token in nlargest(_TOKENS_PER_FRAME, near, key=scores.__getitem__):
            score = float(scores[token])
            for prefix, (sound, language, best, emissions) in beam:
                words, unfinished, last = prefix
                if token != blank and token == last:
                    emissions = (*emissions[:-1], emissions[-1]._replace(end=frame + 1))
                elif token != blank:
                    emissions = (*emissions, _Emission(token, frame, frame + 1))
                    *finished, unfinished = (unfinished + tokens[token]).split(" ")
                    for word in filter(None, finished):
                        language, words = language + _word_score(model, word, words), (*words, word)
                key = _Prefix(words, unfinished, token)
                grown[key] = _merged(_Path(sound + score, language, best + score, emissions), grown.get(key))
        beam = nlargest(_BEAM, grown.items(), key=promise)
    return _best_sentence(beam, model)


def _merged(path: _Path, other: _Path | None) -> _Path:
    if other is None:
        return path
    likelier = path if path.best >= other.best else other
    return likelier._replace(sound=float(np.logaddexp(path.sound, other.sound)))


def _word_score(model: LanguageModel, word: str, history: Sequence[str]) -> float:
    if word not in model.words:
        return _UNKNOWN_WORD
    return max(_UNKNOWN_WORD, _MODEL_WEIGHT * model.log_probability(word, history)) + _WORD_BONUS


def _best_sentence(
    beam: Sequence[tuple[_Prefix, _Path]], model: LanguageModel
) -> tuple[Sequence[_Emission], float]:
    """With its share of the probability in the beam."""
    totals: dict[tuple[str, ...], float] = defaultdict(lambda: -math.inf)
    alignments: dict[tuple[str, ...], Sequence[_Emission]] = {}
    for (words, unfinished, _), path in beam:
        score = path.sound + path.language
        if unfinished:
            score, words = score + _word_score(model, unfinished, words), (*words, unfinished)
        score += _MODEL_WEIGHT * model.log_probability(END, words)
        totals[words] = float(np.logaddexp(totals[words], score))
        alignments.setdefault(words, path.emissions)
    best = max(totals, key=totals.__getitem__)
    return alignments[best], 1 / sum(math.exp(total - totals[best]) for total in totals.values())
