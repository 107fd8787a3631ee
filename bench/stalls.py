#!/usr/bin/env python3
"""What heavy work costs other clients: large snapshots, expiry, expired fields, a replica's lag, relearning."""

from __future__ import annotations

import argparse
import json
import socket
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from random import Random

from harness import programs
from harness.server import NO_PERSISTENCE, Server, Word, array
from limits import stream
from soak import MB, run_all, wait_for

Start = Callable[..., Server]
_rng = Random(1)
WORDS = ["".join(_rng.choices("etaoinshrdlu", k=_rng.randrange(3, 9))) for _ in range(1500)]


def prose(rng: Random, words: int) -> str:
    return " ".join(rng.choices(WORDS, k=words))


def write(server: Server, commands: Iterable[Iterable[Word]]) -> None:
    stream(server, map(array, commands))
    server.settle()


def command_thread_ms(server: Server) -> float:
    return int(Path(f"/proc/{server.process.pid}/schedstat").read_text().split()[0]) / 1e6


def cost_of(server: Server, commands: list[list[Word]]) -> float:
    before = command_thread_ms(server)
    run_all(server, commands)
    return command_thread_ms(server) - before


def push_during_snapshot(start: Start) -> float:
    """BGSAVE, then RPUSH to a queue of 120 MB: ms of CPU"""
    server, rng = start(), Random(1)
    write(server, (["RPUSH", "queue", rng.randbytes(200).hex()] for _ in range(300_000)))
    return cost_of(server, [["BGSAVE"], ["RPUSH", "queue", "job"]])


def transaction_during_snapshot(start: Start) -> float:
    """BGSAVE, then HSET in MULTI to a hash of 3M fields: ms of CPU"""
    server = start()
    write(server, (["HSET", "users", f"user:{i * 7919}", f"name {i}"] for i in range(3_000_000)))
    return cost_of(server, [["BGSAVE"], ["MULTI"], ["HSET", "users", "a", "b"], ["EXEC"]])


def expiry(start: Start) -> float:
    """10,000 of 3M keys expire a second: percent of a core"""
    server, rng, first_ms = start(), Random(1), int(time.time() * 1000) + 30_000
    deadlines = ((i, first_ms + i * 7919 % 300_000) for i in range(3_000_000))
    write(server, (["SET", f"session:{i}", rng.randbytes(16).hex(), "PXAT", ms] for i, ms in deadlines))
    time.sleep(max(0, first_ms / 1000 - time.time()) + 1)
    before = server.cpu_seconds()
    time.sleep(5)
    return (server.cpu_seconds() - before) * 100 / 5


def start_pair(start: Start) -> tuple[Server, Server]:
    primary = start("--repl-diskless-sync-delay", "0")
    replica = start("--replicaof", "127.0.0.1", str(primary.port))
    wait_for(lambda: replica.info()["master_link_status"] == "up")
    return primary, replica


def dead_fields(start: Start) -> float:
    """HGET on a cut-off replica, among 200,000 expired fields: ms of CPU"""
    (primary, replica), deadline_ms = start_pair(start), int(time.time() * 1000) + 6000
    write(primary, (["HSETEX", "h", "PXAT", deadline_ms, "FIELDS", 1, f"s:{i * 7919:x}", 1] for i in range(200_000)))
    run_all(primary, [["HSET", "h", "live", 1], ["WAIT", 1, 0]])
    primary.kill()
    time.sleep(max(0, deadline_ms / 1000 - time.time()) + 0.1)
    return cost_of(replica, [["HGET", "h", "live"]] * 10) / 10


def replica_lag(start: Start) -> float:
    """Twenty clients pipeline 600 MB of writes: the replica's worst lag, MB"""
    (primary, replica), rng, worst = start_pair(start), Random(1), 0
    batch = b"".join(array(["SET", f"page:{i}", prose(rng, 160)]) for i in range(100))
    with ExitStack() as stack:
        writers = [stack.enter_context(socket.create_connection(("127.0.0.1", primary.port))) for _ in range(20)]
        for _ in range(300):
            for writer in writers:
                writer.sendall(batch)
            for writer in writers:
                writer.recv(len(b"+OK\r\n") * 100, socket.MSG_WAITALL)
            worst = max(worst, int(primary.info()["master_repl_offset"]) - int(replica.info()["slave_repl_offset"]))
    return worst / MB


def relearning(start: Start) -> float:
    """A full 48 MB cache changes from JSON to XML: thousands of keys that then fit"""
    server, rng = start("--maxmemory", "48mb", "--maxmemory-policy", "allkeys-lru"), Random(1)
    keys = range(900_000)
    write(server, (["SET", f"v0:{i}", json.dumps({"id": i, "text": prose(rng, 25)})] for i in keys))
    for _ in range(2):
        write(server, (["SET", f"v1:{i}", f"<item id='{i}'>{prose(rng, 25)[::-1]}</item>"] for i in keys))
    return int(str(server.call("DBSIZE"))) / 1000


RUNS = [push_during_snapshot, transaction_during_snapshot, expiry, dead_fields, replica_lag, relearning]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", help=f"any of {', '.join(run.__name__ for run in RUNS)}; all by default")
    chosen = parser.parse_args().runs
    peer = programs.peer("redis")
    if not peer:
        raise SystemExit("This needs Redis 8.8: run scripts/install-peers")

    def figure(run: Callable[[Start], float], program: str) -> float:
        with ExitStack() as stack:
            found = run(lambda *options: stack.enter_context(Server(program, *NO_PERSISTENCE, *options)))
        return found

    print("| | Sardine | Redis |\n|---|--:|--:|")
    for run in RUNS:
        if run.__name__ in chosen or not chosen:
            print(f"| {run.__doc__} | {figure(run, programs.SARDINE):.3g} | {figure(run, peer):.3g} |", flush=True)


if __name__ == "__main__":
    main()
