"""Labelled sets of recordings, in JSON Lines or CSV."""

import csv
import json
from collections.abc import Iterator
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Any

from dialog.errors import InputError, Location, decode, did_you_mean, read_file

MAX_MEGABYTES = 100

_Rows = Iterator[tuple[Location, dict[str, Any]]]


@dataclass(frozen=True)
class Case:
    """If it `has_meaning` and that is None, the recording is out of grammar."""

    audio: Path
    text: str | None
    meaning: Any
    has_meaning: bool
    location: Location


def read_cases(path: Path) -> list[Case]:
    """`path` is a file of cases, or a folder with `cases.jsonl` or `cases.csv`."""
    if path.is_dir():
        only_csv = (path / "cases.csv").exists() and not (path / "cases.jsonl").exists()
        path /= "cases.csv" if only_csv else "cases.jsonl"
    content = StringIO(decode(read_file(path, MAX_MEGABYTES), "utf-8", str(path)), newline=None)
    read_rows = _table_rows if path.suffix.lower() in (".csv", ".tsv") else _json_rows
    cases = [_case(row, path.parent, where) for where, row in read_rows(content, str(path))]
    if not cases:
        raise InputError("there are no cases here", Location(str(path)))
    return cases


def grammar_beside(cases_file: Path) -> Path:
    found = sorted(cases_file.parent.glob("grammar.*"))
    if len(found) != 1:
        problem = "more than one grammar.*" if found else "no grammar.*"
        raise InputError(f"{cases_file.parent} has {problem}; name one with --grammar, or add --dictate")
    return found[0]


def _json_rows(content: StringIO, file: str) -> _Rows:
    for number, line in enumerate(content, 1):
        if line.strip():
            row = _json(line, where := Location(file, number))
            if not isinstance(row, dict):
                raise InputError('expected an object, as in {"audio": "a.wav", "text": "yes"}', where)
            yield where, {key.strip().lower(): value for key, value in row.items()}


def _table_rows(content: StringIO, file: str) -> _Rows:
    """The header is the first row with an `audio` column, and shows the delimiter."""
    header_line, delimiter, header = _header(content, file)
    reader = csv.reader(content, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in ([cell.strip() for cell in cells] for cells in reader):
            where = Location(file, header_line + reader.line_num)
            if any(cells[len(header) :]):
                raise InputError(f"too many cells; put quotes around any with a '{delimiter}' in it", where)
            row: dict[str, Any] = {name: cell for name, cell in zip(header, cells, strict=False) if cell}
            meaning = row.get("meaning", "")
            if meaning.lower() == "null":
                row["meaning"] = None
            elif meaning.startswith(("{", "[")):
                row["meaning"] = _json(meaning, where)
            if row:
                yield where, row
    except csv.Error as error:
        raise InputError(f"this is not CSV: {error}", Location(file, header_line + reader.line_num)) from None


def _header(content: StringIO, file: str) -> tuple[int, str, list[str]]:
    for number, line in enumerate(content, 1):
        for delimiter in ",;\t|":
            names = [name.strip().strip('"').strip().lower() for name in line.split(delimiter)]
            if "audio" in names and len(names) > 1:
                if any(names.count(name) > 1 for name in ("audio", "text", "meaning")):
                    raise InputError("a column is named twice", Location(file, number))
                return number, delimiter, names
    raise InputError("expected a header with the columns audio, and text or meaning", Location(file, 1))


def _json(text: str, where: Location) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not JSON: {getattr(error, 'msg', 'it is too large')}", where) from None


def _case(row: dict[str, Any], folder: Path, where: Location) -> Case:
    audio, text = row.get("audio"), row.get("text")
    if not isinstance(audio, str) or not audio.strip():
        raise InputError(
            f"'audio' must name a recording{did_you_mean('audio', row.keys() - {'audio'})}", where
        )
    if not isinstance(text, str | None):
        raise InputError("'text' must be the words that were said, in quotes", where)
    if text is None and "meaning" not in row:
        raise InputError("this case needs a 'text' or a 'meaning', which is null if out of grammar", where)
    if row.get("meaning") is not None and not (text or "").strip():
        text = None  # something was said, but nobody wrote it down
    recording = folder / audio.strip().replace("\\", "/")
    try:
        recording.open("rb").close()
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {recording}: {getattr(error, 'strerror', error)}", where) from None
    return Case(recording, text, row.get("meaning"), "meaning" in row, where)
