import pytest
from calls import EXAMPLES, after, start

from dialog import load_flow

TOPPINGS = """
    flows:
      main:
        - form: {slots: {toppings: {type: [ham, olive, bacon, onion], list: true, ask: "Toppings?"}}}
"""


@pytest.mark.parametrize(
    ("turns", "toppings"),
    [
        (["ham and olives", "oh sorry, I forgot bacon"], ["ham", "olive", "bacon"]),
        (["ham, olives and bacon", "no olives"], ["ham", "bacon"]),
        (["ham", "no onions"], ["ham"]),
        (["ham", "no, onions"], ["onion"]),
        (["ham and olives", "bacon instead of ham"], ["olive", "bacon"]),
        (["ham and olives", "change the ham to bacon"], ["olive", "bacon"]),
        (["ham, sorry, bacon"], ["bacon"]),
        (["ham", "ham", "go back"], None),
    ],
)
def test_a_list_of_values_adds_and_removes(call, turns, toppings):
    assert after(call(TOPPINGS), *turns)["values"].get("toppings") == toppings


@pytest.mark.parametrize(
    "turns", [["ham", "no thanks"], ["ham", "that's it"], ["ham and that's all"], ["none"]]
)
def test_a_list_ends_when_the_caller_declines_more(call, turns):
    assert after(call(TOPPINGS), *turns)["ended"] == "done"


def test_no_to_a_confirmation_takes_back_only_the_latest_change(call):
    talk = call(TOPPINGS, confirm="explicit")
    assert after(talk, "ham", "yes", "bacon")["say"] == "Bacon. Is that right?"
    assert after(talk, "no")["values"] == {"toppings": ["ham"]}


FIRST = "two large colas and a burger, no onions"


@pytest.mark.parametrize(
    ("turns", "order"),
    [
        ([FIRST], "2 large cola, 1 burger False"),
        ([FIRST, "make one cola small"], "1 large cola, 1 small cola, 1 burger False"),
        ([FIRST, "make the colas small"], "2 small cola, 1 burger False"),
        ([FIRST, "make that three"], "2 large cola, 3 burger False"),
        ([FIRST, "make it three colas"], "3 large cola, 1 burger False"),
        ([FIRST, "make that a muffin"], "2 large cola, 1 muffin"),
        ([FIRST, "change the colas to coffees"], "2 large coffee False, 1 burger False"),
        ([FIRST, "cancel one cola"], "1 large cola, 1 burger False"),
        ([FIRST, "remove the burger"], "2 large cola"),
        ([FIRST, "I don't want the colas"], "1 burger False"),
        ([FIRST, "no burger"], "2 large cola"),
        ([FIRST, "one more"], "2 large cola, 2 burger False"),
        ([FIRST, "actually, a muffin too"], "2 large cola, 1 burger False, 1 muffin"),
        (["a burger and a small cola", "no onions"], "1 burger False, 1 small cola"),
        (["a burger and a sandwich", "no onions on the burger"], "1 burger False, 1 sandwich True"),
        (["burger large cola"], "1 burger True, 1 large cola"),
        (["two muffins, no, three"], "3 muffin"),
        (["a cola, sorry, a muffin"], "1 muffin"),
        (["two large", "colas"], "2 large cola"),
        (["two colas", "one large"], "1 cola, 1 large cola"),
        (["two colas", "one large and one small"], "1 small cola, 1 large cola"),
        (["two large colas and one small"], "2 large cola, 1 small cola"),
        (["two burgers", "one with no onions"], "1 burger True, 1 burger False"),
        (["make me a muffin"], "1 muffin"),
    ],
)
def test_records(turns, order):
    records = after(start(EXAMPLES / "cafe/flow.yaml"), *turns)["values"]["order"]
    keys = ("count", "size", "item", "milk", "onions")
    assert ", ".join(" ".join(str(r[key]) for key in keys if key in r) for r in records) == order


def test_the_head_of_a_record_is_found():
    assert load_flow(EXAMPLES / "cafe/flow.yaml").slots["order"].head == "item"


def test_counts_agree_with_czech_items(call):
    source = """
        language: cs
        spoken: {káva: {gender: feminine, plural: kávy|káv}, čaj: {gender: masculine, plural: čaje|čajů}}
        flows:
          main: [form: {slots: {order: {fields: {count: {type: number}, item: {type: [káva, čaj]}}}}}]
    """
    assert after(call(source), "dvě kávy a pět čajů")["say"].startswith("Dvě kávy a pět čajů.")
