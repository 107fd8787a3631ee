#!/usr/bin/env python3
"""Sardine's memory as the primary of a slow replica under overwrites, and as the replica of a Redis.

  bench/replication.py numbered devices
"""

from __future__ import annotations

import argparse
import itertools
import socket
import threading
import time
from random import Random

from harness import layouts, programs
from harness.backends import wait_for
from harness.layouts import Exchange
from harness.server import NO_PERSISTENCE, Server, array
from harness.workloads import WORKLOADS
from measure import print_row, read_all, write_all

MB = 1e6
SLOW_BYTES_A_SECOND = 5e6
SLOW_SECONDS = 10
COLUMNS = ("steady MB", "syncing MB", "direct B", "replica B")


def read_slowly(port: int) -> None:
    with socket.create_connection(("127.0.0.1", port)) as link:
        link.sendall(array(["PSYNC", "?", -1]))
        end = time.monotonic() + SLOW_SECONDS
        while time.monotonic() < end and (piece := link.recv(1 << 16)):
            time.sleep(len(piece) / SLOW_BYTES_A_SECOND)


def peak_while_syncing(primary: Server, updates: list[bytes]) -> int:
    replica = threading.Thread(target=read_slowly, args=(primary.port,))
    replica.start()
    peak, endless = 0, itertools.cycle(updates)
    while replica.is_alive():
        write_all(primary, list(itertools.islice(endless, 1000)))
        peak = max(peak, primary.resident_bytes())
    return peak


def measure(exchanges: list[Exchange]) -> list[float]:
    writes = [exchange.write for exchange in exchanges]
    with Server(programs.SARDINE, *NO_PERSISTENCE) as primary:
        idle = primary.resident_bytes()
        write_all(primary, writes)
        primary.settle()
        steady = primary.resident_bytes()
        syncing = peak_while_syncing(primary, [each.update for each in Random(0).sample(exchanges, len(exchanges))])
    with Server(programs.contestants()["redis"], *NO_PERSISTENCE, "--repl-diskless-sync-delay", "0") as redis:
        write_all(redis, writes)
        with Server(programs.SARDINE, *NO_PERSISTENCE, "--replicaof", "127.0.0.1", str(redis.port)) as replica:
            wait_for(lambda: replica.info()["master_link_status"] == "up")
            replica.settle()
            read_all(replica, exchanges)
            copied = replica.resident_bytes()
    return [steady / MB, syncing / MB, (steady - idle) / len(writes), (copied - idle) / len(writes)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workloads", nargs="+", choices=WORKLOADS)
    names = parser.parse_args().workloads
    print(" " * 30, *(f"{column:>10}" for column in COLUMNS))
    for name in names:
        records = WORKLOADS[name].generate(WORKLOADS[name].size, Random(1))
        print_row(name, "sardine", measure(list(layouts.plain(list(records)))))


if __name__ == "__main__":
    main()
