#!/usr/bin/env python3
"""Memory that can be planned on: what comes back, what maxmemory holds to, and what housekeeping costs."""

from __future__ import annotations

import argparse
import itertools
import multiprocessing
import socket
import time
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection
from random import Random

from harness import programs
from harness.server import NO_PERSISTENCE, Server, array

MIB = 1 << 20
BATCH = 2000
NOISE = Random(1).randbytes(MIB)
Figures = dict[str, float]


def try_stream(server: Server, requests: Iterable[bytes]) -> bool:
    """For requests whose replies are one line each. Stops, and returns False, after a batch with an error."""
    remaining = iter(requests)
    while batch := list(itertools.islice(remaining, BATCH)):
        server.send(b"".join(batch))
        if not server.skip_lines(len(batch)):
            return False
    return True


def stream(server: Server, requests: Iterable[bytes]) -> None:
    if not try_stream(server, requests):
        raise SystemExit(f"{server.process.args!r} refused a write")


def set_request(key: bytes, value: bytes, options: bytes = b"") -> bytes:
    """`options` is two framed words, or none."""
    words = 5 if options else 3
    return b"*%d\r\n$3\r\nSET\r\n$%d\r\n%b\r\n$%d\r\n%b\r\n%b" % (words, len(key), key, len(value), value, options)


def numbered(ids: Iterable[int], options: bytes = b"") -> Iterator[bytes]:
    return (set_request(b"u:%d" % i, b"v:%d" % i, options) for i in ids)


def counters(ids: Iterable[int]) -> Iterator[bytes]:
    """Values that repeat their keys take so little that KEYS could not list a full server, so these are random."""
    rng = Random(1)
    return (set_request(b"u:%d" % i, b"%d" % rng.getrandbits(32)) for i in ids)


def expiring(unit: str, amount: int) -> bytes:
    return array([unit, amount])[4:]


def noise(i: int, size: int) -> bytes:
    start = i * 7919 % (MIB - size)
    return NOISE[start : start + size]


def integer(server: Server, *words: str) -> int:
    reply = server.call(*words)
    assert isinstance(reply, int), reply
    return reply


def returned(program: str) -> Figures:
    """5 million values of 10 to 300 bytes, a random 80% of them deleted."""
    rng = Random(1)
    sizes = [rng.randint(10, 300) for _ in range(5_000_000)]
    ids = rng.sample(range(len(sizes)), len(sizes))

    def load(server: Server, which: Iterable[int]) -> None:
        stream(server, (set_request(b"k:%d" % i, noise(i, sizes[i])) for i in which))

    with Server(program, *NO_PERSISTENCE) as fresh:
        load(fresh, sorted(ids[4_000_000:]))
        fresh.settle()
        survivors = fresh.resident_bytes()
    with Server(program, *NO_PERSISTENCE) as server:
        empty = server.resident_bytes()
        load(server, range(len(sizes)))
        stream(server, (b"DEL k:%d\r\n" % i for i in ids[:4_000_000]))
        time.sleep(10)
        ratio = server.resident_bytes() / survivors
        server.call("FLUSHALL")
        time.sleep(3)
        left = server.resident_bytes() - empty
    return {"RSS 10 s later, to a fresh load": ratio, "MB over empty after FLUSHALL": left / 1e6}


def limited(program: str) -> Figures:
    """maxmemory 100mb. Each peak is the highest RSS so far, in MiB."""
    figures = {}
    with Server(program, *NO_PERSISTENCE, "--maxmemory", "100mb") as server:
        try_stream(server, counters(itertools.count(1)))
        keys = integer(server, "DBSIZE")
        figures["million 32-bit counters that fit"] = keys / 1e6
        figures["peak under noeviction"] = server.peak_resident_bytes() / MIB
        server.call("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
        refusals = not try_stream(server, counters(range(keys, keys + 3_000_000)))
        figures["peak while evicting"] = server.peak_resident_bytes() / MIB

        server.send(array(["KEYS", "*"]))
        server.skip_lines(2 * int(server.read_line()[1:]))
        figures["peak after KEYS *"] = server.peak_resident_bytes() / MIB

        server.call("SET", "large", NOISE[:100_000])
        keys = integer(server, "DBSIZE")
        with socket.create_connection(("127.0.0.1", server.port)) as deaf:
            deaf.sendall(b"GET large\r\n" * 3000)
            time.sleep(1)
            figures["% evicted by a client not reading"] = 100 - 100 * integer(server, "DBSIZE") / keys
        figures["peak after that"] = server.peak_resident_bytes() / MIB

        time.sleep(1)
        grown = (set_request(b"u:%d" % i, noise(i, 1000)) for i in range(keys, keys + 300_000))
        refused_later = not try_stream(server, grown)
        figures["peak after values grow"] = server.peak_resident_bytes() / MIB
        figures["phases cut short by a refused write"] = refusals + refused_later
    return figures


def dead_keys(program: str) -> Figures:
    """2 million keys, every tenth with a short TTL."""
    with Server(program, *NO_PERSISTENCE) as server:
        stream(server, numbered(range(2_000_000), expiring("EX", 3600)))
        deadline = time.time() + 2
        stream(server, (b"PEXPIREAT u:%d %d\r\n" % (i, deadline * 1000) for i in range(0, 2_000_000, 10)))
        time.sleep(deadline + 5 - time.time())
        return {"% of expired keys left after 5 s": (integer(server, "DBSIZE") - 1_800_000) / 2000}


def probe(port: int, pipe: Connection) -> None:
    """Sends PING every millisecond until the pipe says to stop, and answers with the latencies."""
    with socket.create_connection(("127.0.0.1", port)) as client:
        seconds = []
        while not pipe.poll(0.001):
            start = time.perf_counter()
            client.sendall(b"PING\r\n")
            client.recv(16)
            seconds.append(time.perf_counter() - start)
    pipe.send(sorted(seconds))


def latency(program: str) -> Figures:
    """A probing client's p99.9 and worst latency, and Sardine's longest slice of housekeeping, in ms."""
    figures = {}
    with Server(program, *NO_PERSISTENCE) as server:

        def during(title: str, work: Callable[[], object]) -> None:
            server.call("CONFIG", "RESETSTAT")
            ours, theirs = multiprocessing.Pipe()
            prober = multiprocessing.Process(target=probe, args=(server.port, theirs))
            prober.start()
            work()
            server.settle()
            ours.send(None)
            seconds = ours.recv()
            prober.join()
            figures[f"{title}: p99.9"] = 1000 * seconds[len(seconds) * 999 // 1000]
            figures[f"{title}: worst"] = 1000 * seconds[-1]
            if slice_us := server.info().get("longest_housekeeping_slice_usec"):
                figures[f"{title}: longest slice"] = int(slice_us) / 1000

        def documents(seed: int) -> Iterator[bytes]:
            rng = Random(seed)
            words = ["".join(rng.choices("abcdefghij", k=6)).encode() for _ in range(300)]
            return (set_request(b"doc:%d" % i, b" ".join(rng.choices(words, k=20))) for i in range(200_000))

        during("growth to 10M keys", lambda: stream(server, numbered(range(10_000_000))))
        deadline = time.time() + 12
        stream(server, (b"PEXPIREAT u:%d %d\r\n" % (i, deadline * 1000) for i in range(3_000_000)))
        time.sleep(max(0.0, deadline - 0.5 - time.time()))
        during("3M keys expiring", lambda: time.sleep(1))
        during("FLUSHALL", lambda: server.call("FLUSHALL"))
        stream(server, documents(1))
        during("relearning", lambda: stream(server, documents(2)))
    return figures


EXPERIMENTS = {experiment.__name__: experiment for experiment in (returned, limited, dead_keys, latency)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="*", default=list(EXPERIMENTS), help=", ".join(EXPERIMENTS))
    parser.add_argument("--only", action="append", metavar="SERVER", help="sardine, redis or valkey")
    args = parser.parse_args()
    servers = {name: program for name, program in programs.contestants().items() if name in (args.only or [name])}
    for experiment in (EXPERIMENTS[name] for name in args.experiments):
        columns = [experiment(program) for program in servers.values()]
        print(f"\n{experiment.__doc__}\n{'':38}", *(f"{name:>10}" for name in servers))
        for title in columns[0]:
            cells = (f"{column[title]:10.2f}" if title in column else f"{'':10}" for column in columns)
            print(f"{title:38}", *cells, flush=True)


if __name__ == "__main__":
    main()
