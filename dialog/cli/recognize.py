import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dialog.cli.options import Device, Engine, GrammarSource, Json, Model, Rules, print_json
from dialog.errors import InputError

if TYPE_CHECKING:
    from dialog.speech.recognizer import Recognition


def recognize(
    source: GrammarSource,
    files: Annotated[list[str], typer.Argument(metavar="AUDIO...", help="Recordings, each of one turn.")],
    rules: Rules = None,
    engine: Engine = None,
    model: Model = None,
    device: Device = "cpu",
    lexicon: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own pronunciations, in CMUdict's format.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Recognise recordings against a grammar and show their meanings."""
    from dialog.grammar import load_grammar
    from dialog.speech import recognizer as speech

    grammar = load_grammar(source, rules or ())
    grammar.check_tags()
    recognizer = speech.load_recognizer(engine or "sphinx", lexicon, model, device)
    recognizer.listen(grammar)  # a grammar that cannot be heard is reported once, not for each file
    exit_status = 0
    for file in files:
        try:
            result = speech.recognize(grammar, file, recognizer)
        except InputError as error:
            print(f"error: {error}", file=sys.stderr)
            exit_status = 2
            continue
        if as_json:
            print_json({"file": file} | asdict(result))
        else:
            print(f"{file}: {_describe(result)}", flush=True)
        if result.status != "match":
            exit_status = max(exit_status, 1)
    raise typer.Exit(exit_status)


def _describe(result: "Recognition") -> str:
    if result.status != "match":
        return "no speech" if result.status == "noinput" else "no match"
    lines = [f"{result.text} ({result.confidence:.0%})"]
    if result.meaning != result.text:
        lines.append(f"  means {json.dumps(result.meaning, ensure_ascii=False)}")
    lines += [f"  or {other.text} ({other.confidence:.0%})" for other in result.alternatives]
    return "\n".join(lines)
