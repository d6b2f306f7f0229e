import json
import math

import numpy as np
import pytest

from dialog.errors import InputError
from dialog.speech.audio import read_audio
from dialog.speech.dictation_ctc import load_language_model, transcribe
from dialog.speech.recognizer import dictate, load_recognizer

TOKENS = ["", " the", " cat", " cap", "s", " "]
ARPA = """\\data\\
ngram 1=5
ngram 2=1

\\1-grams:
-99 <s> 0
-0.5 </s>
-0.5 the -0.3
-1 cat 0
-3 cap 0

\\2-grams:
-0.1 the cat

\\end\\
"""


def saved(folder, text):
    (folder / "model.arpa").write_bytes(text.encode())
    return folder / "model.arpa"


def scores(*frames):
    rows = [frame if isinstance(frame, dict) else {frame: 1} for frame in frames]
    return np.log([[row.get(token, 1e-9) for token in TOKENS] for row in rows])


@pytest.mark.parametrize("with_model", [False, True])
def test_tokens_join_into_timed_words(tmp_path, with_model):
    model = load_language_model(saved(tmp_path, ARPA)) if with_model else None
    heard = scores("", " the", " the", "", " the", " cat", "", "s", " ", "s")
    words, confidence = transcribe(heard, TOKENS, 0, model)
    assert words == [("the", 1, 3), ("the", 4, 5), ("cats", 5, 8), ("s", 9, 10)]
    assert confidence > 0.9
    assert transcribe(heard[:0], TOKENS, 0, model) == transcribe(heard[:1], TOKENS, 0, model) == ([], 0)


@pytest.mark.parametrize("text", [ARPA, "\ufeff" + ARPA.upper().replace("\n", "\r\n")])
def test_a_model_settles_a_close_call(tmp_path, text):
    heard, model = scores(" the", {" cap": 0.6, " cat": 0.4}), load_language_model(saved(tmp_path, text))
    assert transcribe(heard, TOKENS, 0) == ([("the", 0, 1), ("cap", 1, 2)], pytest.approx(0.6))
    assert transcribe(heard, TOKENS, 0, model)[0][1][0] == "cat"
    assert model.log_probability("cat", ["the"]) == pytest.approx(-0.1 * math.log(10), abs=0.01)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hello", "not a language model"),
        (ARPA[:70], "model.arpa"),
        (ARPA.replace("2=1", "2=7"), "the header counts"),
        (ARPA.replace("the cat", "the dog"), "arpa:13: 'dog' is not among"),
        (ARPA.replace("-1 cat", "x cat"), "arpa:9: expected a log probability"),
        (ARPA.replace("</s>", "dog"), "needs <s>, </s>"),
    ],
)
def test_a_broken_model_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load_language_model(saved(tmp_path, text))


def test_sphinx_dictates_alike_in_chunks_and_after_other_turns(corpora):
    samples, recognizer = read_audio(corpora / "speech/dates/audio/cen8-fbbh-b.flac"), load_recognizer()
    whole = dictate(samples, recognizer)
    assert "nineteen twenty eight" in whole.text == whole.meaning
    assert dictate(np.zeros(8000, np.int16), recognizer).status == "noinput"
    decoding = recognizer.dictate()
    for chunk in np.array_split(samples, 37):
        decoding.feed(chunk)
    assert decoding.finish() == whole


def test_sphinx_guesses_how_the_words_of_a_model_sound(corpora, voxdialog, tmp_path):
    words = ["<s>", "</s>", "MARCH", "thurrd", "nineteen", "twenty", "eight", "?"]
    lines = ["\\data\\", "ngram 1=8", "\\1-grams:", *(f"-1 {word}" for word in words), "\\end\\"]
    audio = corpora / "speech/dates/audio/cen8-fbbh-b.flac"
    done = voxdialog("recognize", "--dictate", audio, "--lm", saved(tmp_path, "\n".join(lines)), "--json")
    assert json.loads(done.stdout)["meaning"] == "march thurrd nineteen twenty eight"
