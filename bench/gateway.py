#!/usr/bin/env python3
"""What packing into a stock Redis costs, beside bucketing by hand and twemproxy, every value read back.

bench/gateway.py numbered sessions devices
bench/gateway.py --unpipelined
"""

from __future__ import annotations

import argparse
import itertools
from collections.abc import Callable
from pathlib import Path
from random import Random

from harness import layouts, programs
from harness.backends import Gateway, Twemproxy, url_of
from harness.layouts import Exchange
from harness.server import NO_PERSISTENCE, Server
from measure import find_workload, print_row, purged_resident_bytes, read_all, write_all
from unpipelined import cpu_ns_per_request

COLUMNS = ("B/record", "write ns", "front", "read ns", "front", "update ns", "front")


def measure(backend: Server, front: Server, exchanges: list[Exchange]) -> list[float | None]:
    def cpu_ns_each(work: Callable[[], None]) -> list[float | None]:
        before = backend.cpu_seconds(), front.cpu_seconds()
        work()
        spent = [
            (server.cpu_seconds() - start) * 1e9 / len(exchanges) for server, start in zip((backend, front), before)
        ]
        return [spent[0], spent[1] if front is not backend else None]

    shuffled = Random(0).sample(exchanges, len(exchanges))
    idle = purged_resident_bytes(backend)
    write = cpu_ns_each(lambda: write_all(front, [exchange.write for exchange in exchanges]))
    read = cpu_ns_each(lambda: read_all(front, shuffled))
    backend.settle()
    size = (purged_resident_bytes(backend) - idle) / len(exchanges)
    update = cpu_ns_each(lambda: write_all(front, [exchange.update for exchange in shuffled]))
    return [size, *write, *read, *update]


def compare_unpipelined(program: str) -> None:
    """Prints the nanoseconds that each proxy takes for a request, as the best of three runs."""
    twemproxy = programs.service("nutcracker")
    if not twemproxy:
        raise SystemExit("twemproxy is missing. Run scripts/unpack-services")
    with Server(program, *NO_PERSISTENCE) as backend, Twemproxy(twemproxy, [backend]) as proxy:
        with Gateway(url_of(backend), "--pack", "cache:*") as gateway:
            for command, clients, size in itertools.product(("set", "get"), ("1", "50"), ("30", "10000")):
                options = ["-t", command, "-c", clients, "-d", size, "-r", "1000"]
                ours, theirs = (
                    min(cpu_ns_per_request(front, 30_000, ["-p", str(front.port), *options])[0] for _ in range(3))
                    for front in (gateway, proxy)
                )
                case = f"{command} {size:>5} B, {clients:>2} clients"
                print(f"{case}: {ours:6.0f} against {theirs:6.0f}, {ours / theirs:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workloads", nargs="*", help="as for measure.py, but only strings and small hashes")
    parser.add_argument("--alone", action="store_true", help="only the gateway")
    parser.add_argument("--unpipelined", action="store_true", help="passing through, under redis-benchmark")
    arguments = parser.parse_args()
    program = programs.contestants()["redis"]
    if arguments.unpipelined:
        return compare_unpipelined(program)
    print(" " * 26 + "".join(f"{column:>10}" for column in COLUMNS))
    for name in arguments.workloads:
        workload, name = find_workload(name), Path(name).name
        records = list(workload.generate(workload.size, Random(1)))
        plain = list(layouts.plain(records))
        with Server(program, *NO_PERSISTENCE) as backend, Gateway(url_of(backend)) as gateway:
            print_row(name, "gateway", measure(backend, gateway, plain))
        if arguments.alone:
            continue
        for label, pattern in ("--pack", "*"), ("passed on", "nothing"):
            with Server(program, *NO_PERSISTENCE) as backend, Gateway(url_of(backend), "--pack", pattern) as gateway:
                print_row(name, label, measure(backend, gateway, plain))
        with Server(program, *NO_PERSISTENCE, *layouts.BY_HAND_OPTIONS) as backend:
            print_row(name, "by hand", measure(backend, backend, list(layouts.by_hand(records, str(workload.by_hand)))))
        if twemproxy := programs.service("nutcracker"):
            with Server(program, *NO_PERSISTENCE) as backend, Twemproxy(twemproxy, [backend]) as proxy:
                print_row(name, "twemproxy", measure(backend, proxy, plain))


if __name__ == "__main__":
    main()
