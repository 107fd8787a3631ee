"""Values move between packed and plain keys while others scan, flush, watch or die."""

import hashlib
import random
import time

import pytest
from contents import call_all, write_all
from exact_client import ExactClient
from harness.backends import url_of
from sockets import wait_until
from test_gateway import keys_of_one_tag, run_gateway, scan_all
from test_gateway_cluster import other_than, slot_of
from test_gateway_pass_through import PACK, plain_keys, write_directly
from test_gateway_safety import WIDE, together, while_writing


@pytest.fixture
def backend(start_peer):
    return start_peer("debian")


@pytest.fixture
def gateway(start_gateway, backend):
    return start_gateway(backend, *PACK)


def test_scans_find_each_key_while_it_is_plain_for_a_moment(gateway, backend, start_gateway):
    names = sorted([b"p:long" * 30, *(b"p:%d" % (i * 37) for i in range(60))])
    write_all(gateway, [("SET", name, 1) for name in [*names, "a"]])
    other = start_gateway(backend)

    def look():
        assert other.call("KEYS", "p:*") == names and other.call("DBSIZE") == len(names) + 1
        assert set(scan_all(other, "TYPE", "string")) == {b"a", *names}

    rewrite = ("MSET", "a", 2, *(word for name in names for word in (name, 2)))
    while_writing(gateway, [[rewrite] * 20] * 20, look)
    assert gateway.call("DEL", "a", *names) == len(names) + 1 and scan_all(other) == []
    wait_until(lambda: len(backend.call("KEYS", "sardine:{*}")) == 0)


def test_a_read_of_both_kinds_is_atomic_and_writes_nothing(gateway, backend, start_gateway):
    write_all(gateway, [("SET", "p:a", 0), ("SET", "a", 0), ("HSET", "p:h", "f", 1)])
    changes = backend.info()["rdb_changes_since_last_save"]
    assert gateway.call("MGET", "p:a", "a", "p:h", "b", "p:none", "p:a") == [b"0", b"0", None, None, None, b"0"]
    assert gateway.call("EXISTS", "p:a", "a", "p:h", "b", "p:none", "p:a") == 4
    assert backend.info()["rdb_changes_since_last_save"] == changes
    other = start_gateway(backend)

    def look():
        packed, plain = map(int, other.call("MGET", "p:a", "a"))
        assert packed - plain in (0, 1)

    while_writing(gateway, [[("INCR", "p:a"), ("INCR", "a")] * 100] * 20, look)


def test_a_full_backend_still_reads_and_erases_both_kinds(gateway, backend):
    gateway.call("MSET", "p:a", 1, "p:b", 2, "a", 3)
    backend.call("CONFIG", "SET", "maxmemory", 1)
    assert call_all(gateway, [("MGET", "p:a", "a"), ("OBJECT", "ENCODING", "p:a")]) == [[b"1", b"3"], b"int"]
    assert gateway.call("MSET", "p:a", 5, "a", 5).startswith("OOM")
    assert gateway.call("DEL", "p:a", "a") == 2 and gateway.call("MGET", "p:a", "p:b") == [None, b"2"]
    assert plain_keys(backend) == []


@pytest.mark.parametrize("flush, database", [("FLUSHDB", 0), ("FLUSHDB", 3), ("FLUSHALL", 3)])
def test_a_flush_leaves_a_blocked_command_its_name(gateway, backend, flush, database):
    with ExactClient(gateway.port) as waiter:
        waiter.call("SELECT", database)

        def meanwhile():
            wait_until(lambda: backend.info()["blocked_clients"] == "1")
            write_all(gateway, [("SELECT", database), (flush,), ("SET", "p:to", "text"), ("RPUSH", "from", "job")])

        reply, _ = together(lambda: waiter.call("BLMOVE", "from", "p:to", "LEFT", "LEFT", 0), meanwhile)
    assert "WRONGTYPE" in str(reply.value)
    assert call_all(gateway, [("GET", "p:to"), ("LPOP", "from"), ("DEL", "p:to"), ("DBSIZE",)]) == [
        b"text",
        b"job",
        1,
        0,
    ]


@pytest.mark.parametrize("peer", ["debian", "redis", "valkey"])
def test_loaded_scripts_outlast_a_flush_of_a_cluster(start_cluster, start_gateway, peer):
    nodes = start_cluster(peer).primaries
    one, other = (start_gateway(nodes[0], *PACK) for _ in range(2))
    digest = one.call("SCRIPT", "LOAD", "return redis.call('incr', KEYS[1])")
    write_all(one, [("MSET", "p:n", 5, "a", 1, "b", 1, "c", 1), ("FLUSHALL", "ASYNC")])
    assert other.call("EVALSHA", digest, 1, "p:n") == 1 and other.call("DBSIZE") == 1


def test_a_loaded_script_is_known_in_every_database_and_in_its_own_transaction(gateway, backend, start_gateway):
    source = "return redis.call('incr', KEYS[1])"
    run = ("EVALSHA", hashlib.sha1(source.encode()).hexdigest(), 1, "p:n")
    assert call_all(gateway, [("SELECT", 5), ("MULTI",), ("SCRIPT", "LOAD", source), run, ("EXEC",)])[-1][1] == 1
    assert call_all(start_gateway(backend), [("SELECT", 2), run])[1] == 1


@pytest.mark.parametrize("first", ["'publish', 'news', 1", "'rpush', 'log', 1", "'incr', 'n'"])
def test_a_script_for_the_backend_sees_the_packed_keys_that_it_makes_up(gateway, backend, first):
    gateway.call("MSET", "p:name", "p:count", "p:count", 41)
    script = f"redis.call({first}) return redis.call('incr', redis.call('get', 'p:name'))"
    assert gateway.call("EVAL", script, 0) == 42 and gateway.call("GET", "p:count") == b"42"
    assert not any(key.startswith(b"p:") for key in plain_keys(backend))
    for command in "'keys', '*'", "'select', 1":
        assert "cannot call" in gateway.call("EVAL", f"redis.call({first}) return redis.call({command})", 0)


@pytest.mark.parametrize("number", ["math.random(1000000000)", "table.concat(redis.call('time'))"])
def test_a_script_may_make_up_new_keys_each_time(gateway, number):
    names = []
    for _ in range(3):
        time.sleep(0.002)
        names.append(gateway.call("EVAL", f"local key = 'p:' .. {number} redis.call('set', key, 1) return key", 0))
    assert gateway.call("KEYS", "*") == sorted(set(names)) and len(set(names)) == 3


@pytest.mark.parametrize("finder", ["GET", "KEYS", "--adopt"])
def test_a_value_does_not_come_back_after_an_adoption_that_was_cut_short(start_cluster, start_gateway, finder):
    nodes = start_cluster("debian").primaries
    first = start_gateway(nodes[0], *PACK)
    write_directly(nodes, [("SET", "p:k", "old")])
    for node in nodes:
        node.call("ACL", "SETUSER", "default", "-unlink")
    assert first.call("GET", "p:k") == b"old" and plain_keys(*nodes) == [b"p:k"]
    for node in nodes:
        node.call("ACL", "SETUSER", "default", "+unlink")
    assert first.call("DEL", "p:k") == 1
    if finder == "--adopt":
        start_gateway(nodes[0], "--adopt")
        wait_until(lambda: plain_keys(*nodes) == [])
    assert not first.call(finder.replace("--adopt", "GET"), "p:k") and plain_keys(*nodes) == []
    assert first.call("RPUSH", "p:k", 1) == 1 and first.call("LLEN", "p:k") == 1


def test_a_watched_key_that_is_adopted_counts_as_changed(start_cluster, start_gateway):
    nodes = start_cluster("debian").primaries
    watcher, other = (start_gateway(nodes[0], *PACK) for _ in range(2))
    write_directly(nodes, [("SET", "p:k", 1)])
    watcher.call("WATCH", "p:k")
    assert other.call("INCR", "p:k") == 2
    assert call_all(watcher, [("MULTI",), ("SET", "p:k", 2), ("EXEC",)])[2] is None


@pytest.mark.parametrize("fields", [["f0", 0], WIDE], ids=["small", "large"])
def test_watch_sees_a_write_to_a_moving_slot(start_cluster, start_gateway, fields):
    cluster = start_cluster("debian")
    watcher, other = (start_gateway(cluster.primaries[0]) for _ in range(2))
    (key,) = keys_of_one_tag(1)
    write_all(watcher, [("HSET", key, *fields), ("WATCH", key)])
    slot, source = slot_of(cluster, 0)
    move = slot, source, other_than(cluster, source)
    cluster.open_slot(*move)
    assert call_all(other, [("HINCRBY", key, "f0", 1), ("HINCRBY", key, "f0", -1)]) == [1, 0]
    while cluster.move_keys(*move, count=100):
        pass
    cluster.close_slot(*move)
    assert call_all(watcher, [("MULTI",), ("HSET", key, "f0", 9), ("EXEC",)])[2] is None


def test_a_request_over_the_backends_limit_fails_alone(gateway, backend):
    backend.call("CONFIG", "SET", "proto-max-bulk-len", "1mb")
    with ExactClient(gateway.port) as sender:

        def send_too_much():
            for key in ["big", "p:big"] * 5:
                assert sender.call("SET", key, random.Random(0).randbytes(2_000_000)).kind == "-", key

        counts = [("INCR", key) for key in ("n", "p:n") for _ in range(50)]
        together(send_too_much, lambda: [write_all(gateway, counts) for _ in range(40)])
    assert gateway.call("MGET", "n", "p:n") == [b"2000"] * 2


def test_an_empty_pattern_is_refused(backend):
    assert "is empty" in run_gateway(url_of(backend), "--pack", "")
