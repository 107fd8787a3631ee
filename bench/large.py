#!/usr/bin/env python3
"""Loads many devices rows into Sardine from a streaming generator, and checks and times a sample of reads."""

from __future__ import annotations

import argparse
import subprocess

from harness import programs
from harness.server import NO_PERSISTENCE, Server
from measure import PIPELINE, cpu_ns

GENERATOR = str(programs.BUILD / "device-rows")
SAMPLES = 2000 * PIPELINE


def batches(mode: str, rows: int) -> list[bytes]:
    """No value has a line that starts with a star, so those lines start the requests or replies."""
    text = subprocess.run([GENERATOR, mode, str(rows), str(SAMPLES)], check=True, capture_output=True).stdout
    each = [b"*%b\n" % part for part in text[1:-1].split(b"\n*")]
    return [b"".join(each[start : start + PIPELINE]) for start in range(0, SAMPLES, PIPELINE)]


def measure(rows: int) -> str:
    exchanges = list(zip(batches("read", rows), batches("reply", rows)))
    with Server(programs.SARDINE, *NO_PERSISTENCE) as server:
        idle = server.resident_bytes()
        with subprocess.Popen([GENERATOR, "write", str(rows)], stdout=subprocess.PIPE) as generator:
            loader = ["redis-cli", "-p", str(server.port), "--pipe"]
            subprocess.run(loader, stdin=generator.stdout, stdout=subprocess.DEVNULL, check=True)
        server.settle(limit_seconds=900)
        if server.call("DBSIZE") != rows:
            raise SystemExit("rows are missing")

        def read() -> None:
            for request, reply in exchanges:
                server.send(request)
                if server.read_bytes(len(reply)) != reply:
                    raise SystemExit(f"a wrong row was read back in the batch that starts {request[:60]!r}")

        read_ns = min(cpu_ns(server, read) for _ in range(3)) / SAMPLES
        size, peak = ((total - idle) / rows for total in (server.resident_bytes(), server.peak_resident_bytes()))
    return f"{rows:12,}{size:10.1f}{peak:10.1f}{read_ns:10.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", type=int, default=[1_000_000, 100_000_000])
    counts = parser.parse_args().rows
    subprocess.run(["cmake", "--build", programs.BUILD, "--target", "device-rows"], check=True, capture_output=True)
    print(f"{'rows':>12}{'RSS B':>10}{'peak B':>10}{'read ns':>10}")
    for rows in counts:
        print(measure(rows), flush=True)


if __name__ == "__main__":
    main()
