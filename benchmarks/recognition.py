"""Accuracy and CPU time of `voxdialog recognize` beside plain PocketSphinx, and the quality of guessed words.

python benchmarks/recognition.py [--every N] [SET]...
"""

import argparse
import json
import os
import random
import subprocess
import sys
from pathlib import Path

from pocketsphinx import get_model_path

from dialog.speech.lexicon import look_up
from dialog.speech.phonemes import from_spelling

CORPORA = Path(os.environ.get("VOXDIALOG_CORPORA", Path(__file__).parents[2] / "shared"))
SETS = {name: [name] for name in ("coffee", "commands", "digits", "phone-digits", "dates", "letters")}
SETS["noise"] = ["coffee", "--snr", "6", "9", "12", "15", "18", "21", "24"]
ENGINES = {
    "sphinx": f"{sys.executable} -m dialog",
    "neural": f"{sys.executable} -m dialog",
    "plain": f"{sys.executable} {CORPORA / 'score/plain_pocketsphinx.py'}",
}
BEYOND_PLAIN = {"dates", "letters"}  # it has no built-in grammars, and takes minutes on a loop of letters


def score(command: str, folder: str, *options: str) -> dict[str, float]:
    scorer = [sys.executable, CORPORA / "score/speech.py", CORPORA / "speech" / folder, *options]
    done = subprocess.run(scorer, env=os.environ | {"VOXDIALOG": command}, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def guessed_exactly(count: int = 3000) -> float:
    """The share of dictionary words whose guess is, phone for phone, one of the dictionary's."""
    lines = Path(get_model_path("en-us/cmudict-en-us.dict")).read_text("utf-8").splitlines()
    words = [word for line in lines if (word := line.split()[0]).isalpha()]
    return sum(from_spelling(word) in look_up(word) for word in random.Random(1).sample(words, count)) / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", metavar="SET", default=list(SETS), help=", ".join(SETS))
    parser.add_argument("--every", default="1", help="take every Nth recording")
    arguments = parser.parse_args()
    print(f"guessed pronunciations that are exact: {guessed_exactly():.1%}")
    for name in arguments.sets:
        for engine, command in ENGINES.items():
            options = ["--engine", engine] if engine == "neural" else []
            if engine != "plain" or name not in BEYOND_PLAIN:
                print(
                    name,
                    engine,
                    score(command, *SETS[name], "--every", arguments.every, *options),
                    flush=True,
                )


if __name__ == "__main__":
    main()
