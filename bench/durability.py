#!/usr/bin/env python3
"""What saving, loading and logging cost, beside the installed peers.

  bench/durability.py numbered devices leaderboard
"""

from __future__ import annotations

import argparse
import os
import tempfile
import threading
import time
from pathlib import Path
from random import Random

from harness import layouts, programs
from harness.layouts import Exchange
from harness.server import NO_PERSISTENCE, Server, array
from harness.workloads import WORKLOADS
from measure import PIPELINE, cpu_ns, print_row, read_all, write_all

MB = 1e6
COLUMNS = ("save ns", "load ns", "logged ns", "steady MB", "saving MB", "loaded MB", "peak MB")


def family_bytes(server: Server) -> int:
    """The proportional memory of the server and of a child that it has forked."""
    pid = server.process.pid
    total = 0
    for member in (pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()):
        try:
            total += int(Path(f"/proc/{member}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) * 1024
        except (OSError, IndexError):
            pass
    return total


def peak_while_saving(server: Server, updates: list[bytes], slow_disk: bool) -> int:
    """Overwrites as fast as the server takes them. A slow disk is a FIFO that is read at 20 MB a second."""
    peak, saving = 0, True

    def watch() -> None:
        nonlocal peak
        while saving:
            peak = max(peak, family_bytes(server))
            time.sleep(0.002)

    def drain_slowly(path: Path) -> None:
        with path.open("rb", buffering=0) as fifo:
            while saving and (piece := fifo.read(1 << 16)):
                time.sleep(len(piece) / 20e6)

    threads = [threading.Thread(target=watch)]
    if slow_disk:
        os.mkfifo(fifo := Path(server.folder) / "temp-dump.rdb")
        threads.append(threading.Thread(target=drain_slowly, args=(fifo,)))
    for thread in threads:
        thread.start()
    server.call("BGSAVE")
    batches = [b"".join(updates[at : at + 4 * PIPELINE]) for at in range(0, len(updates) - 4 * PIPELINE, 4 * PIPELINE)]
    while saving:
        for batch in batches:
            server.send(batch)
            server.skip_lines(4 * PIPELINE)
            if not (saving := server.info()["rdb_bgsave_in_progress"] == "1"):
                break
    for thread in threads:
        thread.join()
    return peak


def measure(command: str, exchanges: list[Exchange], slow_disk: bool) -> list[float | None]:
    count = len(exchanges)
    writes = [exchange.write for exchange in exchanges]
    with tempfile.TemporaryDirectory() as folder:
        with Server(command, "--save", "", "--appendonly", "yes") as server:
            logged = cpu_ns(server, lambda: write_all(server, writes)) + server.children_cpu_seconds() * 1e9
        with Server(command, *NO_PERSISTENCE, folder=folder) as server:
            write_all(server, writes)
            server.settle()
            steady = server.resident_bytes()
            save = cpu_ns(server, lambda: write_all(server, [array(["SAVE"])]))
        with Server(command, *NO_PERSISTENCE, folder=folder) as server:
            server.settle()
            load = server.cpu_seconds() * 1e9
            loaded, peak = server.resident_bytes(), server.peak_resident_bytes()
            read_all(server, exchanges)
            updates = [exchange.update for exchange in Random(0).sample(exchanges, count)]
            before = family_bytes(server)
            saving = peak_while_saving(server, updates, slow_disk) - before + loaded
    return [save / count, load / count, logged / count, steady / MB, saving / MB, loaded / MB, peak / MB]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workloads", nargs="+", choices=WORKLOADS)
    parser.add_argument("--slow-disk", action="store_true", help="only Sardine, whose temporary file has a known name")
    parser.add_argument("--alone", action="store_true", help="only Sardine")
    arguments = parser.parse_args()
    contestants = {"sardine": programs.SARDINE} if arguments.slow_disk or arguments.alone else programs.contestants()
    print(" " * 26 + "".join(f"{column:>10}" for column in COLUMNS))
    for name in arguments.workloads:
        workload = WORKLOADS[name]
        exchanges = list(layouts.plain(list(workload.generate(workload.size, Random(1)))))
        for label, command in contestants.items():
            print_row(name, label, measure(command, exchanges, arguments.slow_disk))


if __name__ == "__main__":
    main()
