"""Any CTC model that transformers knows, on the CPU or a GPU."""

from pathlib import Path
from typing import Any

import torch
import transformers

from dialog.errors import InputError
from dialog.speech.audio import RATE, Samples, resample
from dialog.speech.neural.acoustics import Scores, token_text


class AnyCtc:
    def __init__(self, folder: Path, name: str, device: str) -> None:
        library: Any = transformers
        library.logging.set_verbosity_error()
        library.logging.disable_progress_bar()
        try:
            self._device = torch.zeros(1, device=device).device
        except (RuntimeError, AssertionError, ImportError) as error:
            raise InputError(f"cannot use the device '{device}': {str(error).splitlines()[0]}") from None
        try:
            self._features = library.AutoFeatureExtractor.from_pretrained(folder)
            tokenizer = library.AutoTokenizer.from_pretrained(folder)
            self._model = library.AutoModelForCTC.from_pretrained(folder, dtype=torch.float32).to(
                self._device
            )
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"'{name}' is not a CTC speech model: {str(error).splitlines()[0]}") from None
        config = self._model.eval().config
        self.tokens = [
            token_text(token or "") for token in tokenizer.convert_ids_to_tokens(range(config.vocab_size))
        ]
        self.blank: int = tokenizer.pad_token_id

    def scores(self, samples: Samples) -> Scores:
        rate = self._features.sampling_rate
        inputs = self._features(
            resample(samples, RATE, rate) / 32768, sampling_rate=rate, return_tensors="pt"
        )
        with torch.inference_mode():
            logits = self._model(**inputs.to(self._device)).logits[0]
        scores: Scores = logits.float().log_softmax(-1).cpu().numpy()
        return scores
