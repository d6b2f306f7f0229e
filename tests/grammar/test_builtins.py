import json
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from num2words import num2words

from dialog.errors import InputError
from dialog.grammar import builtins, load_grammar

MONDAY = "2027-03-01"


def meaning(text, language="en-US", today=MONDAY, **variables):
    parse = builtins.load("builtin:grammar/date", language).parse(text)
    return parse and parse.interpret({"today": today, **variables})


@pytest.mark.parametrize(
    ("text", "expected"),
    {
        "March the ninth": "????0309",
        "the ninth": "??????09",
        "the 31st": "??????31",
        "Friday the twenty-ninth": "??????29",
        "ninth of March 2027": "20270309",
        "Tuesday the second of March": "????0302",
        "eleven twenty seven fifty seven": "??571127",
        "oh four oh one oh oh": "??000401",
        "May ninth of two thousand and five": "20050509",
        "February twenty ninth": "????0229",
        "February twenty ninth two thousand": "20000229",
        "March twenty twenty seven": "202703??",
        "March twentieth twenty seven": "??270320",
        "3 March": "????0303",
        "March 3rd": "????0303",
        "Tue, Sept. 7, 2027": "20270907",
        "02-Mar-07": "??070302",
        "2027-03-02": "20270302",
        "3/2/2027": "20270302",
        "3/2": "????0302",
        "today": "20270301",
        "tomorrow": "20270302",
        "the day after tomorrow": "20270303",
        "yesterday": "20270228",
        "in three days": "20270304",
        "in 2 weeks' time": "20270315",
        "10 days from tomorrow": "20270312",
        "a fortnight ago": "20270215",
        "Friday": "20270305",
        "Monday": "20270308",
        "this Monday": "20270301",
        "this Friday": "20270305",
        "next Friday": "20270305",
        "last Friday": "20270226",
        "last Monday": "20270222",
        "a week on Friday": "20270312",
        "a week today": "20270308",
        "Friday next week": "20270312",
        "the Friday after next": "20270312",
        "the ninth of next month": "20270409",
        "June first next year": "20280601",
    }.items(),
)
def test_dates(text, expected):
    assert meaning(text) == expected


@pytest.mark.parametrize("language", ["en-US", "en-GB"])
@pytest.mark.parametrize(
    "text",
    [
        "February 30",
        "thirty first of April",
        "February 29 2027",
        "February twenty ninth nineteen hundred",
        "2027-02-29",
        "13/13/2027",
        "the thirty second",
        "nine",
        "twenty one",
        "ten thirty",
        "two eleventh sixty seven",
        "9",
        "2027",
        "ninth",
        "March",
        "17:30",
        "",
    ],
)
def test_what_is_no_date(text, language):
    assert meaning(text, language) is None


@pytest.mark.parametrize(
    ("language", "expected"), [("en", "0302"), ("en-US", "0302"), ("en-GB", "0203"), ("en_au", "0203")]
)
def test_the_language_decides_the_order_of_numbers(language, expected):
    assert meaning("3/2/2027", language) == meaning("three two twenty twenty seven", language)
    assert meaning("3/2/2027", language) == f"2027{expected}"
    assert meaning("2027-03-02", language) == "20270302"


@given(st.integers(1900, 2099), st.integers(1, 12) | st.just(2), st.integers(1, 31) | st.just(29))
def test_exactly_the_days_of_the_calendar_match(year, month, day):
    first = date(year, month, 1)
    exists = (first + timedelta(day - 1)).month == month
    expected = f"{year}{month:02}{day:02}" if exists else None
    nth, years = num2words(day, to="ordinal"), num2words(year, to="year")
    assert meaning(f"the {nth} of {first:%B} {years}") == expected
    assert meaning(f"{first:%b} {num2words(day, to='ordinal_num')}, {year}") == expected
    assert meaning(f"{num2words(month)} {num2words(day)} {years}") == expected
    assert meaning(f"{day}/{month}/{year}", "en-GB") == expected
    assert meaning(f"{year}-{month:02}-{day:02}") == expected


@given(st.dates(date(2000, 1, 1), date(2090, 1, 1)), st.integers(1, 7))
def test_weekdays_count_from_today(today, distance):
    ahead, back = today + timedelta(distance), today - timedelta(distance)
    for text, prefer, expected in [
        (f"{ahead:%A}", None, ahead),
        (f"next {ahead:%A}", "past", ahead),
        (f"{back:%A}", "past", back),
        (f"last {back:%A}", "future", back),
    ]:
        assert meaning(text, today=today.isoformat(), prefer=prefer) == f"{expected:%Y%m%d}"


def test_today_defaults_to_the_machines_date():
    before = date.today()
    found = load_grammar("builtin:grammar/date").parse("today").meaning
    assert found in (f"{before:%Y%m%d}", f"{date.today():%Y%m%d}")


def test_birth_dates_as_callers_said_them(corpora):
    graph = load_grammar("builtin:grammar/date").word_graph
    for case in map(json.loads, (corpora / "speech/dates/cases.jsonl").read_text().splitlines()):
        assert meaning(case["text"])[2:] == case["meaning"], case["text"]
        assert graph.cost(case["text"]) is not None


def test_the_recogniser_gets_a_small_graph_with_no_typed_forms():
    graph = load_grammar("builtin:grammar/date").word_graph
    assert not {"mar", "fri"} & graph.words
    assert not [word for word in graph.words if word[0].isdigit()]
    assert sum(map(len, graph.arcs)) < 2500


@pytest.mark.parametrize(
    ("expected", "texts"),
    [
        (True, ["Yes.", "yeah", "yes please", "that's right", "yes, I do", "of course"]),
        (False, ["No!", "nope", "no thanks", "that's not right", "no, I don't", "of course not"]),
        (None, ["maybe", "yes no", "not sure", "thanks", ""]),
    ],
)
def test_booleans(expected, texts):
    for text in texts:
        parse = load_grammar("builtin:grammar/boolean").parse(text)
        assert (parse and parse.meaning) is expected, text


@pytest.mark.parametrize(
    ("uri", "language", "message"),
    [
        ("builtin:grammar/dates", "en-US", "did you mean 'date'"),
        ("builtin:grammar/../en/date", "en-US", "there is no grammar"),
        ("builtin:grammar/date?length=4", "en-US", "takes no parameters"),
        ("builtin:grammar/date", "fi-FI", "no built-in date grammar for 'fi-FI'"),
        ("builtin:grammar/date", "en-!", "not a known language tag"),
    ],
)
def test_unknown_grammars_are_refused(uri, language, message):
    with pytest.raises(InputError, match=message):
        builtins.load(uri, language)
