"""maxmemory holds whatever a command makes, by evicting or by an error that changes nothing."""

import contextlib
import random

import pytest
from conftest import plain_build
from contents import FAR_MS, call_all, contents, differences, write_all
from harness.server import ErrorReply, array, bulk
from sockets import connect, wait_until
from test_log import wait_for_snapshots
from test_maxmemory import MB, OOM, write

pytestmark = plain_build
LIMIT = 32 * MB


def assert_peak_within(server, limit):
    assert server.peak_resident_bytes() <= 1.02 * limit + 2 * MB


def start_full(start_sardine, policy, commands):
    """Runs the commands, and fills the rest of the memory with keys that have deadlines."""
    server = start_sardine("--maxmemory", str(LIMIT), "--maxmemory-policy", policy)
    write_all(server, commands)
    write(server, "filler", 28_000, "PXAT", FAR_MS)
    return server


def large_value(kind, key):
    """Commands that make a value of about 3 MB, which does not compress."""
    rng = random.Random(key)
    for batch in range(30):
        texts = [rng.randbytes(200) for _ in range(500)]
        if kind == "stream":
            yield from (("XADD", key, f"{batch + 1}-{i}", "text", text) for i, text in enumerate(texts))
            continue
        yield {
            "string": ("APPEND", key, b"".join(texts)),
            "list": ("RPUSH", key, *texts),
            "set": ("SADD", key, *texts),
            "hash": ("HSET", key, *texts),
            "zset": ("ZADD", key, *(word for text in texts for word in (rng.randrange(10**15), text))),
        }[kind]


MAKERS = [
    *((kind, "COPY a made") for kind in ("string", "list", "set", "hash", "zset", "stream")),
    ("string", "BITOP XOR made a b"),
    ("string", "BITOP NOT made a"),
    ("list", "SORT a ALPHA STORE made"),
    ("set", "SUNIONSTORE made a b"),
    ("set", "SDIFFSTORE made a b"),
    ("set", "SINTERSTORE made a a"),
    ("zset", "ZUNIONSTORE made 2 a b"),
    ("zset", "ZDIFFSTORE made 2 a b"),
    ("zset", "ZRANGESTORE made a 0 -1"),
    ("zset", "GEOSEARCHSTORE made a FROMLONLAT 0 0 BYRADIUS 30000 km"),
]


def operands(kind, request):
    return [command for key in "ab" if key in request.split() for command in large_value(kind, key)]


@pytest.mark.parametrize("kind, request_text", MAKERS)
def test_a_result_that_does_not_fit_changes_nothing(start_sardine, kind, request_text):
    server = start_full(start_sardine, "noeviction", [("SET", "made", "before"), *operands(kind, request_text)])
    # Small writes are admitted again, so it is the result that is refused.
    server.call("DEL", *(f"filler:{i}" for i in range(700)))
    keys = server.call("DBSIZE")
    assert server.call(*request_text.replace("a made", "a made REPLACE").split()) == OOM
    assert server.call("GET", "made") == b"before" and server.call("DBSIZE") == keys
    assert_peak_within(server, LIMIT)


@pytest.mark.parametrize("kind, request_text", MAKERS)
def test_a_cache_evicts_for_a_result(start_sardine, sardine, kind, request_text):
    server = start_full(start_sardine, "volatile-lru", operands(kind, request_text))
    write_all(sardine, operands(kind, request_text))
    assert server.call(*request_text.split()) == sardine.call(*request_text.split()) != 0
    assert_peak_within(server, LIMIT)
    server.call("DEL", *(f"filler:{i}" for i in range(28_000)))
    assert differences(contents(server), contents(sardine)) == []


@pytest.mark.parametrize("policy", ["noeviction", "allkeys-lru"])
def test_restore_is_charged_for_the_value_and_not_for_its_payload(start_sardine, reference, policy):
    reference.call("RPUSH", "jobs", *(f'{{"class":"Mail","retry":true,"args":[{i}]}}' for i in range(30_000)))
    payload = reference.call("DUMP", "jobs")
    server = start_full(start_sardine, policy, [])
    replies = [server.call("RESTORE", f"jobs{i}", 0, payload) for i in range(6)]
    assert set(replies) == {OOM if policy == "noeviction" else b"OK"}
    assert server.call("LLEN", "jobs5") == (0 if policy == "noeviction" else 30_000)
    assert_peak_within(server, LIMIT)


@pytest.mark.parametrize("had_deadlines", [False, True])
def test_deadlines_draw_on_a_reserve_until_it_ends(start_sardine, had_deadlines):
    """Equal deadlines take a few bits in a run, so moving them far apart takes memory too."""
    keys = [f"u:{i}" for i in range(600_000)]
    batches = ([word for key in keys[at : at + 1000] for word in (key, 1)] for at in range(0, len(keys), 1000))
    expiry = ["PXAT", FAR_MS] if had_deadlines else []
    server = start_full(start_sardine, "noeviction", (["MSETEX", 1000, *pairs, *expiry] for pairs in batches))
    rng = random.Random(1)
    deadlines = [FAR_MS + rng.randrange(2**35) for _ in range(200_000)]
    replies = call_all(server, (("PEXPIREAT", *pair) for pair in zip(keys, deadlines)))
    assert set(replies[:10_000]) == {1} and replies[-1] == OOM
    assert server.call("PEXPIRETIME", keys[199_999]) == (FAR_MS if had_deadlines else -1)
    others = [("PEXPIREAT", keys[0], deadlines[1]), ("GET", keys[1]), ("DEL", keys[2])]
    assert call_all(server, others) == [1, b"1", 1]
    assert_peak_within(server, LIMIT)


def test_a_transaction_that_is_too_long_is_refused_whole(start_sardine):
    server = start_sardine("--maxmemory", str(LIMIT))
    server.call("MULTI")
    write(server, "queued", 50_000)
    assert server.call("EXEC").startswith("EXECABORT") and server.call("DBSIZE") == 0
    assert_peak_within(server, LIMIT)


def test_counting_does_not_unpack_what_there_is_no_room_for(start_sardine, reference):
    reference.call("PFADD", "seen", *range(4000))
    sketch, count = reference.call("GET", "seen"), reference.call("PFCOUNT", "seen")
    server = start_sardine("--maxmemory", str(LIMIT))
    write_all(server, (("SET", f"seen:{i}", sketch) for i in range(4000)))
    assert set(call_all(server, (("PFCOUNT", f"seen:{i}") for i in range(4000)))) == {count}
    assert_peak_within(server, LIMIT)


def test_far_bits_take_little(start_sardine):
    server = start_sardine("--maxmemory", str(LIMIT), "--maxmemory-policy", "allkeys-lru")
    write_all(server, (("SETBIT", f"seen:{i}:x", 4_000_000_000, 1) for i in range(600)))
    assert server.call("DBSIZE") == 600 and int(server.info()["used_memory_dataset"]) < 2 * MB


def grouped_streams(key):
    for i in range(3000):
        yield "XGROUP", "CREATE", f"{key}{i}", "g", 0, "MKSTREAM"
        yield "XADD", f"{key}{i}", "*", "a", "b"
        yield "XREADGROUP", "GROUP", "g", "c", "STREAMS", f"{key}{i}", ">"


@pytest.mark.parametrize("kind", ["string", "list", "set", "hash", "zset", "stream", "groups"])
def test_all_that_is_stored_is_counted_and_comes_back(sardine, kind):
    def counted_and_resident():
        wait_until(lambda: {sardine.info()[field] for field in ("recode_pending", "lazyfree_pending_objects")} == {"0"})
        return int(sardine.info()["used_memory_dataset"]), sardine.resident_bytes()

    counted_before, resident_before = counted_and_resident()
    for key in "abcd":
        write_all(sardine, grouped_streams(key) if kind == "groups" else large_value(kind, key))
    assert counted_and_resident()[0] > 3 * MB
    wait_until(lambda: sardine.resident_bytes() - resident_before < counted_and_resident()[0] + 3 * MB)
    sardine.call("DEL", *sardine.call("KEYS", "*"))
    wait_until(lambda: counted_and_resident()[0] < counted_before + MB // 8)
    wait_until(lambda: sardine.resident_bytes() < resident_before + 3 * MB)


def test_flushing_makes_room_during_a_snapshot(start_sardine):
    server = start_full(start_sardine, "noeviction", [])
    saved = server.call("DBSIZE")
    rng = random.Random(1)
    writes = [("SET", f"new:{i}", rng.randbytes(1000)) for i in range(saved * 3 // 4)]
    assert not any(isinstance(reply, ErrorReply) for reply in call_all(server, [["BGSAVE"], ["FLUSHDB"], *writes]))
    wait_for_snapshots(server)
    assert_peak_within(server, LIMIT)
    server.kill()
    assert start_sardine(folder=server.folder).call("DBSIZE") == saved


@pytest.mark.parametrize("gets", [1, 10])
def test_many_readers_of_a_large_value_take_nothing_from_the_data(start_sardine, gets):
    value = random.Random(1).randbytes(MB)
    server = start_full(start_sardine, "noeviction", [("SET", "large", value)])
    with contextlib.ExitStack() as stack:
        readers = [stack.enter_context(connect(server.port)) for _ in range(100)]
        for reader in readers:
            reader.sendall(array(["GET", "large"]) * gets)
        for reader in readers:
            assert reader.makefile("rb").read(len(bulk(value))) == bulk(value)
    assert_peak_within(server, LIMIT)


@pytest.mark.parametrize("command", ["RPUSH", "SADD"])
def test_a_large_element_is_restored_and_loaded_within_the_limit(start_sardine, command):
    element = random.Random(1).randbytes(4 * MB)
    server = start_full(start_sardine, "volatile-lru", [(command, "large", "small", element)])
    payload = server.call("DUMP", "large")
    assert call_all(server, [("RESTORE", "copy", 0, payload), ("SAVE",)]) == [b"OK", b"OK"]
    assert_peak_within(server, LIMIT)
    server.kill()
    restarted = start_sardine("--maxmemory", str(LIMIT), folder=server.folder)
    assert_peak_within(restarted, LIMIT)
    restarted.call("CONFIG", "SET", "maxmemory", 0)
    assert element in restarted.call("SORT_RO", "copy", "BY", "nosort")


def test_a_scripts_large_reply_stays_within_the_limit(start_sardine):
    server = start_sardine("--maxmemory", str(LIMIT))
    server.call("SET", "large", random.Random(1).randbytes(MB))
    assert server.call("EVAL", "return #redis.call('mget', unpack(KEYS))", 200, *["large"] * 200) == 200
    assert_peak_within(server, LIMIT)


def test_a_full_server_forgets_tracked_keys(start_sardine):
    server = start_full(start_sardine, "noeviction", [])
    server.call("CLIENT", "TRACKING", "ON")
    assert set(call_all(server, (("GET", f"missing:{i}:{'x' * 100}") for i in range(100_000)))) == {None}
    assert 0 < int(server.info()["tracking_total_keys"]) < 10_000
    assert_peak_within(server, LIMIT)


def test_a_large_count_is_popped_and_read_again_in_parts(sardine):
    members = [b"%d" % i for i in range(10_000)]
    sardine.call("SADD", "set", *members)
    assert sorted(sardine.call("SPOP", "set", 9000) + sardine.call("SMEMBERS", "set")) == sorted(members)
    write_all(sardine, [("XGROUP", "CREATE", "s", "g", 0, "MKSTREAM"), *(("XADD", "s", "*", "a", m) for m in members)])
    delivered = sardine.call("XREADGROUP", "GROUP", "g", "c", "STREAMS", "s", ">")
    assert sardine.call("XREADGROUP", "GROUP", "g", "c", "STREAMS", "s", 0) == delivered
    first = sardine.call("XREADGROUP", "GROUP", "g", "c", "COUNT", 8192, "STREAMS", "s", 0)
    assert first[0][1] == delivered[0][1][:8192]
