"""Free speech through PocketSphinx, with its own English n-gram model or the designer's."""

import math
from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from pocketsphinx import Decoder

from dialog.errors import InputError
from dialog.speech.audio import RATE, Samples
from dialog.speech.cepstra import FRAME_STEP, FrontEnd
from dialog.speech.detection import FollowsVoice, Stretch
from dialog.speech.dictation_model import load_language_model
from dialog.speech.lexicon import Lexicon
from dialog.speech.recognizer import Recognition, Word, dictation_of

# Lattices would give posteriors, but can take minutes. So a word's chance of being right is a rough
# estimate, from whether the search's second pass keeps what the first one found.
_KEPT_WORD, _CHANGED_WORD = 0.8, 0.5
_SETTINGS = {"bestpath": False, "loglevel": "FATAL", "maxhmmpf": 5000}
_BATCH = RATE * 4 // 10

_idle: WeakKeyDictionary[Lexicon, dict[Path | None, list[Decoder]]] = WeakKeyDictionary()


def start_dictation(lexicon: Lexicon, language_model: Path | None) -> "Dictation":
    idle = _idle.setdefault(lexicon, {}).setdefault(language_model, [])
    return Dictation(idle.pop() if idle else _new_decoder(lexicon, language_model), idle)


class Dictation(FollowsVoice):
    def __init__(self, decoder: Decoder, idle: list[Decoder]) -> None:
        """The decoder joins the `idle` ones when the turn is finished."""
        super().__init__()
        self._decoder, self._idle = decoder, idle
        self._front_end = FrontEnd()
        self._batch: list[Samples] = []
        self._times: list[int] = []  # where each frame that was kept lies in the audio
        self._result: Recognition | None = None
        decoder.start_utt()

    @property
    def partial(self) -> str:
        return self._result.text if self._result else " ".join(word.word for word in self._words())

    def feed(self, samples: Samples) -> None:
        for stretch in () if self._result else self._detector.feed(samples):
            self._hear(stretch)

    def finish(self) -> Recognition:
        if self._result is None:
            if self.speech_started:
                self._hear(self._detector.finish())
            first_pass = self.partial.split()
            self._decoder.end_utt()
            words = self._words() if self.speech_started else []
            confidence = math.prod(_KEPT_WORD if w.word in first_pass else _CHANGED_WORD for w in words)
            self._result = dictation_of(words, confidence) if self.speech_started else Recognition("noinput")
            self._idle.append(self._decoder)
        return self._result

    def _hear(self, stretch: Stretch) -> None:
        self._times.extend(range(stretch.start, stretch.start + len(stretch.samples), FRAME_STEP))
        self._batch.append(stretch.samples)
        if stretch.paused or sum(map(len, self._batch)) >= _BATCH:
            cepstra, self._batch = self._front_end.feed(np.concatenate(self._batch), stretch.paused), []
            if len(cepstra):
                self._decoder.process_cep(cepstra.astype(np.float32).tobytes())

    def _words(self) -> list[Word]:
        times = self._times
        return [
            Word(
                found.word.partition("(")[0],
                max(0, times[found.start_frame]) / RATE,
                (times[found.end_frame] + FRAME_STEP) / RATE,
            )
            for found in (times and self._decoder.seg()) or ()
            if not found.word.startswith(("<", "[", "("))  # silence and noise
        ]


def _new_decoder(lexicon: Lexicon, language_model: Path | None) -> Decoder:
    model = load_language_model(language_model) if language_model else None
    decoder = Decoder(lm=None, dict=None, **_SETTINGS) if model else Decoder(**_SETTINGS)
    decoder.config["cmn"] = "none"  # the front end has done it
    decoder.reinit_feat()
    if model:
        for word in sorted(word for word in model.words if "(" not in word):
            with suppress(InputError):  # models made from text hold punctuation, which nobody says
                for number, phones in enumerate(lexicon.pronounce(word), 1):
                    decoder.add_word(word if number == 1 else f"{word}({number})", " ".join(phones), False)
        decoder.add_lm("dictation", model.ngrams)
        decoder.activate_search("dictation")
    return decoder
