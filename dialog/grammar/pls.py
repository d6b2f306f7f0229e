"""Reads pronunciation lexicons in PLS 1.0."""

from collections.abc import Iterable, Iterator

from dialog.errors import InputError, Location
from dialog.grammar import sources, srgs
from dialog.grammar.markup import parse_xml, split_name
from dialog.grammar.rules import Document
from dialog.grammar.words import split_words

Sounds = tuple[tuple[str, str], ...]
_ALPHABETS = {
    "ipa": "ipa",
    "arpabet": "arpabet",
    "x-arpabet": "arpabet",
    "x-cmu": "arpabet",
    "cmu": "arpabet",
}


def read_lexicons(documents: Iterable[Document]) -> dict[str, Sounds]:
    """Where several lexicons have a word, the one declared first counts."""
    merged: dict[str, Sounds] = {}
    for document in documents:
        for lexicon in document.lexicons:
            source = sources.locate(srgs.under_base(document, str(lexicon.uri)), document, lexicon.location)
            entries: dict[str, Sounds] = {}
            for word, sounds in _entries(sources.read_text(source, lexicon.location), str(source)):
                entries[word] = entries.get(word, ()) + sounds
            merged = entries | merged
    return merged


def _entries(text: str, file: str) -> Iterator[tuple[str, Sounds]]:
    root = parse_xml(text, file)
    if split_name(root)[1] != "lexicon":
        raise InputError("this is not a PLS lexicon", Location(file, root.sourceline or 1))
    for lexeme in root.iterfind("{*}lexeme"):
        sounds = [("alias", alias.text or "") for alias in lexeme.iterfind("{*}alias")]
        for phoneme in lexeme.iterfind("{*}phoneme"):
            alphabet = phoneme.get("alphabet") or root.get("alphabet", "ipa")
            if alphabet.lower() not in _ALPHABETS:
                location = Location(file, phoneme.sourceline or 1)
                raise InputError(
                    f"the alphabet '{alphabet}' is not supported; use ipa or x-arpabet", location
                )
            sounds.append((_ALPHABETS[alphabet.lower()], (phoneme.text or "").strip()))
        for grapheme in lexeme.iterfind("{*}grapheme"):
            yield " ".join(split_words(grapheme.text or "")), tuple(sounds)
