import random
import time

import pytest
from harness.server import ErrorReply, array
from sockets import wait_until


def fill(server, key, count):
    server.call("HSET", key, *(word for i in range(count) for word in (f"f:{i}", i)))


def test_small_hashes_keep_the_order_of_insertion(sardine):
    rng = random.Random(1)
    names = [b"id", b"os", b"city", b"seen", b"score"]
    orders = [rng.sample(names, rng.randint(1, 5)) if i % 3 == 0 else names for i in range(6000)]
    for i, order in enumerate(orders):
        sardine.send(b"".join(array(["HSET", f"row:{i}", name, f"{name}-{i % 7}"]) for name in order))
        assert [sardine.read_reply() for _ in order] == [1] * len(order)
    wait_until(lambda: sardine.info()["recode_pending"] == "0")
    assert sardine.info()["models"] != "0"
    for i, order in enumerate(orders):
        assert sardine.call("HKEYS", f"row:{i}") == order


@pytest.mark.parametrize("spelling", ["listpack", "ziplist", "zipmap"])
def test_the_entry_limit_sets_the_form(start_sardine, spelling):
    server = start_sardine(f"--hash-max-{spelling}-entries", "3", f"--hash-max-{spelling}-value", "8")
    fill(server, "h", 3)
    server.call("HSET", "h", "f:0", "x" * 100_000)
    assert server.call("OBJECT", "ENCODING", "h") == b"listpack"
    fill(server, "h", 4)
    assert server.call("OBJECT", "ENCODING", "h") == b"hashtable"


def test_one_long_value_or_one_deadline_costs_only_its_field(sardine):
    fill(sardine, "h", 100)
    before = sardine.call("MEMORY", "USAGE", "h")
    sardine.call("HEXPIRE", "h", 1000, "FIELDS", 1, "f:7")
    assert sardine.call("MEMORY", "USAGE", "h") <= before + 32
    sardine.call("HSET", "h", "f:8", random.Random(1).randbytes(1000))
    assert sardine.call("MEMORY", "USAGE", "h") <= before + 1100


@pytest.mark.parametrize("count", [3, 3000])
def test_dead_fields_are_never_seen(sardine, count):
    fill(sardine, "h", count)
    doomed = [f"f:{i}" for i in range(1, count)]
    sardine.call("HPEXPIRE", "h", 1, "FIELDS", len(doomed), *doomed)
    time.sleep(0.003)
    assert sardine.call("HGETALL", "h") == [b"f:0", b"0"]
    assert sardine.info()["expired_subkeys"] == str(count - 1)


@pytest.mark.parametrize("count", [3, 3000])
@pytest.mark.parametrize("journey", ["PING", "RENAME h g", "COPY h g", "MOVE h 1", "SWAPDB 0 1"])
def test_an_untouched_hash_goes_with_its_last_field(sardine, count, journey):
    fill(sardine, "h", count)
    sardine.call("MULTI")
    sardine.call("HPEXPIRE", "h", 20, "FIELDS", count, *(f"f:{i}" for i in range(count)))
    sardine.call(*journey.split())
    sardine.call("EXEC")
    wait_until(lambda: not any(name.startswith("db") for name in sardine.info()))


def test_a_replaced_hash_leaves_no_deadline_behind(sardine):
    sardine.call("MULTI")
    for key in ("a", "b"):
        sardine.call("HSETEX", key, "PX", 20, "FIELDS", 1, "f", "v")
    sardine.call("SET", "a", "kept")
    sardine.call("EXEC")
    wait_until(lambda: sardine.call("DBSIZE") == 1)
    assert sardine.call("GET", "a") == b"kept"


@pytest.mark.parametrize("size", [5, 3000])
def test_random_fields_are_distinct_unless_asked_and_cover_the_hash(sardine, size):
    fill(sardine, "h", size)
    for count in (2, size // 2, size + 1):
        assert len(set(sardine.call("HRANDFIELD", "h", count))) == min(count, size)
    assert len(set(sardine.call("HRANDFIELD", "h", -30 * size))) == size


def test_a_reply_that_could_never_be_sent_is_refused(sardine):
    fill(sardine, "h", 2)
    assert sardine.call("HRANDFIELD", "h", -(2**40)) == ErrorReply(
        "ERR reply is too large: over 2 GB would be waiting to be sent"
    )


def test_hscan_walks_a_large_hash(sardine):
    fill(sardine, "h", 5000)
    cursor, seen = None, set()
    while cursor != b"0":
        cursor, names = sardine.call("HSCAN", "h", cursor or 0, "NOVALUES")
        seen.update(names)
    assert seen == {b"f:%d" % i for i in range(5000)}
