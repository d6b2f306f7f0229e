"""CPU time and memory of the neural engine beside the same model under plain transformers, on one thread.

python benchmarks/neural.py
"""

import json
import os
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from matching import names
from recognition import CORPORA

from dialog import load_grammar, load_recognizer, read_grammar, recognize
from dialog.speech.audio import RATE, read_audio
from dialog.speech.detection import VoiceDetector

COFFEE = CORPORA / "speech/coffee"
ORDERS = 10


def speech_in(samples):
    detector = VoiceDetector()
    return np.concatenate([stretch.samples for stretch in (*detector.feed(samples), detector.finish())])


def neural(grammar=None, engine="neural"):
    grammar, recognizer = grammar or load_grammar(COFFEE / "grammar.jsgf"), load_recognizer(engine)
    return lambda samples: recognize(grammar, samples, recognizer)


def neural_with_10000_names(engine="neural"):
    return neural(
        read_grammar(f"public <r> = (can i (get | have) | i want) a ({' | '.join(names(10_000))});"), engine
    )


def sphinx_with_10000_names():
    return neural_with_10000_names("sphinx")


def transformers_on_the_speech():
    run = transformers_on_the_file()
    return lambda samples: run(speech_in(samples))


def transformers_on_the_file():
    import torch
    from transformers import AutoFeatureExtractor, AutoModelForCTC

    name = "nvidia/parakeet-ctc-0.6b"
    features, model = (
        AutoFeatureExtractor.from_pretrained(name),
        AutoModelForCTC.from_pretrained(name, dtype="float32"),
    )
    return torch.inference_mode()(
        lambda x: model(**features(x / 32768, sampling_rate=RATE, return_tensors="pt"))
    )


def measure(system):
    cases = map(json.loads, (COFFEE / "cases.jsonl").read_text().splitlines()[:ORDERS])
    orders = [read_audio(COFFEE / case["audio"]) for case in cases]
    start = time.process_time()
    run = system()
    run(orders[0])
    ready = time.process_time()
    for samples in orders:
        run(samples)
    spent = time.process_time() - ready
    audio, speech = sum(map(len, orders)) / RATE, sum(len(speech_in(samples)) for samples in orders) / RATE
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    rates = f"{spent / audio:.3f} s/s of audio, {spent / speech:.3f} of speech"
    return f"{rates}, start {ready - start:.1f} s, {megabytes:.0f} MB"


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"
    for system in (
        neural,
        transformers_on_the_file,
        transformers_on_the_speech,
        neural_with_10000_names,
        sphinx_with_10000_names,
    ):
        with ProcessPoolExecutor(1) as process:
            print(f"{system.__name__:28}", process.submit(measure, system).result(), flush=True)
