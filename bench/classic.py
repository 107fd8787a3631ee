#!/usr/bin/env python3
"""The classic experiment: a million users as plain strings, as one hash and as hashes of 100. Bytes of RSS a user."""

from __future__ import annotations

from collections.abc import Callable

from harness import programs
from harness.layouts import Exchange
from harness.server import NO_PERSISTENCE, Server, array, bulk
from measure import purged_resident_bytes, read_all, write_all

USERS = 1_000_000


def exchange(write: str, read: str, place: list[str], user: int) -> Exchange:
    request = array([write, *place, f"v:{user}"])
    return Exchange(request, array([read, *place]), bulk(f"v:{user}"), request, b"")


def as_string(user: int) -> Exchange:
    return exchange("SET", "GET", [f"u:{user}"], user)


def in_one_hash(user: int) -> Exchange:
    return exchange("HSET", "HGET", ["allUser", f"u:{user}"], user)


def in_hash_of_100(user: int) -> Exchange:
    return exchange("HSET", "HGET", [f"u:{user // 100}", f"{user % 100}"], user)


LAYOUTS: dict[str, tuple[Callable[[int], Exchange], list[str]]] = {
    "plain strings": (as_string, []),
    "one hash": (in_one_hash, []),
    "hashes of 100": (in_hash_of_100, []),
    "the same, hash-max-ziplist-entries 2": (in_hash_of_100, ["--hash-max-ziplist-entries", "2"]),
}


def bytes_per_user(program: str, exchanges: list[Exchange], options: list[str]) -> float:
    with Server(program, *NO_PERSISTENCE, *options) as server:
        idle = server.resident_bytes()
        write_all(server, [each.write for each in exchanges])
        read_all(server, exchanges)
        server.settle()
        return (purged_resident_bytes(server) - idle) / USERS


def main() -> None:
    servers = programs.contestants()
    print(f"{'layout':38}", *(f"{name:>10}" for name in servers))
    for title, (layout, options) in LAYOUTS.items():
        exchanges = [layout(user) for user in range(1, USERS + 1)]
        sizes = (bytes_per_user(program, exchanges, options) for program in servers.values())
        print(f"{title:38}", *(f"{size:10.1f}" for size in sizes), flush=True)


if __name__ == "__main__":
    main()
