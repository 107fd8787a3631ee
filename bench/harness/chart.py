"""Draws a grid of line charts, logarithmic both ways and on the same scales, as one SVG that needs nothing else."""

from __future__ import annotations

import math
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

Line = list[tuple[int, float]]

COLOURS = ["#0b66c3", "#c9461e"]
PANEL_WIDTH, PANEL_HEIGHT = 300, 220
LEFT, RIGHT, TOP, BOTTOM = 40, 22, 30, 26  # Around each plot, within its panel.
HEADING, FOOTING = 34, 24


class Axis(NamedTuple):
    low: float
    high: float
    start: float
    end: float

    def place(self, value: float) -> float:
        share = math.log(value / self.low) / math.log(self.high / self.low)
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self, *steps: int) -> list[int]:
        return [tick for power in range(10) for step in steps if self.low <= (tick := step * 10**power) <= self.high]


def text(x: float, y: float, words: str, anchor: str = "middle", style: str = 'fill="#555"') -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" {style}>{escape(words)}</text>'


def _short(number: int) -> str:
    return f"{number // 10**6}M" if number >= 10**6 else f"{number // 1000}k" if number >= 1000 else str(number)


def _panel(title: str, lines: dict[str, Line], across: Axis, up: Axis) -> Iterator[str]:
    yield text(across.start, TOP - 9, title, "start", 'font-weight="bold"')
    for tick in across.ticks(1):
        yield f'<path d="M{across.place(tick)} {up.start}V{up.end}" stroke="#eee"/>'
        yield text(across.place(tick), up.start + 15, _short(tick))
    for tick in up.ticks(1, 2, 5):
        yield f'<path d="M{across.start} {up.place(tick)}H{across.end}" stroke="#e2e2e2"/>'
        yield text(across.start - 6, up.place(tick) + 4, _short(tick), "end")
    for (name, line), colour in zip(lines.items(), COLOURS, strict=True):
        points = [(across.place(x), up.place(y)) for x, y in line]
        path = " ".join(f"{x},{y}" for x, y in points)
        yield f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2" stroke-linejoin="round"/>'
        yield from (f'<circle cx="{x}" cy="{y}" r="2.2" fill="{colour}"/>' for x, y in points)
        lowest = line[-1][1] == min(other[-1][1] for other in lines.values())
        label_y = max(y for _, y in points[-3:]) + 15 if lowest else min(y for _, y in points[-3:]) - 7
        yield text(across.end, label_y, f"{name} {line[-1][1]:.1f}", "end", f'fill="{colour}"')


def draw(panels: dict[str, dict[str, Line]], columns: int, heading: str, footing: str) -> str:
    """`panels` maps each title to two named lines."""
    xs, ys = zip(*(point for lines in panels.values() for line in lines.values() for point in line))
    across = Axis(min(xs), max(xs), LEFT, PANEL_WIDTH - RIGHT)
    up = Axis(min(ys) / 1.7, max(ys) * 1.5, PANEL_HEIGHT - BOTTOM, TOP)
    width, height = columns * PANEL_WIDTH, HEADING + math.ceil(len(panels) / columns) * PANEL_HEIGHT + FOOTING
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
        ' font-family="sans-serif" font-size="12">',
        f"<title>{escape(heading)}</title>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(LEFT, 24, heading, "start", 'font-size="16" font-weight="bold"'),
        text(width / 2, height - 10, footing),
    ]
    for index, (title, lines) in enumerate(panels.items()):
        row, column = divmod(index, columns)
        parts.append(f'<g transform="translate({column * PANEL_WIDTH} {HEADING + row * PANEL_HEIGHT})">')
        parts += [*_panel(title, lines, across, up), "</g>"]
    return "\n".join([*parts, "</svg>\n"])
