import json

import numpy as np
import pytest
import soundfile
from pocketsphinx import Decoder

from dialog.errors import InputError
from dialog.grammar import ANY_WORD, Grammar, load_grammar, read_grammar
from dialog.speech.audio import RATE, read_audio, resample
from dialog.speech.cepstra import FrontEnd, is_telephone_band
from dialog.speech.recognizer import load_recognizer, recognize

ORDER = {"coffeeDrink": "house coffee", "roast": "medium roast", "sugarAmount": "brown sugar"}


def jsgf(body, language="en"):
    return read_grammar(f"#JSGF V1.0 UTF-8 {language};\ngrammar test;\npublic <main> = {body};")


@pytest.fixture(scope="module", params=["sphinx"])
def recognizer(request):
    return load_recognizer(request.param)


@pytest.fixture(scope="module")
def coffee(corpora):
    return load_grammar(corpora / "speech/coffee/grammar.jsgf")


@pytest.fixture(scope="module")
def order_file(corpora):
    return corpora / "speech/coffee/audio/04b09ada.flac"


@pytest.fixture(scope="module")
def order(order_file):
    return read_audio(order_file)


@pytest.fixture(scope="module")
def yeses(corpora):
    return sorted((corpora / "speech/commands/audio").glob("yes_*"))


def test_an_order(recognizer, coffee, order):
    result = recognize(coffee, order, recognizer)
    assert (result.status, result.meaning) == ("match", ORDER)
    assert 0.7 < result.confidence <= 0.99
    assert [word.word for word in result.words] == result.text.split()
    times = [time for word in result.words for time in (word.start, word.end)]
    assert times == sorted(times)


def test_word_times_count_the_silence_before(recognizer, coffee, order):
    plain = recognize(coffee, order, recognizer).words[-1]
    late = recognize(coffee, np.pad(order, (3 * RATE, 0)), recognizer).words[-1]
    assert late.start == pytest.approx(plain.start + 3, abs=0.05)


@pytest.mark.parametrize("size", [37, 320, 5000])
def test_chunk_size_changes_nothing(recognizer, coffee, order, size):
    decoding = recognizer.listen(coffee)
    for start in range(0, len(order), size):
        decoding.feed(order[start : start + size])
    assert decoding.speech_started
    assert decoding.trailing_silence > 0.2
    assert decoding.partial.endswith("with brown sugar")
    assert decoding.finish() == recognize(coffee, order, recognizer)


def test_earlier_turns_change_nothing(recognizer, coffee, order, yeses):
    recognize(coffee, yeses[0], recognizer)
    recognizer.listen(coffee).feed(order[: len(order) // 2])
    assert recognize(coffee, order, recognizer) == recognize(coffee, order)


def test_two_turns_at_once(recognizer, coffee, order):
    first = recognizer.listen(coffee)
    first.feed(order[: len(order) // 2])
    second = recognize(coffee, order, recognizer)
    first.feed(order[len(order) // 2 :])
    assert first.finish() == second


@pytest.mark.parametrize(
    "spoil",
    [
        lambda samples: samples // 30,
        lambda samples: resample(samples * (50000 / np.abs(samples).max()), RATE),
        lambda samples: resample(resample(samples, RATE, 8000), 8000),
        lambda samples: np.pad(samples, 2 * RATE),
        lambda samples: samples // 2 + 4000,
    ],
    ids=["quiet", "clipped", "telephone", "zeros", "offset"],
)
def test_poor_recordings(recognizer, coffee, order, spoil):
    assert recognize(coffee, spoil(order), recognizer).meaning == ORDER


@pytest.mark.parametrize("length", [0, 1, RATE])
def test_silence_is_noinput(recognizer, length):
    assert recognize(jsgf("yes | no"), np.zeros(length, np.int16), recognizer).status == "noinput"


@pytest.mark.parametrize(
    "body", ["yes | no", "<VOID>", "<NULL>", "<GARBAGE>", "[hello]", "(one | two | six)+"]
)
def test_speech_outside_the_grammar_is_nomatch(recognizer, order, body):
    assert recognize(jsgf(body), order, recognizer).status == "nomatch"


def test_a_wildcard_takes_unknown_words(recognizer, order):
    result = recognize(jsgf("<GARBAGE> (house | iced | drip) coffee <GARBAGE>"), order, recognizer)
    assert result.text == f"{ANY_WORD} house coffee {ANY_WORD}"


def test_a_loop_of_many_phrases(recognizer, order, yeses):
    fillers = (
        "no | help | go back | please | a | the | and | with | can i get | it | is | to | of | um | well"
    )
    values = "(light | medium | dark) roast | latte | mocha | [house | iced] coffee | [brown] sugar | milk"
    grammar = jsgf(f"(yes | repeat | cancel | {fillers} | {values} | <GARBAGE>)+")
    heard = recognize(grammar, order, recognizer)
    assert heard.text.endswith("medium roast house coffee with brown sugar")
    assert heard.confidence > 0.7
    assert [recognize(grammar, yes, recognizer).text for yes in yeses] == ["yes"] * len(yeses)


@pytest.fixture(scope="module")
def right(corpora):
    return min((corpora / "speech/commands/audio").glob("right_*"))


def test_words_that_sound_alike_share_the_confidence(recognizer, right):
    sure = recognize(jsgf("right {1} | write {1} | left {0}"), right, recognizer)
    torn = recognize(jsgf("right {1} | write {2} | left {0}"), right, recognizer)
    assert torn.confidence <= 0.5 < sure.confidence
    assert {torn.meaning, torn.alternatives[0].meaning} == {"1", "2"}
    assert "1" not in [other.meaning for other in sure.alternatives]


def test_weights_settle_a_tie(recognizer, right):
    for weights, expected in [((9, 1), "right"), ((1, 9), "write")]:
        assert recognize(jsgf("/{}/ right | /{}/ write".format(*weights)), right, recognizer).text == expected


def test_the_interpreter_decides_which_rivals_count(recognizer, right):
    decoding = recognizer.listen(jsgf("right | write"), lambda text: {"side": "right", "spelling": text})
    decoding.feed(read_audio(right))
    slots = decoding.finish().slots
    assert slots["side"] == pytest.approx(2 * slots["spelling"], abs=0.01)


def test_telephone_audio_is_told_from_wideband(order):
    assert not is_telephone_band(order)
    assert is_telephone_band(resample(resample(order, RATE, 8000), 8000))


def test_grammars_that_cannot_be_heard(recognizer):
    with pytest.raises(InputError, match=r"'de-DE'.*English only"):
        recognizer.listen(jsgf("ja | nein", "de-DE"))
    keys = Grammar(jsgf("1 | 2").roots)
    keys.mode = "dtmf"
    with pytest.raises(InputError, match="DTMF"):
        recognizer.listen(keys)


def test_cepstra_are_those_of_pocketsphinx(tmp_path):
    samples = (np.random.default_rng(0).normal(size=RATE) * np.hanning(RATE) * 3000).astype(np.int16)
    decoder = Decoder(keyphrase="yes", lm=None, mfclogdir=str(tmp_path), loglevel="FATAL")
    decoder.start_utt()
    decoder.process_raw(samples.tobytes(), full_utt=True)
    decoder.end_utt()
    theirs = np.fromfile(next(tmp_path.iterdir()), ">f4")[1:].reshape(-1, 13)
    ours = FrontEnd().cepstra(samples)
    assert ours == pytest.approx(theirs[: len(ours)], abs=0.01)


def test_the_command_goes_on_past_a_broken_file(voxdialog, corpora, order_file, yeses, tmp_path):
    (tmp_path / "broken.wav").write_text("no")
    soundfile.write(tmp_path / "empty.wav", [], RATE)
    files = [tmp_path / "broken.wav", order_file, yeses[0], tmp_path / "empty.wav"]
    done = voxdialog("recognize", corpora / "speech/coffee/grammar.jsgf", *files, "--json")
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert [row["status"] for row in rows] == ["match", "nomatch", "noinput"]
    assert set(rows[0]) == {
        "file",
        "status",
        "text",
        "meaning",
        "confidence",
        "alternatives",
        "words",
        "slots",
    }
    assert set(rows[0]["words"][0]) == {"word", "start", "end"}
    assert done.returncode == 2
    assert "broken.wav" in done.stderr


def test_the_command_takes_a_lexicon(voxdialog, yeses, tmp_path):
    (tmp_path / "g.jsgf").write_text("#JSGF V1.0;\ngrammar g;\npublic <g> = affirmatory | negatory;")
    (tmp_path / "my.dict").write_text("affirmatory Y EH S\n")
    without = voxdialog("recognize", tmp_path / "g.jsgf", yeses[0])
    assert (without.returncode, without.stdout) == (1, f"{yeses[0]}: no match\n")
    done = voxdialog("recognize", tmp_path / "g.jsgf", yeses[0], "--lexicon", tmp_path / "my.dict")
    assert done.returncode == 0
    assert done.stdout.startswith(f"{yeses[0]}: affirmatory (")


def test_accuracy_on_coffee_orders(score):
    _, summary = score("speech", "speech/coffee", "--every", "4")
    assert summary["right"] >= 0.96
    assert summary["false_accepts"] <= 0.03


def test_accuracy_on_commands(score):
    _, summary = score("speech", "speech/commands")
    assert summary["right"] >= 0.85
    assert summary["false_accepts"] <= 0.15
