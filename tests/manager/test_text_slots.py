import pytest
from calls import MONDAY, after, write_flow

from dialog.errors import InputError
from dialog.flow import load_flow
from dialog.manager.events import Heard, Started
from dialog.manager.manager import Manager

REPORT = """
    commands: [{hear: agent, key: "0", goto: agent}]
    flows:
      main:
        - form:
            ask: How can I help?
            slots:
              town: {type: [York, Leeds], ask: "Which town?"}
              note: {type: text, ask: "What happened?"}
        - end: filed
      agent: [end: agent]
"""
MESSAGE = """
    flows:
      main:
        - form: {ask: Leave a message., slots: {note: {type: text}}}
        - end: filed
"""


@pytest.mark.parametrize(
    "text", ["The agent in Leeds didn't help, {town}!", "no", "Leeds", "42", "help " * 400 + "me"]
)
def test_the_whole_utterance_is_the_value(call, text):
    reply = after(call(REPORT), "York", f" {text} ")
    assert (reply["values"], reply["ended"]) == ({"town": "York", "note": text}, "filed")


def test_it_takes_no_words_unasked(call):
    assert after(call(REPORT), "a tree fell in York")["values"] == {"town": "York"}


def test_a_command_on_its_own_is_obeyed(call):
    assert after(call(REPORT), "York", "Agent, please.")["ended"] == "agent"
    assert after(call(REPORT), "York", "go back")["values"] == {}
    assert after(call(REPORT), "York", "help")["asking"] == "note"
    assert after(call(REPORT), "York", "...")["asking"] == "note"


def test_unsure_text_is_confirmed_and_not_rejected(call):
    reply = after(call(MESSAGE), ("call me", 0.1), "no", ("ring me", 0.1), "yes")
    assert (reply["values"], reply["ended"]) == ({"note": "ring me"}, "filed")


def test_an_unsure_value_is_confirmed_before_dictation_could_swallow_an_objection(call):
    assert after(call(REPORT), ("York", 0.8), "no, Leeds")["values"] == {"town": "Leeds"}


def test_a_lone_text_slot_is_asked_by_the_opening_question(call):
    reply = after(call(MESSAGE))
    assert reply["asking"] == "note"
    assert "Leave a message." in reply["say"]


def test_text_takes_no_cues(tmp_path):
    with pytest.raises(InputError, match="only when asked"):
        load_flow(write_flow(tmp_path, MESSAGE.replace("type: text", "type: text, hear: 'say {note}'")))


def test_models_lie_beside_the_flow(tmp_path):
    (tmp_path / "ctc").mkdir()
    flow = load_flow(write_flow(tmp_path, "\n    model: ctc\n    language_model: a.arpa" + MESSAGE))
    assert (flow.model, flow.language_model) == (str(tmp_path / "ctc"), tmp_path / "a.arpa")
    assert load_flow(write_flow(tmp_path, "\n    model: maker/name" + MESSAGE)).model == "maker/name"


def test_a_list_of_texts_takes_one_for_each_turn(call):
    notes = call(MESSAGE.replace("type: text", "type: text, list: true"))
    reply = after(notes, "Buy milk", "yes", "No onions, and no tea", "no")
    assert reply["values"] == {"note": ["Buy milk", "No onions, and no tea"]}


def test_only_the_question_for_text_is_dictated(call):
    manager = Manager(call(REPORT).flow)
    events = Started(MONDAY), Heard("York"), Heard("a tree fell", 0.5)
    assert [manager.handle(event)[-1].dictates for event in events] == [False, True, False]
