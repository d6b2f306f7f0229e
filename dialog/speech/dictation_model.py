"""N-gram language models in ARPA format."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from pocketsphinx import Config, LogMath, NGramModel

from dialog.errors import InputError, Location, decode, read_file

MAX_MEGABYTES = 100
MAX_ORDER = 5
START, END = "<s>", "</s>"

_Ngrams = dict[str, tuple[float, float]]  # by its words: the log probability, and the back-off weight


class LanguageModel:
    """Its words are in lower case."""

    def __init__(self, orders: Sequence[_Ngrams]) -> None:
        self.order = len(orders)
        self.words = frozenset(word for word in orders[0] if not word.startswith(("<", "[")))
        self.beginnings = frozenset(word[:end] for word in self.words for end in range(len(word) + 1))
        self._logs = LogMath()
        with TemporaryDirectory() as folder:
            clean = Path(folder, "model.arpa")
            clean.write_text(_as_arpa(orders), "utf-8")
            self.ngrams = NGramModel(Config(lm=None), self._logs, str(clean))

    def log_probability(self, word: str, history: Sequence[str]) -> float:
        """In nats, for one of `words` or `END`, after the words of a sentence so far."""
        latest_first = [word, *reversed(history[-self.order :]), START][: self.order]
        return float(self._logs.log_to_ln(self.ngrams.prob(latest_first)))


@lru_cache(maxsize=4)
def load_language_model(path: Path) -> LanguageModel:
    """The file is checked here, because PocketSphinx names no line and can crash on a broken one."""
    file = str(path)
    declared: list[int] = []
    found: list[int] = []
    orders: list[_Ngrams] = []
    lines = enumerate(map(str.strip, decode(read_file(path, MAX_MEGABYTES), "utf-8", file).splitlines()), 1)
    if not any(line.lower() == "\\data\\" for _, line in lines):
        raise InputError("this is not a language model in ARPA format: it has no \\data\\", Location(file))
    for number, line in ((number, line.lower()) for number, line in lines if line):
        if line == "\\end\\":
            break
        if line == f"\\{len(orders) + 1}-grams:":
            orders.append({})
            found.append(0)
        elif orders:
            _add_ngram(line, orders, Location(file, number))
            found[-1] += 1
        elif count := re.fullmatch(r"ngram\s+\d+\s*=\s*(\d{1,12})", line):
            declared.append(int(count[1]))
        else:
            raise InputError("expected a count such as 'ngram 1=20', or \\1-grams:", Location(file, number))
    if found != declared:
        raise InputError(f"the header counts {declared} n-grams, but the file has {found}", Location(file))
    while orders and not orders[-1]:
        orders.pop()
    if len(orders) > MAX_ORDER:
        raise InputError(f"the model's order is above the limit of {MAX_ORDER}", Location(file))
    if not (orders and all(orders) and {START, END} < orders[0].keys()):
        raise InputError(f"the model needs {START}, {END}, a word, and n-grams of each order", Location(file))
    return LanguageModel(orders)


def _add_ngram(line: str, orders: list[_Ngrams], where: Location) -> None:
    order, (first, *rest) = len(orders), line.split()
    words = rest[:order]
    try:
        probability, backoff = map(float, [first, *(rest[order:] or ["0"])])
    except ValueError:
        probability = backoff = math.nan
    if len(words) < order or not (probability <= 0 and backoff < math.inf):
        raise InputError(f"expected a log probability, a {order}-gram and perhaps a back-off weight", where)
    for word in words if order > 1 else ():
        if word not in orders[0]:
            raise InputError(f"'{word}' is not among the 1-grams", where)
    # Of words that differ only in case, the likeliest counts.
    key, entry = " ".join(words), (max(probability, -99), max(backoff, -99))
    orders[-1][key] = max(entry, orders[-1].get(key, entry))


def _as_arpa(orders: Sequence[_Ngrams]) -> str:
    lines = ["\\data\\", *(f"ngram {order}={len(ngrams)}" for order, ngrams in enumerate(orders, 1))]
    for order, ngrams in enumerate(orders, 1):
        lines.append(f"\n\\{order}-grams:")
        for words, (probability, backoff) in ngrams.items():
            lines.append(f"{probability} {words} {backoff if order < len(orders) else ''}")
    return "\n".join([*lines, "\n\\end\\\n"])
