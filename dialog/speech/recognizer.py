"""What every speech recogniser offers, and how to get one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from dialog.errors import InputError
from dialog.grammar import Grammar
from dialog.speech.audio import Samples, read_audio

MAX_CONFIDENCE = 0.99  # only typed and keyed input is certain
MIN_CONFIDENCE = 0.3  # a result below this is a nomatch


@dataclass(frozen=True)
class Alternative:
    text: str
    confidence: float
    meaning: Any


@dataclass(frozen=True)
class Word:
    """Times are in seconds from the first sample fed."""

    word: str
    start: float
    end: float


@dataclass(frozen=True)
class Recognition:
    """`confidence` is the probability that `meaning` is right.

    `alternatives` are the runners-up, best first, each with a meaning of its own.
    """

    status: Literal["match", "nomatch", "noinput"]
    text: str = ""
    meaning: Any = None
    confidence: float = 0.0
    alternatives: tuple[Alternative, ...] = ()
    words: tuple[Word, ...] = ()


class Decoding(Protocol):
    """One turn of the caller, recognised while it is spoken."""

    def feed(self, samples: Samples) -> None:
        """Takes the next audio. The result does not depend on how the audio is cut into chunks."""

    @property
    def speech_started(self) -> bool: ...

    @property
    def trailing_silence(self) -> float:
        """Seconds of audio since speech was last heard, or since the start if it never was."""

    @property
    def partial(self) -> str:
        """The likeliest words so far. They need not be a whole sentence."""

    def finish(self) -> Recognition:
        """Ends the turn. A decoding that is no longer wanted can simply be dropped."""


class Recognizer(Protocol):
    def listen(self, grammar: Grammar) -> Decoding:
        """Starts a turn. The first turn with a grammar compiles it."""


def load_recognizer(engine: str = "sphinx", lexicon: Path | None = None) -> Recognizer:
    """`lexicon` is a file of pronunciations in CMUdict's format, which outrank all others."""
    if engine != "sphinx":
        raise InputError(f"unknown engine '{engine}'; the engines are: sphinx")
    from dialog.speech.sphinx import SphinxRecognizer

    return SphinxRecognizer(lexicon)


def recognize(
    grammar: Grammar, audio: str | Path | Samples, recognizer: Recognizer | None = None
) -> Recognition:
    """Recognises a recording as one turn. For several, pass a recogniser, which keeps its grammars."""
    samples = read_audio(audio) if isinstance(audio, str | Path) else audio
    decoding = (recognizer or load_recognizer()).listen(grammar)
    decoding.feed(samples)
    return decoding.finish()
