import pytest
from calls import after

from dialog.manager.actions import Listen
from dialog.manager.events import Silence


def asking(options):
    return f"""
        confirm: none
        grammars: [keys.gram]
        commands: [{{key: "0", goto: agent}}]
        flows:
          main: [form: {{slots: {{a: {{{options}}}, b: {{type: digits, length: 2}}}}}}]
          agent: [end: agent]
    """


@pytest.fixture
def keyed(call):
    files = {"keys.gram": "#ABNF 1.0;\nmode dtmf; public $zone = 7 (1 {north} | 2 {south});"}
    return lambda options: call(asking(options), files=files)


@pytest.mark.parametrize(
    ("options", "keys", "values"),
    [
        ("type: number", "0#", {"a": 0}),
        ("type: money", "12*50#", {"a": 12.5}),
        ("type: date", "0309#", {"a": "2027-03-09"}),
        ("type: date", "19630923", {"a": "1963-09-23"}),
        ("type: date", "09231963", {"a": "1963-09-23"}),
        ("type: time", "1030", {"a": "10:30"}),
        ("type: boolean", "2", {"a": False}),
        ("type: [small, large], keys: {5: large}", "5", {"a": "large"}),
        ("type: [north, south], keys: <zone>", "7211", {"a": "south", "b": "11"}),
        ("type: <zone>", "71", {"a": "north"}),
        ("type: digits, length: 4", "1234#56", {"a": "1234", "b": "56"}),
        ("type: digits, length: 4", "123456", {"a": "1234", "b": "56"}),
        ("type: digits, length: 4", "12345#67", {}),
    ],
)
def test_entries_and_type_ahead(keyed, options, keys, values):
    assert keyed(options).press(keys).as_json()["values"] == values


@pytest.mark.parametrize("options", ["type: number, min: 1", "type: digits, length: 8", "type: [x]"])
def test_a_key_that_is_no_answer_is_a_command(keyed, options):
    assert keyed(options).press("0").ended == "agent"


def test_a_terminator_after_a_complete_entry_is_ignored(keyed):
    talk = keyed("type: digits, length: 4")
    talk.press("1234")
    assert (talk.press("#").say, talk.reply.asking) == ("", "b")


def test_the_channel_is_told_when_an_entry_is_complete(keyed):
    talk = keyed("type: digits, length: 7")
    talk.hear("one two three")
    *_, listen = talk.respond(Silence())
    assert isinstance(listen, Listen)
    assert [listen.keys.is_complete(keys) for keys in ("0", "456", "4567", "4#")] == [
        False,
        False,
        True,
        True,
    ]


def test_a_long_number_comes_in_chunks_and_is_read_back_in_groups(call):
    talk = call("confirm: explicit\nflows: {main: [form: {slots: {n: {type: phone, length: 10}}}]}")
    assert after(talk, "four one two")["say"] == "Four one two. That's three of ten digits. Go on."
    talk.press("268")
    said = after(talk, "four five", "no", "four one four", "two")["say"]
    assert said == "Four one two, two six eight, four one four two. Is that right?"


@pytest.mark.parametrize(
    ("options", "offer", "keys", "value"),
    [
        ("type: [small, large]", "press 1 for small or 2 for large", "2", "large"),
        ("type: number", "keypad", "7#", 7),
    ],
)
def test_keys_are_offered_after_two_failures(keyed, options, offer, keys, value):
    talk = keyed(options)
    assert offer not in talk.hear("blah").say
    assert offer in talk.hear("blah").say
    assert talk.press(keys).values == {"a": value}


def test_spelling_is_offered_for_a_long_list(keyed):
    talk = keyed("type: [Ayr, Bath, Bude, Deal, Ely, Hull, Leeds, Leek, Rye, York]")
    assert "spell it" in after(talk, "blah", "blah")["say"]
    assert after(talk, "l double e k as in kilo")["values"] == {"a": "Leek"}
