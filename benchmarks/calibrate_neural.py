"""Fits the neural engine's confidence weights on half of the speakers, and checks them on the other half.

python benchmarks/calibrate_neural.py CACHE_FOLDER

The last line has the weights for dialog/speech/neural/confidence.py, fitted on all speakers. The corpora have
no speech that only just misses a grammar, so some orders are also tried against one that lacks their drink.
"""

import json
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
import torch
from recognition import CORPORA

from dialog import load_grammar, read_grammar
from dialog.speech.audio import read_audio
from dialog.speech.detection import VoiceDetector
from dialog.speech.lexicon import Lexicon
from dialog.speech.neural import acoustics, confidence
from dialog.speech.neural.letter_graph import LetterGraph
from dialog.speech.neural.search import Search
from dialog.speech.neural.spelling import Speller
from dialog.speech.neural.utterance import Utterance
from dialog.speech.recognizer import MIN_CONFIDENCE, interpreter_of

sys.path.append(str(CORPORA / "score"))
from speech import agrees, with_noise

SETS = {
    "commands": 1,
    "phone-digits": 2,
    "dates": 1,
    "noise": 1,
    "digits": 1,
    "letters": 2,
    "coffee": 2,
}  # every Nth
RATIOS = [6, 9, 6, 12, 9, 15]  # dB
DRINKS = ["americano", "cappuccino", "espresso", "latte", "mocha"]
MOST = 10


class Cached:
    def __init__(self, folder):
        self.model, self.folder = acoustics.load_model(acoustics.DEFAULT_MODEL, "cpu"), Path(folder)
        self.tokens, self.blank = self.model.tokens, self.model.blank
        self.folder.mkdir(exist_ok=True)

    def scores(self, samples):
        path = self.folder / f"{zlib.crc32(samples.tobytes())}.npy"
        if not path.exists():
            np.save(path, self.model.scores(samples))
        return np.load(path)


def listener(grammar, model):
    speller = Speller(grammar, Lexicon(), set("".join(model.tokens)))
    search = Search(LetterGraph(grammar.word_graph, speller, model.tokens), model)
    return lambda scores: confidence.by_meaning(search.sentences(scores), interpreter_of(grammar))


def trials(model):
    """Each is a set, a speaker, whether it is in the grammar, and pairs of a sentence and its rightness."""
    coffee = (CORPORA / "speech/coffee/grammar.jsgf").read_text()
    without = {drink: listener(read_grammar(coffee.replace(drink, "<VOID>")), model) for drink in DRINKS}
    for name, every in SETS.items():
        folder = CORPORA / "speech" / name.replace("noise", "coffee")
        listen = listener(
            load_grammar("builtin:grammar/date" if name == "dates" else folder / "grammar.jsgf"), model
        )
        cases = list(enumerate(map(json.loads, (folder / "cases.jsonl").read_text().splitlines())))
        for number, case in cases[::every]:
            with tempfile.TemporaryDirectory() as scratch:
                path = (folder / case["audio"]).resolve()
                samples = read_audio(
                    with_noise(path, RATIOS[number % 6], Path(scratch)) if name == "noise" else path
                )
            detector, meaning = VoiceDetector(), case["meaning"]
            stretches = [*detector.feed(samples), detector.finish()]
            scores = Utterance(stretches, model).scores if detector.speech_started else None
            speaker = case.get("speaker") or path.stem.split("_")[name == "commands"]
            found = [] if scores is None else listen(scores)
            yield (
                name,
                speaker,
                bool(meaning),
                [(s, bool(meaning) and agrees(m, meaning, name == "dates")) for s, m in found],
            )
            if isinstance(meaning, dict) and found and meaning["coffeeDrink"] in without and number % 4 == 0:
                yield (
                    "near misses",
                    speaker,
                    False,
                    [(s, False) for s, _ in without[meaning["coffeeDrink"]](scores)],
                )


def main():
    everything = list(trials(Cached(sys.argv[1])))
    rows = [row for row in everything if row[3]]
    gaps = torch.tensor(
        [([f[0][0].score - s.score for s, _ in f] + [1e3] * MOST)[:MOST] for *_, f in rows]
    ).float()
    signs = torch.tensor([confidence.signs(found[0][0]) for *_, found in rows]).float()
    truth = (
        torch.tensor([[*([right for _, right in f] + [False] * MOST)[:MOST], True] for *_, f in rows])
        .int()
        .argmax(1)
    )
    halves = torch.tensor([zlib.crc32(speaker.encode()) % 2 for _, speaker, *_ in rows])
    # Taking a stray word for a command does more harm than asking again.
    stakes = torch.tensor(
        [1.0 if known else 3.0 if name == "commands" else 1.0 for name, _, known, _ in rows]
    )

    def log_odds(weights):
        return torch.cat([-gaps * weights[0], (signs @ weights[1:])[:, None]], 1)

    def fit(chosen):
        weights = torch.tensor([1.0] + [0.0] * signs.shape[1], requires_grad=True)
        optimiser = torch.optim.LBFGS([weights], max_iter=300, line_search_fn="strong_wolfe")

        def loss():
            optimiser.zero_grad()
            losses = torch.nn.functional.cross_entropy(log_odds(weights), truth, reduction="none")
            total = (losses * stakes)[chosen].sum() + 0.1 * weights.square().sum()
            total.backward()
            return total

        optimiser.step(loss)
        return weights.detach()

    held_out = torch.where((halves == 0)[:, None], log_odds(fit(halves == 1)), log_odds(fit(halves == 0)))
    chances = held_out.softmax(1)[:, 0].tolist()
    for name in dict.fromkeys(row[0] for row in everything):
        own = [(k, found[0][1], p) for (n, _, k, found), p in zip(rows, chances, strict=True) if n == name]
        own += [(known, False, 0) for n, _, known, found in everything if n == name and not found]
        figures = {
            "right": [right and p >= MIN_CONFIDENCE for known, right, p in own if known],
            "false accepts": [p >= MIN_CONFIDENCE for known, _, p in own if not known],
            "sure": [p >= 0.9 for known, _, p in own if known],
            "sure but wrong": [not right for _, right, p in own if p >= 0.9],
        }
        print(f"{name:13}", ", ".join(f"{k} {np.mean(v):.1%} of {len(v)}" for k, v in figures.items() if v))
    print([round(weight, 2) for weight in fit(halves >= 0).tolist()])


if __name__ == "__main__":
    main()
