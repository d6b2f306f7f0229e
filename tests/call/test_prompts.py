import random
import threading

import pytest

from dialog.call.prompts import fixed_sentences, prepare_prompts, sentences
from dialog.flow import load_flow
from dialog.speech.voice import open_voice

FLOW = """
voice: voices/mine.onnx
flows:
  main:
    - say: "welcome. {pause} and hello. It is Dr. Lee's line."
    - form:
        slots:
          count: {type: number, ask: "how many?"}
    - say: "You want {count}. Thank you. {count} it is."
"""


@pytest.fixture
def flow(tmp_path):
    (tmp_path / "flow.yaml").write_text(FLOW)
    return load_flow(tmp_path / "flow.yaml")


@pytest.mark.parametrize(
    "marked",
    [
        "Hello.|Where to?|Fine!|three tickets.",
        "Dr. Lee is at St. Pancras with J. R. Smith.|Go on?",
        "That is $3.50.|Press 1.|Or say no.|Thanks.",
        "At 5 p.m. on Jan. 3, gate No. 4.|At 6 a.m.|Is that right?",
        "The U.S. Bank, e.g. Main St. branch.",
        "Your code is A, 4, C.|Got it?",
        'Say "help."|Or say "what?" to hear it again.',
        "Odjezd 2. března, tj. 2. 3. 2027.|Souhlasí?",
        "Well... maybe.",
    ],
)
def test_where_a_prompt_is_cut(marked):
    assert sentences(marked.replace("|", " ")) == marked.split("|")


def test_cutting_loses_no_word():
    words = ["Dr.", "a", "B.", "?", "...", "1.", '"', "Go!", "\n", ""]
    chance = random.Random(1)
    for _ in range(500):
        text = " ".join(chance.choices(words, k=chance.randrange(8)))
        assert all(sentences(text))
        assert " ".join(sentences(text)).split() == text.split()


def test_fixed_sentences_are_the_flows_and_then_the_packs(flow):
    fixed = fixed_sentences(flow)
    assert fixed[:5] == ["Welcome.", "and hello.", "It is Dr. Lee's line.", "How many?", "Thank you."]
    assert "Is that right?" in fixed[5:]


def test_a_voice_file_is_beside_the_flow(flow, tmp_path):
    assert flow.voice == str(tmp_path / "voices/mine.onnx")


def test_prepared_sentences_need_no_synthesiser(flow):
    with open_voice() as voice:
        prepare_prompts(flow, voice)
    assert all(len(voice.speak(sentence)) for sentence in fixed_sentences(flow))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("language", ["en-US", "xx-YY"])
def test_preparing_stops_quietly(flow, language):
    with open_voice(language) as voice:
        thread = threading.Thread(target=prepare_prompts, args=(flow, voice))
        thread.start()
    thread.join(30)
    assert not thread.is_alive()
