"""CTC acoustic models: from audio to the probability of each token in each frame."""

import json
import os
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from dialog.errors import InputError, Location, read_file
from dialog.speech.audio import Samples

DEFAULT_MODEL = "nvidia/parakeet-ctc-0.6b"
Scores = NDArray[np.float32]  # log probabilities, frames by tokens


class AcousticModel(Protocol):
    tokens: list[str]
    """In lower case, with a space for a word boundary. Special tokens are empty."""
    blank: int

    def scores(self, samples: Samples) -> Scores:
        """For up to 30 seconds of audio."""


@cache
def load_model(name: str, device: str) -> AcousticModel:
    """A hub name or a folder. Each is loaded once in a process."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        folder = _folder_of(name)
        config = read_json(folder / "config.json")
        if device == "cpu" and config.get("model_type") == "parakeet_ctc":
            from dialog.speech.neural.parakeet import Parakeet

            return Parakeet(folder, config)
        from dialog.speech.neural.any_ctc import AnyCtc

        return AnyCtc(folder, name, device)
    except ModuleNotFoundError as error:
        raise InputError(
            f"the neural engine needs {error.name}; in a clone, run: pip install '.[neural]'"
        ) from None


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_file(path, 64))
    except ValueError as error:
        raise InputError(f"this is not JSON: {error}", Location(str(path))) from None


def _folder_of(name: str) -> Path:
    """Asks the hub only for a model that is not on disk yet."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import constants

    cached = Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    for complete in cached.glob("snapshots/*/.complete"):
        return complete.parent
    from huggingface_hub import snapshot_download

    try:
        folder = Path(
            snapshot_download(name, allow_patterns=["*.json", "*.txt", "*.model", "model*.safetensors"])
        )
        if not any(folder.glob("*.safetensors")):
            snapshot_download(name, allow_patterns=["pytorch_model*.bin"])
        (folder / ".complete").touch()
    except Exception as error:  # the hub's client has a family of exceptions for each transport
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"'{name}' is not a folder, and cannot be downloaded: {cause}") from None
    return folder


def token_text(token: str) -> str:
    is_special = len(token) > 2 and token[0] + token[-1] in ("<>", "[]")
    return "" if is_special else token.replace("▁", " ").replace("|", " ").lower()
