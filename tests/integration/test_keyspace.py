"""What a comparison with Redis cannot show: SCAN's promise, RANDOMKEY's choice, and keys dying on time."""

import itertools
import random

import pytest
from contents import write_all
from sockets import wait_until


def make_keys(prefix, count):
    """Half are neighbours, and half are not."""
    scatter = random.Random(prefix)
    return [f"{prefix}:{i // 2 if i % 2 else scatter.randbytes(8).hex()}".encode() for i in range(count)]


def store(server, keys):
    assert server.call("MSET", *(word for key in keys for word in (key, "value"))) == b"OK"


def scan(server, *options):
    """Yields each call's keys."""
    cursor = 0
    while cursor != b"0":
        cursor, keys = server.call("SCAN", cursor, *options)
        yield keys


@pytest.mark.parametrize("stress", ["no", "yes"])
def test_scan_returns_every_lasting_key_while_the_table_grows_and_shrinks(start_sardine, stress):
    server = start_sardine("--stress-store", stress)
    lasting = make_keys("stay", 2000)
    store(server, lasting)
    batches = [make_keys(f"pass{i}", 1500) for i in range(5)]
    changes = itertools.cycle([(True, batch) for batch in batches] + [(False, batch) for batch in batches])

    seen = set()
    for calls, keys in enumerate(scan(server, "COUNT", 100)):
        seen.update(keys)
        adding, batch = next(changes)
        if adding:
            store(server, batch)
        else:
            assert server.call("DEL", *batch) == len(batch)
    assert calls > 2 * len(batches)
    assert set(lasting) <= seen <= set(lasting).union(*batches)


def test_scan_of_a_still_table_returns_each_match_once(sardine):
    wanted = make_keys("a", 3000)
    store(sardine, wanted + make_keys("b", 3000))
    replies = list(scan(sardine, "MATCH", "a:*"))
    assert sorted(key for keys in replies for key in keys) == sorted(wanted)
    assert len(replies) > 10


def test_randomkey_reaches_every_live_key_and_no_dead_one(sardine):
    live = make_keys("live", 20)
    store(sardine, live)
    for key in make_keys("dead", 20):
        sardine.call("SET", key, "value", "PXAT", 1)
    assert {sardine.call("RANDOMKEY") for _ in range(1000)} == set(live)


@pytest.mark.parametrize("stress", ["no", "yes"])
def test_dead_keys_go_without_being_touched(start_sardine, stress):
    server = start_sardine("--stress-store", stress)
    keys = make_keys("k", 3000)
    lives_ms = [50, 3_600_000, 3_600_000, 200, 3_600_000]
    for key, life_ms in zip(keys, itertools.cycle(lives_ms)):
        server.call("SET", key, "value", "PX", life_ms)
    lasting = [key for key, life_ms in zip(keys, itertools.cycle(lives_ms)) if life_ms > 200]

    wait_until(lambda: server.call("DBSIZE") <= len(lasting))
    assert int(server.info()["expired_keys"]) == len(keys) - len(lasting)
    assert sorted(server.call("KEYS", "*")) == sorted(lasting)


def test_lcs_refuses_strings_past_its_limit(sardine):
    sardine.call("MSET", "a", "a" * 12_000, "b", "b" * 12_000)
    assert sardine.call("LCS", "a", "b").startswith("ERR Insufficient memory")


@pytest.mark.parametrize("command", ["SCAN", "SSCAN", "HSCAN", "ZSCAN"])
@pytest.mark.parametrize("form", ["{}", "member:{}", "{:x}z"])
def test_a_scan_returns_about_count_elements(sardine, command, form):
    names = [form.format(i).encode() for i in range(20_000)]
    write = {"SCAN": "SET {} 1", "SSCAN": "SADD all {}", "HSCAN": "HSET all {} 1", "ZSCAN": "ZADD all 1 {}"}[command]
    write_all(sardine, (write.format(name.decode()).split() for name in names))
    cursor, found = None, []
    while cursor != b"0":
        cursor, reply = sardine.call(command, *["all"] * (command != "SCAN"), cursor or 0, "COUNT", 10)
        elements = reply[:: 2 if command in ("HSCAN", "ZSCAN") else 1]
        assert len(elements) < 50 and int(cursor) < 2**53
        found += elements
    assert sorted(found) == sorted(names)
