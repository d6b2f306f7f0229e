"""Draws a grammar's rules as railroad diagrams, in one SVG picture."""

from typing import Any
from xml.sax.saxutils import escape

import railroad

from dialog.grammar.grammar import Grammar
from dialog.grammar.rules import Choice, Expansion, Garbage, Reference, Repeat, Sequence, Tag, Token

MAX_RULES = 200
MAX_ALTERNATIVES = 12
MAX_ITEMS = 40  # of a sequence
MAX_CHARACTERS = 48  # of a label
_ROW_WIDTH = 900
_TITLE_HEIGHT = 28
_STYLE = """
path { fill: none; stroke: #444; stroke-width: 2 }
text { font: 14px "DejaVu Sans Mono", Menlo, Consolas, monospace; text-anchor: middle; fill: #111 }
text.comment { font-size: 11.5px; fill: #8a4b00 }
text.title { font-weight: bold; text-anchor: start }
g rect { stroke: #444; stroke-width: 1.5; fill: #dce9fa }
g.terminal rect { fill: #e3f5dc }
g rect.group-box { fill: none; stroke: #999; stroke-dasharray: 6 4 }
"""


def draw(grammar: Grammar) -> str:
    """An SVG document. The active rules come first, then the rules that they use."""
    rules = list(dict.fromkeys([*grammar.roots, *reversed(grammar.rules)]))
    pieces: list[str] = []
    width = top = 0.0

    def add_title(text: str) -> None:
        nonlocal width, top
        top += _TITLE_HEIGHT
        width = max(width, 40 + len(text) * railroad.CHAR_WIDTH)
        pieces.append(f'<text class="title" x="20" y="{top}">{escape(text)}</text>\n')

    for rule in rules[:MAX_RULES]:
        note = " (active)" if rule in grammar.roots else "" if rule.spoken else " (typed only)"
        add_title(_label(rule.name) + note)
        diagram = railroad.Diagram(_track(rule.body)).format()
        diagram.attrs["y"] = str(top)
        diagram.writeSvg(pieces.append)
        width = max(width, float(diagram.attrs["width"]))
        top += float(diagram.attrs["height"])
    if len(rules) > MAX_RULES:
        add_title(f"… {len(rules) - MAX_RULES:,} more rules")
    body = "".join(pieces).replace("]]>", "]]&gt;")  # XML forbids it, and the library leaves it in
    height = top + _TITLE_HEIGHT / 2
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}">\n<style>{_STYLE}</style>\n'
        f'<rect width="100%" height="100%" fill="white"/>\n{body}\n</svg>\n'
    )


def _track(expansion: Expansion) -> Any:
    match expansion:
        case Token(text):
            return railroad.Terminal(_label(text))
        case Tag(source):
            return railroad.Comment(f"{{{_label(source)}}}")
        case Reference(rule=rule):
            return railroad.NonTerminal(_label(rule.name))
        case Sequence(items, language):
            return railroad.Group(_row(items), _label(language)) if language else _row(items)
        case Choice():
            return _branches(expansion)
        case Repeat():
            return _loop(expansion)
        case Garbage():
            return railroad.NonTerminal("GARBAGE")
    return railroad.NonTerminal("typed pattern")


def _row(items: tuple[Expansion, ...]) -> Any:
    tracks = [_track(item) for item in items[:MAX_ITEMS]] + _rest(len(items) - MAX_ITEMS)
    rows: list[list[Any]] = []
    for track in tracks or [railroad.Skip()]:
        if not rows or sum(other.width + 20 for other in rows[-1]) + track.width > _ROW_WIDTH:
            rows.append([])
        rows[-1].append(track)
    lines = [railroad.Sequence(*row) for row in rows]
    return lines[0] if len(lines) == 1 else railroad.Stack(*lines)


def _branches(choice: Choice) -> Any:
    weighted = choice.weighted()
    tracks = [
        railroad.Sequence(railroad.Comment(f"/{weight:g}/"), _track(item)) if choice.weights else _track(item)
        for item, weight in weighted[:MAX_ALTERNATIVES]
    ]
    if not tracks:
        return railroad.NonTerminal("VOID")
    return railroad.Choice(0, *tracks, *_rest(len(weighted) - MAX_ALTERNATIVES))


def _loop(repeat: Repeat) -> Any:
    least, most = repeat.least, repeat.most
    if most == 0:
        return railroad.Skip()
    notes = [] if repeat.probability is None else [f"p={repeat.probability:g}"]
    if least > 1 or most not in (1, None):
        notes.insert(0, f"{least}×" if least == most else f"{least}–{most}×" if most else f"{least}+")
    note = [railroad.Comment(" ".join(notes))] if notes else []
    track = _track(repeat.item)
    track = railroad.Sequence(*note, track) if most == 1 else railroad.OneOrMore(track, *note)
    return track if least else railroad.Optional(track)


def _rest(count: int) -> list[Any]:
    return [railroad.Comment(f"… {count:,} more")] if count > 0 else []


def _label(text: str) -> str:
    text = "".join(c if c.isprintable() else "\ufffd" for c in " ".join(text.split()))
    return text if len(text) <= MAX_CHARACTERS else text[: MAX_CHARACTERS - 1] + "…"
