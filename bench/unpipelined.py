#!/usr/bin/env python3
"""Server CPU per request under redis-benchmark: 50 clients and no pipelining, for Sardine and the installed peers."""

from __future__ import annotations

import argparse
import contextlib
import statistics
import subprocess

from harness import programs
from harness.server import NO_PERSISTENCE, Server


def cpu_ns_per_request(server: Server, test: str, requests: int, options: list[str]) -> float:
    start = server.cpu_seconds()
    command = ["redis-benchmark", "-q", "-p", str(server.port), "-c", "50", "-n", str(requests), "-t", test, *options]
    subprocess.run(command, check=True, capture_output=True)
    return (server.cpu_seconds() - start) * 1e9 / requests


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", default=["set", "get", "incr", "mset"], help="redis-benchmark's names")
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=5, help="the servers take turns, and the median is shown")
    parser.add_argument("--keys", type=int, help="use this many random keys, and not just one")
    args = parser.parse_args()
    options = ["-r", str(args.keys)] if args.keys else []

    with contextlib.ExitStack() as stack:
        contestants = programs.contestants().items()
        servers = {name: stack.enter_context(Server(program, *NO_PERSISTENCE)) for name, program in contestants}
        print(f"{'test':12}", *(f"{name + ' ns':>12}" for name in servers), f"{'to best peer':>14}")
        for test in args.tests:
            rounds = [
                [cpu_ns_per_request(server, test, args.requests, options) for server in servers.values()]
                for _ in range(args.rounds)
            ]
            own, *peers = (statistics.median(costs) for costs in zip(*rounds))
            print(f"{test:12}", *(f"{cost:12.0f}" for cost in (own, *peers)), f"{own / min(peers):14.2f}", flush=True)


if __name__ == "__main__":
    main()
