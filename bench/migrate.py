#!/usr/bin/env python3
"""Seconds and peak memory of `sardine migrate` and `sardine verify`, beside `redis-cli --pipe` of the same rows.

  bench/migrate.py devices --rows 1000000
"""

from __future__ import annotations

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from random import Random

from harness import layouts, programs
from harness.backends import url_of
from harness.server import NO_PERSISTENCE, Server
from measure import find_workload


def seconds_and_megabytes(command: Sequence[str | Path], source: Path = Path("/dev/null")) -> tuple[float, float]:
    with source.open("rb") as standard_input, tempfile.NamedTemporaryFile("r") as peak:
        start = time.monotonic()
        timed = ["time", "--format", "%M", "--output", peak.name, *command]
        subprocess.run(timed, stdin=standard_input, check=True, capture_output=True)
        return time.monotonic() - start, int(peak.read()) * 1024 / 1e6


def pipe(server: Server, commands: Path) -> float:
    return seconds_and_megabytes(["redis-cli", "-p", str(server.port), "--pipe"], commands)[0]


def time_tool(title: str, tool: str, source: str | Path, target: str, piped: float) -> None:
    seconds, megabytes = seconds_and_megabytes([programs.TOOLS, tool, "--from", source, "--to", target])
    print(f"{title:40}{seconds:8.2f}{seconds / piped:10.2f}{megabytes:10.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workload", nargs="?", default="devices", help="as for measure.py")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--brief", action="store_true", help="only from Redis into Sardine")
    arguments = parser.parse_args()
    redis = programs.contestants()["redis"]
    with tempfile.TemporaryDirectory() as folder, Server(redis, *NO_PERSISTENCE) as source:
        os.environ["XDG_STATE_HOME"] = folder
        commands = Path(folder) / "commands"
        with commands.open("wb") as file:
            for record in find_workload(arguments.workload).generate(arguments.rows, Random(1)):
                file.writelines(exchange.write for exchange in layouts.plain([record]))
        into_redis = pipe(source, commands)
        with Server(programs.SARDINE, *NO_PERSISTENCE) as target:
            into_sardine = pipe(target, commands)
        print(f"redis-cli --pipe takes {into_redis:.2f} s into Redis, and {into_sardine:.2f} s into Sardine")
        print(f"{'':40}{'seconds':>8}{'of --pipe':>10}{'peak MB':>10}")

        with Server(programs.SARDINE, *NO_PERSISTENCE) as target:
            time_tool("migrate from Redis to Sardine", "migrate", url_of(source), url_of(target), into_sardine)
            time_tool("verify", "verify", url_of(source), url_of(target), into_sardine)
            if arguments.brief:
                return
            with Server(redis, *NO_PERSISTENCE) as back:
                time_tool("migrate from Sardine to Redis", "migrate", url_of(target), url_of(back), into_redis)
        source.call("SAVE")
        for title, origin, program, suffix, piped in [
            ("migrate from Redis to Redis", url_of(source), redis, "", into_redis),
            ("migrate from a dump to Sardine", f"{source.folder}/dump.rdb", programs.SARDINE, "", into_sardine),
            ("migrate from Redis to a namespace", url_of(source), redis, "?namespace=packed", into_redis),
        ]:
            with Server(program, *NO_PERSISTENCE) as target:
                time_tool(title, "migrate", origin, url_of(target) + suffix, piped)


if __name__ == "__main__":
    main()
