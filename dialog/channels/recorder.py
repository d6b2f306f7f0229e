"""Records any channel: the caller on the left, the system on the right."""

from collections import deque
from pathlib import Path

import numpy as np
import soundfile

from dialog.call.channel import Channel, Frame
from dialog.errors import InputError
from dialog.speech.audio import RATE, Samples

_SUFFIXES = (".wav", ".flac")


class Recorder:
    """Passes everything through, and writes as the call goes on."""

    def __init__(self, channel: Channel, path: Path) -> None:
        if path.suffix.lower() not in _SUFFIXES:
            raise InputError(f"cannot record to {path}: the name must end in {' or '.join(_SUFFIXES)}")
        try:
            path.touch()  # libsndfile would only say "System error"
            self._file = soundfile.SoundFile(path, "w", RATE, channels=2, subtype="PCM_16")
        except (OSError, soundfile.LibsndfileError) as error:
            raise InputError(f"cannot record to {path}: {getattr(error, 'strerror', error)}") from None
        self._channel = channel
        self._playing: deque[Samples] = deque()
        self._played = 0
        self._caller, self._system = bytearray(), bytearray()  # not yet written

    def play(self, samples: Samples) -> None:
        self._channel.play(samples)
        self._playing.append(samples)

    def read(self) -> Frame | None:
        frame = self._channel.read()
        if frame:
            self._caller += frame.samples.tobytes()
            # A channel tells when a prompt has ended, so it is placed backwards from there.
            while self._playing and frame.played >= self._played + len(self._playing[0]):
                prompt = self._playing.popleft()
                self._played += len(prompt)
                self._system = self._system.ljust(len(self._caller) - prompt.nbytes, b"\0") + prompt.tobytes()
            if not self._playing:
                self._write()
        return frame

    def close(self) -> None:
        self._system += b"".join(prompt.tobytes() for prompt in self._playing)
        self._caller = self._caller.ljust(len(self._system), b"\0")
        self._write()
        self._file.close()

    def _write(self) -> None:
        length = len(self._caller)
        sides = self._caller, self._system[:length].ljust(length, b"\0")
        self._file.write(np.column_stack([np.frombuffer(side, np.int16) for side in sides]))
        self._caller, self._system = bytearray(), self._system[length:]
