"""The requests that scenes.py leaves out, on the same data, so that every command is timed or is in UNTIMED."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from random import Random

from harness import scenes
from harness.scenes import KEYS, Case, Request, Scene
from harness.server import Word

FAR_SECONDS = 4_000_000_000
# This is what DUMP gives for the string "10".
DUMP = b"\x00\xc0\n\t\x00\xbem\x06\x89Z(\x00\n"
LIBRARY = """#!lua name=timed
redis.register_function{function_name = "one", callback = function() return 1 end, flags = {"no-writes"}}"""

# What the names in braces stand for, given the request's number.
FILLERS: dict[str, Callable[[int, Random], Word]] = {
    "i": lambda i, _: i,
    "id": lambda i, _: f"{i + 1}-0",
    "key": lambda _, rng: rng.randrange(KEYS),
    "few": lambda _, rng: rng.randrange(50),
    "some": lambda _, rng: rng.randrange(500),
    "number": lambda _, rng: rng.randrange(10**6),
    "member": lambda _, rng: scenes.member(rng),
    "nth": lambda i, _: scenes.nth(i),
    "top": lambda _, rng: scenes.nth(rng.randrange(60)),
    "word": lambda _, rng: rng.choice(scenes.WORDS),
    "job": lambda _, rng: scenes.job(rng),
    "far": lambda i, _: FAR_SECONDS + i,
    "far_ms": lambda i, _: 1000 * FAR_SECONDS + i,
}


class Filling(dict[str, Word]):
    def __init__(self, i: int, rng: Random) -> None:
        self._i, self._rng = i, rng

    def __missing__(self, name: str) -> Word:
        return FILLERS[name](self._i, self._rng)


def case(spelling: str, count: int) -> Case:
    """Requests that are divided by `;` take turns, and share their number. `~` is a space within a word."""
    turns = [turn.split() for turn in spelling.split(";")]

    def request(i: int, rng: Random) -> Request:
        filling = Filling(i // len(turns), rng)
        words = turns[i % len(turns)]
        return [DUMP if word == "{dump}" else word.replace("~", " ").format_map(filling) for word in words]

    return Case(spelling.replace("{", "").replace("}", ""), count * len(turns), request)


def cases(count: int, spellings: str) -> list[Case]:
    return [case(line.strip(), count) for line in spellings.strip().splitlines()]


def streams_and_a_function(rng: Random) -> Iterator[Request]:
    yield from scenes.streams(rng)
    yield ["FUNCTION", "LOAD", LIBRARY]


RARER_SCENES = {
    "string": Scene(scenes.strings, cases(KEYS, """
        GET missing:{key}
        GETEX job:{key} EX 9000
        SUBSTR log:{key} 5 40
        TYPE job:{key}
        TOUCH job:{key}
        OBJECT ENCODING job:{key}
        MEMORY USAGE job:{key}
        DIGEST job:{key}
        GETBIT bits:a {number}
        BITFIELD_RO bits:a GET u8 {number}
        BITCOUNT log:{key}
        BITPOS bits:a 1 {number}
        TTL job:{key}; PTTL job:{key}; EXPIRETIME job:{key}; PEXPIRETIME job:{key}
        PEXPIRE job:{key} 9000000; EXPIREAT job:{key} {far}; PEXPIREAT job:{key} {far_ms}; PERSIST job:{key}
        DECR n:{key}; INCRBY n:{key} 5; DECRBY n:{key} 3
        INCREX n:{key} BYINT 1
        GETSET n:{key} {number}
        SETNX fresh:{i} {number}
        SETEX timed:{i} 9000 {job}; PSETEX timed:{i} 9000000 {job}
        MSETNX one:{i} {number} other:{i} {number}
        MSETEX 2 one:{i} {number} other:{i} {number} EX 9000
        SETRANGE log:{key} 20 edited
        RENAMENX fresh:{i} renamed:{i}
        MOVE renamed:{i} 1
        GETDEL timed:{i}
        DELEX one:{i} IFNE 7
        DELIFEQ n:{key} 7
        UNLINK other:{i}
    """) + cases(100, """
        LCS log:{few} log:{some} LEN
        BITOP XOR bits:c bits:a bits:b
        BITOP DIFF bits:c bits:a bits:b
        COPY book:{few} copy REPLACE
        DUMP book:{few}
        APPEND book:{few} more
    """)),
    "hash": Scene(scenes.hashes, cases(KEYS, """
        HEXISTS row:{key} plan; HSTRLEN row:{key} note
        HEXISTS big {member}; HSTRLEN big {member}; HLEN big
        HKEYS row:{key}; HVALS row:{key}
        HMGET row:{key} name plan visits
        HRANDFIELD row:{key}
        HSCAN row:{key} 0
        HMSET row:{key} plan {word} visits {some}
        HSETNX row:{key} extra {number}
        HINCRBYFLOAT row:{key} visits 0.5
        HINCRBY big count:{key} 1
        HPEXPIRE big 9000000 FIELDS 1 {nth}; HEXPIREAT big {far} FIELDS 1 {nth}; HPEXPIREAT big {far_ms} FIELDS 1 {nth}
        HTTL big FIELDS 1 {nth}; HPTTL big FIELDS 1 {nth}; HEXPIRETIME big FIELDS 1 {nth}; HPEXPIRETIME big FIELDS 1 a
        HPERSIST big FIELDS 1 {nth}
        HGETEX row:{key} EX 9000 FIELDS 1 plan
        HSETEX row:{key} EX 9000 FIELDS 1 plan {word}
        HGETDEL row:{i} FIELDS 1 note
        HDEL row:{i} mail
    """) + cases(4, """
        HKEYS big
        COPY big copy REPLACE
    """)),
    "list": Scene(scenes.lists, cases(KEYS, """
        LLEN feed:{key}; LLEN queue
        LINDEX feed:{key} 7
        LPOS feed:{key} {number}
        LSET feed:{key} 7 {number}
        LSET queue {key} {job}
        RPUSH feed:{key} {number}; LPUSHX feed:{key} {number}; RPUSHX feed:{key} {number}
        LINSERT feed:{key} AFTER {number} {number}
        LREM feed:{key} 0 {number}
        SORT_RO feed:{key}
        LPOP feed:{i}; LMPOP 1 feed:{i} LEFT
        RPOPLPUSH queue queue; BRPOPLPUSH queue queue 1; BLMOVE queue queue LEFT RIGHT 1
        BLPOP feed:{i} 1; BRPOP feed:{i} 1; BLMPOP 1 1 feed:{i} LEFT
    """)),
    "set": Scene(scenes.sets, cases(KEYS, """
        SCARD tags:{key}; SCARD words:a
        SMISMEMBER tags:{key} {word} {word} {word}
        SMISMEMBER words:a {member} {member} {member} {member} {member} {member} {member} {member}
        SINTER tags:{key} tags:{key}
        SUNION tags:{key} tags:{key}
        SDIFF tags:{key} tags:{key}
        SSCAN tags:{key} 0
        SRANDMEMBER tags:{key}
        SADD tags:{key} {word}; SREM tags:{key} {word}
        SMOVE words:a words:b {member}
        SREM numbers:a {number}
    """) + cases(1000, """
        SUNION ints:{some} ints:{some}
        SDIFFSTORE out ints:{some} ints:{some}
        SSCAN words:a {some} COUNT 100
    """) + cases(4, """
        SUNIONSTORE out numbers:a numbers:b
        SDIFF numbers:a numbers:b
    """)),
    "zset": Scene(scenes.sorted_sets, cases(KEYS, """
        ZCARD top:{some}; ZCARD board
        ZMSCORE board {member} {member} {member} {member} {member} {member} {member} {member}
        ZREVRANK top:{some} {top}
        ZREVRANGE board 0 9; ZREVRANGE top:{some} 0 9
        ZRANGEBYSCORE board {number} +inf LIMIT 0 10; ZREVRANGEBYSCORE board {number} -inf LIMIT 0 10
        ZREVRANGEBYLEX names [{member} - LIMIT 0 10; ZLEXCOUNT names [{member} +
        ZRANDMEMBER top:{some}; ZRANDMEMBER board
        GEOPOS map {nth}; GEOHASH map {nth}; GEODIST map {nth} {top}
        GEOADD map 11.{number} 51.{number} {nth}
        ZRANGESTORE out top:{some} 0 9
        ZREM board {member}
        ZREMRANGEBYRANK board {i} {i}; ZREMRANGEBYLEX names [{nth} [{nth}
    """) + cases(1000, """
        ZUNION 2 top:{some} top:{some}
        ZINTER 2 top:{some} top:{some}; ZINTERCARD 2 top:{some} top:{some}
        ZDIFF 2 top:{some} top:{some}; ZDIFFSTORE out 2 top:{some} top:{some}
        GEORADIUS map 11.{number} 51.{number} 3 km; GEORADIUS_RO map 11.{number} 51.{number} 3 km
        GEORADIUSBYMEMBER map {nth} 3 km; GEORADIUSBYMEMBER_RO map {nth} 3 km
        GEOSEARCHSTORE out map FROMMEMBER {nth} BYRADIUS 3 km
    """) + cases(5000, """
        ZPOPMAX due; ZMPOP 1 due MIN; BZPOPMIN due 1; BZPOPMAX due 1; BZMPOP 1 1 due MIN
    """)),
    "other": Scene(streams_and_a_function, cases(KEYS, """
        XLEN events
        XREAD COUNT 1 STREAMS events {id}
        XREADGROUP GROUP g c COUNT 1 STREAMS events >; XPENDING events g {id} + 1
        XCLAIM events g d 0 {id}; XAUTOCLAIM events g c 0 {id} COUNT 1
        XINFO GROUPS events; XGROUP CREATECONSUMER events g c{few}
        XNACK events g FAIL IDS 1 {id}
        XACKDEL events g IDS 1 {id}; XDELEX events IDS 1 {id}
        XTRIM events MINID {id}
        ECHO hello; TIME; DBSIZE; SELECT 0
        CLIENT SETNAME name
        WATCH c:{i}; UNWATCH; MULTI; DISCARD
        SUBSCRIBE c{few}; UNSUBSCRIBE; PSUBSCRIBE c{few}*; PUNSUBSCRIBE; SSUBSCRIBE c{few}; SUNSUBSCRIBE
        SPUBLISH news hello; PUBSUB NUMSUB news
        CONFIG GET maxmemory
        EVAL_RO return~1 0; SCRIPT LOAD return~1
        EVALSHA e0e1f9fabfc9d4800c877a703b823ac0578ff8db 0; EVALSHA_RO e0e1f9fabfc9d4800c877a703b823ac0578ff8db 0
        FCALL one 0; FCALL_RO one 0
        RESTORE restored:{i} 0 {dump}
        an-error-of-name
        GET an error of arity
        INCRBY an-error-of-syntax x
    """) + cases(1000, """
        PFMERGE merged hll:{few} hll:{few}
    """)),
}

# These run the server itself, are sent once for a connection, or need more than one server or client to mean anything.
UNTIMED = """
    acl asking auth bgrewriteaof bgsave cluster command debug failover flushall flushdb function hello lastsave latency
    lolwut migrate module monitor pfdebug pfselftest psync quit readonly readwrite replconf replicaof reset
    restore-asking role save shutdown slaveof slowlog swapdb sync trimslots wait waitaof xcfgset xidmprecord xsetid
""".split()
