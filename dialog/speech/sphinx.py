"""The built-in recogniser: PocketSphinx's English model, searched through a grammar's word graph."""

import math
import re
from itertools import groupby
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np

from dialog.errors import InputError
from dialog.grammar import Grammar
from dialog.speech.audio import RATE, Samples
from dialog.speech.cepstra import FRAME_STEP, FrontEnd
from dialog.speech.confidence import Fit, alternatives, confidence
from dialog.speech.detection import Stretch, VoiceDetector
from dialog.speech.lexicon import Lexicon
from dialog.speech.recognizer import (
    MIN_CONFIDENCE,
    NO_MEANING,
    Alternative,
    Decoding,
    Interpreter,
    Recognition,
    Word,
    interpreter_of,
    recognition_of,
)
from dialog.speech.rivals import find_rivals
from dialog.speech.sphinx_search import Search, Segment

_KEPT_GRAMMARS = 16
_USUAL_SILENT_FRAMES = 25  # in the margins that the voice detector leaves
_BATCH = RATE * 4 // 10  # samples decoded at a time, unless the speaker pauses sooner


class SphinxRecognizer:
    """For one thread. Turns may overlap: each then gets a search of its own."""

    def __init__(self, lexicon: Path | None = None) -> None:
        self._lexicon = Lexicon(lexicon)
        self._searches: dict[Grammar, Search] = {}  # least recently used first
        self._users: WeakValueDictionary[Search, SphinxDecoding] = WeakValueDictionary()

    def listen(self, grammar: Grammar, interpret: Interpreter | None = None) -> "SphinxDecoding":
        _check_audible(grammar)
        search = self._searches.pop(grammar, None)
        if search is None or ((user := self._users.get(search)) and not user.finished):
            search = Search(grammar, self._lexicon)
        self._searches[grammar] = search
        if len(self._searches) > _KEPT_GRAMMARS:
            del self._searches[next(iter(self._searches))]
        decoding = self._users[search] = SphinxDecoding(grammar, search, interpret or interpreter_of(grammar))
        return decoding

    def dictate(self, language_model: Path | None = None) -> Decoding:
        from dialog.speech.dictation import start_dictation

        return start_dictation(self._lexicon, language_model)


class SphinxDecoding:
    def __init__(self, grammar: Grammar, search: Search, interpret: Interpreter) -> None:
        self._grammar, self._interpret = grammar, interpret
        self._search = search
        self._detector = VoiceDetector()
        self._front_end = FrontEnd()
        self._batch: list[Samples] = []
        self._times: list[int] = []  # where each frame that was kept lies in the audio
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
        return " ".join(segment.word for segment in self._search.best_path())

    def feed(self, samples: Samples) -> None:
        if self.finished:
            return
        for stretch in self._detector.feed(samples):
            self._hear(stretch)

    def finish(self) -> Recognition:
        if self._result is None:
            self._result = self._conclude() if self.speech_started else Recognition("noinput")
        return self._result

    def _hear(self, stretch: Stretch) -> None:
        self._batch.append(stretch.samples)
        self._times += range(stretch.start, stretch.start + len(stretch.samples), FRAME_STEP)
        if stretch.paused or sum(map(len, self._batch)) >= _BATCH:
            self._search.feed(self._front_end.feed(np.concatenate(self._batch), flush=stretch.paused))
            self._batch.clear()

    def _conclude(self) -> Recognition:
        self._hear(self._detector.finish())
        self._search.stop()
        spoken = self._search.best_path()
        text = " ".join(segment.word for segment in spoken)
        meaning = self._interpret(text) if any(segment.known for segment in spoken) else NO_MEANING
        if meaning is NO_MEANING:
            return Recognition("nomatch")
        fit = self._fit(spoken)
        if confidence(fit) < MIN_CONFIDENCE:  # rivals could only lower it
            return Recognition("nomatch")
        rivals = find_rivals(self._grammar, self._search, spoken, meaning)
        probability = confidence(fit, rivals)
        if probability < MIN_CONFIDENCE:
            return Recognition("nomatch")
        words = tuple(
            Word(word, max(0, self._times[start]) / RATE, (self._times[end - 1] + FRAME_STEP) / RATE)
            for word, start, end in spoken
        )
        return recognition_of(
            [Alternative(text, probability, meaning), *alternatives(probability, rivals)], words
        )

    def _fit(self, spoken: list[Segment]) -> Fit:
        runs = [list(run) for known, run in groupby(spoken, lambda segment: segment.known) if known]
        words = [segment for run in runs for segment in run]
        word_frames = sum(segment.frames for segment in words)
        # A wildcard excuses only half of what it takes: a word amid unknown speech is often a piece of it.
        excused = _USUAL_SILENT_FRAMES + sum(segment.frames for segment in spoken if not segment.known) / 2
        run_frames = sum(run[-1].end - run[0].start for run in runs)
        return Fit(
            shortfall=sum(map(self._search.shortfall, runs)) / math.sqrt(run_frames),
            coverage=word_frames / max(word_frames, len(self._times) - excused),
            slowest_pace=max(s.frames / (len(self._search.sounds[s.word][0]) + 1) for s in words),
        )


def _check_audible(grammar: Grammar) -> None:
    if grammar.mode == "dtmf":
        raise InputError("this is a grammar of keys (DTMF), so speech cannot match it; try `voxdialog parse`")
    if grammar.language and not re.match(r"eng?\b|en_|english", grammar.language, re.IGNORECASE):
        raise InputError(f"the grammar is in '{grammar.language}', but the sphinx engine hears English only")
