"""sardine migrate --follow, by each of its methods, while the source is written to."""

import contextlib
import itertools
import signal
import threading
import time
from pathlib import Path

import pytest
from contents import call_all, contents, differences, write_all
from random_commands import FAMILIES
from random_commands.draw import Draw
from relay import Relay
from sockets import wait_until
from test_against_redis import SEED, independent_commands
from transfer_tools import (
    LIBRARY,
    MANAGED,
    Running,
    all_contents,
    differing,
    failure,
    hiding,
    namespace_in,
    nodes_of,
    succeed,
    write_to,
)

PROMPT = ("--repl-diskless-sync-delay", "0")
METHODS = {
    "replication": PROMPT,
    "keyspace notifications": (*MANAGED, "--notify-keyspace-events", "EA"),
    "repeated passes": MANAGED,
}


@contextlib.contextmanager
def writing(end, commands):
    """Sends the commands to every primary, whatever the replies, for as long as it is entered."""
    stopping = threading.Event()

    def write():
        while not stopping.wait(0.005):
            some = list(itertools.islice(commands, 20))
            for node in nodes_of(end):
                call_all(node, some)

    thread = threading.Thread(target=write)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def comes_to_agree(source, target):
    def agree():
        # A key that is deleted or replaced while it is being read gives a reply of the wrong form.
        with contextlib.suppress(KeyError, TypeError, ValueError):
            return all_contents(source) == all_contents(target)

    wait_until(agree)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["ref", "redis", "valkey", "sardine", "ref cluster"])
def test_random_writes_and_a_kill(start_peer, start_cluster, name, method):
    start = start_cluster if name.endswith("cluster") else start_peer
    source, target = start(name.split()[0], *METHODS[method]), start_peer("ref" if name == "sardine" else "sardine")
    write_to(source, (("SET", f"old:{i}", i) for i in range(3000)))
    target.call("SET", "the target's own", 1)
    drawn = independent_commands(Draw(f"{SEED} {name} {method}"), FAMILIES)
    with writing(source, drawn):
        with Running(source, target, "--follow") as first:
            first.await_text("lag of")
            first.await_text(f"by {method}")
            time.sleep(0.3)
    write_to(source, [*(("DEL", f"old:{i}") for i in range(0, 3000, 7)), ("FUNCTION", "LOAD", LIBRARY)])
    with Running(source, target, "--follow") as second:
        with writing(source, drawn):
            second.await_text("lag of")
            time.sleep(0.5)
        assert second.stop() == 0, second.output
    assert differing(source, target) == ['"the target\'s own" is only in the target']


@pytest.mark.parametrize("method", METHODS)
def test_every_kind_of_change_arrives_while_it_runs(start_peer, sardine, method):
    source = start_peer("redis", *METHODS[method])
    write_all(source, [("XADD", "jobs", "1-1", "a", 1), ("XGROUP", "CREATE", "jobs", "g", 0), ("SET", "first", 1)])
    with Running(source, sardine, "--follow") as follower:
        follower.await_text("lag of")
        for changes in [
            [("XREADGROUP", "GROUP", "g", "c", "STREAMS", "jobs", ">"), ("RENAME", "first", "second")],
            [("XACK", "jobs", "g", "1-1"), ("MOVE", "second", 4), ("RPUSH", "list", 2, 1)],
            [("SORT", "list", "STORE", "sorted"), ("COPY", "list", "copy", "DB", 9)],
            [("EVAL", "redis.call('HSET', 'scripted', 'a', 1)", 0), ("HEXPIRE", "scripted", 999, "FIELDS", 1, "a")],
            [("SWAPDB", 0, 4)],
            [("FLUSHALL",)],
        ]:
            write_all(source, changes)
            comes_to_agree(source, sardine)
        for change, count in (("FUNCTION", "LOAD", LIBRARY), 1), (("FUNCTION", "FLUSH"), 0):
            source.call(*change)
            wait_until(lambda: len(sardine.call("FUNCTION", "LIST")) == count)
        assert follower.stop(signal.SIGTERM) == 0


def test_what_redis_keeps_from_its_replicas(start_peer, sardine):
    source = start_peer("ref", *PROMPT)
    read = "XREADGROUP", "GROUP", "g", "c", "STREAMS", "jobs"
    write_all(source, [("XADD", "jobs", "1-1", "a", 1), ("XGROUP", "CREATE", "jobs", "g", 0), (*read, ">")])
    for change in (*read, 0), ("BITFIELD", "bits", "OVERFLOW", "FAIL", "INCRBY", "u4", 0, -1):
        with Running(source, sardine, "--follow") as follower:
            follower.await_text("lag of")
            write_all(source, [change])
            assert follower.stop() == 0
        succeed("verify", source, sardine)


def test_it_is_no_replica_for_wait(start_peer, sardine):
    source = start_peer("ref", *PROMPT)
    with Running(source, sardine, "--follow") as follower:
        follower.await_text("by replication")
        source.call("SET", "a", 1)
        assert source.call("WAIT", 1, 1500) == 0 and source.info()["connected_slaves"] == "1"
    with Running(source, sardine, "--follow") as follower:
        follower.await_text("lag of")
        assert (source.info()["sync_full"], source.info()["sync_partial_ok"]) == ("1", "1")


@pytest.mark.parametrize("method", ["replication", "keyspace notifications"])
def test_what_is_missed_while_disconnected_is_made_up(start_peer, sardine, method):
    source = start_peer("ref", *METHODS[method])
    write_all(source, (("SET", f"key:{i}", i) for i in range(100)))
    with Relay(source.port) as relay, Running(f"redis://127.0.0.1:{relay.port}", sardine, "--follow") as follower:
        follower.await_text("lag of")
        relay.flowing.clear()
        write_all(source, [("DEL", "key:1"), ("SET", "key:2", "changed")])
        relay.cut()
        relay.flowing.set()
        comes_to_agree(source, sardine)


def test_a_target_that_restarts_empty(start_peer):
    source, target = start_peer("ref", *PROMPT), start_peer("sardine")
    write_all(source, (("SET", f"key:{i}", i) for i in range(100)))
    with Running(source, target, "--follow") as follower:
        follower.await_text("lag of")
        target.kill()
        source.call("SET", "later", 1)
        follower.await_text("Waiting to go on")
        comes_to_agree(source, start_peer("sardine", port=target.port))
        follower.await_text("current with")


def test_a_target_that_restarts_between_two_changes(start_peer):
    source, target = start_peer("ref", *PROMPT), start_peer("sardine")
    write_all(source, (("SET", f"key:{i}", i) for i in range(100)))
    with Running(source, target, "--follow") as follower:
        follower.await_text("lag of")
        target.kill()
        comes_to_agree(source, start_peer("sardine", port=target.port))


def test_a_source_that_fails_over(start_cluster, sardine):
    source = start_cluster("ref", replicas=True)
    write_to(source, (("SET", f"key:{i}", i) for i in range(300)))
    with Running(source, sardine, "--follow") as follower:
        follower.await_text("lag of")
        wait_until(lambda: source.replicas[0].is_in_sync_with(source.primaries[0]))
        source.primaries[0].kill()
        source.primaries[0] = source.replicas[0]
        wait_until(lambda: source.replicas[0].is_primary() and all(node.is_up() for node in source.primaries))
        write_to(source, (("DEL", f"key:{i}") if i % 2 else ("INCR", f"key:{i}") for i in range(300)))
        comes_to_agree(source, sardine)


def test_more_changes_than_it_can_list(start_peer, sardine):
    source = start_peer("ref", *PROMPT)
    with Running(source, sardine, "--follow") as follower:
        follower.await_text("lag of")
        source.call("EVAL", "for i = 1, 3000 do redis.call('SET', string.rep('k', 8000) .. i, i) end", 0)
        assert follower.stop() == 0
    assert "3000 keys are the same" in succeed("verify", source, sardine)


def test_verify_looks_again_at_keys_that_change(start_peer, sardine):
    source = start_peer("ref", *PROMPT)
    with Running(source, sardine, "--follow") as follower:
        follower.await_text("lag of")
        with writing(source, (("INCR", f"counter:{i % 2000}") for i in itertools.count())):
            wait_until(lambda: sardine.call("DBSIZE") == 2000)
            succeed("verify", source, sardine)


def test_out_of_one_namespace_and_into_another(start_peer, start_gateway):
    old, new, plain = start_peer("debian"), start_peer("debian"), start_peer("debian")
    gateway = start_gateway(old, "--namespace", "packed")
    write_all(gateway, (("SET", f"key:{i}", i) for i in range(1000)))
    with Running(namespace_in(old), namespace_in(new), "--follow") as follower:
        follower.await_text("by repeated passes")
        follower.await_text("lag of")
        write_all(gateway, [("DEL", "key:1"), ("HSET", "row", "a", 1), ("EXPIRE", "key:2", 1000)])
        assert follower.stop() == 0
    succeed("verify", namespace_in(old), namespace_in(new))
    succeed("migrate", namespace_in(new), plain)
    assert len(contents(plain)) == 1000 and plain.call("TTL", "key:2") > 0


def test_it_goes_on_from_a_finished_copy(start_peer, sardine):
    source = start_peer("debian", *MANAGED)
    write_all(source, [("SET", "changed", 1), ("SET", "deleted", 1)])
    succeed("migrate", source, sardine)
    write_all(source, [("SET", "changed", 2), ("DEL", "deleted")])
    assert 'already has "changed"' in failure("migrate", source, sardine)
    with Running(source, sardine, "--follow") as follower:
        follower.await_text("lag of")
        assert differences(contents(source), contents(sardine)) == []


def test_a_source_whose_snapshots_never_arrive(start_peer, sardine):
    source = start_peer("ref", "--repl-diskless-sync-delay", "0", *hiding("REPLCONF"), "--repl-diskless-sync", "no")
    (Path(source.folder) / "dump.rdb").mkdir()
    with Running(source, sardine, "--follow") as follower:
        follower.await_text("lag of")
        source.call("SET", "a", 1)
        comes_to_agree(source, sardine)
        assert int(source.info()["sync_full"]) <= 3 and follower.stop() == 0


@pytest.mark.parametrize("method", ["replication", "repeated passes"])
def test_keys_move_between_merged_sources(start_peer, sardine, method):
    one, other = sources = [start_peer("ref", *METHODS[method]) for _ in range(2)]
    write_all(one, (("SET", f"key:{i}", i) for i in range(300)))
    write_to(other, [("SET", "key:0", 0)])
    with Running(sources, sardine, "--follow") as follower:
        follower.await_text("lag of")
        one.call("DEL", "key:0")
        for i in range(1, 300):
            write_all(one, [("MIGRATE", "127.0.0.1", other.port, f"key:{i}", 0, 5000)])
            write_all(other, [("APPEND", f"key:{i}", "!" * (i % 2))])
        assert follower.stop() == 0, follower.output
    assert differences(contents(other), contents(sardine)) == []


def test_a_replica_that_has_lost_its_primary_is_not_believed(start_peer, sardine):
    primary = start_peer("ref", *PROMPT)
    write_all(primary, [("SET", "kept", 1)])
    with Relay(primary.port) as relay:
        options = *PROMPT, "--replicaof", "127.0.0.1", str(relay.port)
        replica = start_peer("ref", *options)
        wait_until(lambda: replica.info()["master_link_status"] == "up")
        assert "by replication" in failure("migrate", replica, primary)
        with Running(replica, sardine, "--follow") as follower:
            follower.await_text("lag of")
            relay.flowing.clear()
            replica.kill()
            (Path(replica.folder) / "dump.rdb").unlink()
            emptied = start_peer("ref", *options, port=replica.port)
            assert "not in sync" in failure("verify", emptied, sardine)
            assert follower.stop() == 1 and "not in sync" in follower.output
    assert sardine.call("GET", "kept") == b"1"
