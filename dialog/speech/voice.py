"""Voices turn a prompt's text into samples."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Protocol

from dialog.speech.audio import RATE, Samples
from dialog.speech.voice_piper import PiperVoice
from dialog.speech.voice_pyttsx3 import Pyttsx3Voice


class Synthesiser(Protocol):
    def speak(self, text: str, sensitive: bool = False) -> Samples:
        """The text as sound, with no silence at either end. The text is never read as markup.

        Nothing of a sensitive text may be kept or logged. Many threads may call this at once.
        """


class Voice(Synthesiser, Protocol):
    def prepare(self, text: str) -> bool:
        """Makes a text ready, giving way to `speak`. False once the voice is closed or can hold no more."""


class VoiceClosedError(RuntimeError):
    """A new prompt was asked of a voice that has closed."""


class CachedVoice:
    """Remembers the most recently used prompts, in memory only, up to a total length."""

    def __init__(self, voice: Synthesiser, max_seconds: float = 600) -> None:
        self._voice = voice
        self._room = round(max_seconds * RATE)
        self._prompts: OrderedDict[str, Samples] = OrderedDict()
        self._under_way: set[object] = set()
        self._closed = False
        self._changed = threading.Condition()  # guards all of these, and is never held during synthesis

    def speak(self, text: str, sensitive: bool = False) -> Samples:
        job = object() if sensitive else text  # threads that want the same text share one synthesis
        with self._changed:
            self._changed.wait_for(lambda: job not in self._under_way)
            if not sensitive and text in self._prompts:
                self._prompts.move_to_end(text)
                return self._prompts[text]
            if self._closed:
                raise VoiceClosedError
            self._under_way.add(job)
        with self._finishing(job):
            samples = self._voice.speak(text, sensitive)
            if not sensitive:
                self._keep(text, samples)
            return samples

    def prepare(self, text: str) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: not self._under_way)
            if self._closed or text in self._prompts:
                return not self._closed
            self._under_way.add(text)
        with self._finishing(text):
            samples = self._voice.speak(text)
            with self._changed:
                if fits := len(samples) <= self._room:
                    self._keep(text, samples)
            return fits

    def close(self) -> None:
        """Waits for the sentences under way, so that the synthesiser is idle afterwards."""
        with self._changed:
            self._closed = True
            self._changed.wait_for(lambda: not self._under_way)

    @contextmanager
    def _finishing(self, job: object) -> Iterator[None]:
        try:
            yield
        finally:
            with self._changed:
                self._under_way.remove(job)
                self._changed.notify_all()

    def _keep(self, text: str, samples: Samples) -> None:
        with self._changed:
            if len(samples):
                samples.flags.writeable = False
                self._prompts[text] = samples
                self._room -= len(samples)
            while self._room < 0:
                self._room += len(self._prompts.popitem(last=False)[1])


@contextmanager
def open_voice(language: str = "en-US", voice: str | Path | None = None) -> Iterator[Voice]:
    """A Piper voice, by its name or its .onnx file, or else the default voice for the language tag."""
    if voice is not None:
        with closing(CachedVoice(PiperVoice(str(voice), language))) as cached:
            yield cached
    else:
        with closing(Pyttsx3Voice(language)) as default, closing(CachedVoice(default)) as cached:
            yield cached
