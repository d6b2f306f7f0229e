"""Voices turn a prompt's text into samples."""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Protocol

from dialog.speech.audio import RATE, Samples
from dialog.speech.voice_pyttsx3 import Pyttsx3Voice


class Voice(Protocol):
    def speak(self, text: str, sensitive: bool = False) -> Samples:
        """The text as sound, with no silence at either end. The text is never read as markup.

        Nothing of a sensitive text may be kept or logged.
        """


class CachedVoice:
    """Remembers the most recently used prompts, in memory only, up to a total length."""

    def __init__(self, voice: Voice, max_seconds: float = 600) -> None:
        self._voice = voice
        self._room = round(max_seconds * RATE)
        self._prompts: OrderedDict[str, Samples] = OrderedDict()

    def speak(self, text: str, sensitive: bool = False) -> Samples:
        if sensitive:
            return self._voice.speak(text, sensitive)
        if text in self._prompts:
            self._prompts.move_to_end(text)
            return self._prompts[text]
        samples = self._voice.speak(text)
        if len(samples):
            samples.flags.writeable = False
            self._prompts[text] = samples
            self._room -= len(samples)
        while self._room < 0:
            self._room += len(self._prompts.popitem(last=False)[1])
        return samples


@contextmanager
def open_voice(language: str = "en-US") -> Iterator[Voice]:
    """The default voice for a language tag."""
    with closing(Pyttsx3Voice(language)) as voice:
        yield CachedVoice(voice)
