import json
from datetime import date, time

import pytest
from calls import MONDAY, after, start, write_flow
from ruamel.yaml import YAML

from dialog.errors import InputError, Location
from dialog.flow import load_flow
from dialog.flow.language import PACKS
from dialog.flow.speaking import Speaker
from dialog.flow.templates import PAUSE_MARK, Template

COUNTING = """
flows:
  main:
    - form: {slots: {count: {type: number, ask: "How many?", confirm: none}}}
    - say: "{count}."
"""


def speaker(folder, settings=""):
    return Speaker(load_flow(write_flow(folder, settings + COUNTING)).language, MONDAY.date())


@pytest.mark.parametrize(
    ("template", "value", "expected"),
    [
        ("{x}", date(2027, 3, 9), "Tuesday the ninth of March"),
        ("{x}", "1985-12-24", "the twenty-fourth of December, nineteen eighty-five"),
        ("{x}", time(17, 30), "five thirty PM"),
        ("{x}", "09:05", "nine oh five AM"),
        ("{x}", time(0), "twelve AM"),
        ("{x}", -2.05, "minus two point zero five"),
        ("{x}", 0.00001, "zero point zero zero zero zero one"),
        ("{x:money}", 12.5, "twelve dollars and fifty cents"),
        ("{x:money}", 0.01, "one cent"),
        ("{x:money}", -1, "minus one dollar"),
        ("{x:digits}", "12345678", "one two three four, five six seven eight"),
        ("{x:digits}", "123456", "one two three, four five six"),
        ("{x:spell}", "ab1", "A, B, one"),
        ("{x:# ticket|# tickets}", 1, "one ticket"),
        ("{x:# ticket|# tickets}", 1.5, "one point five tickets"),
        ("{x:# ticket|# tickets}", [], "zero tickets"),
        ("{x:plural}", "sandwich", "sandwiches"),
        ("{x}", False, "no"),
        ("{x:return|single}", True, "return"),
        ("{x}", ["tea", "milk"], "tea and milk"),
        ("Well {pause:1} {x}", 2, f"Well {PAUSE_MARK}1{PAUSE_MARK} two"),
    ],
)
def test_english(tmp_path, template, value, expected):
    assert speaker(tmp_path).render(Template(template, Location("test")), {"x": value}) == expected


def test_a_new_spoken_form_keeps_those_of_the_pack(tmp_path):
    czech = speaker(tmp_path, "language: cs\nspoken: {2: {genitive: dvou}}")
    assert [czech.speak(2, form) for form in ("genitive", "ordinal")] == ["dvou", "druhý"]


@pytest.mark.parametrize("is_inline", [True, False])
def test_a_flow_overrides_parts_of_its_pack(tmp_path, is_inline):
    pack = '{prompts: {nomatch: "Eh?"}, hear: {repeat: once more}}'
    source = f"pack: {pack if is_inline else 'own.yaml'}{COUNTING}"
    call = start(write_flow(tmp_path, source, **{"own.yaml": pack}))
    assert after(call, "once more")["say"] == "How many?"
    assert after(call, "blah")["say"].startswith("Eh?")
    assert "You can also say" in after(call, "help")["say"]


def test_a_whole_pack_for_a_third_language(tmp_path):
    pack = YAML(typ="safe").load(PACKS / "en.yaml")
    pack["prompts"]["nomatch"] = "Wie bitte?"
    pack["types"] = {"number": "zahl.jsgf"}
    files = {
        "de.yaml": json.dumps(pack),
        "zahl.jsgf": "#JSGF V1.0;\ngrammar zahl;\npublic <zahl> = eins {1} | zwo {2};",
    }
    call = start(write_flow(tmp_path, f"language: de\npack: de.yaml{COUNTING}", **files))
    assert after(call, "blah")["say"].startswith("Wie bitte?")
    assert after(call, "zwo")["say"] == "Zwei."


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("language: de", "no language pack for 'de', only for cs and en; to write one"),
        ("language: de\npack: {prompts: {nomatch: Wie}}", "the pack for 'de' lacks noinput"),
    ],
)
def test_a_language_needs_a_whole_pack(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        speaker(tmp_path, settings)


def test_approved_only_says_nothing_that_the_flow_did_not_write(tmp_path):
    pack = "{prompts: {nomatch: Pardon., cancel: Cancel., which: Which.}}"
    call = start(write_flow(tmp_path, f"approved_only: true\npack: {pack}{COUNTING}"))
    assert after(call, "help")["say"] == "How many?"
    assert after(call, "blah")["say"] == "Pardon. How many?"
