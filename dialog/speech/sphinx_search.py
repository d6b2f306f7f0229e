"""A word graph as a PocketSphinx search, and what that search finds."""

import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from pocketsphinx import Decoder, FsgModel

from dialog.grammar import ANY_WORD, Grammar, WordGraph
from dialog.speech.cepstra import Frames
from dialog.speech.lexicon import Lexicon
from dialog.speech.phonemes import PHONES

# Costs are in nats of acoustic log-likelihood.
_GRAMMAR_WEIGHT = 6.5
_WORD_COST = 10.0
_SILENCE_COST = 5.0
_NOISE_COST = 30.0
_UNKNOWN_WORD_COST = 20.0
_UNKNOWN_PHONE_COST = 10.0
_SETTINGS = {"beam": 1e-60, "pbeam": 1e-60, "wbeam": 1e-30, "compallsen": True, "wip": 1.0}
_MAX_PATHS = 40
_SCORE_UNIT = 1024  # PocketSphinx shifts its log scores right by ten bits

# As fillers, phones are modelled without context, so that a loop over them is cheap.
_UNKNOWN_PHONES = {f"[{phone}]": phone for phone in PHONES}
_FILLERS = {"<s>": "SIL", "</s>": "SIL", "<sil>": "SIL", "[NOISE]": "+NSN+"} | _UNKNOWN_PHONES


class Segment(NamedTuple):
    """A word, or "" for silence and noise. `misfit` is how far it scores below the best sound of each frame."""

    word: str
    start: int
    end: int
    misfit: float


class Search:
    """Decodes one utterance at a time."""

    def __init__(self, grammar: Grammar, lexicon: Lexicon) -> None:
        graph = grammar.word_graph
        # Numbered names keep a grammar's spelling out of PocketSphinx's syntax.
        self._words = {f"w{number}": word for number, word in enumerate(sorted(graph.words - {ANY_WORD}))}
        self._decoder = _new_decoder()
        for name, word in self._words.items():
            for number, phones in enumerate(lexicon.pronounce(word, grammar.pronunciations.get(word, ())), 1):
                self._decoder.add_word(f"{name}({number})" if number > 1 else name, " ".join(phones), False)
        self._decoder.add_fsg("grammar", self._network(graph))
        self._decoder.activate_search("grammar")
        self._running = False

    def start(self) -> None:
        self.stop()
        self._decoder.start_utt()
        self._running = True

    def feed(self, cepstra: Frames) -> None:
        self._decoder.process_cep(cepstra.astype(np.float32).tobytes())

    def stop(self) -> None:
        if self._running:
            self._decoder.end_utt()
            self._running = False

    def best_path(self) -> list[Segment]:
        """After `stop`, empty unless the path is a whole sentence."""
        path: list[Segment] = []
        for found in self._decoder.seg() or ():
            if found.word == "(NULL)":
                continue
            name = found.word.partition("(")[0]
            word = ANY_WORD if name in _UNKNOWN_PHONES else self._words.get(name, "")
            segment = Segment(word, found.start_frame, found.end_frame + 1, -_nats(found.ascore))
            if word == ANY_WORD and path and path[-1].word == ANY_WORD:
                before = path.pop()
                segment = segment._replace(start=before.start, misfit=before.misfit + segment.misfit)
            path.append(segment)
        return path

    def rivals(self) -> Iterator[tuple[str, float]]:
        """Texts from the lattice with their log scores. They repeat, and need not be whole sentences."""
        for found in islice(self._decoder.nbest() or (), _MAX_PATHS):
            if found and found.hypstr:
                yield " ".join(self._words[name] for name in found.hypstr.split()), _nats(found.score)

    def _network(self, graph: WordGraph) -> FsgModel:
        logmath = self._decoder.logmath
        final = len(graph.arcs)
        wild_targets = sorted({arc.target for arcs in graph.arcs for arc in arcs if arc.word == ANY_WORD})
        loops = {target: final + 1 + number for number, target in enumerate(wild_targets)}
        network = FsgModel("grammar", logmath, 1.0, final + 1 + len(loops))
        network.set_start_state(0)
        network.set_final_state(final)
        ids = {word: network.word_add(name) for name, word in self._words.items()}

        def score(cost: float) -> int:
            return int(logmath.ln_to_log(-cost))

        for state, arcs in enumerate(graph.arcs):
            for word, target, cost in arcs:
                cost *= _GRAMMAR_WEIGHT
                if word == ANY_WORD:
                    network.null_trans_add(state, loops[target], score(cost + _UNKNOWN_WORD_COST))
                else:
                    network.trans_add(state, target, score(cost + _WORD_COST), ids[word])
            network.add_silence("<sil>", state, math.exp(-_SILENCE_COST))
            network.add_silence("[NOISE]", state, math.exp(-_NOISE_COST))
        for state, cost in graph.finals.items():
            network.null_trans_add(state, final, score(cost * _GRAMMAR_WEIGHT))
        # PocketSphinx never takes two null transitions in a row, so a loop yields at least one phone.
        for target, loop in loops.items():
            for name in _UNKNOWN_PHONES:
                network.add_silence(name, loop, math.exp(-_UNKNOWN_PHONE_COST))
            network.null_trans_add(loop, target, 0)
            if target in graph.finals:
                network.null_trans_add(loop, final, score(graph.finals[target] * _GRAMMAR_WEIGHT))
        return network


def _new_decoder() -> Decoder:
    with TemporaryDirectory() as folder:
        fillers = Path(folder, "fillers.dict")
        fillers.write_text("".join(f"{name} {phone}\n" for name, phone in _FILLERS.items()))
        decoder = Decoder(
            lm=None, dict=None, fdict=str(fillers), fsgusefiller=False, bestpath=False, loglevel="FATAL",
            **_SETTINGS,
        )  # fmt: skip
    decoder.config["cmn"] = "none"  # set late, because the model's own settings override the arguments
    decoder.reinit_feat()
    return decoder


def _nats(score: float) -> float:
    return math.log(max(score, 1e-300)) * _SCORE_UNIT
