"""What every voice does before and after synthesis."""

import re

import numpy as np

from dialog.errors import InputError
from dialog.speech.audio import Samples

MAX_CHARACTERS = 20_000  # about twenty minutes of speech


def plain_text(text: str, sensitive: bool) -> str:
    """Control characters and `[[` are commands to synthesisers; a leading `<` starts XML on Windows."""
    if len(text) > MAX_CHARACTERS:
        which = "a sensitive prompt" if sensitive else f"the prompt '{text[:40]}...'"
        raise InputError(f"{which} is over the limit of {MAX_CHARACTERS} characters")
    printable = "".join(character if character.isprintable() else " " for character in text)
    return re.sub(r"^[\s<]+|\[(?=\[)", "", printable).strip()


def trimmed(samples: Samples, noise_level: int) -> Samples:
    audible = np.flatnonzero((samples > noise_level) | (samples < -noise_level))
    return samples[audible[0] : audible[-1] + 1] if len(audible) else samples[:0]
