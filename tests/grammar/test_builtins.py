import json
import re
from datetime import date, timedelta
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from num2words import num2words

from dialog.errors import InputError
from dialog.grammar import builtins, load_grammar, read_grammar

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


def uri_of(name):
    return f"builtin:{name}" if name.startswith("dtmf/") else f"builtin:grammar/{name}"


def result(name, text, language="en-US"):
    parse = builtins.load(uri_of(name), language).parse(text)
    return parse and parse.meaning


EXAMPLES = {
    "digits": {
        "one two three": "123",
        "five": "5",
        "double five triple oh": "55000",
        "twelve thirty four": "1234",
        "twenty one hundred": "2100",
        "eight hundred": "800",
        "twenty one thousand": "21000",
        "one eight hundred five five five": "1800555",
        "a hundred and five": "105",
        "one hundred five": "105",
        "one hundred twenty three four hundred fifty six": "123456",
        "two thousand and five": "2005",
        "0012 34-5": "0012345",
        "double": None,
        "1.5": None,
    },
    "digits?length=4": {
        "double five 12": "5512",
        "1234": "1234",
        "twenty twenty": "2020",
        "one twenty three": None,
        "12345": None,
        "triple five double one": None,
    },
    "digits?minlength=3": {"12": None, "twenty one": None, "1234567 eight": "12345678", "1 2 34": "1234"},
    "digits?minlength=2&maxlength=3": {"1": None, "twelve": "12", "123": "123", "1234": None},
    "number": {
        "zero": "0",
        "a hundred and five": "105",
        "two point five": "2.5",
        "point oh five": "0.05",
        "minus three": "-3",
        "a dozen": "12",
        "2 dozen": "24",
        "5 hundred": "500",
        "3 and a half": "3.5",
        "twelve hundred": "1200",
        "two and a half": "2.5",
        "one point one million": "1100000",
        "half a million": "500000",
        "2 million": "2000000",
        "1,250": "1250",
        "12.50": "12.50",
        "-0.5": "-0.5",
        ".5": "0.5",
        "007": "7",
        "minus -5": None,
        "two three": None,
        "oh": None,
        "a": None,
    },
    "ordinal": {"the ninth": "9", "twenty first": "21", "3rd": "3", "0th": None, "nine": None},
    "currency": {
        "twelve dollars fifty": "USD12.50",
        "twelve dollars and five cents": "USD12.05",
        "fifty cents": "USD0.50",
        "three pounds twenty": "GBP3.20",
        "a buck fifty": "USD1.50",
        "twelve fifty": "12.50",
        "twenty five": "25.00",
        "two point five euros": "EUR2.50",
        "five grand": "5000.00",
        "$12.50": "USD12.50",
        "$1.5 million": "USD1500000.00",
        "£3": "GBP3.00",
        "1,250.5€": "EUR1250.50",
        "12.50": "12.50",
        "50p": "GBP0.50",
        "CHF 20": "CHF20.00",
        "3 pounds 5": "GBP3.05",
        "$1.505": None,
        "-5": None,
        "three pounds twenty cents": None,
    },
    "phone": {
        "555-1234": "5551234",
        "(800) 555-1234 x789": "8005551234x789",
        "800-555-1234x789": "8005551234x789",
        "555 1234 ext. 9": "5551234x9",
        "+44 20 7946 0958": "+442079460958",
        "+44 (0)20 7946 0958": "+442079460958",
        "plus four four double two one": "+44221",
        "eight hundred five five five twelve twelve extension twenty one": "8005551212x21",
        "nine one one": "911",
        "two": None,
        "+4": None,
    },
    "phone?length=4": {"12 34 x 5": "1234x5", "1234x5": "1234x5", "123x45": None, "+44 123": None},
    "time": {
        "half past five": "0530?",
        "half five": "0530?",
        "quarter to six": "0545?",
        "a quarter to one pm": "1245p",
        "ten to twelve pm": "1150?",
        "ten to twelve at night": "1150p",
        "ten to midnight": "1150p",
        "5 to noon": "1155a",
        "five thirty pm": "0530p",
        "five oh five a m": "0505a",
        "noon": "1200p",
        "midnight": "1200a",
        "two at night": "0200a",
        "seventeen hundred": "1700h",
        "oh five thirty": "0530h",
        "twenty one fifteen": "2115h",
        "five o'clock in the evening": "0500p",
        "17:30": "1730h",
        "1730": "1730h",
        "930": "0930?",
        "05:30": "0530h",
        "00:10": "0010h",
        "5:30": "0530?",
        "5pm": "0500p",
        "12am": "1200a",
        "530 pm": "0530p",
        "5:30 p.m.": "0530p",
        "25:70": None,
        "17:30 am": None,
        "13pm": None,
        "five sixty": None,
        "seven to four": "0353?",
    },
    "letters": {
        "s m i t h": "smith",
        "Smith": "smith",
        "b as in bravo o b for boy": "bob",
        "b for banana": "b",
        "hotel india double l": "hill",
        "double you oh zed zee x-ray": "wozzx",
        "b for cabbage": None,
        "a 1": None,
    },
    "letters?length=4": {"h i double l": "hill", "hill": "hill", "smith": None, "a b c": None},
    "code": {
        "AB12CD": "AB12CD",
        "alpha b twelve double c": "AB12CC",
        "o oh": "O0",
        "SW1A 1AA": "SW1A1AA",
        "ABC-123": "ABC123",
        "one": "1",
    },
    "code?length=6": {
        "AB12CD": "AB12CD",
        "ab 12 cd": "AB12CD",
        "a b twelve double c": "AB12CC",
        "one two": None,
        "AB12C": None,
    },
    "dtmf/boolean": {"1": True, "2": False, "3": None},
    "dtmf/boolean?y=7;n=*9": {"7": True, "*9": False, "1": None},
    "dtmf/digits": {"0 1 2": "012", "1*": None},
    "dtmf/digits?length=4": {"0123": "0123", "123": None, "12345": None},
    "dtmf/number": {"012*50": "12.50", "*5": "0.5", "5*": "5", "00": "0", "1*2*3": None},
    "dtmf/currency": {"12*5": "12.50", "12": "12.00", "*05": "0.05", "1*234": None},
    "dtmf/phone": {"5551234*12": "5551234x12", "5551234*": None},
    "dtmf/time": {"1730": "1730h", "530": "0530?", "0530": "0530?", "0005": "0005h", "2460": None},
    "dtmf/date": {"20270309": "20270309", "20000229": "20000229", "19000229": None, "20270431": None},
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples(name):
    assert {text: result(name, text) for text in EXAMPLES[name]} == EXAMPLES[name]


@given(st.integers(0, 2000) | st.integers(-(10**12) + 1, 10**12 - 1))
def test_numbers(number):
    words = num2words(number)
    for text in words, words.replace(" and ", " "), f"{number:,}":
        assert result("number", text) == str(number)


@given(st.integers(1, 200) | st.integers(1, 999_999))
def test_ordinals(number):
    for form in "ordinal", "ordinal_num":
        assert result("ordinal", num2words(number, to=form)) == str(number)


@given(st.integers(0, 10**4) | st.integers(0, 10**11), st.sampled_from(["USD$", "GBP£", "EUR€"]))
def test_amounts(cents, currency):
    whole, part = divmod(cents, 100)
    for text in num2words(cents, to="currency", currency=currency[:3]), f"{currency[3]}{whole:,}.{part:02}":
        assert result("currency", text) == f"{currency[:3]}{whole}.{part:02}"


@given(st.times())
def test_times(time):
    hour, period = time.hour % 12 or 12, "ap"[time.hour >= 12]
    minutes = f"{'oh ' * (time.minute < 10)}{num2words(time.minute)}" if time.minute else "o'clock"
    for text in f"{num2words(hour)} {minutes} {period}m", f"{hour}:{time:%M} {period}.m.":
        assert result("time", text) == f"{time:%I%M}{period}"
    assert result("time", f"{time:%H:%M} hours") == f"{time:%H%M}h"
    if time.minute:
        before = f"{num2words(60 - time.minute)} minutes to {num2words(hour % 12 + 1)}"
        assert result("time", before) == f"{time:%I%M}?"


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(0, 9), st.integers(0, 2)), min_size=1, max_size=4))
def test_the_matcher_and_the_word_graph_count_digits_alike(pairs):
    wordings = [
        [
            (f"{a}{b}", num2words(10 * a + b) + " oh" * (b == 0)),
            (f"{a}{a}", f"double {num2words(a)}"),
            (f"{b}", num2words(b)),
        ][style]
        for a, b, style in pairs
    ]
    digits = "".join(value + "0" * text.endswith(" oh") for value, text in wordings)
    text, fits = " ".join(text for _, text in wordings), 4 <= len(digits) <= 5
    assert result("digits", text) == digits
    assert result("digits?minlength=4;maxlength=5", text) == (digits if fits else None)
    graph = builtins.load("builtin:grammar/digits?minlength=4;maxlength=5").word_graph
    assert (graph.cost(text) is not None) == fits


@pytest.mark.parametrize(
    "name", [*builtins.TYPES, "digits?length=16", "code?length=6", "letters?maxlength=12"]
)
def test_word_graphs_are_compact_and_deterministic(name):
    graph = builtins.load(f"builtin:grammar/{name}").word_graph
    assert all(len({arc.word for arc in arcs}) == len(arcs) for arcs in graph.arcs)
    assert all(word.replace("'", "").isalpha() for word in graph.words)
    assert sum(map(len, graph.arcs)) < 10_000


@pytest.mark.parametrize(
    ("language", "dollars", "cents"),
    [("en-AU", "AUD", "AUD"), ("en-GB", "USD", "USD"), ("en-IE", "USD", "EUR")],
)
def test_the_region_decides_whose_dollars_and_cents(language, dollars, cents):
    assert (
        result("currency", "$5", language) == result("currency", "five dollars", language) == f"{dollars}5.00"
    )
    assert result("currency", "five cents", language) == f"{cents}0.05"


def test_a_weekday_said_with_a_date_is_reported_on_request():
    assert meaning("Friday the ninth of March", withWeekday=True) == "????0309w5"
    assert meaning("Sun 3/9/2027", withWeekday=True) == "20270309w7"
    assert meaning("the ninth of March", withWeekday=True) == "????0309"
    assert meaning("Friday", withWeekday=True) == "20270305"


def test_keys_need_no_language_and_know_when_they_are_complete():
    grammar = builtins.load("builtin:dtmf/digits?minlength=2;maxlength=3", "fi-FI")
    assert [grammar.progress("1" * n) for n in (1, 2, 3, 4)] == [
        "incomplete",
        "extensible",
        "complete",
        "nomatch",
    ]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("digits?lenght=4", "did you mean 'length'"),
        ("digits?length=four", "whole number from 1 to 40"),
        ("digits?length=0", "whole number from 1 to 40"),
        ("code?maxlength=41", "whole number from 1 to 40"),
        ("digits?length=4;minlength=5", "no length fits"),
        ("digits?length=4;length=5", "two values"),
        ("dtmf/boolean?y=2", "different keys"),
        ("dtmf/boolean?y=yes", "keys out of"),
        ("dtmf/letters", "there is no grammar"),
    ],
)
def test_bad_parameters_are_refused(name, message):
    with pytest.raises(InputError, match=message):
        result(name, "1")


@pytest.mark.parametrize(
    ("name", "form"),
    {
        "digits": r"\d+",
        "digits?length=4": r"\d{4}",
        "digits?minlength=5": r"\d{5,}",
        "number": r"-?(0|[1-9]\d*)(\.\d+)?",
        "ordinal": r"[1-9]\d*",
        "currency": r"([A-Z]{3})?(0|[1-9]\d*)\.\d\d",
        "phone": r"\+?\d{3,}(x\d+)?",
        "time": r"(0[1-9]|1[0-2])[0-5]\d[ap?]|([01]\d|2[0-3])[0-5]\dh",
        "letters?maxlength=3": r"[a-z]{1,3}",
        "code?length=6": r"[A-Z\d]{6}",
        "dtmf/number": r"(0|[1-9]\d*)(\.\d+)?",
        "dtmf/currency": r"(0|[1-9]\d*)\.\d\d",
    }.items(),
)
def test_whatever_the_recogniser_can_hear_has_a_well_formed_result(name, form):
    graph, random = builtins.load(uri_of(name)).word_graph, Random(1)
    for _ in range(150):
        state, words = 0, []
        while graph.arcs[state] and not (state in graph.finals and random.random() < 0.4):
            # By target first, or the many number words would hide the rare paths.
            state, arcs = random.choice(sorted({arc.target for arc in graph.arcs[state]})), graph.arcs[state]
            words.append(random.choice([arc.word for arc in arcs if arc.target == state]))
        assert re.fullmatch(form, result(name, " ".join(words)) or ""), words


def test_other_grammars_refer_to_them_with_parameters():
    grammar = read_grammar(
        "#ABNF 1.0; language en-US; root $pin; $pin = my pin is $<builtin:grammar/digits?length=4>;"
    )
    assert grammar.parse("my pin is double oh 12").meaning == "0012"
    assert grammar.parse("my pin is 123") is None


def test_the_longest_code_can_be_listened_for():
    graph = builtins.load(f"builtin:grammar/code?maxlength={builtins.MAX_LENGTH}").word_graph
    assert graph.cost("b " * builtins.MAX_LENGTH) is not None
    assert graph.cost("b " * builtins.MAX_LENGTH + "b") is None
