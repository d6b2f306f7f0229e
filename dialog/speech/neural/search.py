"""A beam search for the sentences of a word graph that best fit a CTC model's scores."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dialog.grammar import ANY_WORD
from dialog.speech.neural.acoustics import AcousticModel, Scores
from dialog.speech.neural.letter_graph import GRAMMAR_WEIGHT, LetterGraph, Moves, Place

_MAX_BRANCHES = 8  # of one path in one frame
_UNKNOWN_LETTER_COST = 0.8


class _Beam(NamedTuple):
    nats: float
    paths: int
    histories: int  # for one place in the graph


_BEAMS = _Beam(18, 32, 4), _Beam(40, 150, 1)  # the wider is for when the first finds no sentence


class Unknown(NamedTuple):
    """Inside a word that is not in the grammar, which is spelled however the model likes."""

    target: int
    has_letters: bool


Span = tuple[str, int, int]  # a word, its first frame, and the frame after its last


class _Path(NamedTuple):
    score: float  # the model's, less `cost`
    cost: float  # of the grammar's weights, and of liberties with spelling
    place: Place | Unknown
    token: int  # of the latest frame
    words: tuple[str, ...]
    times: tuple[tuple[int, int], ...]
    start: int  # of the word under way; -1 before its first letter
    end: int


class Sentence(NamedTuple):
    spans: list[Span]
    score: float  # relative to the model's own transcript, and less the grammar's costs
    shortfall: float  # nats by which the model prefers its own transcript
    doubt: float  # nats by which that transcript is short of certain

    @property
    def text(self) -> str:
        return " ".join(word for word, _, _ in self.spans)


class Search:
    def __init__(self, graph: LetterGraph, model: AcousticModel) -> None:
        self._graph, self._tokens, self._blank = graph, model.tokens, model.blank

    def sentences(self, scores: Scores, whole: bool = True) -> list[Sentence]:
        """Best first, each with its own words. Unless `whole`, the beginnings of sentences count too."""
        scores = self._without_last_space(scores)
        return next(filter(None, (self._search(scores, whole, beam) for beam in _BEAMS)), [])

    def _search(self, scores: Scores, whole: bool, beam: _Beam) -> list[Sentence]:
        paths = [_Path(0.0, 0.0, self._graph.start_of(0), self._blank, (), (), -1, 0)]
        if opening := self._graph.unknown.get(0):
            cost = GRAMMAR_WEIGHT * opening.cost
            paths.append(paths[0]._replace(score=-cost, cost=cost, place=Unknown(opening.target, False)))
        spoken = scores.copy()
        spoken[:, self._blank] = -np.inf
        for time, (frame, best_token) in enumerate(
            zip(scores.astype(float), spoken.argmax(axis=1).tolist(), strict=True)
        ):
            paths = self._advance(paths, frame, best_token, time, beam)
        free, finals = float(scores.max(axis=1).sum()), self._graph.words.finals
        best: dict[tuple[str, ...], Sentence] = {}
        for ended, state in (pair for path in paths for pair in self._word_ends(path)):
            score = ended.score - free - GRAMMAR_WEIGHT * finals.get(state, 0)
            if (state in finals or not whole) and (
                ended.words not in best or score > best[ended.words].score
            ):
                spans = [(word, *times) for word, times in zip(ended.words, ended.times, strict=True)]
                best[ended.words] = Sentence(spans, score, free - ended.score - ended.cost, max(0.0, -free))
        return sorted(best.values(), key=lambda sentence: -sentence.score)

    def _without_last_space(self, scores: Scores) -> Scores:
        """Models of single letters write a space after the last word too, where a sentence has none."""
        best = scores.argmax(axis=1).tolist()
        last = max(
            (time for time, token in enumerate(best) if self._tokens[token].strip()), default=len(best)
        )
        scores = scores.copy()
        scores[last + 1 :, self._blank] = scores[last + 1 :].max(axis=1)
        return scores

    def _advance(
        self, paths: list[_Path], frame: np.ndarray, best_token: int, time: int, beam: _Beam
    ) -> list[_Path]:
        blank = self._blank
        following: dict[tuple[object, ...], _Path] = {}

        def keep(path: _Path) -> None:
            key = path[2:5]
            if key not in following or path.score > following[key].score:
                following[key] = path

        for path in paths:
            keep(_Path(path.score + frame[blank], path.cost, path.place, blank, *path[4:]))
            if path.token != blank:
                keep(_Path(path.score + frame[path.token], *path[1:7], time + 1))
        floor = max(path.score for path in following.values()) - beam.nats
        for path in paths:
            if path.score + frame[best_token] >= floor:
                for extended in self._extensions(path, frame, best_token, time, floor):
                    keep(extended)
                    floor = max(floor, extended.score - beam.nats)
        kept: list[_Path] = []
        counts: Counter[object] = Counter()
        for path in sorted(following.values(), key=lambda path: -path.score):
            if path.score < floor or len(kept) == beam.paths:
                break
            counts[path[2:4]] += 1
            if counts[path[2:4]] <= beam.histories:
                kept.append(path)
        return kept

    def _extensions(
        self, path: _Path, frame: np.ndarray, best_token: int, time: int, floor: float
    ) -> Iterator[_Path]:
        if isinstance(path.place, Unknown):
            yield from self._unknown(path, path.place.target, frame, best_token, time)
        else:
            yield from self._moved(path, path.place.moves, frame, time, floor)
        for ended, state in self._word_ends(path):
            for origin, cost in self._origins(state):
                before = _charged(ended, cost) if cost else ended
                if before.score + frame[best_token] < floor:
                    continue
                yield from self._moved(before, self._graph.start_of(origin).opening_moves, frame, time, floor)
                arc = self._graph.unknown.get(origin)
                if arc and self._tokens[best_token].startswith(" ") and not isinstance(path.place, Unknown):
                    charged = _charged(before, GRAMMAR_WEIGHT * arc.cost)
                    yield from self._unknown(charged, arc.target, frame, best_token, time)

    def _origins(self, state: int) -> Iterator[tuple[int, float]]:
        words = self._graph.words
        yield state, 0.0
        if words.again is not None and state in words.finals:
            yield 0, GRAMMAR_WEIGHT * (words.again + words.finals[state])

    def _word_ends(self, path: _Path) -> Iterator[tuple[_Path, int]]:
        """The path with its word finished, in each way that it can be, and the state after that word."""
        place, times = path.place, (*path.times, (path.start, path.end))
        if isinstance(place, Unknown):
            ends = [(ANY_WORD, place.target, 0.0)] if place.has_letters else []
        else:
            ends = [(arc.word, arc.target, cost) for arc, cost in place.ends]
        for word, state, cost in ends:
            yield (
                _Path(
                    path.score - cost, path.cost + cost, place, path.token, (*path.words, word), times, -1, 0
                ),
                state,
            )

    def _moved(
        self, path: _Path, moves: Moves, frame: np.ndarray, time: int, floor: float
    ) -> Iterator[_Path]:
        gains = frame[moves.tokens] - moves.costs
        chosen = np.flatnonzero(gains >= floor - path.score)
        if len(chosen) > _MAX_BRANCHES:
            chosen = chosen[np.argpartition(gains[chosen], -_MAX_BRANCHES)[-_MAX_BRANCHES:]]
        for number in chosen.tolist():
            token, (place, passed) = int(moves.tokens[number]), moves.targets[number]
            if token != path.token:  # without a blank between them, two alike are one
                start = time if passed or (path.start < 0 and place.letters) else path.start
                times = (*path.times, *[(time, time + 1)] * len(passed))
                cost = path.cost + moves.costs[number]
                yield _Path(
                    path.score + gains[number],
                    cost,
                    place,
                    token,
                    path.words + passed,
                    times,
                    start,
                    time + 1,
                )

    def _unknown(self, path: _Path, target: int, frame: np.ndarray, token: int, time: int) -> Iterator[_Path]:
        if token != path.token:
            letters = len(self._tokens[token].strip())
            has_letters = bool(letters) or (
                isinstance(path.place, Unknown) and path.place.has_letters and path.start >= 0
            )
            start = time if path.start < 0 and letters else path.start
            cost = _UNKNOWN_LETTER_COST * letters
            score = path.score + frame[token] - cost
            yield _Path(
                score, path.cost + cost, Unknown(target, has_letters), token, *path[4:6], start, time + 1
            )


def _charged(path: _Path, cost: float) -> _Path:
    return path._replace(score=path.score - cost, cost=path.cost + cost)
