"""Fills any server with every kind of value, and reads back all that one holds."""

import os
import random
import re

from harness.server import ErrorReply, array
from sockets import wait_until

FAR_MS = 4_000_000_000_000


def call_all(server, commands):
    replies = []
    commands = list(commands)
    for start in range(0, len(commands), 200):
        batch = commands[start : start + 200]
        server.send(b"".join(map(array, batch)))
        replies += [server.read_reply() for _ in batch]
    return replies


def write_all(server, commands):
    assert [reply for reply in call_all(server, commands) if isinstance(reply, ErrorReply)] == []


def pairs(flat):
    return dict(zip(flat[::2], flat[1::2]))


def _hash(server, key):
    fields = pairs(server.call("HGETALL", key))
    deadlines = server.call("HPEXPIRETIME", key, "FIELDS", len(fields), *fields)
    if isinstance(deadlines, ErrorReply):
        deadlines = [-1] * len(fields)
    # Only Valkey takes later ones.
    return {name: (value, min(deadline, 2**46 - 1)) for (name, value), deadline in zip(fields.items(), deadlines)}


def _sorted_set(server, key):
    return [(member, float(score)) for member, score in pairs(server.call("ZRANGE", key, 0, -1, "WITHSCORES")).items()]


def _stream(server, key):
    """Leaves out the times of consumers, which replaying sets, and the read counts, on which versions differ."""
    info = pairs(server.call("XINFO", "STREAM", key, "FULL", "COUNT", 0))
    groups = [
        (
            [group[name] for name in (b"name", b"last-delivered-id", b"pending")],
            [(consumer[b"name"], consumer[b"pending"]) for consumer in map(pairs, group[b"consumers"])],
        )
        for group in map(pairs, info[b"groups"])
    ]
    names = b"length last-generated-id max-deleted-entry-id entries-added recorded-first-entry-id entries"
    return groups, [info[name] for name in names.split()]


READERS = {
    b"string": lambda server, key: server.call("GET", key),
    b"list": lambda server, key: server.call("LRANGE", key, 0, -1),
    b"set": lambda server, key: sorted(server.call("SMEMBERS", key)),
    b"zset": _sorted_set,
    b"hash": _hash,
    b"stream": _stream,
}


def contents(server):
    """Maps each database and key to its type, deadline and value. Leaves the server's connection in database 0."""
    found = {}
    for database in (int(name[2:]) for name in server.info() if re.fullmatch(r"db\d+", name)):
        server.call("SELECT", database)
        keys = server.call("KEYS", "*")
        kinds = call_all(server, (("TYPE", key) for key in keys))
        deadlines = call_all(server, (("PEXPIRETIME", key) for key in keys))
        for key, kind, deadline in zip(keys, kinds, deadlines):
            found[database, key] = (kind, deadline, READERS[kind](server, key))
    server.call("SELECT", 0)
    return found


def settled_contents(server):
    """Housekeeping may evict while the contents are read, so they are read until it has not."""
    while True:
        wait_until(lambda: server.info()["recode_pending"] == "0")
        evicted = server.info()["evicted_keys"]
        try:
            found = contents(server)
        except (KeyError, TypeError):
            assert server.info()["evicted_keys"] != evicted
        if server.info()["evicted_keys"] == evicted:
            return found


def differences(one, other):
    """Short enough to print, which the whole contents are not."""

    def around_the_first(key):
        texts = repr(one.get(key)), repr(other.get(key))
        start = max(0, len(os.path.commonprefix(texts)) - 100)
        return f"{key!r:.100}: " + " != ".join(text[start : start + 200] for text in texts)

    return [around_the_first(key) for key in sorted(one.keys() | other.keys()) if one.get(key) != other.get(key)][:5]


def _stream_of(key, elements):
    yield "DEL", key, f"{key}:empty"
    # The peers cannot read each other's listpacks if a text has this size.
    for index, element in enumerate(each for each in elements if each != b"z" * 16378):
        fields = (element, 1, element, 2) if index % 5 == 3 else ("name", element)
        yield "XADD", key, f"{index // 3 * 1000}-{index % 3 * 5000 + 1}", *fields
    yield "XDEL", key, "0-1", "1000-1"
    yield "XGROUP", "CREATE", key, "idle", "$"
    yield "XGROUP", "CREATE", key, "busy", 0
    yield "XGROUP", "CREATECONSUMER", key, "busy", "idle"
    yield "XREADGROUP", "GROUP", "busy", "first", "COUNT", 2, "STREAMS", key, ">"
    yield "XREADGROUP", "GROUP", "busy", "second", "COUNT", 1500, "STREAMS", key, ">"
    yield "XCLAIM", key, "busy", "first", 0, "2000-1", "TIME", 5, "RETRYCOUNT", 70_000
    yield "XACK", key, "busy", "1000-5001"
    yield "XADD", f"{key}:empty", "MAXLEN", 0, f"{2**64 - 1}-7", "name", 1


def every_encoding(field_deadlines):
    """Commands that make Redis use each of its forms, and each way of packing an element."""
    draw = random.Random(1)
    integers = [
        sign * (2**bits + step) for bits in (0, 3, 7, 12, 15, 23, 31, 62) for step in (-1, 0) for sign in (1, -1)
    ]
    texts = [b"", b"007", b"-0", b"\0\xff\r\n", "北京".encode(), b"x" * 63, b"y" * 64]
    elements = list(dict.fromkeys([*integers, -(2**63), 2**63 - 1, 2**63, *texts]))
    long_texts = [b"z" * size for size in (125, 126, 4095, 4096, 16377, 16378, 70_000)] + [draw.randbytes(9000)]
    scores = ["-inf", "inf", 0, 1.5, -3, 2**53, 1e-300, 0.1]
    groups = {"small": elements, "long": long_texts, "many": [f"m{i}" for i in range(3000)], "numbers": range(3000)}
    for database in (0, 15):
        yield "SELECT", database
        for index, text in enumerate([*elements, *long_texts]):
            yield "SET", f"string:{index}", text, *(("PXAT", FAR_MS + index) if index % 2 else ())
            yield "SET", text, index
        for name, group in groups.items():
            yield "RPUSH", f"list:{name}", *group
            yield "SADD", f"set:{name}", *group
            yield "HSET", f"hash:{name}", *(word for element in group for word in (element, element))
            yield "ZADD", f"zset:{name}", *(word for member in group for word in (draw.choice(scores), member))
            yield "PEXPIREAT", f"zset:{name}", FAR_MS
            yield from _stream_of(f"stream:{name}", group)
            if field_deadlines:
                yield "COPY", f"hash:{name}", f"expiring:{name}"
                for index, element in enumerate(group[:6:2]):
                    yield "HPEXPIREAT", f"expiring:{name}", FAR_MS - index * 10**9, "FIELDS", 1, element
        for bits in (14, 30, 62):
            yield "SADD", f"intset:{bits}", -(2**bits), 5, 2**bits
    yield "SELECT", 0
    yield "SETBIT", "bitmap", 30_000_000, 1
    yield "SETRANGE", "bitmap", 65_530, "across a boundary"
    yield "SET", "text", b" ".join(b"%d" % draw.randrange(500) for _ in range(100_000))
    yield "SET", "noise", draw.randbytes(65_536 * 3)
