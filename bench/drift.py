#!/usr/bin/env python3
"""Overwrites one data set with another under the same keys, and compares the size with a fresh load of the second.

  bench/drift.py brands.lines.zst poems.lines.zst
"""

from __future__ import annotations

import argparse
import itertools
import time
from pathlib import Path
from random import Random

from harness import layouts, programs
from harness.server import NO_PERSISTENCE, Server
from harness.workloads import Record, from_file
from measure import read_all, write_all


def load(server: Server, records: list[Record]) -> float:
    """Returns the seconds from the last write until the server has settled."""
    exchanges = list(layouts.plain(records))
    write_all(server, [exchange.write for exchange in exchanges])
    start = time.monotonic()
    server.settle()
    seconds = time.monotonic() - start
    read_all(server, exchanges)
    server.settle()
    return seconds


def compare(first: list[Record], second: list[Record]) -> str:
    first = [record._replace(key=other.key) for record, other in zip(first, second)]
    second = second[: len(first)]
    with Server(programs.SARDINE, *NO_PERSISTENCE) as fresh, Server(programs.SARDINE, *NO_PERSISTENCE) as drifted:
        idle = fresh.resident_bytes(), drifted.resident_bytes()
        load(fresh, second)
        load(drifted, first)
        seconds = load(drifted, second)
        ratio = (drifted.resident_bytes() - idle[1]) / (fresh.resident_bytes() - idle[0])
        return f"{ratio:14.2f}{seconds:10.0f}{drifted.info()['models']:>8}{fresh.info()['models']:>14}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path, help="NAME.lines.zst; every ordered pair is tried")
    sets = {}
    for file in parser.parse_args().files:
        workload = from_file(file)
        sets[file.name.split(".")[0]] = list(workload.generate(workload.size, Random(1)))
    print(f"{'first':12}{'second':12}{'RSS to fresh':>14}{'seconds':>10}{'models':>8}{'fresh models':>14}")
    for first, second in itertools.permutations(sets, 2):
        print(f"{first:12}{second:12}{compare(sets[first], sets[second])}", flush=True)


if __name__ == "__main__":
    main()
