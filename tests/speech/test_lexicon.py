import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialog.errors import InputError
from dialog.speech.lexicon import Lexicon, look_up
from dialog.speech.phonemes import PHONES, from_spelling


def said(word, declared=(), file=None):
    return [" ".join(phones) for phones in Lexicon(file).pronounce(word, declared)]


def test_the_dictionary_gives_every_variant_and_no_neighbour():
    assert said("read") == ["R EH D", "R IY D"]
    assert said("it") == ["IH T"]
    assert look_up("americanoo") == []


@pytest.mark.parametrize(
    ("word", "phones"),
    [
        ("20", "T W EH N T IY"),
        ("0", "OW"),
        ("007", "OW OW S EH V AH N"),
        ("101", "W AH N OW W AH N"),
        ("1984", "N AY N T IY N EY T IY F AO R"),
        ("3rd", "TH ER D"),
        ("2.5", "T UW P OY N T F AY V"),
        ("bbc", "B IY B IY S IY"),
        ("lhr", "EH L EY CH AA R"),
        ("a.m", "EY EH M"),
        ("%", "P ER S EH N T"),
        ("&", "AE N D"),
        ("café", "K AE F EY"),
        ("zorblat", "Z AO R B L AE T"),
    ],
)
def test_guesses(word, phones):
    assert phones in said(word)


@given(st.text(max_size=12))
def test_any_spelling_gives_phones_of_the_model(word):
    assert set(from_spelling(word)) <= set(PHONES)


@pytest.mark.parametrize(
    ("declared", "phones"),
    [
        (("ipa", "ˈlɛs.tɚ"), "L EH S T ER"),
        (("ipa", "t͡ʃeɪnd͡ʒ"), "CH EY N JH"),
        (("arpabet", "l eh1 s t er0"), "L EH S T ER"),
        (("alias", "New York"), "N UW Y AO R K"),
    ],
)
def test_a_grammar_outranks_the_dictionary(declared, phones):
    assert said("read", [declared])[0] == phones


def test_a_bad_declaration_names_its_word():
    with pytest.raises(InputError, match="'leeds': the IPA symbol 'L'"):
        said("leeds", [("ipa", "L IY D Z")])


def test_a_file_outranks_everything(tmp_path):
    file = tmp_path / "my.dict"
    file.write_bytes(
        "\ufeff;;; towns\r\n\r\nREADING  R EH1 D IH0 NG # Berks\r\nReading(2)\tr eh d n\r\n".encode()
    )
    assert said("reading", [("alias", "book")], file) == ["R EH D IH NG", "R EH D N"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [("york Y OR K", "'OR' is not an ARPAbet phone"), ("york", "has no phones"), ("a-b EY", "as 2 words")],
)
def test_file_errors_give_the_line(tmp_path, line, cause):
    (tmp_path / "my.dict").write_text(f"leeds L IY D Z\n{line}\n")
    with pytest.raises(InputError, match=rf"my\.dict:2: .*{cause}"):
        Lexicon(tmp_path / "my.dict")
