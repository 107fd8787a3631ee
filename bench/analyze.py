#!/usr/bin/env python3
"""What `sardine analyze` predicts from a dump and from a running Redis, beside the growth of RSS in real loads.

  bench/analyze.py numbered devices numbered+sessions+followers
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
from pathlib import Path
from random import Random

from harness import layouts, programs
from harness.applications import APPLICATIONS
from harness.backends import Gateway, url_of
from harness.server import NO_PERSISTENCE, Server
from harness.workloads import WORKLOADS, Record, from_file
from measure import print_row, purged_resident_bytes, write_all

FIGURES = ("redis_bytes", "sardine_bytes", "gateway_bytes")


def predict(source: str, *options: str) -> list[float]:
    """The totals, and the tool's own peak of memory."""
    command = ["time", "-f", "%M", programs.TOOLS, "analyze", source, "--json", *options]
    result = subprocess.run(command, capture_output=True, check=True)
    total = json.loads(result.stdout)["total"]
    return [*(total[name] for name in FIGURES), 1024 * int(result.stderr.split()[-1])]


def growth(server: Server, *loads: tuple[Server, list[bytes]]) -> int:
    idle = purged_resident_bytes(server)
    for door, writes in loads:
        write_all(door, writes)
    server.settle()
    return purged_resident_bytes(server) - idle


def compare(title: str, records: list[Record], program: str, options: list[str]) -> None:
    writes = [exchange.write for exchange in layouts.plain(records)]
    with Server(program, *NO_PERSISTENCE) as redis:
        today = growth(redis, (redis, writes))
        redis.call("SAVE")
        predictions = {
            "from the dump": predict(os.path.join(redis.folder, "dump.rdb"), *options),
            "from the server": predict(url_of(redis), "--rate", "100000000", *options),
        }
    with Server(programs.SARDINE, *NO_PERSISTENCE) as sardine:
        packed = growth(sardine, (sardine, writes))
    # What the gateway cannot hold goes to its backend as it is.
    held = [write for record, write in zip(records, writes) if record.kind in ("string", "hash")]
    rest = [write for record, write in zip(records, writes) if record.kind not in ("string", "hash")]
    with Server(program, *NO_PERSISTENCE) as backend, Gateway(url_of(backend)) as gateway:
        real = [today, packed, growth(backend, (gateway, held), (backend, rest))]
    print_row(title, "real MB", [size / 1e6 for size in real])
    for label, (*totals, peak) in predictions.items():
        print_row(title, label, [*(guess / size for guess, size in zip(totals, real)), peak / 1e6], "10.2f")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS), help="names or data files; + mixes them")
    parser.add_argument("--peer", default="redis")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--sample-mb")
    args = parser.parse_args()
    print(" " * 30, *(f"{column:>10}" for column in ("Redis", "Sardine", "gateway", "tool's MB")))
    for names in args.workloads:
        parts = [(WORKLOADS | APPLICATIONS).get(name) or from_file(Path(name)) for name in names.split("+")]
        records = [record for part in parts for record in part.generate(int(part.size * args.scale), Random(1))]
        title = "mix" if len(parts) > 1 else Path(names).name.split(".")[0]
        options = ["--sample-mb", args.sample_mb] if args.sample_mb else []
        compare(title, records, programs.contestants()[args.peer], options)


if __name__ == "__main__":
    main()
