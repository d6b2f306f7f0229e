"""Fits the sphinx engine's confidence on half of the speakers, reports on the others, then fits on all.

python benchmarks/calibrate_sphinx.py [--every N]

The last lines are the constants for dialog/speech/sphinx/confidence.py.
"""

import argparse
import json
import os
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dialog import Conversation, load_flow
from dialog.call.turns import interpreter_for
from dialog.grammar import load_grammar
from dialog.speech.audio import read_audio
from dialog.speech.recognizer import MIN_CONFIDENCE
from dialog.speech.sphinx import SphinxRecognizer
from dialog.speech.sphinx.confidence import Evidence, Signs

CORPORA = Path(os.environ.get("VOXDIALOG_CORPORA", Path(__file__).parents[2] / "shared"))
SNRS = range(6, 25, 3)
# A name for the trials, their grammar, their recordings, and a step through those.
SETS = [
    ("coffee", "coffee", "coffee", 7),
    ("noise", "coffee", "coffee", 1),
    ("flow", "coffee", "coffee", 3),
    ("commands", "commands", "commands", 1),
    ("digits", "digits", "digits", 1),
    ("phone-digits", "phone-digits", "phone-digits", 2),
    ("dates", "dates", "dates", 1),
    ("letters", "letters", "letters", 2),
    ("off-topic", "commands", "wake", 8),
    ("off-topic", "digits", "wake", 7),
    ("off-topic", "digits", "coffee", 15),
    ("off-topic", "letters", "wake", 9),
    ("off-topic", "dates", "letters", 9),
    ("off-topic", "commands", "phone-digits", 23),
]
RIDGE = 0.1

Numbers = NDArray[np.float64]


class Trial(NamedTuple):
    group: str
    half: int
    in_grammar: bool
    evidence: Evidence | None
    right: list[bool]  # for each guess


def run_trials(every: int, scratch: Path) -> Iterator[Trial]:
    sys.path.append(str(CORPORA / "score"))
    from speech import agrees, with_noise  # the scorer's own rules

    recognizer = SphinxRecognizer()
    for group, topic, recordings, step in SETS:
        folder = CORPORA / "speech" / recordings
        dates = topic == "dates"
        grammar = load_grammar("builtin:grammar/date" if dates else folder.with_name(topic) / "grammar.jsgf")
        interpret = None
        if group == "flow":
            *_, listen = Conversation(load_flow(flow_of(folder, scratch))).respond(None)
            grammar, interpret = listen.grammar, interpreter_for(listen)
        for number, line in enumerate((folder / "cases.jsonl").read_text().splitlines()[:: step * every]):
            case = json.loads(line)
            file = (folder / case["audio"]).resolve()
            half = zlib.crc32(speaker_of(case).encode()) % 2
            decoding = recognizer.listen(grammar, interpret)
            decoding.feed(
                read_audio(with_noise(file, SNRS[number % len(SNRS)], scratch) if group == "noise" else file)
            )
            decoding.finish()
            meaning = case["meaning"] if topic == recordings else None
            guesses = decoding.evidence.guesses if decoding.evidence else []
            right = [meaning is not None and agrees(guess.meaning, meaning, dates) for guess in guesses]
            yield Trial(group, half, meaning is not None, decoding.evidence, right)


def flow_of(folder: Path, scratch: Path) -> Path:
    """A form with the slots and values of a set's labels, and no sentence patterns."""
    frames = [json.loads(line)["meaning"] or {} for line in (folder / "cases.jsonl").read_text().splitlines()]
    names = sorted({name for frame in frames for name in frame})
    slots = {name: {"type": sorted({frame[name] for frame in frames if name in frame})} for name in names}
    file = scratch / "flow.yaml"
    file.write_text(json.dumps({"flows": {"main": [{"form": {"ask": "Yes?", "slots": slots}}]}}))
    return file


def speaker_of(case: dict[str, Any]) -> str:
    """Or the recording, where the set does not say."""
    name = Path(case["audio"]).stem
    return case.get("speaker") or (name.split("_")[1] if "_nohash_" in name else name)


def fit(trials: list[Trial]) -> tuple[Numbers, float]:
    """The weights and the margin scale under which the best guesses' fates are likeliest."""
    heard = [(trial.evidence, trial.right[0]) for trial in trials if trial.evidence]
    signs, right = (
        np.array([evidence.signs for evidence, _ in heard]),
        np.array([right for _, right in heard]),
    )
    fits = []
    for scale in range(2, 21):
        share = np.array([evidence.shares(scale)[0] for evidence, _ in heard])
        weights = np.zeros(signs.shape[1])
        for _ in range(60):  # Fisher scoring
            fitting = 1 / (1 + np.exp(-(signs @ weights).clip(-20, 20)))
            chance = fitting * share
            leverage = (1 - fitting) / (1 - chance)
            information = (signs.T * leverage * chance * (1 - fitting)) @ signs + RIDGE * np.eye(len(weights))
            weights += (
                np.linalg.solve(information, signs.T @ ((right - chance) * leverage) - RIDGE * weights) / 2
            )
        fits.append((np.log(np.where(right, chance, 1 - chance)).sum(), scale, weights))
    _, scale, weights = max(fits)
    return weights, scale


def report(trials: list[Trial]) -> None:
    """Each half of the speakers is judged by the weights of the other."""
    fits = [fit([trial for trial in trials if trial.half != half]) for half in (0, 1)]

    def confidence(trial: Trial) -> float:
        weights, scale = fits[trial.half]
        return (
            trial.evidence.shares(scale)[0] / (1 + np.exp(-weights @ trial.evidence.signs))
            if trial.evidence
            else 0
        )

    for group in dict.fromkeys(trial.group for trial in trials):
        own = [trial for trial in trials if trial.group == group]
        chance = np.array([confidence(trial) for trial in own])
        known, right = np.array([(trial.in_grammar, trial.right[:1] == [True]) for trial in own]).T
        taken, sure = chance >= MIN_CONFIDENCE, chance >= 0.9
        rates = {
            "best guess right": right[known],
            "right": (right & taken)[known],
            "false accepts": taken[~known],
            "sure": sure[known],
            "sure but wrong": ~right[sure],
        }
        print(
            f"{group}:",
            ", ".join(f"{name} {hits.sum()}/{len(hits)}" for name, hits in rates.items() if len(hits)),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="take every Nth recording")
    with TemporaryDirectory() as scratch:
        trials = list(run_trials(parser.parse_args().every, Path(scratch)))
    report(trials)
    weights, scale = fit(trials)
    print(f"WEIGHTS = {Signs(*weights.round(2).tolist())}\nMARGIN_SCALE = {scale}")


if __name__ == "__main__":
    main()
