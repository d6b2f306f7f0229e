"""Decides when the caller's turn is over. Time is counted in samples, never read from a clock."""

from math import inf

from dialog.call.channel import Frame
from dialog.manager.actions import Listen
from dialog.manager.events import CallerEvent, Heard, Keyed, Silence
from dialog.speech.recognizer import NO_MEANING, Decoding, Interpreter, Recognizer

# Seconds
PAUSE_AFTER_ANSWER = 0.6
PAUSE_IN_MID_SENTENCE = 1.2
PAUSE_IN_DICTATION = 1.5
LONGEST_SPEECH = 30
LONGEST_DICTATION = 120

MAX_KEYS = 100


def interpreter_for(listen: Listen) -> Interpreter | None:
    meaning_of = listen.meaning_of
    return (lambda text: meaning_of(text) or NO_MEANING) if meaning_of else None


class Turn:
    """One wait for the caller. Frames go in until an event comes out."""

    def __init__(self, listen: Listen, recognizer: Recognizer) -> None:
        self._listen, self._rules = listen, listen.keys
        self._recognizer = recognizer
        self._decoding = self._start_decoding()
        self._longest = LONGEST_DICTATION if listen.dictates else LONGEST_SPEECH
        self._silence_deadline = inf if listen.timeout is None else listen.timeout
        self._speech_deadline = self._key_deadline = inf
        self._keys = ""
        self.sensitive = listen.sensitive
        self.spare_keys = ""  # pressed beyond a complete entry

    @property
    def partial(self) -> str:
        """The recogniser's guess so far."""
        return self._decoding.partial

    def hear(self, frame: Frame, now: float) -> CallerEvent | None:
        """`now` is in seconds from the end of the prompt."""
        if frame.keys or self._keys:
            return self._collect(frame, now)
        self._decoding.feed(frame.samples)
        if frame.whole_turn:
            return self._recognised() or Silence()
        if not self._decoding.speech_started:
            return Silence() if now >= self._silence_deadline else None
        self._speech_deadline = min(self._speech_deadline, now + self._longest)
        if now < self._speech_deadline and not self._has_paused():
            return None
        if heard := self._recognised():
            return heard
        # That was a click or a cough. The silence timer runs on.
        self._decoding = self._start_decoding()
        self._speech_deadline = inf
        return Silence() if now >= self._silence_deadline else None

    def _start_decoding(self) -> Decoding:
        if self._listen.dictates:
            return self._recognizer.dictate(self._listen.language_model)
        return self._recognizer.listen(self._listen.grammar, interpreter_for(self._listen))

    def _collect(self, frame: Frame, now: float) -> Keyed | None:
        for count, key in enumerate(frame.keys, 1):
            self._keys += key
            self._key_deadline = now + self._rules.timeout
            if self._rules.is_complete(self._keys) or len(self._keys) >= MAX_KEYS:
                # Spare keys stay on the line, as they may be only the start of the next entry.
                rest, terminator = frame.keys[count:], self._rules.terminator
                self.spare_keys = rest if key == terminator else rest.removeprefix(terminator)
                return Keyed(self._keys + rest.removesuffix(self.spare_keys))
        return Keyed(self._keys) if frame.whole_turn or now >= self._key_deadline else None

    def _has_paused(self) -> bool:
        pause = self._decoding.trailing_silence
        if self._listen.dictates:
            return pause >= PAUSE_IN_DICTATION
        if pause < PAUSE_AFTER_ANSWER:
            return False
        return pause >= PAUSE_IN_MID_SENTENCE or self._listen.grammar.parse(self.partial) is not None

    def _recognised(self) -> Heard | None:
        result = self._decoding.finish()
        if result.status != "match":
            return Heard("", 0.0) if result.status == "nomatch" else None
        others = tuple(Heard(other.text, other.confidence) for other in result.alternatives)
        return Heard(result.text, result.confidence, others, result.slots)
