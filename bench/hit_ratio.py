#!/usr/bin/env python3
"""Hit ratios of a read-through cache under Zipf(0.99): at equal memory, and at an equal number of resident keys."""

from __future__ import annotations

import itertools
from random import Random

from harness import programs
from harness.server import NO_PERSISTENCE, Server
from limits import integer, set_request, stream

KEYS = 1_000_000
REQUESTS = 3_000_000
BATCH = 1000
MAXMEMORY = 20 << 20


def zipf_keys(rng: Random) -> list[bytes]:
    """Popularity has nothing to do with a key's id."""
    ids = rng.sample(range(KEYS), KEYS)
    weights = list(itertools.accumulate(1 / rank**0.99 for rank in range(1, KEYS + 1)))
    return [b"item:%d" % i for i in rng.choices(ids, cum_weights=weights, k=REQUESTS)]


def run(program: str, policy: str, keys: list[bytes], resident_keys: int | None = None) -> tuple[float, int]:
    """Returns the hits, in percent, of the second half of the requests, and how many keys are resident at the end.

    With `resident_keys`, the limit is steered to hold that many.
    """
    rng = Random(2)
    limit = MAXMEMORY
    hits = 0
    with Server(program, *NO_PERSISTENCE, "--maxmemory", str(limit), "--maxmemory-policy", policy) as server:
        for start in range(0, len(keys), BATCH):
            batch = keys[start : start + BATCH]
            server.send(b"".join(b"*2\r\n$3\r\nGET\r\n$%d\r\n%b\r\n" % (len(key), key) for key in batch))
            missed = [key for key in batch if server.read_reply() is None]
            stream(server, (set_request(key, rng.randbytes(50)) for key in missed))
            hits += len(batch) - len(missed) if 2 * start >= len(keys) else 0
            if resident_keys and (surplus := integer(server, "DBSIZE") - resident_keys) > -resident_keys // 20:
                limit -= 10 * surplus
                server.call("CONFIG", "SET", "maxmemory", limit)
        return 200 * hits / len(keys), integer(server, "DBSIZE")


def main() -> None:
    keys = zipf_keys(Random(1))
    peers = programs.contestants()
    sardine = peers.pop("sardine")
    print(f"{'policy':14}{'server':30}{'hits %':>8}{'resident keys':>15}")
    for policy in ("allkeys-lru", "allkeys-lfu"):
        results = {name: run(program, policy, keys) for name, program in peers.items()}
        results["sardine, equal memory"] = run(sardine, policy, keys)
        results["sardine, as many keys as redis"] = run(sardine, policy, keys, results["redis"][1])
        for name, (percent, resident) in results.items():
            print(f"{policy:14}{name:30}{percent:8.1f}{resident:15,}", flush=True)


if __name__ == "__main__":
    main()
