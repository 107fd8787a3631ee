"""What the random comparison with Redis cannot see of sets and sorted sets: chance, scans, waiting, size and memory."""

import collections
import random
import struct

import pytest
from contents import call_all, write_all
from harness.server import ErrorReply, array


def add(server, kind, key, members):
    words = [word for i, each in enumerate(members) for word in (i % 50, each)] if kind == "Z" else members
    return server.call(kind + "ADD", key, *words)


def mixed_members(count):
    return [b"%d" % (i * i) if i % 3 else b"word:%d" % i for i in range(count)]


def assert_even(draws, members):
    """Chi-squared has about the members' count as its mean, and twice that as its variance."""
    counts = collections.Counter(draws)
    assert counts.keys() == set(members)
    expected = len(draws) / len(members)
    chi_squared = sum((count - expected) ** 2 / expected for count in counts.values())
    assert chi_squared < len(members) + 8 * (2 * len(members)) ** 0.5


@pytest.mark.parametrize("size", [60, 1500])
@pytest.mark.parametrize("kind", "SZ")
def test_random_members_are_drawn_evenly(sardine, kind, size):
    members = mixed_members(size)
    add(sardine, kind, "k", members)
    assert_even(sardine.call(kind + "RANDMEMBER", "k", -50 * size), members)


@pytest.mark.parametrize("size", [60, 600])
def test_spop_takes_distinct_members_evenly(sardine, size):
    members = mixed_members(size)
    add(sardine, "S", "k", members)
    draws = []
    for _ in range(200):
        popped = sardine.call("SPOP", "k", size // 4)
        assert add(sardine, "S", "k", popped) == size // 4
        draws += popped
    assert_even(draws, members)


@pytest.mark.parametrize("kind", "SZ")
def test_a_huge_negative_count_is_refused(sardine, kind):
    add(sardine, kind, "k", [b"a"])
    assert isinstance(sardine.call(kind + "RANDMEMBER", "k", -(2**61)), ErrorReply)


@pytest.mark.parametrize("kind", "SZ")
def test_a_scan_of_an_unchanging_set_sees_each_member_once_in_small_steps(sardine, kind):
    members = mixed_members(30_000)
    add(sardine, kind, "k", members)
    seen, cursor = [], None
    while cursor != b"0":
        cursor, words = sardine.call(kind + "SCAN", "k", cursor or 0)
        assert len(words) < 1000
        seen += words[::2] if kind == "Z" else words
    assert sorted(seen) == sorted(members)


@pytest.mark.parametrize(
    "kind, limit, make",
    [("S", 512, b"%d"), ("S", 128, b"name%xz"), ("Z", 128, b"%d"), ("Z", 128, b"name%xz")],
)
def test_a_change_of_form_adds_under_a_quarter(sardine, kind, limit, make):
    *members, last = (make % number for number in random.Random(1).sample(range(10**9), limit + 1))
    add(sardine, kind, "k", members)
    form, size = sardine.call("OBJECT", "ENCODING", "k"), sardine.call("MEMORY", "USAGE", "k")
    add(sardine, kind, "k", [last])
    assert sardine.call("OBJECT", "ENCODING", "k") != form
    assert sardine.call("MEMORY", "USAGE", "k") < 1.25 * size


def test_a_long_member_of_a_large_sorted_set_is_stored_once(sardine):
    rng = random.Random(1)
    add(sardine, "Z", "k", [rng.randbytes(1000) for _ in range(2000)])
    assert sardine.call("MEMORY", "USAGE", "k") < 2000 * 1100


@pytest.mark.parametrize("kind", "SZ")
def test_replacing_a_large_result_in_a_pipeline_piles_up_no_garbage(sardine, kind):
    add(sardine, kind, "k", [b"member %x of many" % (i * 2654435761) for i in range(10_000)])
    size, before = sardine.call("MEMORY", "USAGE", "k"), int(sardine.info()["used_memory_dataset"])
    copies = [["COPY", "k", "copy", "REPLACE"]] * 100
    sardine.send(b"".join(map(array, [["MULTI"], *copies, ["INFO", "memory"], ["EXEC"]])))
    *_, replies = (sardine.read_reply() for _ in range(len(copies) + 3))
    used = int(replies[-1].split(b"used_memory_dataset:")[1].split()[0])
    assert used - before < 10 * size


def test_scores_are_spelt_as_in_redis(sardine, newer_reference):
    draw = random.Random(1)
    scores = [struct.unpack("d", draw.randbytes(8))[0] for _ in range(50_000)]
    scores += [draw.getrandbits(draw.randint(1, 64)) / 10 ** draw.randrange(25) for _ in range(50_000)]
    scores += [10.0**power for power in range(-323, 309)] + [2.0**power for power in range(-1074, 1024)]
    commands = [("ZADD", "z", repr(score), i) for i, score in enumerate(scores) if score == score]
    commands.append(("ZRANGE", "z", 0, -1, "WITHSCORES"))
    ours, theirs = (call_all(server, commands)[-1] for server in (sardine, newer_reference))
    assert [pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1]] == []


def test_pipelines_on_collections_that_are_large_enough_to_prefetch(sardine):
    count = 260_000
    for start in range(0, count, 10_000):
        numbers = range(start, start + 10_000)
        pairs = [word for number in numbers for word in (number, f"m{number}")]
        write_all(sardine, [["SADD", "set", *pairs[1::2]], ["ZADD", "zset", *pairs], ["HSET", "hash", *pairs]])
    write_all(sardine, [["SADD", "set", *range(start, start + 100_000)] for start in range(0, 1_100_000, 100_000)])
    wanted = random.Random(1).sample(range(2 * count), 1000)
    present = [number < count for number in wanted]
    names = [f"m{number}" for number in wanted]
    assert call_all(sardine, [["SREM", "set", name] for name in names]) == present
    assert sardine.call("SMISMEMBER", "set", *names, *wanted) == [0] * 1000 + [1] * 1000
    scores = [b"%d" % number if number < count else None for number in wanted]
    assert call_all(sardine, [["ZSCORE", "zset", name] for name in names]) == scores
    assert sardine.call("ZMSCORE", "zset", *names) == scores
    assert call_all(sardine, [["HDEL", "hash", number] for number in wanted]) == present


@pytest.mark.parametrize("size, padding", [(20, 0), (341, 0), (342, 0), (20, 1000), (20, 1500), (2, 70_000)])
def test_a_union_is_the_same_on_both_sides_of_the_limits_for_unpacking_it(sardine, reference, size, padding):
    rng = random.Random(size)
    pool = [b"", *(member + b"." * padding for member in mixed_members(2 * size))]
    commands = [["ZADD", key, rng.randrange(9) / 10, member] for key in "ab" for member in rng.sample(pool, size)]
    commands += [["SADD", "c", *rng.sample(pool, size)], ["ZUNION", 3, "a", "c", "b", "WITHSCORES"]]
    commands += [["ZUNION", 3, "a", "b", "c", "WEIGHTS", 3, -1, 0.5, "AGGREGATE", "MIN"]]
    assert call_all(sardine, commands) == call_all(reference, commands)
