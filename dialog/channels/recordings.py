"""A caller made of recordings. It needs no audio device, and runs faster than real time."""

from collections import deque
from collections.abc import Iterable

import numpy as np

from dialog.call.channel import Frame
from dialog.speech.audio import Samples


class RecordedCaller:
    """Answers each prompt with the next recording or string of keys, and hangs up when none is left."""

    def __init__(self, turns: Iterable[Samples | str]) -> None:
        self._turns = iter(turns)
        self._prompt_lengths: deque[int] = deque()
        self._played = 0

    def play(self, samples: Samples) -> None:
        self._prompt_lengths.append(len(samples))

    def clear(self) -> None:
        self._played += sum(self._prompt_lengths)
        self._prompt_lengths.clear()

    def hang_up(self) -> None:
        self._turns = iter(())

    def read(self) -> Frame | None:
        if self._prompt_lengths:
            length = self._prompt_lengths.popleft()
            self._played += length
            return Frame(np.zeros(length, np.int16), self._played)
        turn = next(self._turns, None)
        if isinstance(turn, str):
            return Frame(np.zeros(0, np.int16), self._played, keys=turn, whole_turn=True)
        return None if turn is None else Frame(turn, self._played, whole_turn=True)
