"""The pyttsx3 voice. It hangs under threads and prints to standard output, so it lives in a worker."""

import io
import pickle
import re
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import soundfile

from dialog.errors import InputError
from dialog.speech.audio import RATE, Samples, resample

WORKER = Path(__file__).with_name("voice_worker.py")
MAX_CHARACTERS = 20_000  # about twenty minutes of speech
AUDIBLE = 50  # of 32,768


class Pyttsx3Voice:
    """eSpeak NG on Linux, the system's voices on macOS and Windows. One thread uses it at a time."""

    def __init__(self, language: str, deadline: float = 30) -> None:
        self._language = language
        self._deadline = deadline
        self._worker = self._start_worker()

    def speak(self, text: str, sensitive: bool = False) -> Samples:
        if len(text) > MAX_CHARACTERS:
            which = "a sensitive prompt" if sensitive else f"the prompt '{text[:40]}...'"
            raise InputError(f"{which} is over the limit of {MAX_CHARACTERS} characters")
        text = _without_markup(text)
        if not text:
            return np.zeros(0, np.int16)
        samples, rate = soundfile.read(io.BytesIO(self._sound_file(text)), dtype="int16", always_2d=True)
        return _trimmed(resample(samples[:, 0], rate, RATE))

    def close(self) -> None:
        """The worker leaves when its input ends, which also happens if this process is killed."""
        try:
            self._worker.communicate(timeout=1)
        except subprocess.TimeoutExpired:
            self._worker.kill()
            self._worker.communicate()

    def _start_worker(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-P", WORKER, self._language],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for this process to handle
        )

    def _sound_file(self, text: str) -> bytes:
        answer = self._ask_worker(text)
        if answer is None:
            self.close()
            self._worker = self._start_worker()
            answer = self._ask_worker(text)
        if not isinstance(answer, bytes):
            raise InputError(answer or "the pyttsx3 voice stopped answering, also after a restart")
        return answer

    def _ask_worker(self, text: str) -> bytes | str | None:
        """A sound file, the reason why there is none, or None if the worker died or hung."""
        assert self._worker.stdin and self._worker.stdout
        watchdog = threading.Timer(self._deadline, self._worker.kill)
        watchdog.daemon = True
        answer: bytes | str | None = None
        try:
            watchdog.start()
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                pickle.dump(text, self._worker.stdin)
                self._worker.stdin.flush()
                answer = pickle.load(self._worker.stdout)
        finally:
            watchdog.cancel()
        return answer


def _without_markup(text: str) -> str:
    """Control characters and `[[` are commands to eSpeak and macOS; a leading `<` starts XML on Windows."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return re.sub(r"^[\s<]+|\[(?=\[)", "", printable).strip()


def _trimmed(samples: Samples) -> Samples:
    audible = np.flatnonzero((samples > AUDIBLE) | (samples < -AUDIBLE))
    return samples[audible[0] : audible[-1] + 1] if len(audible) else samples[:0]
