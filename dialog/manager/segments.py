"""Cuts an utterance into the phrases of a vocabulary, and the unknown words between them."""

from collections import defaultdict
from dataclasses import dataclass, field

from dialog.flow.forms import Slot
from dialog.flow.pack import LIST_WORDS, Keyword
from dialog.flow.vocabulary import Reading, SlotPhrase, Vocabulary
from dialog.grammar import Parse
from dialog.grammar.words import split_words

MAX_WORDS = 300
# Each word that a phrase explains scores 1.
_PHRASE_COST = 0.1  # so that "twenty five" is one number and not two
_FILLER_WORTH = 0.01  # so that "go to" does not take the cue from "to Leeds"


@dataclass
class Segment:
    """Some words, with every way to read them. An unknown word has none."""

    words: list[str]
    readings: list[tuple[Reading, Parse]] = field(default_factory=list)
    doubtful: list[tuple[Reading, Parse]] = field(default_factory=list)
    """Readings that count only if nothing else was said."""

    @property
    def keywords(self) -> list[Keyword]:
        return [reading for reading, _ in self.readings if isinstance(reading, Keyword)]

    def phrases(self, kind: str) -> list[tuple[Slot, Parse]]:
        return [(r.slot, parse) for r, parse in self.readings if isinstance(r, SlotPhrase) and r.kind == kind]

    @property
    def is_filler(self) -> bool:
        return bool(self.readings) and all(_is_slight(reading) for reading, _ in self.readings)


def segment(text: str, vocabulary: Vocabulary) -> list[Segment]:
    """The cut that explains the most words with the fewest phrases."""
    words, hesitations = split_words(text), vocabulary.language.hesitations
    if len(words) > MAX_WORDS:
        return []
    if not hesitations.isdisjoint(words) and not _is_keyword(text, vocabulary):  # "uh huh" is one
        words = [word for word in words if word not in hesitations]
    found = _spot(words, vocabulary)

    # For each start, the best score for the rest of the words, and the segment that begins them.
    best: list[tuple[float, Segment]] = [(0.0, Segment([]))] * (len(words) + 1)
    for start in reversed(range(len(words))):
        best[start] = best[start + 1][0], found[start].get(start + 1) or Segment([words[start]])
        for end, candidate in sorted(found[start].items()):
            worth = _FILLER_WORTH if candidate.is_filler else 1
            score = best[end][0] + (end - start - _PHRASE_COST) * worth
            if candidate.readings and score >= best[start][0] - 1e-9:
                best[start] = score, candidate
    segments, position = [], 0
    while position < len(words):
        segments.append(best[position][1])
        position += len(segments[-1].words)

    alone = [each for each in segments if not each.is_filler] or segments
    is_bare = len(words) <= 2 and not {Keyword.A, Keyword.THE} & set(
        segments[0].keywords if words[1:] else ()
    )
    if is_bare and len(alone) == 1 and (not alone[0].readings or (len(segments) == 1 and alone[0].is_filler)):
        alone[0].readings = alone[0].doubtful or alone[0].readings
    return segments


def _is_keyword(text: str, vocabulary: Vocabulary) -> bool:
    parse = vocabulary.phrases.parse(text)
    return bool(parse and any(isinstance(reading, Keyword) for reading in vocabulary.readings[parse.rule]))


def _spot(words: list[str], vocabulary: Vocabulary) -> dict[int, dict[int, Segment]]:
    """By start, and then by end."""
    found: dict[int, dict[int, Segment]] = defaultdict(dict)
    for start, end, parse in vocabulary.phrases.spot(words):
        here = found[start].setdefault(end, Segment(words[start:end]))
        for reading in vocabulary.readings[parse.rule]:
            is_doubtful = (
                isinstance(reading, SlotPhrase)
                and reading.kind == "value"
                and reading.slot.type.is_doubtful(parse)
            )
            (here.doubtful if is_doubtful else here.readings).append((reading, parse))
    # In "in the north american style", the cue "in the" does not get to claim "north".
    spans = [(start, end, here) for start, ends in found.items() for end, here in ends.items()]
    listed = [
        (start, end)
        for start, end, here in spans
        if end - start > 1 and any(not slot.type.is_built_in for slot, _ in here.phrases("value"))
    ]
    for start, end, here in spans if listed else ():
        only_cues = len(here.phrases("cue")) == len(here.readings)
        if only_cues and any(start < first < end < last for first, last in listed):
            del found[start][end]
    return found


def _is_slight(reading: Reading) -> bool:
    """Such words must never take one away from a value or its cue."""
    if isinstance(reading, Keyword):
        return reading is Keyword.FILLER or (reading in LIST_WORDS and reading is not Keyword.ANOTHER)
    return isinstance(reading, SlotPhrase) and reading.kind == "pointer"
