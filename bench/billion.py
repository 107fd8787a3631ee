#!/usr/bin/env python3
"""Loads a billion post-counts keys in random order, saves them, and starts again from the dump. Checks a sample.

It takes about half an hour, and 25 GB of disk for the dump.
"""

from __future__ import annotations

import argparse
import subprocess
import tempfile
import time

from harness import programs
from harness.server import NO_PERSISTENCE, Server, array

GENERATOR = str(programs.BUILD / "post-counts")
SAMPLES = 200_000
PATIENCE_SECONDS = 3600


class LargeServer(Server):
    start_limit_seconds = PATIENCE_SECONDS


def check(server: Server, keys: int) -> None:
    """The sample has ids without a key too."""
    if server.call("DBSIZE") != keys:
        raise SystemExit("keys are missing")
    lines = subprocess.run([GENERATOR, "sample", str(keys), str(SAMPLES)], check=True, capture_output=True).stdout
    for line in lines.splitlines():
        key, value = line.split(b" ")
        server.send(array(["GET", key]))
        if server.read_reply() != (value or None):
            raise SystemExit(f"{key!r} has a wrong value")


def report(stage: str, server: Server, start: float) -> None:
    sizes = (total / 1e9 for total in (server.resident_bytes(), server.peak_resident_bytes()))
    print(f"{stage:10}", *(f"{size:10.3f}" for size in sizes), f"{time.monotonic() - start:10.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("keys", nargs="?", type=int, default=1_000_000_000)
    keys = parser.parse_args().keys
    subprocess.run(["cmake", "--build", programs.BUILD, "--target", "post-counts"], check=True, capture_output=True)
    print(f"{'':10}", *(f"{column:>10}" for column in ("RSS GB", "peak GB", "seconds")))
    with tempfile.TemporaryDirectory() as folder:
        with LargeServer(programs.SARDINE, *NO_PERSISTENCE, folder=folder) as server:
            start = time.monotonic()
            with subprocess.Popen([GENERATOR, "write", str(keys)], stdout=subprocess.PIPE) as generator:
                loader = ["redis-cli", "-p", str(server.port), "--pipe"]
                subprocess.run(loader, stdin=generator.stdout, stdout=subprocess.DEVNULL, check=True)
            server.settle(limit_seconds=PATIENCE_SECONDS)
            report("written", server, start)
            check(server, keys)

            start = time.monotonic()
            server.call("BGSAVE")
            while server.info()["rdb_bgsave_in_progress"] != "0":
                time.sleep(1)
            report("saved", server, start)

        start = time.monotonic()
        with LargeServer(programs.SARDINE, *NO_PERSISTENCE, folder=folder) as server:
            server.settle(limit_seconds=PATIENCE_SECONDS)
            report("restarted", server, start)
            check(server, keys)


if __name__ == "__main__":
    main()
