"""The ARPAbet phones of the English model, and three ways to reach them: ARPAbet, IPA and spelling."""

import ctypes
import re
import threading
import unicodedata
from functools import cache

import espeakng_loader

from dialog.errors import InputError

Phones = tuple[str, ...]

_SPELLINGS_IN_IPA = {
    "AA": "ɑ ɒ a", "AE": "æ", "AH": "ʌ ə ɐ", "AO": "ɔ oː", "AW": "aʊ", "AY": "aɪ", "B": "b β",
    "CH": "tʃ ʧ tɕ", "D": "d", "DH": "ð", "EH": "ɛ e", "ER": "ɚ ɝ ɜ ɚɹ ɜɹ ɜːɹ ɜr ɜːr ø œ", "EY": "eɪ eː",
    "F": "f", "G": "ɡ g ɣ", "HH": "h ç", "IH": "ɪ ᵻ ɨ", "IY": "i", "JH": "dʒ ʤ", "K": "k x q c", "L": "l ɫ ɬ",
    "M": "m", "N": "n", "NG": "ŋ", "OW": "oʊ əʊ o", "OY": "ɔɪ", "P": "p", "R": "ɹ r ʁ ɹɹ", "S": "s",
    "SH": "ʃ ɕ", "T": "t ɾ ʔ", "TH": "θ", "UH": "ʊ", "UW": "u y ʉ ɯ", "V": "v ʋ", "W": "w ʍ", "Y": "j",
    "Z": "z", "ZH": "ʒ", "AH N": "n̩", "AH L": "l̩", "AH M": "m̩", "N Y": "ɲ", "L Y": "ʎ",
}  # fmt: skip
PHONES = tuple(phone for phone in _SPELLINGS_IN_IPA if " " not in phone)

_FROM_IPA = {
    unicodedata.normalize("NFD", symbol): phones.split()
    for phones, symbols in _SPELLINGS_IN_IPA.items()
    for symbol in symbols.split()
}
_IPA_SYMBOL = re.compile("|".join(sorted(_FROM_IPA, key=len, reverse=True)) + "|.")
_TIE_BARS = str.maketrans("", "", "\u0361\u035c")
_LANGUAGE_SWITCH = re.compile(r"\([a-z-]+\)")

_ESPEAK_SYNCHRONOUS, _ESPEAK_DONT_EXIT, _ESPEAK_UTF8, _ESPEAK_IPA = 2, 0x8000, 1, 2
_espeak_lock = threading.Lock()


def from_arpabet(text: str) -> Phones:
    """Stress digits and letter case are ignored."""
    phones = tuple(phone.rstrip("012") for phone in text.upper().split())
    for phone in phones:
        if phone not in PHONES:
            raise InputError(f"'{phone}' is not an ARPAbet phone; use {' '.join(PHONES)}")
    return phones


def from_ipa(text: str) -> Phones:
    """Stress, length and other marks are ignored, and foreign sounds become the nearest English ones."""
    symbols = _ipa_symbols(text)
    for symbol in symbols:
        if symbol not in _FROM_IPA and unicodedata.category(symbol) in ("Ll", "Lu", "Lo", "Nd"):
            raise InputError(f"the IPA symbol '{symbol}' has no English counterpart")
    return _known_phones(symbols)


def from_spelling(word: str) -> Phones:
    """eSpeak NG's reading of a word, numeral or symbol."""
    text = ctypes.c_char_p(word.encode(errors="replace"))
    clauses = []
    with _espeak_lock:
        while text.value:  # each call reads one clause and moves the pointer past it
            clauses.append(_espeak().espeak_TextToPhonemes(ctypes.byref(text), _ESPEAK_UTF8, _ESPEAK_IPA))
    ipa = b" ".join(filter(None, clauses)).decode(errors="ignore")
    return _known_phones(_ipa_symbols(_LANGUAGE_SWITCH.sub("", ipa)))


def _ipa_symbols(text: str) -> list[str]:
    return _IPA_SYMBOL.findall(unicodedata.normalize("NFD", text).translate(_TIE_BARS))


def _known_phones(symbols: list[str]) -> Phones:
    return tuple(phone for symbol in symbols for phone in _FROM_IPA.get(symbol, ()))


@cache
def _espeak() -> ctypes.CDLL:
    library = ctypes.CDLL(espeakng_loader.get_library_path())
    data = espeakng_loader.get_data_path().encode()
    library.espeak_Initialize(_ESPEAK_SYNCHRONOUS, 0, data, _ESPEAK_DONT_EXIT)
    if library.espeak_SetVoiceByName(b"en-us") != 0:
        raise InputError("cannot guess pronunciations: eSpeak NG did not load; reinstall espeakng-loader")
    library.espeak_TextToPhonemes.restype = ctypes.c_char_p
    return library
