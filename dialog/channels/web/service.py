"""A flow with all that its calls share, made ready before the first caller comes."""

import threading
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from dialog.call.channel import Channel
from dialog.call.conversation import Conversation
from dialog.call.events import CallEvent
from dialog.call.loop import run_call
from dialog.call.prompts import load_recordings, prepare_prompts
from dialog.flow import Flow
from dialog.speech.dictation_model import load_language_model
from dialog.speech.recognizer import Recognizer, load_recognizer
from dialog.speech.voice import Voice, open_voice

WARM_RECOGNIZERS = 2
WARM_FORMS = 3


@dataclass(frozen=True)
class CallSettings:
    """`engine`, `model` and `voice` replace the flow's."""

    engine: str | None = None
    model: str | None = None
    device: str = "cpu"
    voice: str | None = None
    now: datetime | None = None
    half_duplex: bool = False


class Voices(ExitStack):
    """Keeps voices open from one version of a flow to the next, along with the prompts they have made."""

    def __init__(self) -> None:
        super().__init__()
        self._open: dict[tuple[str, str | None], Voice] = {}

    def get(self, language: str, name: str | None) -> Voice:
        if (language, name) not in self._open:
            self._open[language, name] = self.enter_context(open_voice(language, name))
        return self._open[language, name]


class Service:
    def __init__(self, flow: Flow, settings: CallSettings, voices: Voices) -> None:
        self.flow, self.settings = flow, settings
        self.recordings = load_recordings(flow)
        if flow.language_model:
            load_language_model(flow.language_model)  # a broken one shows before any call
        self._voice = voices.get(flow.language.tag, settings.voice or flow.voice)
        threading.Thread(target=prepare_prompts, args=[flow, self._voice], daemon=True).start()
        self._idle = deque(self._warmed(self._new_recognizer()) for _ in range(WARM_RECOGNIZERS))

    def run(self, conversation: Conversation, channel: Channel) -> Generator[CallEvent, None, None]:
        with self._borrow_recognizer() as recognizer:
            yield from run_call(
                conversation, channel, recognizer, self._voice, self.recordings, self.settings.half_duplex
            )

    @contextmanager
    def _borrow_recognizer(self) -> Iterator[Recognizer]:
        """One thread uses it at a time. The last one returned goes first, as it knows most grammars."""
        try:
            recognizer = self._idle.pop()
        except IndexError:
            recognizer = self._new_recognizer()
        try:
            yield recognizer
        finally:
            self._idle.append(recognizer)

    def _new_recognizer(self) -> Recognizer:
        engine = self.settings.engine or self.flow.settings.engine
        model = self.settings.model or (self.flow.model if engine == "neural" else None)
        return load_recognizer(engine, self.flow.lexicon, model, self.settings.device)

    def _warmed(self, recognizer: Recognizer) -> Recognizer:
        forms = (form for form in self.flow.forms.values() if form.kind != "choice")  # its items come later
        for form in islice(forms, WARM_FORMS):
            recognizer.listen(self.flow.vocabulary(form, ()).grammar)
        return recognizer
