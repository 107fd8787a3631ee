"""Bitmaps take memory for what they hold, not for how far their offsets reach."""

import random

import pytest
from exact_client import ExactClient

USERS = 100_000_000
LAST_BIT = 2**32 - 1


def set_bits(server, key, offsets):
    with ExactClient(server.port) as client:
        client.pipeline([("SETBIT", key, offset, 1) for offset in offsets])


@pytest.mark.parametrize("shuffled", [False, True])
def test_dense_flags_take_a_bit_each(sardine, shuffled):
    draw = random.Random(1)
    flags = draw.randbytes(USERS // 8)
    offsets = list(range(0, len(flags), 1000))
    if shuffled:
        draw.shuffle(offsets)
    with ExactClient(sardine.port) as client:
        client.pipeline([("SETRANGE", "flags", offset, flags[offset : offset + 1000]) for offset in offsets])
    assert len(flags) < sardine.call("MEMORY", "USAGE", "flags") < 13_000_000
    assert sardine.call("GET", "flags") == flags


def test_scattered_flags_take_next_to_nothing(sardine):
    offsets = random.Random(2).sample(range(USERS), 1000)
    set_bits(sardine, "flags", offsets)
    assert sardine.call("MEMORY", "USAGE", "flags") < 100_000
    assert sardine.call("BITCOUNT", "flags") == len(offsets)
    assert sardine.call("BITPOS", "flags", 1) == min(offsets)


def test_the_longest_sparse_bitmaps_are_never_spelt_out(sardine):
    draw = random.Random(3)
    shared = {LAST_BIT, *draw.sample(range(LAST_BIT), 100)}
    a, b = (shared.union(draw.sample(range(LAST_BIT), 500)) for _ in range(2))
    set_bits(sardine, "a", a)
    set_bits(sardine, "b", b)
    peak_before = sardine.peak_resident_bytes()

    for operator, expected in (("AND", a & b), ("OR", a | b), ("XOR", a ^ b)):
        assert sardine.call("BITOP", operator, "result", "a", "b") == 2**29
        assert sardine.call("BITCOUNT", "result") == len(expected)
        assert sardine.call("BITPOS", "result", 1) == min(expected)
        assert sardine.call("MEMORY", "USAGE", "result") < 1_000_000
    assert sardine.call("BITOP", "NOT", "result", "a") == 2**29
    assert sardine.call("BITPOS", "result", 0) == min(a)
    assert sardine.call("BITCOUNT", "result", -80_000, -1, "BIT") == 80_000 - sum(LAST_BIT - bit < 80_000 for bit in a)
    assert sardine.peak_resident_bytes() - peak_before < 20_000_000
