#!/usr/bin/env python3
"""Bytes of RSS per element of lists, sets and sorted sets, from 1 to a million elements, for Sardine and Redis.

Small collections are measured many at a time. The sizes include both sides of each change of OBJECT ENCODING.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from typing import NamedTuple

from harness import chart, programs
from harness.server import NO_PERSISTENCE, Server, bulk
from measure import purged_resident_bytes, write_all

ELEMENTS = 1_000_000
MAX_KEYS = 200_000
ELEMENTS_PER_REQUEST = 100
SIZES = [1, 3, 10, 30, 100, 3000, 30_000, ELEMENTS]
PROBED_KEYS = 8
PROBED_SIZE = 1500
CHART = programs.ROOT / "docs" / "bytes-per-element.svg"


class Collection(NamedTuple):
    add: bytes
    length: bytes
    scored: bool = False


COLLECTIONS = {
    "list": Collection(b"RPUSH", b"LLEN"),
    "set": Collection(b"SADD", b"SCARD"),
    "zset": Collection(b"ZADD", b"ZCARD", scored=True),
}
SYLLABLES = [start + vowel + end for start in "bcdfghlmnprstvw" for vowel in "aeiou" for end in ("", "n", "r", "s")]
CONTENTS: dict[str, Callable[[Random], str]] = {
    "ids": lambda rng: str(rng.randrange(10**12)),
    "words": lambda rng: "".join(rng.choices(SYLLABLES, k=rng.randint(2, 3))),
}


def distinct_elements(draw: Callable[[Random], str]) -> list[bytes]:
    rng = Random(1)
    distinct: dict[str, None] = {}
    while len(distinct) < ELEMENTS:
        distinct[draw(rng)] = None
    return [bulk(text) for text in distinct]


class Series:
    """One type with one kind of element. Key i of those with `size` elements holds the i-th slice of one pool."""

    def __init__(self, collection: Collection, elements: list[bytes]) -> None:
        rng = Random(2)
        self._collection = collection
        self._pool = [bulk(rng.randrange(10**6)) + each for each in elements] if collection.scored else elements

    def _add(self, key: int, first: int, end: int) -> bytes:
        words = 2 + (end - first) * (2 if self._collection.scored else 1)
        return b"*%d\r\n" % words + bulk(self._collection.add) + bulk(f"k:{key}") + b"".join(self._pool[first:end])

    def changes_of_form(self, program: str) -> set[int]:
        """The last size at which every key has one encoding, and the first at which they all have the next."""
        sizes: set[int] = set()
        with Server(program, *NO_PERSISTENCE) as server:
            previous: set[str] = set()
            for size in range(1, PROBED_SIZE):
                places = [key * PROBED_SIZE + size for key in range(PROBED_KEYS)]
                write_all(server, [self._add(key, at, at + 1) for key, at in enumerate(places)])
                forms = {str(server.call("OBJECT", "ENCODING", f"k:{key}")) for key in range(PROBED_KEYS)}
                if previous and forms != previous:
                    sizes |= {at for at, seen in ((size - 1, previous), (size, forms)) if len(seen) == 1}
                previous = forms
        return sizes

    def bytes_per_element(self, program: str, size: int) -> float:
        keys = min(ELEMENTS // size, MAX_KEYS)
        requests = [
            self._add(key, first, min(first + ELEMENTS_PER_REQUEST, (key + 1) * size))
            for key in range(keys)
            for first in range(key * size, (key + 1) * size, ELEMENTS_PER_REQUEST)
        ]
        with Server(program, *NO_PERSISTENCE) as server:
            idle = server.resident_bytes()
            write_all(server, requests)
            if (server.call("DBSIZE"), server.call(self._collection.length, f"k:{keys - 1}")) != (keys, size):
                raise SystemExit(f"{program} does not hold {keys} keys of {size} elements")
            server.settle()
            return (purged_resident_bytes(server) - idle) / (keys * size)


def measure(series: Series, servers: dict[str, str]) -> dict[str, chart.Line]:
    sizes = sorted(set(SIZES).union(*map(series.changes_of_form, servers.values())))
    # Memory does not depend on what else is running, and much of the time goes in waiting for servers to settle.
    with ThreadPoolExecutor(5) as pool:
        costs = {name: pool.map(series.bytes_per_element, [path] * len(sizes), sizes) for name, path in servers.items()}
        return {name: list(zip(sizes, measured)) for name, measured in costs.items()}


def print_table(title: str, lines: dict[str, chart.Line]) -> None:
    print(f"\n{title:12}", *(f"{name + ' B':>10}" for name in lines), f"{'to Redis':>10}", f"{'to above':>10}")
    above = None
    for (size, own), (_, theirs) in zip(*lines.values()):
        step = f"{own / above - 1:+10.0%}" if above else ""
        print(f"{size:12,} {own:10.2f} {theirs:10.2f} {own / theirs:10.2f} {step}", flush=True)
        above = own


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("types", nargs="*", default=list(COLLECTIONS), help=", ".join(COLLECTIONS))
    parser.add_argument("--chart", type=Path, help="where to draw; a run of every type draws in docs/ by default")
    args = parser.parse_args()
    if unknown := set(args.types) - set(COLLECTIONS):
        parser.error(f"unknown type {unknown.pop()}")
    if (redis := programs.contestants().get("redis")) is None:
        parser.error("Redis is not installed: run scripts/install-peers")

    panels = {}
    for contents, draw in CONTENTS.items():
        elements = distinct_elements(draw)
        for name in args.types:
            title = f"{name}, {contents}"
            series = Series(COLLECTIONS[name], elements)
            panels[title] = measure(series, {"Sardine": programs.SARDINE, "Redis": redis})
            print_table(title, panels[title])
    if path := args.chart or (CHART if args.types == list(COLLECTIONS) else None):
        path.write_text(chart.draw(panels, len(args.types), "Bytes of RSS per element", "Elements in each collection"))


if __name__ == "__main__":
    main()
