#!/usr/bin/env python3
"""One node of a Cluster beside the peers': its memory and CPU as one shard of six, and its time to give away slots.

  bench/cluster.py shard one-shard api-responses
  bench/cluster.py reshard --keys 5000000 --slots 1000
"""

from __future__ import annotations

import argparse
import itertools
import subprocess
import time
from collections.abc import Iterator
from random import Random

from harness import layouts, programs
from harness.backends import must
from harness.cluster import SLOTS, Cluster, slot_of
from harness.layouts import Exchange
from harness.server import NO_PERSISTENCE, Server, array
from measure import cpu_ns, find_workload, print_row, purged_resident_bytes, read_all, write_all

SHARDS = 6
USUAL_TIMEOUT = "--cluster-node-timeout", "15000"
READ_ROUNDS = 3


def first_shard_of(name: str) -> list[Exchange]:
    """As many of the workload's records as it usually has, all in the first shard's slots."""
    workload = find_workload(name)
    records = workload.generate(2 * SHARDS * workload.size, Random(1))
    own = (record for record in records if slot_of(record.key) < SLOTS // SHARDS)
    return list(layouts.plain(list(itertools.islice(own, workload.size))))


def measure_shard(program: str, exchanges: list[Exchange]) -> list[float]:
    """Memory is counted from that of an idle server outside any Cluster, so it includes the bus and the slots."""
    with Server(program, *NO_PERSISTENCE) as alone:
        idle = alone.resident_bytes()
    shuffled = Random(0).sample(exchanges, len(exchanges))
    with Cluster(program, *USUAL_TIMEOUT, shards=SHARDS) as cluster:
        node = cluster.primaries[0]
        empty = node.resident_bytes() - idle
        write = cpu_ns(node, lambda: write_all(node, [exchange.write for exchange in exchanges]))
        read = min(cpu_ns(node, lambda: read_all(node, shuffled)) for _ in range(READ_ROUNDS))
        full = purged_resident_bytes(node) - idle
    return [empty / 1e6, full / 1e6, *(figure / len(exchanges) for figure in (full, write, read))]


def keys_of_first_third(spacing: int) -> Iterator[bytes]:
    return (key for key in (b"user:%d" % (i * spacing) for i in itertools.count()) if slot_of(key) < SLOTS // 3)


def measure_reshard(program: str, requests: list[bytes], slots: int) -> list[float | None]:
    with Cluster(program, *USUAL_TIMEOUT) as cluster:
        source, target = cluster.primaries[:2]
        write_all(source, requests)
        source.settle()
        expected = sum(int(str(source.call("CLUSTER", "COUNTKEYSINSLOT", slot))) for slot in range(slots))
        must(source, "CONFIG", "RESETSTAT")
        ends = ["--cluster-from", source.id, "--cluster-to", target.id, "--cluster-slots", str(slots), "--cluster-yes"]
        start, start_cpu = time.monotonic(), source.cpu_seconds()
        subprocess.run(["redis-cli", "--cluster", "reshard", source.address, *ends], check=True, capture_output=True)
        seconds, cpu_seconds = time.monotonic() - start, source.cpu_seconds() - start_cpu
        if (source.call("DBSIZE"), target.call("DBSIZE")) != (len(requests) - expected, expected):
            raise SystemExit("keys were lost or left behind")
        slice_us = source.info().get("longest_housekeeping_slice_usec")
    return [expected, seconds, cpu_seconds, int(slice_us) / 1000 if slice_us else None]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["shard", "reshard"])
    parser.add_argument("workloads", nargs="*", default=["one-shard", "api-responses"])
    parser.add_argument("--keys", type=int, default=5_000_000)
    parser.add_argument("--slots", type=int, default=1000)
    parser.add_argument("--spacing", type=int, default=1, help="between the keys' ids: from 250, they have no runs")
    args = parser.parse_args()

    if args.what == "reshard":
        print(f"{'':32}", *(f"{column:>10}" for column in ("moved keys", "seconds", "CPU s", "slice ms")))
        keys = itertools.islice(keys_of_first_third(args.spacing), args.keys)
        requests = [array(["SET", key, b"value of %d" % len(key) + key[-3:]]) for key in keys]
        for label, program in programs.contestants().items():
            print_row("reshard", label, measure_reshard(program, requests, args.slots), "10.2f")
        return
    print(f"{'':32}", *(f"{column:>10}" for column in ("empty MB", "full MB", "RSS B", "write ns", "read ns")))
    for name in args.workloads:
        exchanges = first_shard_of(name)
        for label, program in programs.contestants().items():
            print_row(name, label, measure_shard(program, exchanges), "10.2f")


if __name__ == "__main__":
    main()
