import pytest
from calls import after


def asking(options, other="{type: [x]}"):
    return f"confirm: none\nflows: {{main: [form: {{slots: {{a: {{{options}}}, b: {other}}}}}]}}"


@pytest.mark.parametrize(
    ("options", "text", "value"),
    [
        ("type: number", "um, a hundred and five I think", 105),
        ("type: number", "two, no, three", 3),
        ("type: number, min: 0.5", "two point five", 2.5),
        ("type: ordinal", "the twenty first", 21),
        ("type: digits, length: 4", "it's oh double five and then one", "0551"),
        ("type: letters", "my name is s m i t h", "smith"),
        ("type: letters", "Smith please", "smith"),
        ("type: code, length: 4", "alpha bravo one two", "AB12"),
        ("type: phone", "555-1234", "5551234"),
        ("type: money", "twelve dollars fifty", 12.5),
        ("type: time", "17:30", "17:30"),
        ("type: time, min: '12:00', max: '22:00'", "half past five", "17:30"),
        ("type: date, prefer: past", "March the ninth", "2026-03-09"),
        ("type: date, prefer: past", "nine twenty three sixty three", "1963-09-23"),
        ("type: date", "Friday the ninth", "2027-04-09"),
        (
            "type: date, range: true",
            "from the fifth to the eighth of May",
            {"start": "2027-05-05", "end": "2027-05-08"},
        ),
        ("type: date, range: true", "March 30th to April 2nd", {"start": "2027-03-30", "end": "2027-04-02"}),
        (
            "type: date, range: true",
            "the thirtieth to the second of April",
            {"start": "2027-03-30", "end": "2027-04-02"},
        ),
        (
            "type: date, range: true",
            "December 30th until January 2nd",
            {"start": "2027-12-30", "end": "2028-01-02"},
        ),
        (
            "type: date, range: true",
            "between Friday and Tuesday",
            {"start": "2027-03-05", "end": "2027-03-09"},
        ),
        ("type: [1, 2, 12]", "twelve", "12"),
        ("type: [New York, York]", "n e w y o r k", "New York"),
        ("type: [north], dont_care: any", "I don't mind", "any"),
    ],
)
def test_values(call, options, text, value):
    assert after(call(asking(options)), text)["values"] == {"a": value}


@pytest.mark.parametrize(
    ("options", "text", "reason"),
    [
        ("type: number, min: 1, max: 9", "twelve", "between one and nine"),
        ("type: number, min: 1", "two point five", "whole number"),
        ("type: digits, length: 4", "one two three", "four digits"),
        ("type: digits, length: 8", "123456789", "eight digits"),
        ("type: code, length: 4", "A B C", "four characters"),
        ("type: money, max: 100", "two hundred dollars", "at most one hundred dollars"),
        ("type: money", "ten euros", "only take US dollars"),
        ("type: time, min: '09:00'", "seven am", "earliest is nine AM"),
        ("type: date, year: required", "May the first", "year"),
        ("type: date, max: in ten days", "May the first", "latest is Thursday the eleventh of March"),
        ("type: date", "Friday the ninth of March", "not a Friday"),
        ("type: date, range: true", "May eighth to May fifth", "can't be before"),
    ],
)
def test_a_value_out_of_range_is_refused_with_the_reason_and_goes_nowhere_else(call, options, text, reason):
    reply = after(call(asking(options, "{type: number}")), text)
    assert (reply["values"], reply["asking"]) == ({}, "a")
    assert reason in reply["say"]


@pytest.mark.parametrize(
    ("options", "turns", "question", "value"),
    [
        ("type: time", ["half past five", "in the evening"], "five thirty AM or five thirty PM", "17:30"),
        (
            "type: [{Tyne: newcastle}, {Lyme: newcastle}]",
            ["Newcastle", "the second one"],
            "Tyne or Lyme",
            "Lyme",
        ),
    ],
)
def test_a_value_with_two_readings_leads_to_a_question(call, options, turns, question, value):
    talk = call(asking(options))
    assert question in after(talk, turns[0])["say"]
    assert after(talk, turns[1])["values"] == {"a": value}


@pytest.mark.parametrize("other", ["time", "letters", "code", "digits"])
def test_stray_words_do_not_fill_open_ended_slots(call, other):
    assert after(call(asking("type: [tea]", f"{{type: {other}}}")), "I want one nice tea")["values"] == {
        "a": "tea"
    }


def test_help_is_a_command_even_when_a_word_is_wanted(call):
    assert "S M I T H" in after(call(asking("type: letters")), "help")["say"]


def test_a_slot_is_inactive_until_its_condition_holds(call):
    source = asking("type: [tea, cola]", "{type: [milk, lemon], if: a == 'tea'}, c: {type: [x]}")
    assert after(call(source), "cola with lemon")["values"] == {"a": "cola"}
    talk = call(source)
    assert after(talk, "lemon tea")["values"] == {"a": "tea", "b": "lemon"}
    assert after(talk, "actually cola")["values"] == {"a": "cola"}


def test_a_refused_value_is_not_replaced_by_the_default(call):
    reply = after(call(asking("type: [tea]", "{type: number, max: 9, default: 1}")), "twelve tea")
    assert (reply["values"], reply["asking"]) == ({"a": "tea"}, "b")
