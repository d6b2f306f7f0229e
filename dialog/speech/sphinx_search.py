"""PocketSphinx at work: finding the best sentence as audio arrives, then putting it to the test."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from pocketsphinx import Decoder, FsgModel

from dialog.grammar import ANY_WORD, Grammar
from dialog.speech.cepstra import Frames
from dialog.speech.lexicon import Lexicon
from dialog.speech.phonemes import Phones
from dialog.speech.sphinx_network import FILLERS, UNKNOWN_PHONES, build_network

_SENTENCE_SETTINGS = {"beam": 1e-70, "pbeam": 1e-70, "wbeam": 1e-40, "wip": 1.0}
_RIVAL_SETTINGS = {"beam": 1e-45, "pbeam": 1e-45, "wbeam": 1e-45}
# The sentence must survive however far behind it falls. `ds` picks Gaussians on every other frame only.
_SHORTFALL_SETTINGS = {"beam": 1e-300, "pbeam": 1e-300, "wbeam": 1e-300, "ds": 2}
_FREE_PHONE_PROBABILITY = 0.5  # PocketSphinx raises it to the power of 6.5
_SLACK_FRAMES = 2
_SCORE_UNIT = 1024  # PocketSphinx shifts its log scores right by ten bits


class Segment(NamedTuple):
    """A word between two frames."""

    word: str
    start: int
    end: int

    @property
    def known(self) -> bool:
        return self.word != ANY_WORD

    @property
    def frames(self) -> int:
        return self.end - self.start


class Search:
    """Decodes one utterance at a time."""

    def __init__(self, grammar: Grammar, lexicon: Lexicon) -> None:
        graph = grammar.word_graph
        self.sounds = {
            word: lexicon.pronounce(word, grammar.pronunciations.get(word, ()))
            for word in sorted(graph.words - {ANY_WORD})
        }
        # Numbered names keep a grammar's spelling out of PocketSphinx's syntax.
        self._names = {word: f"w{number}" for number, word in enumerate(self.sounds)}
        dictionary = {name: self.sounds[word] for word, name in self._names.items()}
        lengths = {word: len(ways[0]) for word, ways in self.sounds.items()}
        self._decoder = _new_decoder(dictionary, _SENTENCE_SETTINGS)
        self._decoder.add_fsg("grammar", build_network(graph, self._names, lengths, self._decoder.logmath))
        self._decoder.activate_search("grammar")
        self._names[""] = "nothing"
        self._words = {name: word for word, name in self._names.items()}
        self._rival_decoder = _new_decoder(dictionary | {"nothing": [("SIL",)]}, _RIVAL_SETTINGS)
        self._shortfall_decoder = _new_decoder(dictionary, _SHORTFALL_SETTINGS)
        self._heard: list[Frames] = []
        self._running = False

    def start(self) -> None:
        self.stop()
        self._heard = []
        self._decoder.start_utt()
        self._running = True

    def feed(self, cepstra: Frames) -> None:
        if len(cepstra):
            self._heard.append(cepstra)
            self._decoder.process_cep(cepstra.astype(np.float32).tobytes())

    def stop(self) -> None:
        if self._running:
            self._decoder.end_utt()
            self._running = False

    def best_path(self) -> list[Segment]:
        """After `stop`, empty unless the path is a whole sentence."""
        path: list[Segment] = []
        for found in self._decoder.seg() or ():
            name = found.word.partition("(")[0]
            word = ANY_WORD if name in UNKNOWN_PHONES else self._words.get(name)
            if word:
                goes_on = word == ANY_WORD and path and not path[-1].known
                path.append(
                    Segment(word, path.pop().start if goes_on else found.start_frame, found.end_frame + 1)
                )
        return path

    def closest_rival(self, segment: Segment, rivals: Sequence[str]) -> tuple[str, float] | None:
        """The rival that best fits the segment's audio, and by how many nats it loses. "" is no word at all.

        PocketSphinx's lattices would tell this too, but they can take minutes to build.
        """
        start, own_end, rivals_end = range(3)
        arcs = [(start, rivals_end, 1.0, self._names[word]) for word in rivals]
        arcs.append((start, own_end, 1.0, self._names[segment.word]))
        span = slice(max(0, segment.start - _SLACK_FRAMES), segment.end + _SLACK_FRAMES)
        network = self._rival_decoder.create_fsg("contest", start, rivals_end, arcs)
        found = self._contest(self._rival_decoder, network, span)
        return (self._words[found[0]], found[1]) if found else None

    def shortfall(self, words: Sequence[Segment]) -> float:
        """By how many nats a free choice of phones and noises beats these words, on their stretch."""
        end, loop = len(words), len(words) + 1
        arcs = [(index, index + 1, 1.0, self._names[segment.word]) for index, segment in enumerate(words)]
        network = self._shortfall_decoder.create_fsg("contest", 0, end, [*arcs, (0, loop, 1.0)])
        for name in (*UNKNOWN_PHONES, "[NOISE]"):
            network.add_silence(name, loop, _FREE_PHONE_PROBABILITY)
        found = self._contest(self._shortfall_decoder, network, slice(words[0].start, words[-1].end))
        return found[1] if found else math.inf

    def _contest(self, decoder: Decoder, network: FsgModel, span: slice) -> tuple[str, float] | None:
        """The best path to the final state, and how far it is behind the best path to any state.

        Scores are relative to the sounds that a search has in play, so only those of one search compare.
        """
        network.add_silence("<sil>", -1, 0.01)
        decoder.add_fsg("contest", network)
        decoder.activate_search("contest")
        if len(self._heard) > 1:
            self._heard = [np.concatenate(self._heard)]
        decoder.start_utt()
        decoder.process_cep(self._heard[0][span].astype(np.float32).tobytes(), full_utt=True)
        best = _path_score(decoder)  # until the utterance is ended, a path may stop anywhere
        decoder.end_utt()
        final = decoder.hyp()
        return (final.hypstr, max(0, best - _path_score(decoder))) if final else None


def _path_score(decoder: Decoder) -> float:
    return sum(_nats(segment.ascore) + _nats(segment.lscore) for segment in decoder.seg() or ())


def _new_decoder(dictionary: Mapping[str, list[Phones]], settings: Mapping[str, float]) -> Decoder:
    with TemporaryDirectory() as folder:
        fillers = Path(folder, "fillers.dict")
        fillers.write_text("".join(f"{name} {phone}\n" for name, phone in FILLERS.items()))
        decoder = Decoder(
            lm=None, dict=None, fdict=str(fillers), fsgusefiller=False, bestpath=False, loglevel="FATAL",
            **settings,
        )  # fmt: skip
    decoder.config["cmn"] = "none"  # set late, because the model's own settings override the arguments
    decoder.reinit_feat()
    for name, ways in dictionary.items():
        for number, phones in enumerate(ways, 1):
            decoder.add_word(f"{name}({number})" if number > 1 else name, " ".join(phones), False)
    return decoder


def _nats(score: float) -> float:
    return math.log(max(score, 1e-300)) * _SCORE_UNIT
