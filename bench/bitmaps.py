#!/usr/bin/env python3
"""Growth of RSS for one bitmap of flags for 100 million users, for Sardine and the installed peers."""

from __future__ import annotations

from random import Random

from harness import programs
from harness.server import NO_PERSISTENCE, Server, array
from measure import purged_resident_bytes, write_all

USERS = 100_000_000


def dense(rng: Random) -> tuple[list[bytes], int]:
    """Half of the flags, at random. Returns the requests and how many flags they set."""
    pieces = [rng.randbytes(100) for _ in range(USERS // 800)]
    requests = [array(["SETRANGE", "flags", 100 * i, piece]) for i, piece in enumerate(pieces)]
    return requests, sum(int.from_bytes(piece, "big").bit_count() for piece in pieces)


def scattered(rng: Random, count: int) -> tuple[list[bytes], int]:
    return [array(["SETBIT", "flags", user, 1]) for user in rng.sample(range(USERS), count)], count


def megabytes(program: str, requests: list[bytes], flags: int) -> float:
    with Server(program, *NO_PERSISTENCE) as server:
        idle = server.resident_bytes()
        write_all(server, requests)
        if (counted := server.call("BITCOUNT", "flags")) != flags:
            raise SystemExit(f"{program} counted {counted!r} flags, not {flags}")
        server.settle()
        return (purged_resident_bytes(server) - idle) / 1e6


def main() -> None:
    rng = Random(1)
    servers = programs.contestants()
    loads = {"dense": dense(rng), **{f"{count:,} bits": scattered(rng, count) for count in (2_000_000, 100_000, 1000)}}
    print(f"{'flags':16}", *(f"{name + ' MB':>12}" for name in servers))
    for title, load in loads.items():
        print(f"{title:16}", *(f"{megabytes(program, *load):12.2f}" for program in servers.values()), flush=True)


if __name__ == "__main__":
    main()
