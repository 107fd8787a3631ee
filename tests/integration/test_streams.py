"""What the comparison with Redis cannot show about streams: blocking, times, memory and size."""

import random
import time

import pytest
import test_blocking
from contents import call_all, pairs, write_all
from harness.workloads import devices
from sockets import exchange, wait_until
from test_blocking import blocked_count

server, block = test_blocking.server, test_blocking.block

NOGROUP = "-NOGROUP No such key 's' or consumer group 'g' in XREADGROUP with GROUP option"
WRONGTYPE = "-WRONGTYPE Operation against a key holding the wrong kind of value"


def entry(key, entry_id, value):
    return "*1", "*2", key, "*1", "*2", entry_id, "*2", "f", value


def test_xread_waits_for_what_follows_the_end_that_it_saw(server, block):
    server.call("XADD", "s", "1-1", "f", "old")
    waiter, choosy = block("xread block 0 streams other s $ $"), block("xread block 0 streams s 5")
    exchange(server.port, b"xtrim s maxlen 0\nset s text\ndel s\nxadd s 1-1 f again\n")
    assert blocked_count(server) == 2
    server.call("XADD", "s", "1-2", "f", "new")
    waiter.expect(*entry("s", "1-2", "new"))
    server.call("XADD", "s", "5-1", "f", "later")
    choosy.expect(*entry("s", "5-1", "later"))


def test_each_entry_goes_to_one_consumer_of_each_group(server, block):
    write_all(server, [("XGROUP", "CREATE", "s", group, "$", "MKSTREAM") for group in "gh"])
    first, second, other = (block(f"xreadgroup group {who} block 0 streams s >") for who in ("g a", "g b", "h a"))
    server.call("XADD", "s", "1-1", "f", "x")
    first.expect(*entry("s", "1-1", "x"))
    other.expect(*entry("s", "1-1", "x"))
    server.call("XADD", "s", "1-2", "f", "y")
    second.expect(*entry("s", "1-2", "y"))
    assert server.call("XPENDING", "s", "g") == [2, b"1-1", b"1-2", [[b"a", b"1"], [b"b", b"1"]]]


@pytest.mark.parametrize(
    "requests, error",
    [
        ("del s", NOGROUP),
        ("pexpire s 1", NOGROUP),
        ("rename s t", NOGROUP),
        ("move s 1", NOGROUP),
        ("flushall", NOGROUP),
        ("swapdb 0 1", NOGROUP),
        ("xgroup destroy s g", NOGROUP),
        ("xgroup create t h $ mkstream\nrename t s", NOGROUP),
        ("config set maxmemory-policy allkeys-random maxmemory 1", NOGROUP),
        ("set s text", WRONGTYPE),
        ("multi\ndel s\nsadd s x\nexec", WRONGTYPE),
    ],
)
def test_a_consumer_is_told_when_its_group_goes_away(server, block, requests, error):
    server.call("XGROUP", "CREATE", "s", "g", "$", "MKSTREAM")
    block("xread block 0 streams s $")
    consumer = block("xreadgroup group g c block 0 streams s >")
    assert (server.info()["total_blocking_keys"], server.info()["total_blocking_keys_on_nokey"]) == ("1", "1")
    exchange(server.port, requests.encode() + b"\n")
    consumer.expect(error)
    assert (blocked_count(server), server.info()["total_blocking_keys_on_nokey"]) == (1, "0")


def test_ids_follow_the_clock(sardine):
    before = time.time_ns() // 10**6
    replies = call_all(sardine, [("XADD", "s", "*", "f", "v")] * 3000)
    ids = [tuple(map(int, reply.split(b"-"))) for reply in replies]
    assert ids == sorted(set(ids)) and before <= ids[0][0] <= ids[-1][0] <= time.time_ns() // 10**6


def test_keys_are_found_past_a_name_that_looks_like_a_keyword(sardine):
    def keys(request):
        return sardine.call("COMMAND", "GETKEYS", *request.split())

    assert keys("XREADGROUP COUNT 1 GROUP streams streams NOACK STREAMS a b > >") == [b"a", b"b"]
    assert keys("GEORADIUS a 1 1 1 m STORE storedist STORE b") == [b"a", b"b"]


def test_entries_are_packed_like_rows(sardine):
    rows = [record.items for record in devices(20_000, random.Random(1))]
    write_all(sardine, (("XADD", "ads:devices", "*", *row) for row in rows))
    wait_until(lambda: sardine.info()["recode_pending"] == "0")
    assert [fields for _, fields in sardine.call("XRANGE", "ads:devices", "-", "+")] == rows
    text_bytes = sum(len(word) for row in rows for word in row)
    assert sardine.call("MEMORY", "USAGE", "ads:devices") < text_bytes / 3
    assert pairs(sardine.call("MEMORY", "PATTERNS")[0])[b"logical_bytes"] == pytest.approx(text_bytes, rel=0.1)
    assert sardine.call("OBJECT", "ENCODING", "ads:devices") == b"stream"
    assert sardine.call("SCAN", 0, "TYPE", "stream") == [b"0", [b"ads:devices"]]


def dataset_bytes(sardine):
    return int(sardine.info()["used_memory_dataset"])


def test_a_capped_stream_stays_tiny(sardine):
    readings = (("XADD", f"sensor:{i % 200}", "MAXLEN", 3, "*", "celsius", i % 40) for i in range(50_000))
    write_all(sardine, readings)
    assert sardine.call("MEMORY", "USAGE", "sensor:7") < 100


@pytest.mark.parametrize("removal", [["DEL s"], ["XTRIM s MAXLEN 0", "XGROUP DESTROY s g"]])
def test_a_long_stream_and_its_pending_entries_are_small_and_are_freed(sardine, removal):
    empty = dataset_bytes(sardine)
    exchange(sardine.port, b"".join(b"xadd s * job %d\n" % i for i in range(200_000)))
    entries = sardine.call("MEMORY", "USAGE", "s")
    sardine.call("XGROUP", "CREATE", "s", "g", 0)
    write_all(sardine, (("XREADGROUP", "GROUP", "g", i % 7, "COUNT", 500, "STREAMS", "s", ">") for i in range(400)))
    assert sardine.call("XPENDING", "s", "g")[0] == 200_000
    assert entries < 12 * 200_000 and sardine.call("MEMORY", "USAGE", "s") - entries < 14 * 200_000
    full = dataset_bytes(sardine)
    write_all(sardine, map(str.split, removal))
    wait_until(lambda: sardine.info()["lazyfree_pending_objects"] == "0")
    assert dataset_bytes(sardine) - empty < (full - empty) / 10
