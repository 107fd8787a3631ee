"""The data that bench/breadth.py loads, and the commonest requests on it."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from harness.server import Word

Request = Sequence[Word]
KEYS = 20_000
MEMBERS = 200_000
WORDS = "order user status paid shipped total item price the of and to in for with note city name".split()


class Case(NamedTuple):
    name: str
    times: int
    request: Callable[[int, Random], Request]


class Scene(NamedTuple):
    """Data to load, and the cases that run on it in order."""

    load: Callable[[Random], Iterable[Request]]
    cases: list[Case]


def text(rng: Random, size: int) -> str:
    return " ".join(rng.choices(WORDS, k=size // 5)) + f" {rng.randrange(10**6)}"


def job(rng: Random) -> str:
    fields = {"class": rng.choice(["Mailer", "Indexer", "Billing"]), "args": [rng.randrange(10**7)], "retry": True}
    return json.dumps({**fields, "jid": rng.randbytes(12).hex(), "created_at": 1.79e9 + rng.random() * 1e5})


def row(rng: Random) -> list[Word]:
    names = ["name", "mail", "plan", "visits", "note"]
    mail = f"u{rng.randrange(10**6)}@example.org"
    values: Request = [text(rng, 10), mail, rng.choice(WORDS), rng.randrange(999), text(rng, 60)]
    return [word for pair in zip(names, values) for word in pair]


def batched(head: Request, count: int, item: Callable[[int], Request]) -> Iterator[Request]:
    for start in range(0, count, 200):
        yield [*head, *(word for i in range(start, min(start + 200, count)) for word in item(i))]


def some(prefix: str, rng: Random) -> str:
    return f"{prefix}:{rng.randrange(KEYS)}"


def member(rng: Random) -> str:
    return f"m:{rng.randrange(MEMBERS) * 7919 % 1_000_003}"


def nth(i: int) -> str:
    return f"m:{i * 7919 % 1_000_003}"


def strings(rng: Random) -> Iterator[Request]:
    for i in range(KEYS):
        yield ["SET", f"n:{i}", i]
        yield ["SET", f"job:{i}", job(rng)]
        yield ["SET", f"log:{i}", text(rng, 300)]
    for i in range(2000):
        yield ["SET", f"page:{i}", text(rng, 4000)]
    for i in range(60):
        yield ["SET", f"book:{i}", text(rng, 100_000)]
    for key in ["bits:a", "bits:b"]:
        yield ["SET", key, rng.randbytes(1 << 20)]


def hashes(rng: Random) -> Iterator[Request]:
    for i in range(KEYS):
        yield ["HSET", f"row:{i}", *row(rng)]
    for i in range(500):
        yield from batched(["HSET", f"wide:{i}"], 120, lambda f: [f"f{f * 37}", rng.randrange(10**5)])
    yield from batched(["HSET", "big"], MEMBERS, lambda i: [nth(i), text(rng, 20)])


def lists(rng: Random) -> Iterator[Request]:
    for i in range(KEYS):
        yield ["RPUSH", f"feed:{i}", *rng.sample(range(10**8), 20)]
    yield from batched(["RPUSH", "queue"], 60_000, lambda _: [job(rng)])
    yield from batched(["RPUSH", "ids"], 2000, lambda _: [rng.randrange(10**8)])


def sets(rng: Random) -> Iterator[Request]:
    for i in range(KEYS):
        yield ["SADD", f"tags:{i}", *rng.sample(WORDS, 8)]
    for i in range(1000):
        yield ["SADD", f"ints:{i}", *rng.sample(range(5000), 300)]
    for name in ["a", "b"]:
        yield from batched(["SADD", f"words:{name}"], MEMBERS // 2, lambda _: [member(rng)])
        yield from batched(["SADD", f"numbers:{name}"], MEMBERS // 2, lambda _: [rng.randrange(10**6)])


def sorted_sets(rng: Random) -> Iterator[Request]:
    for i in range(2000):
        yield from batched(["ZADD", f"top:{i}"], 60, lambda m: [rng.randrange(10**4), nth(m)])
    yield from batched(["ZADD", "board"], MEMBERS, lambda i: [rng.randrange(10**6), nth(i)])
    yield from batched(["ZADD", "other"], MEMBERS // 10, lambda i: [rng.random(), nth(i * 5)])
    yield from batched(["ZADD", "names"], MEMBERS // 2, lambda i: [0, nth(i)])
    yield from batched(["ZADD", "due"], 40_000, lambda _: [1.79e9 + rng.random() * 1e5, job(rng)])
    yield from batched(["GEOADD", "map"], 50_000, lambda i: [rng.uniform(10, 12), rng.uniform(50, 52), nth(i)])


def streams(rng: Random) -> Iterator[Request]:
    for i in range(60_000):
        yield ["XADD", "events", f"{i + 1}-0", *row(rng)]
    yield ["XGROUP", "CREATE", "events", "g", 0]
    for i in range(50):
        yield from batched(["PFADD", f"hll:{i}"], 100 if i % 2 else 20_000, lambda _: [member(rng)])


def push_and_trim(i: int, rng: Random) -> Request:
    key = f"feed:{i // 2 % KEYS}"
    return ["LTRIM", key, 0, 19] if i % 2 else ["LPUSH", key, rng.randrange(10**8)]


def slide_window(i: int, rng: Random) -> Request:
    key = f"win:{i // 2 % 500}"
    return ["ZREMRANGEBYSCORE", key, 0, i - 20_000] if i % 2 else ["ZADD", key, i, rng.randbytes(8).hex()]


def count_in_transaction(i: int, _: Random) -> Request:
    steps: list[Request] = [["MULTI"], ["INCR", f"c:{i // 4}"], ["EXPIRE", f"c:{i // 4}", 900], ["EXEC"]]
    return steps[i % 4]


SCENES = {
    "string": Scene(strings, [
        Case("GET small", 60_000, lambda i, r: ["GET", some("n", r)]),
        Case("GET 120 B JSON", 60_000, lambda i, r: ["GET", some("job", r)]),
        Case("GET 4 KB text", 8000, lambda i, r: ["GET", f"page:{i % 2000}"]),
        Case("GET 100 KB text", 400, lambda i, r: ["GET", f"book:{i % 60}"]),
        Case("MGET 50", 3000, lambda i, r: ["MGET", *(some("job", r) for _ in range(50))]),
        Case("STRLEN 4 KB", 40_000, lambda i, r: ["STRLEN", f"page:{i % 2000}"]),
        Case("GETRANGE 4 KB", 20_000, lambda i, r: ["GETRANGE", f"page:{i % 2000}", 100, 120]),
        Case("GETRANGE 100 KB", 10_000, lambda i, r: ["GETRANGE", f"book:{i % 60}", i * 7, i * 7 + 20]),
        Case("EXISTS", 60_000, lambda i, r: ["EXISTS", some("job", r)]),
        Case("SCAN 100", 2000, lambda i, r: ["SCAN", r.randrange(1 << 14), "COUNT", 100]),
        Case("KEYS pattern", 10, lambda i, r: ["KEYS", "job:19*"]),
        Case("RANDOMKEY", 30_000, lambda i, r: ["RANDOMKEY"]),
        Case("DUMP 300 B", 20_000, lambda i, r: ["DUMP", some("log", r)]),
        Case("INFO", 1000, lambda i, r: ["INFO"]),
        Case("BITCOUNT 1 MB", 300, lambda i, r: ["BITCOUNT", "bits:a"]),
        Case("BITOP 1 MB", 200, lambda i, r: ["BITOP", "AND", "bits:c", "bits:a", "bits:b"]),
        Case("SETBIT 1 MB", 60_000, lambda i, r: ["SETBIT", "bits:a", r.randrange(1 << 23), 1]),
        Case("BITFIELD 1 MB", 40_000, lambda i, r: ["BITFIELD", "bits:a", "INCRBY", "u8", f"#{i * 13}", 1]),
        Case("INCR", 60_000, lambda i, r: ["INCR", some("n", r)]),
        Case("INCRBYFLOAT", 40_000, lambda i, r: ["INCRBYFLOAT", some("n", r), "0.25"]),
        Case("SET 120 B JSON", 40_000, lambda i, r: ["SET", some("job", r), job(r)]),
        Case("SET 4 KB text", 4000, lambda i, r: ["SET", f"page:{i % 2000}", text(r, 4000)]),
        Case("SET 100 KB text", 120, lambda i, r: ["SET", f"book:{i % 60}", text(r, 100_000)]),
        Case("MSET 50", 2000, lambda i, r: ["MSET", *(w for _ in range(50) for w in (some("n", r), str(i)))]),
        Case("EXPIRE", 60_000, lambda i, r: ["EXPIRE", some("job", r), 9000 + i]),
        Case("APPEND 300 B", 40_000, lambda i, r: ["APPEND", some("log", r), " more"]),
        Case("COPY 4 KB", 8000, lambda i, r: ["COPY", f"page:{i % 2000}", f"copy:{i % 2000}", "REPLACE"]),
        Case("RENAME", KEYS, lambda i, r: ["RENAME", f"job:{i}", f"done:{i}"]),
        Case("DEL 120 B JSON", KEYS, lambda i, r: ["DEL", f"done:{i}"]),
        Case("SET NX PX, a lock", 40_000, lambda i, r: ["SET", f"lock:{i}", r.randbytes(16).hex(), "NX", "PX", 90_000]),
    ]),
    "hash": Scene(hashes, [
        Case("HGET row", 60_000, lambda i, r: ["HGET", some("row", r), "plan"]),
        Case("HGETALL row", 40_000, lambda i, r: ["HGETALL", some("row", r)]),
        Case("HGET of 120", 40_000, lambda i, r: ["HGET", f"wide:{i % 500}", f"f{r.randrange(120) * 37}"]),
        Case("HGETALL of 120", 4000, lambda i, r: ["HGETALL", f"wide:{i % 500}"]),
        Case("HLEN of 120", 40_000, lambda i, r: ["HLEN", f"wide:{i % 500}"]),
        Case("HGET large", 60_000, lambda i, r: ["HGET", "big", member(r)]),
        Case("HMGET 50 large", 3000, lambda i, r: ["HMGET", "big", *(member(r) for _ in range(50))]),
        Case("HSCAN large", 2000, lambda i, r: ["HSCAN", "big", r.randrange(1 << 14), "COUNT", 100]),
        Case("HRANDFIELD large", 20_000, lambda i, r: ["HRANDFIELD", "big", 5]),
        Case("HGETALL large", 4, lambda i, r: ["HGETALL", "big"]),
        Case("HINCRBY row", 60_000, lambda i, r: ["HINCRBY", some("row", r), "visits", 1]),
        Case("HSET whole row", 30_000, lambda i, r: ["HSET", some("row", r), *row(r)]),
        Case("HINCRBY of 120", 40_000, lambda i, r: ["HINCRBY", f"wide:{i % 500}", f"f{r.randrange(120) * 37}", 1]),
        Case("HSET large", 60_000, lambda i, r: ["HSET", "big", member(r), text(r, 20)]),
        Case("HEXPIRE row", 30_000, lambda i, r: ["HEXPIRE", some("row", r), 9000, "FIELDS", 1, "note"]),
        Case("HEXPIRE large", 40_000, lambda i, r: ["HEXPIRE", "big", 9000 + i, "FIELDS", 1, member(r)]),
        Case("HDEL large", 60_000, lambda i, r: ["HDEL", "big", nth(i)]),
    ]),
    "list": Scene(lists, [
        Case("LRANGE of 20", 30_000, lambda i, r: ["LRANGE", some("feed", r), 0, -1]),
        Case("LRANGE 100 jobs", 2000, lambda i, r: ["LRANGE", "queue", i * 20, i * 20 + 99]),
        Case("LINDEX large", 20_000, lambda i, r: ["LINDEX", "queue", r.randrange(60_000)]),
        Case("LPOS of 2000", 2000, lambda i, r: ["LPOS", "ids", 5]),
        Case("SORT of 2000", 200, lambda i, r: ["SORT", "ids", "LIMIT", 0, 10]),
        Case("LREM, a miss in 60000", 40, lambda i, r: ["LREM", "queue", 1, job(r)]),
        Case("LPUSH and LTRIM", 60_000, push_and_trim),
        Case("LPUSH job", 40_000, lambda i, r: ["LPUSH", "queue", job(r)]),
        Case("LMOVE job", 40_000, lambda i, r: ["LMOVE", "queue", "working", "RIGHT", "LEFT"]),
        Case("RPOP job", 40_000, lambda i, r: ["RPOP", "working"]),
    ]),
    "set": Scene(sets, [
        Case("SISMEMBER small", 60_000, lambda i, r: ["SISMEMBER", some("tags", r), r.choice(WORDS)]),
        Case("SMEMBERS small", 40_000, lambda i, r: ["SMEMBERS", some("tags", r)]),
        Case("SISMEMBER 300 integers", 60_000, lambda i, r: ["SISMEMBER", f"ints:{i % 1000}", r.randrange(5000)]),
        Case("SINTER 300 integers", 3000, lambda i, r: ["SINTER", f"ints:{i % 1000}", f"ints:{r.randrange(1000)}"]),
        Case("SISMEMBER large words", 60_000, lambda i, r: ["SISMEMBER", "words:a", member(r)]),
        Case("SISMEMBER large integers", 60_000, lambda i, r: ["SISMEMBER", "numbers:a", r.randrange(10**6)]),
        Case("SRANDMEMBER large", 40_000, lambda i, r: ["SRANDMEMBER", "words:a"]),
        Case("SMEMBERS large", 8, lambda i, r: ["SMEMBERS", "words:a"]),
        Case("SINTERCARD large words", 8, lambda i, r: ["SINTERCARD", 2, "words:a", "words:b"]),
        Case("SINTERSTORE large integers", 8, lambda i, r: ["SINTERSTORE", "out", "numbers:a", "numbers:b"]),
        Case("SUNIONSTORE large words", 4, lambda i, r: ["SUNIONSTORE", "out", "words:a", "words:b"]),
        Case("SADD 300 integers", 40_000, lambda i, r: ["SADD", f"ints:{i % 1000}", r.randrange(5000)]),
        Case("SADD large words", 60_000, lambda i, r: ["SADD", "words:a", member(r)]),
        Case("SADD large integers", 60_000, lambda i, r: ["SADD", "numbers:a", r.randrange(10**6)]),
        Case("SPOP large", 40_000, lambda i, r: ["SPOP", "words:b"]),
    ]),
    "zset": Scene(sorted_sets, [
        Case("ZSCORE of 60", 60_000, lambda i, r: ["ZSCORE", f"top:{i % 2000}", nth(r.randrange(60))]),
        Case("ZRANGE 10 of 60", 30_000, lambda i, r: ["ZRANGE", f"top:{i % 2000}", 0, 9, "REV", "WITHSCORES"]),
        Case("ZSCORE large", 60_000, lambda i, r: ["ZSCORE", "board", member(r)]),
        Case("ZRANK large", 40_000, lambda i, r: ["ZRANK", "board", member(r)]),
        Case("ZRANGE 100 large", 4000, lambda i, r: ["ZRANGE", "board", i * 40, i * 40 + 99, "WITHSCORES"]),
        Case("ZCOUNT large", 30_000, lambda i, r: ["ZCOUNT", "board", r.randrange(10**5), r.randrange(10**6)]),
        Case("ZRANGEBYLEX large", 20_000, lambda i, r: ["ZRANGEBYLEX", "names", "[" + member(r), "+", "LIMIT", 0, 10]),
        Case("ZSCAN large", 2000, lambda i, r: ["ZSCAN", "board", r.randrange(1 << 10), "COUNT", 100]),
        Case("GEOSEARCH 3 km", 3000, lambda i, r: ["GEOSEARCH", "map", "FROMLONLAT", r.uniform(10, 12),
                                                   r.uniform(50, 52), "BYRADIUS", 3, "km"]),
        Case("ZINTERSTORE large", 8, lambda i, r: ["ZINTERSTORE", "out", 2, "board", "other"]),
        Case("ZUNIONSTORE large", 3, lambda i, r: ["ZUNIONSTORE", "out", 2, "board", "other"]),
        Case("ZINCRBY of 60", 40_000, lambda i, r: ["ZINCRBY", f"top:{i % 2000}", 7, nth(r.randrange(60))]),
        Case("ZINCRBY large", 40_000, lambda i, r: ["ZINCRBY", "board", 7, member(r)]),
        Case("ZADD equal scores", 40_000, lambda i, r: ["ZADD", "names", 0, member(r)]),
        Case("ZADD job", 30_000, lambda i, r: ["ZADD", "due", 1.79e9 + r.random() * 1e5, job(r)]),
        Case("ZPOPMIN job", 40_000, lambda i, r: ["ZPOPMIN", "due"]),
        Case("a sliding window", 60_000, slide_window),
    ]),
    "other": Scene(streams, [
        Case("XRANGE 1", 20_000, lambda i, r: ["XRANGE", "events", r.randrange(60_000), "+", "COUNT", 1]),
        Case("XREVRANGE 50", 2000, lambda i, r: ["XREVRANGE", "events", "+", "-", "COUNT", 50]),
        Case("XREADGROUP 1", 30_000,
             lambda i, r: ["XREADGROUP", "GROUP", "g", "c", "COUNT", 1, "STREAMS", "events", ">"]),
        Case("XACK", 30_000, lambda i, r: ["XACK", "events", "g", f"{i + 1}-0"]),
        Case("XDEL", 20_000, lambda i, r: ["XDEL", "events", f"{i * 3 + 1}-0"]),
        Case("XADD MAXLEN", 30_000, lambda i, r: ["XADD", "recent", "MAXLEN", 1000, "*", *row(r)]),
        Case("PFADD dense", 60_000, lambda i, r: ["PFADD", f"hll:{i % 25 * 2}", member(r)]),
        Case("PFADD sparse", 10_000, lambda i, r: ["PFADD", f"hll:{i % 25 * 2 + 1}", member(r)]),
        Case("PFCOUNT", 40_000, lambda i, r: ["PFCOUNT", f"hll:{i % 50}"]),
        Case("PFCOUNT of 4", 1000, lambda i, r: ["PFCOUNT", *(f"hll:{k * 2}" for k in range(4))]),
        Case("PING", 100_000, lambda i, r: ["PING"]),
        Case("PUBLISH, unheard", 60_000, lambda i, r: ["PUBLISH", "news", "hello"]),
        Case("MULTI, INCR, EXPIRE, EXEC", 80_000, count_in_transaction),
        Case("EVAL", 30_000, lambda i, r: ["EVAL", "return redis.call('incr', KEYS[1])", 1, some("e", r)]),
        Case("an error", 40_000, lambda i, r: ["GET", "events"]),
    ]),
}
