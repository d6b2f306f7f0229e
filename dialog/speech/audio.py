"""Audio as the rest of the program sees it: 16 kHz, mono, 16-bit."""

from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from dialog.errors import InputError, Location, read_file

RATE = 16_000
MAX_SECONDS = 600
MAX_MEGABYTES = 500  # of the file, and of its decoded samples
MIN_RATE = 4_000

Samples = NDArray[np.int16]

_FULL_SCALE = 32768
_SAMPLE_BYTES = 4


def read_audio(path: str | Path) -> Samples:
    """A recording in any format that libsndfile knows, at any rate, with any number of channels."""
    where = Location(str(path))
    content = read_file(Path(path), MAX_MEGABYTES)
    try:
        with soundfile.SoundFile(BytesIO(content)) as file:
            rate = file.samplerate
            if rate < MIN_RATE:
                raise InputError(f"a sample rate of {rate} Hz is too low for speech", where)
            # A header's length cannot be trusted: streamed files do not know theirs.
            most = min(MAX_SECONDS * rate, MAX_MEGABYTES * 2**20 // (_SAMPLE_BYTES * file.channels))
            channels = file.read(min(file.frames, most + 1), dtype="float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        cause = error.error_string.rstrip(".")
        raise InputError(f"cannot read this as audio ({cause}); use WAV, FLAC, Ogg or MP3", where) from None
    if len(channels) > most:
        raise InputError(f"the recording is longer than the limit of {most // rate} seconds", where)
    if not np.isfinite(channels).all():
        raise InputError("the recording holds samples that are not numbers", where)
    mono = _mix_down(channels)
    # Floating-point files may go past full scale.
    return resample(mono * (_FULL_SCALE / np.abs(mono).max(initial=1)), rate)


def resample(samples: NDArray[Any], rate: float, to_rate: float = RATE) -> Samples:
    """Mono samples on the 16-bit scale, at another rate."""
    if rate != to_rate:
        samples = soxr.resample(samples.astype(np.float32), rate, to_rate)
    rounded: Samples = np.clip(np.rint(samples), -_FULL_SCALE, _FULL_SCALE - 1).astype(np.int16)
    return rounded


def _mix_down(channels: NDArray[np.float32]) -> NDArray[np.float32]:
    """The mean of the channels that carry sound, none of which may cancel the loudest."""
    if channels.shape[1] == 1 or not len(channels):
        return channels[:, 0]
    power = channels.var(axis=0)
    signs = np.where(channels[:, power.argmax()] @ channels < 0, -1, 1)
    live = power >= power.max() / 100
    mono: NDArray[np.float32] = channels @ (signs * live / live.sum()).astype(np.float32)
    return mono
