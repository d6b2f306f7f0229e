"""The neural recogniser: a CTC acoustic model, searched through a grammar's word graph."""

from dialog.speech.neural.engine import NeuralRecognizer

__all__ = ["NeuralRecognizer"]
