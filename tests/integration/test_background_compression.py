"""Long strings are stored raw, and compressed on another thread while commands go on."""

import random

import pytest
from conftest import plain_build
from contents import call_all, write_all
from sockets import wait_until
from test_compression import WORDS, stored_share
from test_replication import LOGGED, PROMPT, assert_same, follow

SIZES = [2100, 5000, 8192, 8193, 8200, 30_000, 100_000]


def prose(rng, size):
    return " ".join(rng.choices(WORDS, k=size // 4)).encode()[:size]


def settle(server):
    wait_until(lambda: server.info()["recode_pending"] == "0")


def test_a_string_is_raw_until_the_thread_has_had_it(sardine):
    text = prose(random.Random(1), 100_000)
    usage = call_all(sardine, [["MULTI"], ["SET", "text", text], ["MEMORY", "USAGE", "text"], ["EXEC"]])[-1][1]
    assert usage > len(text)
    changes = sardine.info()["rdb_changes_since_last_save"]
    settle(sardine)
    assert sardine.call("MEMORY", "USAGE", "text") < len(text) / 2
    assert sardine.call("GET", "text") == text and sardine.info()["rdb_changes_since_last_save"] == changes


@pytest.mark.parametrize("change", ["RENAME a b", "COPY a b", "MOVE a 1", "SWAPDB 0 1", "SETRANGE a 0 x"])
def test_a_string_that_changes_at_once_is_still_compressed(sardine, change):
    write_all(sardine, [["MULTI"], ["SET", "a", prose(random.Random(1), 100_000)], change.split(), ["EXEC"]])
    settle(sardine)
    assert stored_share(sardine) < 0.5


def test_a_log_whose_header_is_patched_is_still_compressed(sardine):
    rng = random.Random(1)
    sardine.call("SET", "log", prose(rng, 20_000))
    for count in range(100):
        write_all(sardine, [["SETRANGE", "log", 0, count], ["APPEND", "log", prose(rng, 3000)]])
    wait_until(lambda: stored_share(sardine) < 0.3)


def test_a_string_may_expire_while_it_waits(sardine):
    write_all(sardine, [["SET", f"brief:{i}", prose(random.Random(i), 30_000), "PX", 1 + i % 5] for i in range(200)])
    wait_until(lambda: sardine.info()["compression_stored_bytes"] == "0")
    settle(sardine)
    assert sardine.call("DBSIZE") == 0 and sardine.info()["compression_stored_bytes"] == "0"


@pytest.mark.parametrize("seed", range(2))
def test_no_write_is_undone_with_a_replica_a_snapshot_and_a_restart(start_sardine, seed):
    primary, replica = start_sardine(*LOGGED, *PROMPT), start_sardine()
    follow(replica, primary)
    rng, held = random.Random(seed), {}

    def next_command():
        key, other, action = f"text:{rng.randrange(40)}", f"text:{rng.randrange(40)}", rng.randrange(10)
        if key not in held or action < 5:
            held[key] = prose(rng, rng.choice(SIZES))
            return ["SET", key, held[key]]
        if action == 5:
            held[key] += b"more"
            return ["APPEND", key, "more"]
        if action == 6:
            offset = rng.randrange(2000)
            held[key] = held[key][:offset] + b"EDIT" + held[key][offset + 4 :]
            return ["SETRANGE", key, offset, "EDIT"]
        if action == 7:
            held[other] = held.pop(key)
            return ["RENAME", key, other]
        del held[key]
        return ["DEL", key]

    for step in range(60):
        write_all(primary, [next_command() for _ in range(25)])
        if step == 20:
            primary.call("BGREWRITEAOF")
        assert primary.call("MGET", *held) == list(held.values())
    settle(primary)
    assert primary.call("MGET", *held) == list(held.values()) and stored_share(primary) < 0.5
    assert_same(replica, primary)
    primary.kill()
    assert start_sardine(*LOGGED, folder=primary.folder).call("MGET", *held) == list(held.values())


@plain_build
@pytest.mark.parametrize("policy", ["noeviction", "allkeys-lru"])
def test_it_keeps_within_maxmemory(start_sardine, policy):
    limit = 128 << 20
    server = start_sardine("--maxmemory", str(limit), "--maxmemory-policy", policy)
    rng = random.Random(1)
    write_all(server, [["SET", f"blob:{i}", rng.randbytes(1 << 20)] for i in range(95)])
    texts = [rng.randbytes(10_000).hex() for _ in range(20)]
    call_all(server, [["SET", f"text:{i}", texts[i % 20] + str(i)] for i in range(5000)])
    assert server.info()["evicted_keys"] != "0" or server.info()["total_error_replies"] != "0"
    assert server.peak_resident_bytes() <= limit
