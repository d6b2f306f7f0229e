"""Decides when the caller's turn is over. Time is counted in samples, never read from a clock."""

from math import inf

from dialog.call.channel import Frame
from dialog.manager.actions import Listen
from dialog.manager.events import CallerEvent, Heard, Keyed, Silence
from dialog.speech.recognizer import Recognizer

# Seconds
PAUSE_AFTER_ANSWER = 0.6
PAUSE_IN_MID_SENTENCE = 1.2
LONGEST_SPEECH = 30
BETWEEN_KEYS = 3

TERMINATOR = "#"
MAX_KEYS = 100


class Turn:
    """One wait for the caller. Frames go in until an event comes out."""

    def __init__(self, listen: Listen, recognizer: Recognizer) -> None:
        self._grammar = listen.grammar
        self._recognizer = recognizer
        self._decoding = recognizer.listen(listen.grammar)
        self._silence_deadline = inf if listen.timeout is None else listen.timeout
        self._speech_deadline = self._key_deadline = inf
        self._keys = ""

    @property
    def partial(self) -> str:
        """The recogniser's guess so far."""
        return self._decoding.partial

    def hear(self, frame: Frame, now: float) -> CallerEvent | None:
        """`now` is in seconds from the end of the prompt."""
        if frame.keys or self._keys:
            return self._collect(frame.keys, now)
        self._decoding.feed(frame.samples)
        if frame.whole_turn:
            return self._recognised() or Silence()
        if not self._decoding.speech_started:
            return Silence() if now >= self._silence_deadline else None
        self._speech_deadline = min(self._speech_deadline, now + LONGEST_SPEECH)
        if now < self._speech_deadline and not self._has_paused():
            return None
        if heard := self._recognised():
            return heard
        # That was a click or a cough. The silence timer runs on.
        self._decoding = self._recognizer.listen(self._grammar)
        self._speech_deadline = inf
        return Silence() if now >= self._silence_deadline else None

    def _collect(self, keys: str, now: float) -> Keyed | None:
        if keys:
            self._keys += keys
            self._key_deadline = now + BETWEEN_KEYS
        finished = TERMINATOR in keys or now >= self._key_deadline or len(self._keys) >= MAX_KEYS
        return Keyed(self._keys) if finished else None

    def _has_paused(self) -> bool:
        pause = self._decoding.trailing_silence
        if pause < PAUSE_AFTER_ANSWER:
            return False
        return pause >= PAUSE_IN_MID_SENTENCE or self._grammar.parse(self.partial) is not None

    def _recognised(self) -> Heard | None:
        result = self._decoding.finish()
        if result.status != "match":
            return Heard("", 0.0) if result.status == "nomatch" else None
        others = tuple(Heard(other.text, other.confidence) for other in result.alternatives)
        return Heard(result.text, result.confidence, others)
