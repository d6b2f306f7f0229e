"""Prompts as sound: recordings, the cut into sentences, and sentences made ahead of time."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from dialog.errors import InputError
from dialog.flow import Flow
from dialog.flow.checks import parts_of
from dialog.flow.fields import FullPrompt, beside_its_file
from dialog.flow.templates import PAUSE_MARK, Template
from dialog.speech.audio import Samples, read_audio
from dialog.speech.voice import Voice

_VALUE = "\ue001"  # stands in for a placeholder
_STOP = re.compile(r"""(?<!\S)(\S*[.?!…])["'”“’»)\]]*\s+(?=(\S))""")
_ABBREVIATION = re.compile(
    r"mrs?|ms|mx|drs?|prof|rev|hon|[js]r|sgt|capt|lt|col|gen|gov|sen|ste?|mt|ft|ave|rd|blvd|apt|dept"
    r"|inc|ltd|corp|co|bros|vs|approx"
    r"|ing|mgr|bc|(?:mu|ju|ph|rn)dr|sv|ul|nám|tř|např|tzv|tj|resp"  # Czech
    r"|(?:[^\W\d]{1,2}\.)*[^\W\d]",  # initials, and the likes of U.S. and Ph.D.
    re.IGNORECASE,
)
_ABBREVIATION_THAT_MAY_END = re.compile(
    r"\d*[ap]\.m|[\d.]+|etc|nos?|ext|tel|min|hrs?|jan|feb|mar|apr|ju[nl]|aug|sept?|oct|nov|dec|atd|hod",
    re.IGNORECASE,
)
_SPELLED = re.compile(r"\b\w, \w\.\Z")


def load_recordings(flow: Flow) -> dict[Path, Samples]:
    """Reads them all, so that a broken one shows before the call starts."""
    parts = parts_of([flow.settings, flow.language.pack])
    paths = [beside_its_file(part.audio) for part in parts if isinstance(part, FullPrompt) and part.audio]
    return {path: read_audio(path) for path in dict.fromkeys(paths)}


def sentences(text: str) -> list[str]:
    """Cuts a prompt for streaming. In doubt it does not cut, which costs only a little time."""
    cuts = [stop.end() for stop in _STOP.finditer(text) if _ends_a_sentence(stop)]
    pieces = (text[start:end].strip() for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True))
    return [piece for piece in pieces if piece]


def _ends_a_sentence(stop: re.Match[str]) -> bool:
    word, following, end = stop[1].lstrip("\"'“„‘«(["), stop[2], stop.end(1)
    if word.endswith(("?", "!")):
        return end == stop.end() - 1 or not following.islower()  # not in: say "what?" to hear it again
    is_spelled = _SPELLED.search(stop.string, max(0, end - 5), end)
    if is_spelled or word.endswith(("…", "..")) or _ABBREVIATION_THAT_MAY_END.fullmatch(word[:-1]):
        return following.isupper()
    return not _ABBREVIATION.fullmatch(word[:-1])


def prepare_prompts(flow: Flow, voice: Voice) -> None:
    """Fills the voice's cache with the fixed sentences, until it is full or closed."""
    with suppress(InputError):  # the call meets the same fault, and reports it
        for sentence in fixed_sentences(flow):
            if not voice.prepare(sentence):
                return


def fixed_sentences(flow: Flow) -> list[str]:
    """Those that hold no placeholder, as the manager says them: the flow's own, then its language pack's."""
    file, language = flow.settings, flow.language
    own = [flow.blocks["main"], file.flows, file.events, file.commands]
    built_in = [prompts for name, prompts in language.pack.prompts.items() if language.prompt(name)]
    said = [sentence for part in (*own, built_in) for sentence in _sentences_in(part)]
    # Most formats are only pieces of sentences.
    said += [sentence for sentence in _sentences_in(language.pack.formats) if sentence[-1] in ".?!"]
    return [sentence for sentence in dict.fromkeys(said) if _VALUE not in sentence]


def _sentences_in(value: Any) -> Iterator[str]:
    parts = list(parts_of(value))
    recorded = {part.text for part in parts if isinstance(part, FullPrompt) and part.audio}
    templates = [part for part in parts if isinstance(part, Template) and part not in recorded]
    for template in sorted(templates, key=lambda template: template.location):
        first, *later = template.render(lambda placeholder: _VALUE).split(PAUSE_MARK)[::2]
        first = first.strip()
        for words in (first[:1].upper() + first[1:], *later):
            yield from sentences(words)
