"""The built-in recogniser: PocketSphinx's English model, searched through a grammar's word graph."""

import re
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np

from dialog.errors import InputError
from dialog.grammar import Grammar
from dialog.speech.audio import RATE, Samples
from dialog.speech.cepstra import FRAME_STEP, FrontEnd
from dialog.speech.confidence import judge
from dialog.speech.detection import VoiceDetector
from dialog.speech.lexicon import Lexicon
from dialog.speech.recognizer import Recognition, Word
from dialog.speech.sphinx_search import Search

_KEPT_GRAMMARS = 16
_BATCH = RATE * 3 // 10
_LOOKAHEAD = 100
_PRIOR_FRAMES = 20
_PRIOR = np.array([49, 4, -3, 5, -4, 0, -4, -3, 0, -2, 0, -1, -1.0])


class SphinxRecognizer:
    def __init__(self, lexicon: Path | None = None) -> None:
        self._lexicon = Lexicon(lexicon)
        self._searches: dict[Grammar, Search] = {}  # least recently used first
        self._users: WeakValueDictionary[Search, SphinxDecoding] = WeakValueDictionary()

    def listen(self, grammar: Grammar) -> "SphinxDecoding":
        _check_audible(grammar)
        search = self._searches.pop(grammar, None)
        if search is None or ((user := self._users.get(search)) and not user.finished):
            search = Search(grammar, self._lexicon)
        self._searches[grammar] = search
        if len(self._searches) > _KEPT_GRAMMARS:
            del self._searches[next(iter(self._searches))]
        decoding = self._users[search] = SphinxDecoding(grammar, search)
        return decoding


class SphinxDecoding:
    def __init__(self, grammar: Grammar, search: Search) -> None:
        self._grammar = grammar
        self._search = search
        self._detector = VoiceDetector()
        self._front_end = FrontEnd()
        self._batch: list[Samples] = []
        self._times: list[int] = []  # where each frame that was kept lies in the audio
        self._waiting = np.zeros((0, 13))
        self._sum = np.zeros(13)
        self._count = 0
        self._result: Recognition | None = None
        search.start()

    @property
    def speech_started(self) -> bool:
        return self._detector.speech_started

    @property
    def trailing_silence(self) -> float:
        return self._detector.trailing_silence

    @property
    def finished(self) -> bool:
        return self._result is not None

    @property
    def partial(self) -> str:
        if self._result:
            return self._result.text
        return " ".join(segment.word for segment in self._search.best_path() if segment.word)

    def feed(self, samples: Samples) -> None:
        if self.finished:
            return
        for start, speech, paused in self._detector.feed(samples):
            self._batch.append(speech)
            self._times += range(start, start + len(speech), FRAME_STEP)
            if paused or sum(map(len, self._batch)) >= _BATCH:
                self._decode(flush=paused)

    def finish(self) -> Recognition:
        if self._result is None:
            self._result = self._conclude() if self.speech_started else Recognition("noinput")
        return self._result

    def _decode(self, flush: bool) -> None:
        if self._batch:
            cepstra = self._front_end.feed(np.concatenate(self._batch))
            self._batch.clear()
            self._sum += cepstra.sum(axis=0)
            self._count += len(cepstra)
            self._waiting = np.concatenate([self._waiting, cepstra])
        ready = len(self._waiting) - (0 if flush else _LOOKAHEAD)
        if ready > 0:
            mean = (self._sum + _PRIOR * _PRIOR_FRAMES) / (self._count + _PRIOR_FRAMES)
            mean[0] = self._sum[0] / self._count
            self._search.feed(self._waiting[:ready] - mean)
            self._waiting = self._waiting[ready:]

    def _conclude(self) -> Recognition:
        self._decode(flush=True)
        self._search.stop()
        path = self._search.best_path()
        words = tuple(
            Word(word, self._times[start] / RATE, (self._times[end - 1] + FRAME_STEP) / RATE)
            for word, start, end, _ in path
            if word
        )
        return judge(self._grammar, path, self._search.rivals(), words)


def _check_audible(grammar: Grammar) -> None:
    if grammar.mode == "dtmf":
        raise InputError("this is a grammar of keys (DTMF), so speech cannot match it; try `voxdialog parse`")
    if grammar.language and not re.match(r"eng?\b|en_|english", grammar.language, re.IGNORECASE):
        raise InputError(
            f"the grammar's language is '{grammar.language}', but the sphinx engine hears English only"
        )
