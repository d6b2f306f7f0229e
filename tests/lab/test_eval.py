import json
from pathlib import Path

import pytest
from lxml import etree

from dialog.errors import InputError, Location
from dialog.lab.cases import Case, read_cases
from dialog.lab.scoring import Confusion, Rate, Trial, score
from dialog.speech.recognizer import Recognition


def trial(text, meaning, *heard):
    result = Recognition("match", *heard) if heard else Recognition("nomatch")
    return Trial(Case(Path(f"{text}.wav"), text, meaning, True, Location("")), result, 2, 0.5, 100)


def test_rates_match_a_count_on_paper():
    report = score(
        [
            trial("Two teas!", {"n": 2, "item": "Tea"}, "two teas", {"n": "2", "item": "tea"}, 0.95),
            trial("one tea", {"n": 1, "item": "tea"}, "nine big tea", {"n": 9, "item": "tea", "big": 1}, 0.6),
            trial("nothing", 0),
            trial("hello", None, "no", False, 0.4),
            trial("goodbye", None),
        ]
    )
    assert (report.word_errors, report.sentence_errors) == (Rate.of(3, 5), Rate.of(2, 3))
    assert (report.slot_errors, report.frame_errors) == (Rate.of(3, 5), Rate.of(2, 3))
    assert (report.false_rejects, report.false_accepts) == (Rate.of(1, 3), Rate.of(1, 2))
    points = {p.threshold: (p.false_rejects, p.false_accepts, p.wrong_accepts) for p in report.trade_off}
    assert [points[0.3], points[0.7]] == [(1 / 3, 1 / 2, 1 / 3), (2 / 3, 0, 0)]
    assert [(band.low, band.right) for band in report.calibration] == [(0.3, 0), (0.5, 0), (0.9, 1)]
    assert Confusion("slot", "n=1", "n=9", 1) in report.confusions
    assert report.wrong_files == ["one tea.wav", "nothing.wav", "hello.wav"]
    assert report.real_time_factor == 0.25


def read(folder, name, content):
    (folder / "a.wav").touch()
    (folder / name).write_bytes(content.encode())
    return read_cases(folder)


def test_a_blank_text_beside_a_meaning_is_no_transcript(tmp_path):
    assert read(tmp_path, "cases.jsonl", '{"audio": "a.wav", "text": " ", "meaning": 0}')[0].text is None


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_spreadsheet_is_read_as_it_is_saved(tmp_path, delimiter):
    rows = ["My set", "Audio,Text,Meaning", "a.wav,oh seven,07", ",,", "a.wav,,NULL", 'a.wav,hi,"{""n"": 1}"']
    cases = read(tmp_path, "cases.csv", "\ufeff" + "\r\n".join(rows).replace(",", delimiter))
    found = [(case.text, case.meaning, case.location.line) for case in cases]
    assert found == [("oh seven", "07", 3), (None, None, 5), ("hi", {"n": 1}, 6)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cases.jsonl", "\n{oops", "jsonl:2: this is not JSON"),
        ("cases.jsonl", "[]", "jsonl:1: expected an object"),
        ("cases.jsonl", '{"audio": "b.wav", "text": "b"}', "jsonl:1: cannot read .*b.wav"),
        ("cases.jsonl", '{"audio": "a.wav"}', "jsonl:1: this case needs"),
        ("cases.jsonl", "", "no cases"),
        ("cases.csv", "audio,text\na.wav,yes, please", "csv:2: too many cells"),
        ("cases.csv", "a.wav,yes", "csv:1: expected a header"),
    ],
)
def test_a_fault_names_its_line(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content)


def test_the_command_scores_alike_on_one_core_and_two(corpora, voxdialog, tmp_path):
    audio = str(corpora / "speech/digits/audio/cen6-fbbh-b.flac")
    rows = [{"text": "one five oh four four"}, {"text": "one five oh four nine"}, {"meaning": None}]
    (tmp_path / "cases.jsonl").write_text("\n".join(json.dumps({"audio": audio} | row) for row in rows))
    (tmp_path / "grammar.jsgf").write_text(
        "#JSGF V1.0; grammar g; public <a> = one five oh four (four|nine);"
    )
    for jobs in (1, 2):
        done = voxdialog("eval", tmp_path, "--jobs", jobs, "--json", "--plot", tmp_path / "plot.svg")
        report = json.loads(done.stdout)
        assert [report[name]["rate"] for name in ("word_errors", "frame_errors", "false_accepts")] == [
            0.1,
            0.5,
            1,
        ]
    assert "false accepts" in "".join(etree.parse(tmp_path / "plot.svg").getroot().itertext())
    assert "nine -> four" in voxdialog("eval", tmp_path, "--jobs", 1).stdout

    (tmp_path / "cases.jsonl").write_text('{"audio": "grammar.jsgf", "text": "one"}\n' * 2)
    done = voxdialog("eval", tmp_path, "--jobs", 2)
    assert done.returncode == 2
    assert "cases.jsonl:1: " in done.stderr
