import random
import socket
import uuid

import pytest
from conftest import plain_build
from contents import call_all


def as_map(reply):
    return {name.decode(): value for name, value in zip(reply[::2], reply[1::2])}


@pytest.fixture
def mixed(sardine):
    rng = random.Random(1)
    names = ["".join(rng.choices("ghijklmnopqrstuvwxyz", k=8)) for _ in range(3000)]
    call_all(sardine, [["SET", f"user:{i}:plan", "free", *(["EX", 999] * (i % 4 == 0))] for i in range(40_000)])
    call_all(
        sardine, [["SET", f"session:{uuid.UUID(int=rng.getrandbits(128))}", rng.randbytes(200)] for _ in range(2000)]
    )
    call_all(sardine, [["HSET", f"profile:{name}:links", "home", "x"] for name in names])
    call_all(sardine, [["SELECT", 3], ["RPUSH", "queue", *["job"] * 5000], ["SET", b"\0\1" * 20, ""]])
    return sardine


def test_patterns_add_up_the_keys_largest_first(mixed):
    lines = [as_map(line) for line in mixed.call("MEMORY", "PATTERNS")]
    by_pattern = {line["pattern"]: line for line in lines}
    assert {pattern: (line["keys"], float(line["ttl_share"])) for pattern, line in by_pattern.items()} == {
        b"session:*": (2000, 0),
        b"user:*:plan": (40_000, 0.25),
        b"profile:*:links": (3000, 0),
        b"queue": (1, 0),
        b"*": (1, 0),
    }
    sizes = [line["stored_bytes"] for line in lines]
    assert sizes == sorted(sizes, reverse=True)
    logical = [by_pattern[pattern]["logical_bytes"] for pattern in (b"session:*", b"profile:*:links", b"queue")]
    assert logical == [2000 * 244, 3000 * 27, 5 + 5000 * 3]
    dataset = int(mixed.info()["used_memory_dataset"])
    assert 0.75 * dataset < sum(line["stored_bytes"] for line in lines) < dataset
    assert len(mixed.call("MEMORY", "PATTERNS", "COUNT", 2)) == 2
    mixed.call("MULTI")
    mixed.call("MEMORY", "PATTERNS")
    assert sorted(as_map(line)["keys"] for line in mixed.call("EXEC")[0]) == sorted(line["keys"] for line in lines)


def test_patterns_hold_up_only_their_own_client(mixed):
    with socket.create_connection(("127.0.0.1", mixed.port)) as leaver:
        leaver.sendall(b"MEMORY PATTERNS\r\n")
    with socket.create_connection(("127.0.0.1", mixed.port)) as waiter:
        waiter.sendall(b"PING\r\nMEMORY PATTERNS COUNT 1\r\nECHO after\r\n")
        replies = waiter.makefile("rb")
        assert replies.readline() == b"+PONG\r\n"
        assert mixed.call("FLUSHDB") == b"OK"
        lines = list(iter(replies.readline, b"after\r\n"))
    assert lines[:2] == [b"*1\r\n", b"*12\r\n"] and b"session:*\r\n" in lines


@plain_build
def test_stats_agree_with_info_and_with_the_os(mixed):
    mixed.settle()
    stats, info = as_map(mixed.call("MEMORY", "STATS")), mixed.info()
    assert stats["keys.count"] == 45_002
    assert stats["total.allocated"] == stats["overhead.total"] + stats["dataset.bytes"] <= stats["peak.allocated"]
    assert stats["total.allocated"] == pytest.approx(mixed.resident_bytes(), rel=0.15)
    assert stats["dataset.bytes"] == pytest.approx(int(info["used_memory_dataset"]), rel=0.1)
    assert as_map(stats["db.0"])["overhead.hashtable.expires"] > as_map(stats["db.3"])["overhead.hashtable.expires"]
    assert 0 < float(stats["pointers.bytes-per-key"]) < 1
