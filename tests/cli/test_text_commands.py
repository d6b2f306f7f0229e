import json

import pytest
from calls import EXAMPLES, write_flow

LIGHTS = EXAMPLES.parent / "grammars/lights.jsgf"


def rows(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_parse_gives_meanings_and_a_status(voxdialog):
    done = voxdialog("parse", LIGHTS, "--json", stdin="\ufeffTurn the lounge lights off.\r\nhello\n\n")
    assert [row["status"] for row in rows(done)] == ["match", "nomatch", "noinput"]
    assert rows(done)[0]["meaning"] == {"room": "living room", "on": False}
    assert done.returncode == 1


def test_a_tag_that_never_ends_is_an_error_unless_only_the_tree_is_wanted(voxdialog, tmp_path):
    path = tmp_path / "g.jsgf"
    path.write_text("public <r> = a {for(;;) out=1};")
    assert voxdialog("parse", path, "a", "--tree").stdout == '$r["a",{!{for(;;) out=1}!}]\n'
    done = voxdialog("parse", path, "a")
    assert (done.returncode, done.stderr) == (
        2,
        f"error: {path}:1:16: the tag {{for(;;) out=1}} ran for more than 1 second\n",
    )


def test_chat_runs_to_the_end_of_its_input_and_keeps_its_output_clean(voxdialog, tmp_path):
    path = write_flow(
        tmp_path, "flows: {main: [call: f(), say: Bye.]}", "print('loading')\ndef f(): print('working')"
    )
    done = voxdialog("chat", path, "--json", stdin='{"caller": "hello"}\n{"new_call": true}\n')
    assert [(row["say"], row["ended"]) for row in rows(done)] == [
        ("Bye.", "done"),
        ("", "done"),
        ("Bye.", "done"),
    ]
    assert done.stderr.split() == ["loading", "working", "working"]


@pytest.mark.parametrize("line", ["York", '{"caler": "York"}', '{"caller": "York", "confidence": 7}', "{}"])
def test_chat_names_a_bad_input_line(voxdialog, line):
    done = voxdialog("chat", EXAMPLES / "trains/flow.yaml", "--json", stdin=f"\n{line}\n")
    assert done.returncode == 2
    assert done.stderr.startswith("error: <input>:2: ")


def test_the_reference_dialogues(score):
    assert score("dialogue", "dialogues/train.test.yaml") == ([], {"tests": 19, "passed": 1.0})
