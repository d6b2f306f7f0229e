"""The rejection trade-off, drawn in SVG."""

import math
from collections.abc import Sequence

from dialog.lab.scoring import OperatingPoint

_LEFT, _RIGHT, _TOP, _BOTTOM = 70, 610, 70, 350
_CURVES = (  # colours and dashes that differ for colour-blind readers too
    ("false_rejects", "false rejects", "#0072b2", "none"),
    ("false_accepts", "false accepts", "#d55e00", "8 4"),
    ("wrong_accepts", "wrong meanings accepted", "#009e73", "2 3"),
)


def trade_off_svg(points: Sequence[OperatingPoint]) -> str:
    curves = [curve for curve in _CURVES if getattr(points[0], curve[0]) is not None]
    worst = max(getattr(point, name) for name, *_ in curves for point in points)
    step = max(1, math.ceil(worst * 4)) * 5 if worst > 0.2 else max(1, math.ceil(worst * 20))
    top_percent = 5 * step

    def x(threshold: float) -> float:
        return _LEFT + threshold * (_RIGHT - _LEFT)

    def y(percent: float) -> float:
        return _BOTTOM - percent / top_percent * (_BOTTOM - _TOP)

    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" width="640" height="410" viewBox="0 0 640 410"'
        ' font-family="sans-serif" font-size="13">',
        '<rect width="640" height="410" fill="white"/>',
        _text(_LEFT, 24, "Errors when results below a confidence are rejected", "start"),
        _text(x(0.5), _BOTTOM + 44, "confidence threshold"),
    ]
    for percent in range(0, top_percent + 1, step):
        parts.append(_line([(_LEFT, y(percent)), (_RIGHT, y(percent))], "#dddddd", width=1))
        parts.append(_text(_LEFT - 8, y(percent) + 4, f"{percent}%", "end"))
    parts += [_text(x(tenth / 10), _BOTTOM + 20, f"{tenth / 10:g}") for tenth in range(11)]
    for number, (name, label, colour, dashes) in enumerate(curves):
        parts.append(_line([(x(p.threshold), y(100 * getattr(p, name))) for p in points], colour, dashes))
        left = _LEFT + 150 * number
        parts += [_line([(left, 46), (left + 28, 46)], colour, dashes), _text(left + 34, 50, label, "start")]
    return "\n".join([*parts, "</svg>\n"])


def _line(points: Sequence[tuple[float, float]], colour: str, dashes: str = "none", width: int = 2) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    style = f'fill="none" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}"'
    return f'<polyline points="{path}" {style}/>'


def _text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{words}</text>'
