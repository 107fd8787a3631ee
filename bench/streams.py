#!/usr/bin/env python3
"""Growth of RSS and server CPU for streams of the devices rows, for Sardine and the installed peers."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from random import Random

from harness import programs
from harness.server import NO_PERSISTENCE, Server, array, bulk
from harness.workloads import devices
from measure import cpu_ns, purged_resident_bytes, write_all

KEY = "ads:devices"
BATCH = 100
Entry = tuple[str, list[bytes]]


def make_entries(count: int) -> list[Entry]:
    """The ids are those of a few hundred writes a second."""
    rng = Random(1)
    entries, ms, seq = [], 1_700_000_000_000, 0
    for record in devices(count, rng):
        gap = rng.randrange(6)
        ms, seq = ms + gap, 0 if gap else seq + 1
        entries.append((f"{ms}-{seq}", record.items))
    return entries


def reply_for(entries: list[Entry]) -> bytes:
    return b"*%d\r\n" % len(entries) + b"".join(b"*2\r\n" + bulk(each) + array(fields) for each, fields in entries)


def expect(server: Server, request: bytes, reply: bytes) -> None:
    server.send(request)
    if server.read_bytes(len(reply)) != reply:
        raise SystemExit(f"{request[:80]!r} had a wrong reply")


def one_stream(program: str, entries: list[Entry]) -> list[float]:
    """Bytes an entry, and for its being pending; then nanoseconds an entry for XADD, XRANGE, XREADGROUP and XACK."""
    batches = [entries[start : start + BATCH] for start in range(0, len(entries), BATCH)]
    with Server(program, *NO_PERSISTENCE) as server:

        def read_ranges() -> None:
            for batch in batches:
                expect(server, array(["XRANGE", KEY, batch[0][0], "+", "COUNT", BATCH]), reply_for(batch))

        def read_in_group() -> None:
            for index, batch in enumerate(batches):
                request = array(["XREADGROUP", "GROUP", "g", index % 10, "COUNT", BATCH, "STREAMS", KEY, ">"])
                expect(server, request, b"*1\r\n*2\r\n" + bulk(KEY) + reply_for(batch))

        def writing(requests: list[bytes]) -> Callable[[], None]:
            return lambda: write_all(server, requests)

        idle = server.resident_bytes()
        add = cpu_ns(server, writing([array(["XADD", KEY, each, *fields]) for each, fields in entries]))
        read = cpu_ns(server, read_ranges)
        loaded = purged_resident_bytes(server)
        server.call("XGROUP", "CREATE", KEY, "g", 0)
        deliver = cpu_ns(server, read_in_group)
        pending = purged_resident_bytes(server)
        acknowledge = cpu_ns(server, writing([array(["XACK", KEY, "g", each]) for each, _ in entries]))
    return [figure / len(entries) for figure in (loaded - idle, pending - loaded, add, read, deliver, acknowledge)]


def tiny_streams(program: str, entries: list[Entry]) -> float:
    """Bytes a stream, when each has one entry."""
    with Server(program, *NO_PERSISTENCE) as server:
        idle = server.resident_bytes()
        write_all(server, [array(["XADD", f"{KEY}:{i}", each, *fields]) for i, (each, fields) in enumerate(entries)])
        server.settle()
        for i in range(0, len(entries), BATCH):
            expect(server, array(["XRANGE", f"{KEY}:{i}", "-", "+"]), reply_for([entries[i]]))
        return (purged_resident_bytes(server) - idle) / len(entries)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=300_000)
    entries = make_entries(parser.parse_args().entries)
    titles = ["B/entry", "B/pending", "XADD ns", "XRANGE ns", "XREADGROUP ns", "XACK ns", "B/tiny stream"]
    print(f"{'':10}", *(f"{title:>14}" for title in titles))
    for name, program in programs.contestants().items():
        figures = [*one_stream(program, entries), tiny_streams(program, entries[: len(entries) // 3])]
        print(f"{name:10}", *(f"{figure:14.1f}" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
