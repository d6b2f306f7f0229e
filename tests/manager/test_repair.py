from calls import JOURNEY, after


def test_reprompts_escalate_and_end(call):
    talk = call()
    assert after(talk, "blah")["say"] == "Sorry, I didn't catch that. What journey?"
    assert after(talk, "blah")["asking"] == "origin"
    assert talk.silence().ended == "gave_up"
    assert (talk.hear("York").say, talk.reply.ended) == ("", "gave_up")


def test_valid_input_works_after_denials_which_are_bounded(call):
    talk = call(confirm="explicit", initiative="system")
    assert after(talk, "York", "no", "Leek", "no", "Hull", "yes")["asking"] == "destination"
    assert after(talk, *["Leeds", "no"] * 6)["ended"] == "gave_up"


def test_events_replace_the_wording_and_the_ending(call):
    events = "\n    events: {nomatch: [Eh?, What?], gave_up: [say: Bye., goto: agent]}"
    talk = call(JOURNEY + events, initiative="system")
    assert [talk.hear("blah").say.split()[0] for _ in range(3)] == ["Eh?", "What?", "Bye."]
    assert talk.reply.ended == "agent"


def test_cancel_asks_first(call):
    talk = call(confirm="explicit")
    assert after(talk, "from York", "cancel")["say"] == "Do you want to cancel?"
    assert after(talk, "no")["confirming"] == ["origin"]
    assert after(talk, "cancel", "I don't want to cancel")["confirming"] == ["origin"]
    assert after(talk, "cancel", "yes")["ended"] == "cancelled"


def test_a_command_that_runs_returns_to_the_question(call):
    assert (
        after(call(confirm="none"), "from York", "what are your opening hours")["say"]
        == "We never close. Where to?"
    )


def test_keys_confirm_and_command(call):
    talk = call(confirm="explicit")
    talk.hear("from York")
    assert talk.press("1").asking == "destination"
    assert "didn't catch" in talk.press("7").say
    assert talk.press("0#").ended == "agent"


def test_go_back_undoes_an_answer_and_not_its_yes(call):
    talk = call(confirm="explicit", initiative="system")
    assert "can't go back" in after(talk, "go back")["say"]
    reply = after(talk, "York", "yes", "go back")
    assert (reply["values"], reply["asking"]) == ({}, "origin")


PAYING = """
    flows:
      main:
        - form: {slots: {town: {type: [Leeds, Leek]}}}
        - {call: pay(town), as: receipt, timeout: 0.2}
        - say: Paid {receipt.items:digits}.
        - form: {slots: {more: {type: boolean, ask: "More?"}}}
"""


def test_go_back_cannot_cross_a_call_and_repeat_says_it_all(call):
    talk = call(PAYING, "async def pay(town): return {'items': 42}")
    assert after(talk, "Leeds", "repeat")["say"] == "Leeds. Paid four two. More?"
    assert after(talk, "go back")["say"] == "I can't go back from here. More?"


def test_faults_are_logged_and_not_spoken(call, caplog):
    for body in ("raise OSError('disk on fire')", "import time; time.sleep(5)", "return None"):
        reply = after(call(PAYING, f"def pay(town): {body}"), "Leeds")
        assert (reply["say"], reply["ended"]) == ("Leeds. Sorry, something went wrong. Goodbye.", "error")
    assert "OSError: disk on fire" in caplog.text
    assert "no answer in 0.2 s" in caplog.text
    assert "flow.yaml:7:12: cannot work out 'receipt.items'" in caplog.text


def test_a_flow_that_never_waits_ends_in_an_error(call):
    assert call("{events: {error: [goto: main]}, flows: {main: [goto: main]}}").reply.ended == "error"
