"""From what was said and what was heard to error rates."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, zip_longest
from statistics import fmean
from typing import Any, Literal

from rapidfuzz.distance import Levenshtein

from dialog.grammar.words import split_words
from dialog.lab.cases import Case
from dialog.speech.recognizer import Recognition

MAX_CONFUSIONS = 10
_BANDS = (0, 0.3, 0.5, 0.7, 0.9, 1)
_THRESHOLDS = [step / 20 for step in range(20)] + [0.98]


@dataclass(frozen=True)
class Rate:
    errors: int
    total: int
    rate: float | None  # None if there was nothing to count

    @staticmethod
    def of(errors: int, total: int) -> "Rate":
        return Rate(errors, total, errors / total if total else None)

    @staticmethod
    def among(failed: Iterable[bool]) -> "Rate":
        counts = Counter(failed)
        return Rate.of(counts[True], counts.total())


@dataclass(frozen=True)
class OperatingPoint:
    """What would happen if results below the threshold were rejected."""

    threshold: float
    false_rejects: float | None
    false_accepts: float | None
    wrong_accepts: float | None  # in grammar, but taken with the wrong meaning


@dataclass(frozen=True)
class Band:
    """The matches whose confidence is at least `low`, and below `high`."""

    low: float
    high: float
    count: int
    confidence: float
    right: float


@dataclass(frozen=True)
class Confusion:
    kind: Literal["word", "slot"]
    expected: str  # either may be empty
    heard: str
    count: int


@dataclass(frozen=True)
class Trial:
    """A case whose meaning is known, and its result."""

    case: Case
    result: Recognition
    audio_seconds: float
    cpu_seconds: float
    peak_megabytes: float | None

    @property
    def in_grammar(self) -> bool:
        return self.case.meaning is not None

    def accepted(self, threshold: float = 0) -> bool:
        return self.result.status == "match" and self.result.confidence >= threshold

    @cached_property
    def slot_errors(self) -> list[tuple[str, str]]:
        expected, heard = _slots(self.case.meaning), _slots(self.result.meaning)
        return [
            (_labelled(name, expected), _labelled(name, heard))
            for name in expected | heard
            if expected.get(name) != heard.get(name)
        ]

    @cached_property
    def word_errors(self) -> list[tuple[str, str]]:
        said, heard = split_words(self.case.text or ""), split_words(self.result.text)
        return [
            pair
            for edit in Levenshtein.opcodes(said, heard)
            if edit.tag != "equal"
            for pair in zip_longest(
                said[edit.src_start : edit.src_end], heard[edit.dest_start : edit.dest_end], fillvalue=""
            )
        ]

    @property
    def is_right(self) -> bool:
        if not self.in_grammar:
            return not self.accepted()
        return self.accepted() and not self.slot_errors


@dataclass(frozen=True)
class Report:
    files: int
    audio_seconds: float
    word_errors: Rate
    sentence_errors: Rate
    slot_errors: Rate
    frame_errors: Rate
    false_rejects: Rate
    false_accepts: Rate
    trade_off: list[OperatingPoint]
    calibration: list[Band]
    confusions: list[Confusion]
    wrong_files: list[str]
    real_time_factor: float | None
    peak_megabytes: float | None


def score(trials: Sequence[Trial]) -> Report:
    inside = [trial for trial in trials if trial.in_grammar]
    outside = [trial for trial in trials if not trial.in_grammar]
    transcribed = [trial for trial in inside if trial.case.text is not None]
    seconds = sum(trial.audio_seconds for trial in trials)
    return Report(
        files=len(trials),
        audio_seconds=seconds,
        word_errors=Rate.of(
            sum(len(trial.word_errors) for trial in transcribed),
            sum(len(split_words(trial.case.text or "")) for trial in transcribed),
        ),
        sentence_errors=Rate.among(bool(trial.word_errors) for trial in transcribed),
        slot_errors=Rate.of(
            sum(len(trial.slot_errors) for trial in inside),
            sum(len(_slots(trial.case.meaning)) for trial in inside),
        ),
        frame_errors=Rate.among(not trial.is_right for trial in inside),
        false_rejects=Rate.among(not trial.accepted() for trial in inside),
        false_accepts=Rate.among(trial.accepted() for trial in outside),
        trade_off=[_operating_point(inside, outside, threshold) for threshold in _THRESHOLDS],
        calibration=list(_bands(trials)),
        confusions=_confusions(inside),
        wrong_files=[str(trial.case.audio) for trial in trials if not trial.is_right],
        real_time_factor=sum(trial.cpu_seconds for trial in trials) / seconds if seconds else None,
        peak_megabytes=max((trial.peak_megabytes for trial in trials if trial.peak_megabytes), default=None),
    )


def _operating_point(inside: list[Trial], outside: list[Trial], threshold: float) -> OperatingPoint:
    return OperatingPoint(
        threshold,
        Rate.among(not trial.accepted(threshold) for trial in inside).rate,
        Rate.among(trial.accepted(threshold) for trial in outside).rate,
        Rate.among(trial.accepted(threshold) and not trial.is_right for trial in inside).rate,
    )


def _bands(trials: Sequence[Trial]) -> Iterator[Band]:
    for low, high in pairwise(_BANDS):
        if band := [trial for trial in trials if trial.accepted(low) and trial.result.confidence < high]:
            confidence = fmean(trial.result.confidence for trial in band)
            yield Band(low, high, len(band), confidence, fmean(trial.is_right for trial in band))


def _confusions(inside: list[Trial]) -> list[Confusion]:
    """A rejection confuses nothing with anything, so only matches count."""
    counts: Counter[tuple[Literal["word", "slot"], str, str]] = Counter()
    for trial in filter(Trial.accepted, inside):
        if trial.case.text is not None:
            counts.update(("word", *pair) for pair in trial.word_errors)
        if trial.case.text is None or isinstance(trial.case.meaning, dict) or not trial.word_errors:
            counts.update(("slot", *pair) for pair in trial.slot_errors)
    return [Confusion(*key, count) for key, count in counts.most_common(MAX_CONFUSIONS)]


def _slots(meaning: Any) -> dict[str, Any]:
    """A meaning that is not a record is one slot with no name."""
    slots = meaning if isinstance(meaning, dict) else {"": meaning}
    return {name: _comparable(value) for name, value in slots.items() if value is not None}


def _comparable(value: Any) -> Any:
    """Case does not count, and nor does type, as a spreadsheet cannot tell 5 from "5"."""
    if isinstance(value, dict):
        return _slots(value)
    if isinstance(value, list):
        return list(map(_comparable, value))
    is_whole = isinstance(value, float) and value.is_integer()
    return " ".join(str(int(value) if is_whole else value).casefold().split())


def _labelled(name: str, slots: dict[str, Any]) -> str:
    if name not in slots:
        return ""
    value = slots[name] if isinstance(slots[name], str) else json.dumps(slots[name], ensure_ascii=False)
    return f"{name}={value}" if name else value
