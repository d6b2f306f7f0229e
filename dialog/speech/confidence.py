"""From a search's paths to a result."""

import math
from collections.abc import Iterable

from dialog.grammar import ANY_WORD, Grammar
from dialog.speech.recognizer import MAX_CONFIDENCE, MIN_CONFIDENCE, Recognition, Word
from dialog.speech.sphinx_search import Segment


def judge(
    grammar: Grammar, path: list[Segment], rivals: Iterable[tuple[str, float]], words: tuple[Word, ...]
) -> Recognition:
    text = " ".join(word.word for word in words)
    known = [segment for segment in path if segment.word not in ("", ANY_WORD)]
    parse = grammar.parse(text) if known else None
    if parse is None:
        return Recognition("nomatch")
    misfit = sum(segment.misfit for segment in known) / sum(s.end - s.start for s in known)
    confidence = MAX_CONFIDENCE / (1 + math.exp(min(50, 3 * (misfit - 4.8))))
    if confidence < MIN_CONFIDENCE:
        return Recognition("nomatch")
    return Recognition("match", text, parse.meaning, confidence, (), words)
