"""Plots the error along a network as inline SVG."""

import math
from collections.abc import Iterator
from html import escape

from opbuild.reports.networks.results import RunResult
from opbuild.reports.networks.tally import error_text

_WIDTH, _HEIGHT = 860, 290
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 845, 34, 250
# Errors are at most 2. Zero is drawn on the floor, a decade below the least.
_TOP_DECADE, _LEAST_DECADE = 1, -17
_TOTAL, _OWN, _FAULT, _RULE = "#2f6fd0", "#c77700", "#d12f2f", "#8888"


def error_plot(run: RunResult, tolerance: float) -> str:
    plot = _Plot(run, tolerance)
    parts = (*plot.axes(), *plot.errors(), *plot.divergence(), *_legend())
    return (
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="Error along the graph" '
        f'style="width:100%;max-width:{_WIDTH}px" font-size="12" fill="currentColor">'
        f"{''.join(parts)}</svg>"
    )


class _Plot:
    def __init__(self, run: RunResult, tolerance: float) -> None:
        self._run = run
        self._nodes = run["nodes"]
        self._tolerance = tolerance
        errors = (error for node in self._nodes for error in (node["error"], node["own_error"]))
        least = min((tolerance or 1, 1, *filter(None, errors)))
        self._floor = max(math.floor(math.log10(least)), _LEAST_DECADE) - 1

    def axes(self) -> Iterator[str]:
        step = math.ceil((_TOP_DECADE - self._floor) / 10)
        for decade in range(self._floor, _TOP_DECADE, step):
            y = self._y(10.0**decade)
            yield f'<path d="M{_LEFT} {y}H{_RIGHT}" stroke="{_RULE}" stroke-width="0.5"/>'
            yield _text(_LEFT - 6, y + 4, f"1e{decade}" if decade > self._floor else "0", "end")
        for index in range(0, len(self._nodes), math.ceil(len(self._nodes) / 10) or 1):
            yield _text(self._x(index), _BOTTOM + 16, str(index), "middle")
        yield _text((_LEFT + _RIGHT) / 2, _BOTTOM + 34, "node, in the order of execution", "middle")
        y = self._y(self._tolerance)
        yield f'<path d="M{_LEFT} {y}H{_RIGHT}" stroke="currentColor" stroke-dasharray="5 4"/>'
        yield _text(_RIGHT, y - 4, "the outputs' tolerance", "end")

    def errors(self) -> Iterator[str]:
        # Constants and shapes are exact however far the rest has drifted, and would hide the trend.
        points = (
            f"{self._x(index)},{self._y(node['error'])}"
            for index, node in enumerate(self._nodes)
            if node["error"] is not None and (node["error"] or node["taken"])
        )
        yield f'<polyline points="{" ".join(points)}" fill="none" stroke="{_TOTAL}"/>'
        for index, node in enumerate(self._nodes):
            if node["own_error"] is not None:
                own, inherited = error_text(node["own_error"]), error_text(node["inherited_error"])
                title = escape(f"{node['name']}: own error {own}, inherited {inherited}")
                colour = _FAULT if node["status"] == "failed" else _OWN
                centre = f'cx="{self._x(index)}" cy="{self._y(node["own_error"])}"'
                yield f'<circle {centre} r="3" fill="{colour}"><title>{title}</title></circle>'

    def divergence(self) -> Iterator[str]:
        if first := self._run["first_divergence"]:
            x = self._x(first["index"])
            yield f'<path d="M{x} {_TOP}V{_BOTTOM}" stroke="{_FAULT}"/>'
            shift, anchor = (5, "start") if x < _WIDTH / 2 else (-5, "end")
            yield _text(x + shift, _TOP + 10, "first divergence", anchor)

    def _x(self, index: int) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (index + 0.5) / len(self._nodes), 1)

    def _y(self, error: float) -> float:
        decade = min(max(math.log10(error), self._floor), _TOP_DECADE) if error else self._floor
        height = (decade - self._floor) / (_TOP_DECADE - self._floor)
        return round(_BOTTOM - (_BOTTOM - _TOP) * height, 1)


def _legend() -> Iterator[str]:
    yield f'<path d="M{_LEFT} 12h18" stroke="{_TOTAL}"/>'
    yield _text(_LEFT + 24, 16, "error against the reference run", "start")
    for x, colour, label in (
        (300, _OWN, "an operator's own error"),
        (480, _FAULT, "a failed one's"),
    ):
        yield f'<circle cx="{x}" cy="12" r="3" fill="{colour}"/>'
        yield _text(x + 9, 16, label, "start")


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{escape(text)}</text>'
