#!/usr/bin/env python3
"""Draws the README's chart from measured figures.

  bench/measure.py --json php-sessions pickled-rows api-responses html-fragments | bench/memory_chart.py
"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator

from harness import programs
from harness.applications import MAKERS, floor_bytes
from harness.chart import text

TITLES = {
    "php-sessions": "PHP sessions",
    "pickled-rows": "Pickled rows, as Django caches them",
    "api-responses": "JSON responses of an API",
    "html-fragments": "HTML fragments, as Rails caches them",
}
BARS = {
    "redis": ("Redis 8.8", "#9aa0a6"),
    "valkey": ("Valkey 9.1", "#9aa0a6"),
    "sardine": ("Sardine", "#0b66c3"),
    "floor": ("Information in it", "#c9ccd1"),
}
PANEL_WIDTH, PANEL_HEIGHT, LABEL_WIDTH, BAR_WIDTH, BAR_STEP, HEADING = 410, 122, 125, 235, 21, 32


def panel(title: str, sizes: dict[str, float]) -> Iterator[str]:
    yield text(14, 18, title, "start", 'font-weight="bold"')
    for row, (server, (label, colour)) in enumerate(BARS.items()):
        top, width = 28 + row * BAR_STEP, BAR_WIDTH * sizes[server] / max(sizes.values())
        yield text(LABEL_WIDTH - 6, top + 12, label, "end")
        yield f'<rect x="{LABEL_WIDTH}" y="{top}" width="{width:.1f}" height="16" rx="2" fill="{colour}"/>'
        yield text(round(LABEL_WIDTH + width + 5), top + 12, f"{sizes[server]:.0f}", "start")


def main() -> None:
    sizes: dict[str, dict[str, float]] = {name: {"floor": floor_bytes(MAKERS[name])} for name in TITLES}
    for row in map(json.loads, sys.stdin):
        sizes.get(row["workload"], {})[row["server"]] = row["bytes_per_record"]
    size = f'width="{2 * PANEL_WIDTH}" height="{HEADING + 2 * PANEL_HEIGHT}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">',
        f'<rect {size} fill="#fff"/>',
        text(14, 22, "Bytes of RAM a record", "start", 'font-size="15"'),
    ]
    for index, (name, title) in enumerate(TITLES.items()):
        corner = index % 2 * PANEL_WIDTH, HEADING + index // 2 * PANEL_HEIGHT
        lines += [f'<g transform="translate{corner}">', *panel(title, sizes[name]), "</g>"]
    (programs.ROOT / "docs" / "memory-chart.svg").write_text("\n".join([*lines, "</svg>", ""]))


if __name__ == "__main__":
    main()
