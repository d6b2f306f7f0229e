import json
from types import SimpleNamespace

import numpy as np
import pytest
from calls import write_flow

from dialog import Conversation, InputError, load_flow, load_grammar, load_recognizer, read_grammar, recognize
from dialog.call.turns import interpreter_for
from dialog.speech.audio import RATE, read_audio
from dialog.speech.lexicon import Lexicon
from dialog.speech.neural.confidence import weigh
from dialog.speech.neural.letter_graph import LetterGraph
from dialog.speech.neural.search import Search
from dialog.speech.neural.spelling import Speller
from dialog.speech.recognizer import interpreter_of

SMALL_MODEL = "facebook/wav2vec2-base-960h"
LETTERS = "abcdefghijklmnopqrstuvwxyz'"
TOKENS = ["", " ", *LETTERS, *(f" {letter}" for letter in LETTERS), " to", " le", "ak", "my", "house"]


def searched(grammar, *frames):
    """Each frame is the token that the model is sure of, or two that it cannot tell apart."""
    scores = np.full((2 * len(frames), len(TOKENS)), -14, np.float32)
    scores[1::2, 0] = 0
    for time, frame in enumerate(frames):
        options = frame.split("|")
        scores[2 * time, list(map(TOKENS.index, options))] = -np.log(len(options))
    speller = Speller(grammar, Lexicon(), set(LETTERS + " "))
    model = SimpleNamespace(tokens=TOKENS, blank=0)
    return Search(LetterGraph(grammar.word_graph, speller, TOKENS), model).sentences(scores)


@pytest.mark.parametrize(
    ("body", "frames", "text"),
    [
        ("to (Leek | Leeds)", [" to", " le", "ak"], "to leek"),
        ("2 | 3", [" to"], "2"),
        ("(a | m | y | b)+", [" a", "my"], "a m y"),
        ("a house | a mouse", [" a", "house"], "a house"),
        ("café | tea", [" ", "c", "a", "f", "e", " "], "café"),
        ("<GARBAGE> leek <GARBAGE>", [" x", "q", " le", "ak", " z"], "<unk> leek <unk>"),
    ],
)
def test_the_model_may_spell_a_sentence_its_own_way(body, frames, text):
    best = searched(read_grammar(f"public <r> = {body};"), *frames)[0]
    assert (best.text, round(best.shortfall)) == (text, 0)


def test_confidence_is_shared_between_meanings_and_not_between_wordings():
    grammar = read_grammar("public <r> = (b | d) {first} | p {second} | x {third};")

    def chances(*frames):
        return {
            each.meaning: each.confidence
            for each, _ in weigh(searched(grammar, *frames), interpreter_of(grammar))
        }

    assert chances(" b| d")["first"] > 0.9
    assert chances(" b| p") == pytest.approx({"first": 0.5, "second": 0.5}, abs=0.05)
    assert max(chances(" to", "house").values(), default=0) < 0.1


def test_a_word_that_the_model_cannot_write_is_an_error():
    with pytest.raises(InputError, match="no way to write 'привет'"):
        searched(read_grammar("public <r> = привет;"), " a")


@pytest.fixture(scope="module")
def recognizer():
    pytest.importorskip("transformers")
    return load_recognizer("neural", model=SMALL_MODEL)


@pytest.fixture(scope="module")
def order(corpora):
    case = json.loads((corpora / "speech/coffee/cases.jsonl").read_text().splitlines()[1])
    grammar = load_grammar(corpora / "speech/coffee/grammar.jsgf")
    return grammar, read_audio(corpora / "speech/coffee" / case["audio"]), case["meaning"]


def test_an_order_with_its_slots_and_word_times(recognizer, order):
    grammar, samples, meaning = order
    result = recognize(grammar, samples, recognizer)
    assert (result.meaning, result.slots.keys()) == (meaning, meaning.keys())
    assert min(result.slots.values()) >= result.confidence > 0.7
    times = [time for word in result.words for time in (word.start, word.end)]
    assert times == sorted(times)
    assert 2 < times[-1] - times[0] < 3.5


def test_level_digital_silence_and_chunks_change_nothing(recognizer, order):
    grammar, samples, meaning = order
    decoding = recognizer.listen(grammar)
    for chunk in np.array_split(np.pad(samples // 16, 3 * RATE), 300):
        decoding.feed(chunk)
    assert decoding.partial.endswith("brown sugar")
    assert decoding.finish().meaning == meaning
    assert recognize(grammar, np.zeros(RATE, np.int16), recognizer).status == "noinput"


def test_an_unfinished_sentence_still_has_a_guess(recognizer, order):
    grammar, samples, _ = order
    roast = next(word for word in recognize(grammar, samples, recognizer).words if word.word == "roast")
    decoding = recognizer.listen(grammar)
    decoding.feed(samples[: round(roast.end * RATE)])
    assert decoding.finish().status == "nomatch"
    assert grammar.progress(decoding.partial) == "incomplete"


def test_speech_outside_the_grammar_is_rejected(recognizer, order):
    assert recognize(load_grammar("builtin:grammar/date"), order[1], recognizer).status == "nomatch"


def test_a_flow_without_sentence_patterns(recognizer, order, tmp_path):
    slots = "{drink: {type: [tea, house coffee]}, roast: {type: [medium roast, dark roast]}}"
    *_, listen = Conversation(
        load_flow(write_flow(tmp_path, f"flows: {{main: [form: {{slots: {slots}}}]}}"))
    ).respond(None)
    decoding = recognizer.listen(listen.grammar, interpreter_for(listen))
    decoding.feed(order[1])
    assert decoding.finish().meaning == {"drink": "house coffee", "roast": "medium roast"}


def test_dictation(recognizer, order):
    decoding = recognizer.dictate()
    decoding.feed(order[1])
    assert "house coffee with brown sugar" in decoding.finish().text


@pytest.mark.parametrize(
    ("options", "message"), [({"device": "abacus"}, "cannot use the device"), ({}, "config.json")]
)
def test_a_wrong_device_or_model_is_named(recognizer, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        load_recognizer("neural", model=SMALL_MODEL if options else str(tmp_path), **options)


def test_our_parakeet_graph_computes_what_transformers_does(tmp_path, monkeypatch):
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    from dialog.speech.neural.acoustics import load_model
    from dialog.speech.neural.parakeet_graph import _Graph

    def exact_product(graph, x, weight, bias):
        return graph.op("Add", graph.op("MatMul", x[0], weight.reshape(len(weight), -1).T.copy()), bias)

    # Without rounding to bytes, which a random model suffers from, so that any difference is a fault.
    monkeypatch.setattr(_Graph, "quantised", lambda _, x: (x, ""))
    monkeypatch.setattr(_Graph, "product", exact_product)
    torch.manual_seed(1)
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4}
    encoder = sizes | {"subsampling_conv_channels": 16, "initializer_range": 0.1, "scale_input": False}
    config = transformers.ParakeetCTCConfig(
        encoder_config=encoder, vocab_size=9, pad_token_id=8, initializer_range=0.1
    )
    reference = transformers.ParakeetForCTC(config).eval()
    reference.save_pretrained(tmp_path)
    (tmp_path / "tokenizer.json").write_text('{"model": {"vocab": {"<unk>": 0, "\\u2581a": 1}}}')
    monkeypatch.setenv("VOXDIALOG_CACHE", str(tmp_path / "cache"))
    model = load_model(str(tmp_path), "cpu")
    noise = np.random.default_rng(1).standard_normal(8 * RATE)
    samples = (noise * 3000 * np.sin(np.arange(8 * RATE) / 900) ** 2).astype(np.int16)

    features = transformers.ParakeetFeatureExtractor()(samples / 32768, sampling_rate=RATE)["input_features"]
    assert np.abs(model.features(samples) - np.asarray(features[0, :-1])).mean() < 0.03
    with torch.no_grad():
        expected = (
            reference(torch.from_numpy(model.features(samples)[None])).logits[0].log_softmax(-1).numpy()
        )
    assert np.abs(model.scores(samples) - expected).mean() < 0.005 * expected.std()
    assert model.tokens[:2] == ["", " a"]
