#!/usr/bin/env python3
"""Mixes large values of every type, snapshots, rewrites, eviction, a replica and restarts under a small maxmemory.

As a benchmark, it prints the peak RSS and the longest slice of housekeeping. The tests run the same rounds, and compare
contents between them.
"""

from __future__ import annotations

import argparse
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from random import Random

from harness import programs
from harness.server import ErrorReply, Reply, Server, Word, array

MB = 1 << 20
FAR_MS = 4_000_000_000_000
Command = list[Word]


class Writes:
    """Random commands that do the same on any server, on a few large keys of each type and many small ones."""

    def __init__(self, seed: int, keys_of_each_type: int) -> None:
        self.rng, self.keys_of_each_type = Random(seed), keys_of_each_type
        self.words = [self.rng.randbytes(self.rng.randrange(2, 6)).hex() for _ in range(500)]
        self.last_stream_ms = 0

    def text(self, size: int) -> bytes:
        if self.rng.random() < 0.4:
            return self.rng.randbytes(size)
        passage = " ".join(self.rng.choices(self.words, k=min(size, 20_000) // 8 + 1)).encode()
        return (passage * (size // len(passage) + 1))[:size]

    def elements(self) -> list[bytes]:
        size, count = self.rng.choice([(12, 1500), (12, 1500), (150, 400), (3000, 30), (90_000, 2)])
        return [self.text(size) for _ in range(count)]

    def key(self, kind: str) -> str:
        return f"{kind}:{self.rng.randrange(self.keys_of_each_type)}"

    def any_key(self) -> str:
        return self.key(self.rng.choice(["string", "hash", "list", "set", "zset", "stream"]))

    def small_keys(self) -> range:
        first = self.rng.randrange(20_000)
        return range(first, first + 200)

    def grow(self) -> Iterator[Command]:
        rng = self.rng
        match rng.randrange(9):
            case 0:
                yield ["SET", self.key("string"), self.text(rng.choice([20_000, 300_000, 2 * MB]))]
            case 1:
                yield ["APPEND", self.key("string"), self.text(50_000)]
                yield ["SETBIT", self.key("string"), rng.randrange(30_000_000), 1]
            case 2:
                fields: list[Command] = [[f"user:{rng.randrange(50_000)}", value] for value in self.elements()]
                yield ["HSET", self.key("hash"), *(word for field in fields for word in field)]
            case 3:
                yield [rng.choice(["LPUSH", "RPUSH"]), self.key("list"), *self.elements()]
            case 4:
                yield ["SADD", self.key("set"), *self.elements(), *rng.sample(range(10**7), 500)]
            case 5:
                scored: list[tuple[Word, Word]] = [(rng.randrange(10**5), member) for member in self.elements()]
                yield ["ZADD", self.key("zset"), *(word for pair in scored for word in pair)]
            case 6:
                key = self.key("stream")
                for value in self.elements()[:200]:
                    self.last_stream_ms += 1
                    yield ["XADD", key, f"{self.last_stream_ms}-0", "text", value]
                yield ["XGROUP", "CREATE", key, f"group{rng.randrange(3)}", 0]
                yield ["XREADGROUP", "GROUP", "group0", f"c{rng.randrange(9)}", "COUNT", 150, "STREAMS", key, ">"]
            case 7:
                size = rng.choice([4, 60, 900])
                for i in self.small_keys():
                    yield ["SET", f"small:{i}", self.text(size)]
            case _:
                for i in self.small_keys():
                    yield ["HSET", f"row:{i}", "name", rng.choice(self.words), "n", i]

    def derive(self) -> Iterator[Command]:
        kind = self.rng.choice(["string", "hash", "list", "set", "zset", "stream"])
        target, one, other = self.key(kind), self.key(kind), self.key(kind)
        combining: dict[str, Command] = {
            "string": ["BITOP", "XOR", target, one, other],
            "list": ["SORT", one, "BY", "nosort", "STORE", target],
            "set": [self.rng.choice(["SUNIONSTORE", "SDIFFSTORE"]), target, one, other],
            "zset": ["ZUNIONSTORE", target, 2, one, other, "AGGREGATE", "MAX"],
        }
        copying: list[Command] = [["COPY", one, target, "REPLACE"], ["RENAME", one, target]]
        yield self.rng.choice([*copying, *([combining[kind]] * 2 if kind in combining else [])])

    def shrink(self) -> Iterator[Command]:
        rng = self.rng
        choices: list[list[Command]] = [
            [["DEL", self.any_key()]],
            [["LTRIM", self.key("list"), rng.randrange(500), -1 - rng.randrange(500)]],
            [["LMOVE", self.key("list"), self.key("list"), "LEFT", "RIGHT"]],
            [["ZREMRANGEBYRANK", self.key("zset"), rng.randrange(100), rng.randrange(3000)]],
            [["HDEL", self.key("hash"), *(f"user:{i}" for i in self.small_keys())]],
            [["XTRIM", self.key("stream"), "MAXLEN", rng.randrange(600)]],
            [["PEXPIREAT", f"small:{i}", FAR_MS + i] for i in self.small_keys()],
            [["DEL", *(f"small:{i}" for i in self.small_keys())]],
        ]
        yield from rng.choice(choices)

    def burst(self) -> list[Command]:
        return list(self.rng.choices([self.grow, self.derive, self.shrink], [6, 2, 2])[0]())


def run_all(server: Server, commands: list[Command]) -> list[Reply]:
    server.send(b"".join(map(array, commands)))
    return [server.read_reply() for _ in commands]


def wait_for(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("a server never got there")
        time.sleep(0.01)


@dataclass
class Worst:
    """Over the primary and the replica, and all their restarts."""

    accounted_bytes: int = 0
    resident_bytes: int = 0
    slice_us: int = 0


class Soak:
    """A primary and a replica with the same limit. `follower` is given every write that was not refused."""

    def __init__(self, stack: ExitStack, seed: int, limit: int, policy: str, follower: Server | None = None) -> None:
        # There are enough keys to outgrow the limit.
        self.stack, self.writes, self.follower = stack, Writes(seed, 4 + limit // (4 * MB)), follower
        self.options = ["--maxmemory", str(limit), "--maxmemory-policy", policy, "--auto-aof-rewrite-min-size", "16mb"]
        self.primary = stack.enter_context(Server(programs.SARDINE, *self.options))
        self.replica_options = [*self.options, "--replicaof", "127.0.0.1", str(self.primary.port)]
        self.replica = stack.enter_context(Server(programs.SARDINE, *self.replica_options))
        self.worst = Worst()
        self.refused = self.evicted = 0

    def write(self, bursts: int) -> None:
        for _ in range(bursts):
            commands = self.writes.burst()
            is_refused = [isinstance(r, ErrorReply) and r.startswith("OOM") for r in run_all(self.primary, commands)]
            self.refused += sum(is_refused)
            if self.follower:
                run_all(self.follower, [command for command, refused in zip(commands, is_refused) if not refused])
            self.observe()

    def fill(self) -> None:
        """Writes until the limit bites."""
        refused, evicted = self.refused, self.primary.info()["evicted_keys"]
        while self.refused == refused and self.primary.info()["evicted_keys"] == evicted:
            self.write(20)

    def observe(self) -> None:
        for server in (self.primary, self.replica):
            info, worst = server.info(), self.worst
            worst.accounted_bytes = max(worst.accounted_bytes, int(info["used_memory"]))
            worst.resident_bytes = max(worst.resident_bytes, server.peak_resident_bytes())
            worst.slice_us = max(worst.slice_us, int(info["longest_housekeeping_slice_usec"]))

    def finish_snapshots(self) -> None:
        busy = ("rdb_bgsave_in_progress", "aof_rewrite_in_progress", "aof_rewrite_scheduled")
        wait_for(lambda: {self.primary.info()[field] for field in busy} == {"0"})

    def save_under_writes(self, copy_to: Path | None = None) -> None:
        """The dump holds the data as it was at this call."""
        wait_for(lambda: not isinstance(self.primary.call("BGSAVE"), ErrorReply))
        self.write(10)
        self.finish_snapshots()
        if copy_to:
            shutil.copy(Path(self.primary.folder) / "dump.rdb", copy_to)

    def rewrite_under_writes(self) -> None:
        self.primary.call("BGREWRITEAOF")
        if self.writes.rng.random() < 0.15:
            for server in filter(None, (self.primary, self.follower)):
                server.call("FLUSHDB")
        self.write(10)

    def catch_up(self) -> None:
        def has_caught_up() -> bool:
            offset, info = int(self.primary.info()["master_repl_offset"]), self.replica.info()
            if info["slave_priority"] == "0":
                raise RuntimeError(f"the replica has stopped: {info.get('master_link_error')}")
            return info["master_link_status"] == "up" and int(info["slave_repl_offset"]) >= offset

        wait_for(has_caught_up)

    def restart(self, server: Server, options: list[str]) -> Server:
        """Stops it cleanly or kills it, by chance."""
        self.observe()
        self.evicted += int(server.info()["evicted_keys"])
        if self.writes.rng.random() < 0.5:
            server.process.kill()
        server.process.terminate()
        server.process.wait()
        return self.stack.enter_context(Server(programs.SARDINE, *options, folder=server.folder, port=server.port))

    def restart_primary(self) -> None:
        self.primary = self.restart(self.primary, self.options)

    def restart_replica(self) -> None:
        self.replica = self.restart(self.replica, self.replica_options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--limit-mb", type=int, default=48)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    limit = arguments.limit_mb * MB

    print("| Policy | Peak RSS, MB | Of the limit | Longest slice, ms | Evicted | Refused |\n|---|--:|--:|--:|--:|--:|")
    for policy in ("allkeys-lru", "noeviction"):
        with ExitStack() as stack:
            soak = Soak(stack, arguments.seed, limit, policy)
            for _ in range(arguments.rounds):
                soak.fill()
                soak.write(100)
                soak.save_under_writes()
                soak.restart_replica()
                soak.rewrite_under_writes()
                soak.catch_up()
                soak.restart_primary()
            soak.catch_up()
            soak.observe()
            peak = soak.worst.resident_bytes
            figures = f"{peak / MB:.1f} | {peak / limit:.3f}x | {soak.worst.slice_us / 1000:.2f}"
            print(f"| `{policy}` | {figures} | {soak.evicted} | {soak.refused} |", flush=True)


if __name__ == "__main__":
    main()
