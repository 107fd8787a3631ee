#!/usr/bin/env python3
"""Server CPU per request under redis-benchmark: 50 clients and no pipelining, with and without I/O threads."""

from __future__ import annotations

import argparse
import contextlib
import statistics
import subprocess
import tempfile
from pathlib import Path

from harness import programs
from harness.certificates import make_certificate
from harness.server import NO_PERSISTENCE, Server, free_port


def cpu_ns_per_request(server: Server, requests: int, options: list[str]) -> tuple[float, float]:
    """For all threads, and for the command thread."""
    start = server.cpu_seconds(), server.command_thread_seconds()
    command = ["redis-benchmark", "-q", "-c", "50", "-n", str(requests), *options]
    subprocess.run(command, check=True, capture_output=True)
    spent = server.cpu_seconds() - start[0], server.command_thread_seconds() - start[1]
    return spent[0] * 1e9 / requests, spent[1] * 1e9 / requests


def start(stack: contextlib.ExitStack, program: str, threads: str, keys: Path | None) -> tuple[Server, list[str]]:
    """A server, and the options with which redis-benchmark reaches it."""
    options = [*NO_PERSISTENCE, "--io-threads", threads]
    if keys is None:
        server = stack.enter_context(Server(program, *options))
        return server, ["-p", str(server.port)]
    port, certificate, key = str(free_port()), str(keys / "server.crt"), str(keys / "server.key")
    options += ["--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"]
    return stack.enter_context(Server(program, *options)), ["-p", port, "--tls", "--cacert", certificate]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", default=["set", "get", "incr", "mset"], help="redis-benchmark's names")
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=5, help="the servers take turns, and the median is shown")
    parser.add_argument("--keys", type=int, help="use this many random keys, and not just one")
    parser.add_argument("--io-threads", default="1,2", help="each server is run with each of these")
    parser.add_argument("--tls", action="store_true", help="for Sardine alone")
    args = parser.parse_args()

    with contextlib.ExitStack() as stack:
        keys = Path(stack.enter_context(tempfile.TemporaryDirectory())) if args.tls else None
        if keys:
            make_certificate(keys, "server")
        contestants = {"sardine": programs.SARDINE} if args.tls else programs.contestants()
        servers = {
            (name, threads): start(stack, program, threads, keys)
            for threads in args.io_threads.split(",")
            for name, program in contestants.items()
        }
        print(f"{'test':8}{'server':10}{'io-threads':>10}{'all threads ns':>16}{'command thread ns':>19}")
        for test in args.tests:
            options = ["-t", test, *(["-r", str(args.keys)] if args.keys else [])]
            rounds = [
                [cpu_ns_per_request(server, args.requests, [*place, *options]) for server, place in servers.values()]
                for _ in range(args.rounds)
            ]
            for (name, threads), costs in zip(servers, zip(*rounds)):
                total, command_thread = (statistics.median(cost) for cost in zip(*costs))
                print(f"{test:8}{name:10}{threads:>10}{total:16.0f}{command_thread:19.0f}", flush=True)


if __name__ == "__main__":
    main()
