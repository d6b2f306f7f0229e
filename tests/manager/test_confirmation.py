import pytest
from calls import after


@pytest.mark.parametrize(
    ("mode", "said"),
    [
        ("none", "Where to?"),
        ("echo", "From York. Where to?"),
        ("implicit", "From York, where to?"),
        ("explicit", "From York. Is that right?"),
        ("summary", "Where to?"),
        ("adaptive", "From York, where to?"),
    ],
)
def test_each_mode(call, mode, said):
    assert after(call(confirm=mode), "from York")["say"] == said
    assert after(call(confirm=mode), ("from York", 0.29))["values"] == {}


def test_a_summary_is_corrected_by_value_or_by_name(call):
    talk = call(confirm="summary")
    said = after(talk, "from York to Leeds tomorrow")["say"]
    assert said == "From York, to Leeds, on Tuesday the second of March. Is that right?"
    assert after(talk, "no")["say"] == "Which should I change, the origin, the destination, or the day?"
    assert after(talk, "Leeds")["asking"] == "destination"
    assert after(talk, "Hull", "no, the date")["asking"] == "day"
    assert after(talk, "Friday", "yes, but from Leek")["confirming"] == ["origin", "destination", "day"]
    reply = after(talk, "yes")
    assert (reply["values"], reply["ended"]) == (
        {"origin": "Leek", "destination": "Hull", "day": "2027-03-05"},
        "booked",
    )


def test_no_with_another_slot_drops_the_one_and_takes_the_other(call):
    assert after(call(confirm="explicit"), "from York", "no, to Hull")["values"] == {"destination": "Hull"}


def test_another_slot_leaves_the_question_open(call):
    reply = after(call(), ("from York", 0.5), "to Hull")
    assert (reply["values"], reply["confirming"]) == ({"origin": "York", "destination": "Hull"}, ["origin"])


@pytest.mark.parametrize(("confidence", "ended"), [(0.85, None), (0.95, "booked")])
def test_the_last_value_needs_more_confidence(call, confidence, ended):
    assert after(call(), "from York to Leeds", ("tomorrow", confidence))["ended"] == ended


def test_a_refused_correction_keeps_the_old_value_but_asks_about_it(call):
    reply = after(call(), "from York", "Leeds", "no, York")
    assert reply["say"] == "Same town. To Leeds. Is that right?"


def test_two_values_can_swap(call):
    reply = after(call(), "from York to Leeds", "no, from Leeds to York")
    assert reply["values"] == {"origin": "Leeds", "destination": "York"}


TWO_FORMS = """
    flows:
      main:
        - form: {slots: {town: {type: [Leeds, Leek], ask: "Where to?", readback: "to {town}"}}}
        - form: {slots: {stay: {type: [Leeds, Leek, home]}, meal: {type: [fish, soup]}}}
"""


def test_an_utterance_is_used_once(call):
    reply = after(call(TWO_FORMS), "Leeds")
    assert (reply["values"], reply["asking"]) == ({"town": "Leeds"}, "stay")


def test_a_value_read_back_as_its_form_closed_can_be_corrected(call):
    assert after(call(TWO_FORMS), "Leeds", "no")["asking"] == "town"
    assert after(call(TWO_FORMS), "Leeds", "no, Leek")["values"] == {"town": "Leek"}
    reply = after(call(TWO_FORMS), "Leeds", "home", "actually to Leek")
    assert (reply["values"], reply["asking"]) == ({"town": "Leek", "stay": "home"}, "meal")


def test_a_function_never_gets_a_value_that_waits_for_a_yes(call):
    source = """
        confirm: explicit
        commands: [{hear: note it, run: note}, {hear: agent, goto: note}]
        flows:
          main: [form: {slots: {town: {type: [Leeds]}, meal: {type: [fish]}}}]
          note:
            - {call: describe(town), as: noted}
            - say: Noted {noted}.
    """
    talk = call(source, "def describe(town): return town or 'nothing'")
    assert after(talk, "Leeds", "note it")["say"] == "Noted nothing. Leeds. Is that right?"
    assert after(talk, "agent")["say"] == "Noted nothing."
