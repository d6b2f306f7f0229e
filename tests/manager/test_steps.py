import pytest
from calls import after

from dialog import InputError
from dialog.manager import Manager
from dialog.manager.events import Heard

MENU = """
    flows:
      main:
        - menu:
            ask: [Sales or cancel?, Say sales or cancel.]
            options: [{hear: sales, key: "1", goto: sales}, {hear: cancel, key: "2", goto: cancel}]
      sales: [form: {slots: {kind: {type: [sales, leases]}}}]
      cancel: [end: cancelling]
"""


@pytest.mark.parametrize(
    "text", ["I want to cancel", "not sales, cancel", "sales, no, cancel", "the second one"]
)
def test_a_menu_option_beats_a_built_in_command(call, text):
    assert after(call(MENU), text)["ended"] == "cancelling"


def test_a_menu_escalates_uses_its_answer_once_and_can_be_gone_back_to(call):
    talk = call(MENU)
    assert after(talk, "sales or cancel")["say"].endswith("Say sales or cancel.")
    assert after(talk, "sales")["values"] == {}
    assert after(talk, "go back")["say"].endswith("Sales or cancel?")


SEARCH = """
    confirm: none
    flows:
      main:
        - form: {slots: {town: {type: [York, Hull, Bath]}, guests: {type: number, hear: "for {guests}"}}}
        - {lookup: search(town), as: hotels, wait: Searching.}
        - choose: hotel
          from: hotels
          say: "{item.name} at {item.price:money}"
          page: 2
          empty: [end: nothing]
          none: [end: declined]
        - form: {slots: {room: {from: hotel.rooms, ask: "Which room?"}}}
        - say: You have {hotel}, {room}.
"""
HOTELS = """
    def search(town):
        towns = {"York": ["Grand Hotel", "Station Hotel", "Station Inn"], "Hull": ["Dock House"]}
        names = towns.get(town, [])
        return [{"name": n, "price": 80 + 10 * i, "rooms": ["twin", "sea view"]} for i, n in enumerate(names)]
"""


@pytest.mark.parametrize(
    ("turns", "name"),
    [
        (["the second one"], "Station Hotel"),
        (["the grand please"], "Grand Hotel"),
        (["the one at ninety dollars"], "Station Hotel"),
        (["the station inn"], "Station Inn"),
        (["more", "yes"], "Station Inn"),
        (["not the first one, the last"], "Station Hotel"),
    ],
)
def test_choosing(call, turns, name):
    assert after(call(SEARCH, HOTELS), "York for two", *turns)["values"]["hotel"]["name"] == name


def test_nothing_to_choose_or_nothing_chosen(call):
    assert after(call(SEARCH, HOTELS), "Bath for two")["ended"] == "nothing"
    assert after(call(SEARCH, HOTELS), "York for two", "neither")["ended"] == "declined"


def test_values_come_from_a_result(call):
    said = after(call(SEARCH, HOTELS), "York for two", "first", "the sea one")["say"]
    assert said == "You have Grand Hotel at eighty dollars, sea view."


def test_a_correction_repeats_only_the_look_ups_that_depended_on_it(call):
    talk = call(SEARCH, HOTELS)
    reply = after(talk, "York for two", "the grand", "actually for three")
    assert (reply["say"], reply["values"]["hotel"]["name"]) == ("Which room?", "Grand Hotel")
    reply = after(talk, "make that Hull")
    assert reply["say"].startswith("Searching. I have Dock House")
    assert reply["values"] == {"town": "Hull", "guests": 3}


def test_if_set_and_run(call):
    source = """
        flows:
          main:
            - set: {n: 0}
            - run: count
            - {if: n == 3, then: [say: "{n} {n:time|times}."], else: [say: Wrong.]}
          count:
            - set: {n: n + 1}
            - {if: n < 3, then: [goto: count]}
    """
    assert call(source).reply.say == "Three times."


def test_a_call_is_not_repeated_for_one_answer(call, capsys):
    source = "flows: {main: [{call: pay(), on_error: [goto: main]}]}"
    assert call(source, "def pay(): print('paying'); 1 / 0").reply.ended == "error"
    assert capsys.readouterr().out == "paying\n"


def test_a_value_that_reaches_a_call_through_a_look_up_is_confirmed(call):
    source = """
        flows:
          main:
            - form: {slots: {town: {type: [York]}}}
            - {lookup: same(town), as: code}
            - run: pay
          pay: [call: same(code)]
    """
    assert after(call(source, "def same(x): return x"), ("York", 0.95))["confirming"] == ["town"]


def test_a_look_up_can_take_the_alternatives(call):
    source = """
        confirm: none
        flows:
          main:
            - form: {slots: {name: {type: letters}}}
            - {lookup: match(alternatives.name), as: found}
            - say: "{found}"
    """
    talk = call(source, "def match(names): return next(name for name in names if name == 'dean')")
    assert talk.send(Heard("b e a n", 0.6, (Heard("d e a n", 0.2),))).say == "Dean"


def test_short_wording_is_for_callers_who_are_doing_well(call):
    slots = ", ".join(f"s{n}: {{type: [v{n}], ask: {{text: Long., short: Short.}}}}" for n in range(6))
    talk = call(f"confirm: none\nflows: {{main: [form: {{slots: {{{slots}}}}}]}}")
    assert [talk.hear(text).say[-6:].strip() for text in ("v0", "v1", "v2", "eh what")] == [
        "Long.",
        "Long.",
        "Short.",
        "Long.",
    ]


SECRET = """
    confirm: summary
    flows:
      main:
        - form: {slots: {pin: {type: digits, length: 6, sensitive: true}, town: {type: [York]}}}
        - set: {copy: pin}
        - {lookup: check(copy), as: ok}
        - say: "{ok}"
        - listen:
"""


def test_a_sensitive_value_reaches_functions_and_nothing_else(call):
    talk = call(SECRET, "def check(pin): return pin == '739184'")
    seen = ""
    for text in ("seven three nine", "one eight four", "York", "739185", "739184", "yes"):
        seen += f"{talk.hear(text).as_json()} {talk.manager.save()} {talk.manager.state}".lower()
    assert talk.reply.say == "Yes"
    assert "739" not in seen.replace(talk.manager.state.call_id, "")
    assert "seven three" not in seen
    with pytest.raises(InputError, match="vault"):
        Manager.restore(talk.flow, talk.manager.save())


def test_a_prompt_cannot_say_a_sensitive_slot(call):
    with pytest.raises(InputError, match="'pin' is sensitive"):
        call(SECRET.replace("{ok}", "{pin:digits}"), "def check(pin): ...")


PAYING = """
    commands: [{hear: unlock the door, run: unlock}]
    flows:
      main:
        - form: {slots: {pin: {type: digits, length: 4, sensitive: true}}}
        - form: {slots: {amount: {type: money}}}
        - form: {slots: {payee: {type: [Bob, Ann]}}}
        - {call: "show(pin, amount, payee)", as: done}
        - say: "{done}"
      unlock: [call: show(), end: unlocked]
"""
SHOW = "def show(*values): return f'{values[:1] == (\"4321\",)} {values[1:]}'"


@pytest.mark.parametrize("text", ["sorry my pin is 4321", "no 4321", "1234"])
def test_a_secret_said_again_never_fills_a_plain_slot(call, text):
    assert after(call(PAYING, SHOW), "1234 I repeat 1234", text)["values"] == {"pin": "***"}


def test_a_secret_can_be_corrected_from_the_next_form(call):
    assert after(call(PAYING, SHOW), "1234", "no 4321", "50", "Bob")["say"].endswith("True (50, 'Bob')")


@pytest.mark.parametrize("text", ["yes but sixty", "yes sixty dollars", "anyone but Bob"])
def test_a_yes_with_a_change_runs_nothing(call, text):
    assert after(call(PAYING, SHOW), "1234", "50", ("Bob", 0.95), text)["ended"] is None


@pytest.mark.parametrize(
    ("turns", "ended"),
    [
        ([("unlock the door", 0.4)], None),
        ([("unlock the door", 0.4), "no", "yes"], None),
        ([("unlock the door", 0.4), "yes"], "unlocked"),
        (["unlock the door, no, don't"], None),
        (["unlock the door, actually cancel that"], None),
    ],
)
def test_a_command_that_acts_must_be_meant(call, turns, ended):
    assert after(call(PAYING, SHOW), *turns)["ended"] == ended


STAY = """
    flows:
      main:
        - form:
            ask: When?
            slots:
              arrive: {type: date, hear: "from {arrive}"}
              leave: {type: date, hear: "(to | until) {leave}"}
              budget: {type: money}
              kids: {type: boolean}
              count: {type: number, if: kids}
              at: {type: time, min: "08:00", max: "18:00"}
            checks: [{require: leave > arrive, say: Too early.}]
"""


@pytest.mark.parametrize(
    ("turns", "values"),
    [
        (["from April 10 to the 12th"], {"leave": "2027-04-12"}),
        (["from March 12", "until Sunday"], {"leave": "2027-03-14"}),
        (["from Friday to Sunday", "100", "yes we have two"], {"budget": 100, "count": 2}),
        (["from Friday to Sunday", "100", "no just the two of us"], {"budget": 100, "kids": False}),
        (["from tomorrow at 3"], {"at": "15:00"}),
        (
            ["from Friday to Sunday", "change the arrive to Thursday"],
            {"arrive": "2027-03-04", "leave": "2027-03-07"},
        ),
    ],
)
def test_values_are_read_in_the_light_of_the_others(call, turns, values):
    assert after(call(STAY), *turns)["values"].items() >= values.items()
