"""A flow's recorded prompts."""

from pathlib import Path

from dialog.flow import Flow
from dialog.flow.checks import parts_of
from dialog.flow.fields import FullPrompt, beside_its_file
from dialog.speech.audio import Samples, read_audio


def load_recordings(flow: Flow) -> dict[Path, Samples]:
    """Reads them all, so that a broken one shows before the call starts."""
    parts = parts_of([flow.settings, flow.language.pack])
    paths = [beside_its_file(part.audio) for part in parts if isinstance(part, FullPrompt) and part.audio]
    return {path: read_audio(path) for path in dict.fromkeys(paths)}
