#!/usr/bin/env python3
"""Seconds that `sardine load`, `sardine analyze` and the library take, on a few rows and on many, each beside a peer.

  bench/tools.py cities.csv.zst packages.csv.zst
"""

from __future__ import annotations

import argparse
import csv
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from random import Random

from harness import layouts, programs
from harness.backends import url_of
from harness.server import NO_PERSISTENCE, Server
from harness.workloads import Record
from measure import find_workload


def seconds(command: Sequence[str | Path], source: Path = Path("/dev/null")) -> float:
    with source.open("rb") as standard_input:
        start = time.monotonic()
        subprocess.run(command, stdin=standard_input, check=True, capture_output=True)
        return time.monotonic() - start


def compare(title: str, ours: float, peer_name: str, peers: float) -> None:
    print(f"  {title:24}{ours:7.3f} s, {ours / peers:5.2f}x {peer_name}", flush=True)


def time_tools(redis: str, records: list[Record], folder: Path) -> None:
    table, commands = folder / "rows.csv", folder / "rows.resp"
    with table.open("w", newline="") as file:
        rows = [[b"key", *records[0].items[::2]], *([record.key, *record.items[1::2]] for record in records)]
        csv.writer(file).writerows([cell.decode() for cell in row] for row in rows)
    commands.write_bytes(b"".join(exchange.write for exchange in layouts.plain(records)))
    columns = b",".join(records[0].items[::2]).decode()

    with Server(redis, *NO_PERSISTENCE) as plain:
        piped = seconds(["redis-cli", "-p", str(plain.port), "--pipe"], commands)
        for title, program in ("load into Redis", redis), ("load into Sardine", programs.SARDINE):
            with Server(program, *NO_PERSISTENCE) as target:
                options = ["--to", url_of(target), "--key", "{key}", "--columns", columns]
                compare(title, seconds([programs.TOOLS, "load", table, *options]), "redis-cli --pipe into Redis", piped)
        sized = seconds(["redis-cli", "-p", str(plain.port), "--memkeys"])
        compare("analyze a server", seconds([programs.TOOLS, "analyze", url_of(plain)]), "redis-cli --memkeys", sized)
        plain.call("SAVE")
        start = time.monotonic()
        with Server(redis, *NO_PERSISTENCE, folder=plain.folder):
            loaded = time.monotonic() - start
        dump = Path(plain.folder) / "dump.rdb"
        compare("analyze a dump", seconds([programs.TOOLS, "analyze", dump]), "Redis's start from it", loaded)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workloads", nargs="*", default=["devices"], help="as for measure.py, but only tables")
    arguments = parser.parse_args()
    redis = programs.contestants()["redis"]
    for name in arguments.workloads:
        workload = find_workload(name)
        records = list(workload.generate(workload.size, Random(1)))
        for count in 100, len(records):
            print(f"{Path(name).name}, {count} rows")
            with tempfile.TemporaryDirectory() as folder:
                time_tools(redis, records[:count], Path(folder))
    subprocess.run(["cmake", "--build", programs.BUILD, "--target", "library-bench"], check=True, capture_output=True)
    with Server(redis, *NO_PERSISTENCE) as backend:
        subprocess.run([programs.BUILD / "library-bench", url_of(backend)], check=True)


if __name__ == "__main__":
    main()
