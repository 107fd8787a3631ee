"""A gateway with --pack, which passes other keys and commands through."""

import itertools
import random
import time

import pytest
import redis
from contents import call_all, pairs, write_all
from exact_client import ExactClient
from harness.backends import url_of
from harness.server import ErrorReply, array
from sockets import connect, wait_until
from test_gateway import assert_devices, run_gateway, scan_all, write_devices
from test_gateway_safety import WIDE, together
from test_load import load
from test_real_clients import run_node, run_python

PACK = ("--pack", "p:*", "--pack", "device:*")


@pytest.fixture
def backend(start_peer):
    return start_peer("debian")


@pytest.fixture(params=["server", "cluster"])
def nodes(request, start_peer, start_cluster):
    return [start_peer("debian")] if request.param == "server" else start_cluster("debian").primaries


@pytest.fixture
def gateway(start_gateway, nodes):
    return start_gateway(nodes[0], *PACK)


def plain_keys(*nodes):
    return sorted(key for node in nodes for key in node.call("KEYS", "*") if not key.startswith(b"sardine:{"))


def write_directly(nodes, commands):
    """Each command is run by the node that has its key."""
    commands = list(commands)
    replies = zip(*(call_all(node, commands) for node in nodes))
    assert not any(all(isinstance(reply, ErrorReply) for reply in each) for each in replies)


def test_both_kinds_of_key_are_served_and_listed(gateway, nodes):
    write_all(
        gateway, [("MSET", "p:a", 1, "a", 2, "b", 3), ("HSET", "p:h", "f", 1), ("RPUSH", "p:list", 1), ("SADD", "s", 1)]
    )
    assert plain_keys(*nodes) == [b"a", b"b", b"p:list", b"s"]
    everything = [b"a", b"b", b"p:a", b"p:h", b"p:list", b"s"]
    assert sorted(gateway.call("KEYS", "*")) == sorted(scan_all(gateway)) == everything and gateway.call("DBSIZE") == 6
    assert sorted(scan_all(gateway, "MATCH", "*a", "TYPE", "string")) == [b"a", b"p:a"]
    assert scan_all(gateway, "TYPE", "list") == [b"p:list"] and gateway.call("RANDOMKEY") in everything
    assert gateway.call("MGET", "a", "p:a", "p:list", "s", "p:none", "b") == [b"2", b"1", None, None, None, b"3"]
    assert gateway.call("DEL", "a", "p:a", "p:list", "none") == 3 and gateway.call("DBSIZE") == 3


def test_one_name_never_holds_both_kinds(gateway, nodes):
    commands = [
        ("RPUSH", "p:k", 1),
        ("GET", "p:k"),
        ("SETNX", "p:k", 1),
        ("EXPIRE", "p:k", 900),
        ("SET", "p:k", "a", "KEEPTTL"),
    ]
    commands += [("LPUSH", "p:k", 1), ("APPEND", "p:k", "b"), ("TYPE", "p:k")]
    replies = [str(reply)[:9] for reply in call_all(gateway, commands)]
    assert replies == ["1", "WRONGTYPE", "0", "1", "b'OK'", "WRONGTYPE", "2", "b'string'"]
    assert plain_keys(*nodes) == [] and 800 < gateway.call("TTL", "p:k") <= 900
    assert call_all(gateway, [("DEL", "p:k"), ("SADD", "p:k", 1), ("SREM", "p:k", 1), ("INCR", "p:k")]) == [1] * 4
    assert call_all(gateway, [("PFADD", "p:hll", 1, 2), ("PFADD", "p:hll", 3), ("PFCOUNT", "p:hll")]) == [1, 1, 3]
    assert plain_keys(*nodes) == []


def test_of_a_list_and_a_string_that_race_for_a_name_one_wins(gateway, nodes, start_gateway):
    other = start_gateway(nodes[0])
    for turn in range(150):
        name = f"p:close{turn}"
        replies = together(lambda: gateway.call("RPUSH", name, 1), lambda: other.call("APPEND", name, 1))
        assert replies.count(1) == 1 and gateway.call("TYPE", name) == (b"list" if replies[0] == 1 else b"string")
        assert gateway.call("DEL", name) == 1 and other.call("EXISTS", name) == 0


def test_administration_and_the_namespace_are_out_of_reach(gateway):
    for command in (
        "CONFIG GET *",
        "SHUTDOWN",
        "DEBUG SLEEP 1",
        "MONITOR",
        "ACL LIST",
        "CLUSTER NODES",
        "SWAPDB 0 1",
        "PFSELFTEST",
    ):
        assert "not supported by the gateway" in gateway.call(*command.split())
    for command in (
        "GET sardine:{0}v",
        "DEL a sardine:{0}p",
        "RENAME a sardine:{0}v",
        "EVAL x 1 sardine:{0}v",
        "WATCH sardine:{1}",
    ):
        assert "not for clients" in gateway.call(*command.split())
    assert "not for clients" in gateway.call("EVAL", "return redis.call('del', ARGV[1])", 0, "sardine:{0}v")
    assert "packed keys" in gateway.call("SORT", "list", "GET", "p:*") and "another database" in gateway.call(
        "MOVE", "p:a", 1
    )


def test_a_flush_erases_both_kinds_and_leaves_the_namespace_usable(gateway, nodes, start_gateway):
    other = start_gateway(nodes[0])
    for each in gateway, other:
        write_devices(each, range(600))
    gateway.call("RPUSH", "queue", 1)
    assert gateway.call("FLUSHDB") == b"OK" and other.call("DBSIZE") == 0
    write_devices(other, range(5))
    later = start_gateway(nodes[0])
    assert_devices(later, range(5))
    assert later.call("RPUSH", "queue", 1) == 1 and plain_keys(*nodes) == [b"queue"]


@pytest.mark.parametrize("key", ["queue", "p:queue"])
def test_a_blocked_client_holds_nobody_and_loses_nothing(gateway, nodes, key):
    def blocked_count():
        return sum(int(node.info()["blocked_clients"]) for node in nodes)

    with connect(gateway.port) as leaver:
        leaver.sendall(array(["BLPOP", key, 0]))
        wait_until(lambda: blocked_count() == 1)
    wait_until(lambda: blocked_count() == 0)
    with ExactClient(gateway.port) as waiter:

        def push():
            wait_until(lambda: blocked_count() == 1)
            write_all(gateway, [("INCR", "p:n"), ("RPUSH", key, "a", "b")])

        replies, _ = together(lambda: waiter.pipeline([("PING",), ("BLPOP", key, 0), ("GET", "p:n")]), push)
    assert replies[1].value[1].value == b"a" and replies[2].value == b"1"
    assert call_all(gateway, [("LPOP", key), ("BLPOP", key, 0.01)]) == [b"b", None]


@pytest.mark.parametrize("protocol", [2, 3])
def test_subscribers_get_what_they_would_from_the_backend(start_gateway, backend, start_peer, protocol):
    def converse(server):
        with ExactClient(server.port, protocol) as client:
            seen = [client.call("SUBSCRIBE", "a", "b"), client.read(), client.call("PSUBSCRIBE", "a*")]
            seen += [client.call("SSUBSCRIBE", "c"), client.call("PING"), client.call("GET", "p:k").kind]
            seen += [server.call("PUBLISH", "a", "x" * 100_000), client.read(), client.read()]
            seen += [server.call("SPUBLISH", "c", 1), client.read(), server.call("PUBSUB", "NUMSUB", "b")]
            seen += [client.call("UNSUBSCRIBE", "a", "b"), client.read(), client.call("PUNSUBSCRIBE")]
            seen += [client.call("SUNSUBSCRIBE"), client.call("INCR", "p:k"), client.call("SUBSCRIBE", "a")]
            seen += [client.call("RESET"), client.call("PING")]
        wait_until(lambda: server.call("PUBLISH", "a", 1) == 0)
        return seen

    assert converse(start_gateway(backend, *PACK)) == converse(start_peer("debian"))


def test_a_subscriber_may_change_its_protocol(start_gateway, backend, start_peer):
    def converse(server):
        with ExactClient(server.port, 3) as client:
            seen = [client.call("UNSUBSCRIBE"), client.call("SUBSCRIBE", "a"), client.call("HELLO", 2).kind]
            seen += [server.call("PUBLISH", "a", 1), client.read(), client.call("GET", "k").kind]
            seen += [client.call("SUBSCRIBE", "b"), server.call("PUBLISH", "a", 2), client.read()]
            return seen + [client.call("UNSUBSCRIBE", "a", "b"), client.read(), client.call("GET", "k")]

    assert converse(start_gateway(backend, *PACK)) == converse(start_peer("debian"))


def test_a_client_is_no_subscriber_once_its_shard_channel_has_moved(start_gateway, start_cluster):
    nodes = start_cluster("debian").primaries
    with ExactClient(start_gateway(nodes[0], *PACK).port, 2) as client:
        client.call("SSUBSCRIBE", "news")
        owner = next(node for node in nodes if node.call("PUBSUB", "SHARDCHANNELS"))
        owner.call("CLUSTER", "DELSLOTS", owner.call("CLUSTER", "KEYSLOT", "news"))
        assert client.read().value[0].value == b"sunsubscribe"
        assert client.call("ECHO", "free").value == b"free"


def test_a_subscriber_is_closed_when_it_may_have_missed_messages(gateway, nodes):
    with connect(gateway.port) as client:
        client.sendall(array(["SSUBSCRIBE", "news"]))
        assert b"ssubscribe" in client.recv(100)
        assert gateway.call("SPUBLISH", "news", "one") == 1 and b"one" in client.recv(100)
        for node in nodes:
            node.call("CLIENT", "KILL", "TYPE", "pubsub")
        assert client.recv(100) == b""


def test_watch_on_plain_keys(gateway, start_gateway, nodes):
    other = start_gateway(nodes[0])
    for key in "{a}list", "p:{a}list":
        other.call("RPUSH", key, 1)
        transaction = [("MULTI",), ("RPUSH", key, 1), ("EXEC",)]
        assert call_all(gateway, [("WATCH", key), *transaction])[3] == [2]
        gateway.call("WATCH", key)
        other.call("LPOP", key)
        assert call_all(gateway, transaction)[2] is None
        gateway.call("WATCH", key)
        other.call("LPOP", key)
        assert call_all(gateway, [("UNWATCH",), *transaction])[3] == [1]


def test_functions_and_commands_that_only_the_backend_knows(start_peer, start_gateway):
    backend = start_peer("redis")
    gateway = start_gateway(backend, *PACK)
    library = (
        "#!lua name=counts\nredis.register_function('bump', function(keys) return redis.call('incr', keys[1]) end)"
    )
    assert call_all(gateway, [("FUNCTION", "LOAD", library), ("INCR", "p:n"), ("FCALL", "bump", 1, "p:n")]) == [
        b"counts",
        1,
        2,
    ]
    assert gateway.call("ARSET", "p:n", 0, 1).startswith("WRONGTYPE") and gateway.call("ARSET", "p:array", 0, "a") == 1
    assert call_all(gateway, [("MULTI",), ("ARGET", "p:array", 0), ("GET", "p:n"), ("EXEC",)])[3] == [b"a", b"2"]
    assert call_all(gateway, [("MULTI",), ("NOTHING",), ("EXEC",)])[2].startswith("EXECABORT")
    write_all(gateway, [("HSET", "p:h", "a", 1, "b", 2), ("HEXPIRE", "p:h", 900, "FIELDS", 1, "a")])
    assert gateway.call("HGET", "p:h", "b") == b"2" and plain_keys(backend) == [b"p:array", b"p:h"]
    assert gateway.call("HPERSIST", "p:h", "FIELDS", 1, "a") == [1] and plain_keys(backend) == [b"p:array"]


def test_wait_counts_the_replicas_that_have_the_write(start_peer, start_gateway):
    backend = start_peer("debian", "--repl-diskless-sync-delay", "0")
    replica = start_peer("debian", "--replicaof", "127.0.0.1", str(backend.port))
    gateway = start_gateway(backend, *PACK)
    assert call_all(gateway, [("SET", "p:a", 1), ("WAIT", 1, 0)])[1] == 1
    replica.kill()
    assert call_all(gateway, [("SET", "p:a", 2), ("WAIT", 1, 50)])[1] == 0


def test_each_database_has_its_own_keys(backend, start_gateway):
    gateway = start_gateway(backend, *PACK)
    commands = [
        ("MSET", "p:a", 0, "a", 0),
        ("SELECT", 5),
        ("MSET", "p:a", 5, "a", 5),
        ("SELECT", 16),
        ("MGET", "p:a", "a"),
    ]
    replies = call_all(gateway, [*commands, ("FLUSHDB",), ("RESET",), ("MGET", "p:a", "a")])
    assert "out of range" in replies[3] and replies[4] == [b"5"] * 2 and replies[7] == [b"0"] * 2
    write_all(backend, [("SELECT", 6), ("SET", "p:old", 1)])
    assert "--adopt" in gateway.call("SELECT", 6)


def test_the_patterns_are_recorded_so_that_gateways_agree(backend, start_gateway, tmp_path):
    backend.call("SET", "order:seq", 500)
    first = start_gateway(backend, *PACK)
    assert call_all(start_gateway(backend), [("INCR", "order:seq"), ("INCR", "p:n")]) == [501, 1]
    assert "--pack 'device:*' --pack 'p:*'" in run_gateway(url_of(backend), "--pack", "q:*")
    assert "'p:n'" in run_gateway(url_of(backend), "--pack", "q:*", "--change-patterns")
    assert "'order:seq'" in run_gateway(url_of(backend), "--pack", "[po]*", "--change-patterns")
    (tmp_path / "rows.csv").write_text("id,os\n1,ios\n")
    assert "packs only" in load(tmp_path / "rows.csv", backend, key="user:{id}", status=1)
    second = start_gateway(backend, "--pack", "[pq]:*", "--change-patterns")
    assert "Restart" in first.call("GET", "p:n") and "Restart" in first.call("GET", "q:n")
    assert call_all(second, [("INCR", "p:n"), ("INCR", "q:n")]) == [2, 1]
    assert plain_keys(backend) == [b"order:seq"]
    assert "default layout" in run_gateway(url_of(backend), "--pack", "*", "--layout", "segment:100")


def test_plain_keys_that_match_are_never_shadowed(nodes, start_gateway):
    write_directly(nodes, [("HSET", "p:old", "a", 1), ("RPUSH", "p:list", 1)])
    refusal = run_gateway(url_of(nodes[0]), *PACK)
    assert "'p:old'" in refusal and "sardine migrate" in refusal and "--adopt" in refusal
    assert sum(node.call("DBSIZE") for node in nodes) == 2
    write_directly(nodes, [("DEL", "p:old")])
    gateway = start_gateway(nodes[0], *PACK)
    write_directly(nodes, [("SET", "p:late", 7)])
    assert gateway.call("INCR", "p:late") == 8 and plain_keys(*nodes) == [b"p:list"]


def test_adoption_packs_keys_in_place_while_they_are_written(nodes, start_gateway):
    counters = [f"p:{i}" for i in range(3000)]
    text, deadline = random.Random(0).randbytes(400_000), int(time.time() * 1000) + 900_000
    write_directly(nodes, (("SET", key, 0) for key in counters))
    others = [
        ("SET", "p:text", text, "PXAT", deadline),
        ("HSET", "p:wide", *WIDE),
        ("HSET", "p:row", "a", 1),
        ("SET", "a", 1),
    ]
    write_directly(nodes, others)
    gateways = [start_gateway(nodes[0], *PACK, "--adopt") for _ in range(2)]

    def count(gateway, seed):
        chosen = random.Random(seed).choices(counters, k=1500)
        write_all(gateway, (("INCR", key) for key in chosen))
        return chosen

    counted = sorted(itertools.chain(*together(lambda: count(gateways[0], 0), lambda: count(gateways[1], 1))))
    wait_until(lambda: plain_keys(*nodes) == [b"a"])
    expected = {key: 0 for key in counters} | {key: len(list(same)) for key, same in itertools.groupby(counted)}
    gateway = gateways[0]
    assert dict(zip(counters, map(int, gateway.call("MGET", *counters)))) == expected
    assert call_all(gateway, [("GET", "p:text"), ("PEXPIRETIME", "p:text"), ("HLEN", "p:wide")]) == [
        text,
        deadline,
        200,
    ]
    assert pairs(gateway.call("HGETALL", "p:row")) == {b"a": b"1"} and gateway.call("DBSIZE") == 3004


def test_redis_py_pipelines_and_locks(backend, start_gateway):
    with redis.Redis("127.0.0.1", start_gateway(backend, *PACK).port) as client:
        pipeline = client.pipeline().set("p:a", 1, ex=100).incr("p:a").rpush("log", "x").mget("p:a", "b").ping()
        assert pipeline.execute() == [True, 2, 1, [b"2", None], True]
        for name in "p:lock", "lock":
            with client.lock(name, timeout=60) as lock:
                assert not client.lock(name).acquire(blocking=False) and lock.extend(60)
            assert not lock.locked()
        assert client.pipeline().keys("p:*").execute() == [[b"p:a"]] and plain_keys(backend) == [b"log"]


def test_django_redis(backend, start_gateway):
    gateway = start_gateway(backend, "--pack", ":1:*")
    run_python("django_job.py", "django_redis", gateway)
    assert call_all(gateway, [("SELECT", 2), ("GET", ":1:visits")])[1] == b"42"
    assert backend.call("SELECT", 2) == b"OK" and plain_keys(backend) == []


@pytest.mark.parametrize("pattern", [":1:*", "*"])
def test_rq(backend, start_gateway, pattern):
    run_python("rq_job.py", "rq", start_gateway(backend, "--pack", pattern))
    assert backend.call("ZCARD", "rq:finished:sums") == 2
    assert bool(backend.call("KEYS", "rq:job:*-????????????")) == (pattern != "*")


def test_bullmq(backend, start_gateway):
    run_node("bullmq.js", "bullmq", start_gateway(backend, "--pack", ":1:*").port)


def test_celery(backend, start_gateway):
    gateway = start_gateway(backend, "--pack", "celery-task-meta-*")
    run_python("celery_job.py", "celery", gateway)
    assert len(call_all(gateway, [("SELECT", 1), ("KEYS", "celery-task-meta-*")])[1]) == 8
