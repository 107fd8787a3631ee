"""Turn records into requests: as an application writes them, or bucketed by hand."""

from __future__ import annotations

import ctypes
import os
import zlib
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from harness.server import array, bulk
from harness.workloads import Record

FIELDS_PER_BUCKET = 100
# What hand-bucketing needs so that its buckets stay listpacks.
BY_HAND_OPTIONS = ("--hash-max-listpack-entries", "512", "--hash-max-listpack-value", "4096")


class Exchange(NamedTuple):
    """One record's requests. `probe` checks what a read cannot see: a TTL, a rank, an absent neighbour."""

    write: bytes
    read: bytes
    reply: bytes
    update: bytes
    probe: bytes
    probe_reply: int = 0


def plain(records: list[Record]) -> Iterator[Exchange]:
    """An update stores the previous record's value, last cell, member or score."""
    ranks = _ranks(records)
    for i, (kind, key, items, ttl) in enumerate(records):
        other = records[i - 1].items
        probe = array(["EXPIRE", key, ttl, "NX"] if ttl else ["EXISTS", key + b"~"])
        if kind == "string":
            expiry = ["EX", str(ttl)] if ttl else []
            write, update = array(["SET", key, items[0], *expiry]), array(["SET", key, other[0], *expiry])
            yield Exchange(write, array(["GET", key]), bulk(items[0]), update, probe)
        elif kind == "hash":
            write, update = array(["HSET", key, *items]), array(["HSET", key, items[-2], other[-1]])
            yield Exchange(write, array(["HMGET", key, *items[::2]]), array(items[1::2]), update, probe)
        elif kind == "set":
            write, update = array(["SADD", key, *items]), array(["SADD", key, other[0]])
            all_present = b"*%d\r\n%b" % (len(items), b":1\r\n" * len(items))
            yield Exchange(write, array(["SMISMEMBER", key, *items]), all_present, update, probe)
        elif kind == "zset":
            score, member = items
            write, update = array(["ZADD", key, score, member]), array(["ZADD", key, other[0], member])
            probe = array(["ZRANK", key, member])
            yield Exchange(write, array(["ZSCORE", key, member]), bulk(score), update, probe, ranks[member])
        else:
            write, update = array(["RPUSH", key, *items]), array(["LSET", key, 0, other[0]])
            yield Exchange(write, array(["LRANGE", key, 0, -1]), array(items), update, probe)


def _ranks(records: list[Record]) -> dict[bytes, int]:
    """Each member's rank, for a workload that is one sorted set with a member a record."""
    entries = sorted((float(record.items[0]), record.items[1]) for record in records if record.kind == "zset")
    return {member: rank for rank, (_, member) in enumerate(entries)}


def by_hand(records: list[Record], scheme: str) -> Iterator[Exchange]:
    """The most that hand-tuning gives: buckets, no shared key text, no field names, Snappy, no TTL."""
    keys = [record.key for record in records]
    head = len(os.path.commonprefix(keys))
    tail = len(os.path.commonprefix([key[::-1] for key in keys]))
    for kind, key, items, _ in records:
        if scheme == "segment":
            bucket, number = divmod(int(key.rsplit(b":", 1)[1]), FIELDS_PER_BUCKET)
            field = b"%d" % number
        else:
            field = key[head : len(key) - tail]
            bucket = zlib.crc32(field) % (len(records) // FIELDS_PER_BUCKET + 1)
        value = items[0] if kind == "string" else b"\x1f".join(items[1::2])
        value = min(value, snappy(value), key=len) if len(value) > 32 else value
        name = b"b:%d" % bucket
        write, probe = array(["HSET", name, field, value]), array(["HEXISTS", name, field + b"~"])
        yield Exchange(write, array(["HGET", name, field]), bulk(value), write, probe)


@cache
def _libsnappy() -> ctypes.CDLL:
    return ctypes.CDLL("libsnappy.so.1")


def snappy(data: bytes) -> bytes:
    size = ctypes.c_size_t(32 + len(data) * 2)
    out = ctypes.create_string_buffer(size.value)
    _libsnappy().snappy_compress(data, ctypes.c_size_t(len(data)), out, ctypes.byref(size))
    return out.raw[: size.value]
