import json
from typing import Annotated

import typer

from dialog.cli.options import GrammarSource, Json, Network, Rules, Strict, input_lines, print_json


def parse(
    source: GrammarSource,
    texts: Annotated[
        list[str] | None, typer.Argument(metavar="[TEXT]...", help="Sentences. By default, lines of input.")
    ] = None,
    rules: Rules = None,
    tree: Annotated[bool, typer.Option("--tree", help="Show the parse, and run no tags.")] = False,
    strict: Strict = False,
    network: Network = False,
    as_json: Json = False,
) -> None:
    """Match text against a grammar and show its meaning."""
    from dialog.grammar import load_grammar

    grammar = load_grammar(source, rules or (), strict, network)
    if not tree:
        grammar.check_tags()
    all_matched = True
    for text in texts or input_lines():
        match = grammar.parse(text)
        status = "match" if match else "nomatch" if text.strip() else "noinput"
        result = match and (match.tree if tree else match.meaning)
        if as_json:
            print_json({"text": text, "status": status, "tree" if tree else "meaning": result})
        elif match:
            print(result if tree else json.dumps(result, ensure_ascii=False), flush=True)
        elif text.strip():
            print(f"no match: {text}", flush=True)
        all_matched &= status != "nomatch"
    raise typer.Exit(0 if all_matched else 1)
