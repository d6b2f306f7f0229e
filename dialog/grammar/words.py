"""Text as the matcher sees it: lower-case words without sentence punctuation."""

import re
import unicodedata

from dialog.errors import InputError

ANY_WORD = "<unk>"
MAX_WORDS = 10_000

_SEPARATORS = re.compile(
    r"""[\s;!?¿¡"“”„«»()\[\]/_。、–—‐]+
      | \.{2,}
      | (?<!\d)[,:] | [,:](?!\d)     # but not inside 1,000 or 17:30
      | (?<=\w)- | -(?!\.?\d)        # but not the sign of -5
      | (?<!\S)\.(?!\d)              # but not the point of .5
      | (?<=[\u3040-\u30ff\u3400-\u9fff]) | (?=[\u3040-\u30ff\u3400-\u9fff])  # written without spaces
    """,
    re.VERBOSE,
)
_APOSTROPHES = str.maketrans("’‘ʼ`", "''''", "\ufeff\u200b\u00ad")


def split_words(text: str) -> list[str]:
    if text.isascii() and text.replace(" ", "").isalnum():
        return text.lower().split()
    text = unicodedata.normalize("NFKC", text.translate(_APOSTROPHES)).casefold()
    words = (word.lstrip("'").rstrip("'.") for word in _SEPARATORS.split(text))
    return [word for word in words if word]


def split_keys(text: str) -> list[str]:
    """One key a word, with or without spaces between them."""
    return [key for word in split_words(text) for key in word]


def split_utterance(text: str, mode: str = "voice") -> list[str]:
    words = split_keys(text) if mode == "dtmf" else split_words(text)
    if len(words) > MAX_WORDS:
        raise InputError(f"the text has {len(words):,} words; the limit is {MAX_WORDS:,}")
    return words
