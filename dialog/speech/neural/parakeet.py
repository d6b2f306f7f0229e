"""Parakeet CTC on the CPU, in 8-bit arithmetic under ONNX Runtime."""

import hashlib
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnxruntime
import platformdirs
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from dialog.errors import InputError
from dialog.speech.audio import RATE, Samples
from dialog.speech.neural.acoustics import Scores, read_json, token_text

FORMAT_VERSION = 1  # of the prepared model in the cache
_STEP, _WINDOW, _FFT_SIZE = 160, 400, 512
# Of the log energies of ordinary speech, from the lowest band to the highest.
_USUAL_MEAN = [-12.6, -9.4, -10.0, -10.2, -9.7, -9.4, -9.2, -9.8, -9.7]
_USUAL_SPREAD = [2.6, 4.2, 3.8, 3.4, 3.1, 3.0, 2.7, 2.2, 2.0]
_USUAL_FRAMES = 75  # at this length, a turn's own statistics count for half
_EMPTY_SPREAD = 0.6
_MAX_THREADS = 4  # a turn is too short to keep more busy


class Parakeet:
    def __init__(self, folder: Path, config: dict[str, Any]) -> None:
        vocabulary = read_json(folder / "tokenizer.json")["model"]["vocab"]
        names = {number: token for token, number in vocabulary.items()}
        self.tokens = [token_text(names.get(number, "")) for number in range(config["vocab_size"])]
        self.blank: int = config["pad_token_id"]
        self._filters = _mel_filters(config["encoder_config"]["num_mel_bins"])
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = int(
            os.environ.get("OMP_NUM_THREADS") or min(_MAX_THREADS, os.cpu_count() or 1)
        )
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False  # every turn has another length
        self._session = onnxruntime.InferenceSession(
            _prepared(folder, config), options, ["CPUExecutionProvider"]
        )

    def scores(self, samples: Samples) -> Scores:
        scores: Scores = self._session.run(None, {"features": self.features(samples)[None, None]})[0]
        return scores

    def features(self, samples: Samples) -> NDArray[np.float32]:
        """Log mel energies, each band normalised over the turn."""
        audio = samples.astype(np.float32) / 32768
        audio = np.pad(np.append(audio[:1], audio[1:] - 0.97 * audio[:-1]), _WINDOW // 2)
        frames = sliding_window_view(audio, _WINDOW)[::_STEP][: len(samples) // _STEP]
        power = np.abs(np.fft.rfft(frames * np.hanning(_WINDOW), _FFT_SIZE)) ** 2
        bands = np.log(np.einsum("fb,mb->fm", power, self._filters) + 2**-24)  # a BLAS would start threads
        return _normalised(bands).astype(np.float32)


def _normalised(bands: NDArray[np.float64]) -> NDArray[np.float64]:
    """A word or two say little about the channel, so their statistics are drawn towards the usual ones."""
    places = np.linspace(0, len(_USUAL_MEAN) - 1, bands.shape[1])
    usual_mean, usual_spread = (
        np.interp(places, range(len(each)), each) for each in (_USUAL_MEAN, _USUAL_SPREAD)
    )
    mean, spread = bands.mean(axis=0), bands.std(axis=0, ddof=1)
    low = bands.shape[1] * 3 // 4  # the bands under 4 kHz
    weight = _USUAL_FRAMES / (_USUAL_FRAMES + len(bands) ** 2 / _USUAL_FRAMES)
    level = (mean - usual_mean)[:low].mean()
    centred = bands - mean - weight * (usual_mean + level - mean)
    normalised: NDArray[np.float64] = centred / (spread + weight * (usual_spread - spread) + 1e-5)
    if (
        spread[low + 4 :].mean() < _EMPTY_SPREAD
    ):  # a telephone line: scaling up would make loud noise of nothing
        normalised[:, low + 2 :] = 0
    return normalised


def _mel_filters(count: int) -> NDArray[np.float64]:
    """Slaney's scale, which is linear up to 1 kHz, or 15 mels."""
    growth = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / growth, count + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * growth))
    bins = np.fft.rfftfreq(_FFT_SIZE, 1 / RATE)
    corners = sliding_window_view(edges, 3)
    return np.array([np.interp(bins, each, [0, 2 / (each[2] - each[0]), 0]) for each in corners])


def _prepared(folder: Path, config: dict[str, Any]) -> Path:
    """The ONNX file, which is made from the model's weights on first use."""
    weights = sorted(folder.glob("*.safetensors"))
    if not weights:
        raise InputError(f"{folder} has no .safetensors file")
    identity = repr([(file.resolve(), file.stat().st_size, file.stat().st_mtime) for file in weights])
    name = f"parakeet-{FORMAT_VERSION}-{hashlib.sha256(identity.encode()).hexdigest()[:16]}"
    target = Path(os.environ.get("VOXDIALOG_CACHE") or platformdirs.user_cache_path("voxdialog"), name)
    if not target.is_dir():
        from dialog.speech.neural.parakeet_graph import write_graph

        print("Preparing the model for this machine, once.", file=sys.stderr)
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=target.parent) as scratch:
                write_graph(weights, config["encoder_config"], Path(scratch, name))
                Path(scratch, name).rename(target)
        except OSError as error:
            if not target.is_dir():  # or another process has just made it
                raise InputError(
                    f"cannot write to {target.parent}: {error.strerror}; set VOXDIALOG_CACHE"
                ) from None
    return target / "model.onnx"
