"""sardine migrate and sardine verify, between real servers, Clusters, dumps and namespaces."""

import resource
import signal
import subprocess
import time
from pathlib import Path
from random import Random

import pytest
from conftest import has_field_deadlines, plain_build
from contents import FAR_MS, contents, differences, every_encoding, pairs, write_all
from harness.backends import url_of
from harness.server import free_port
from sockets import wait_until
from transfer_tools import (
    LIBRARY,
    MANAGED,
    Running,
    all_contents,
    command_line,
    differing,
    failure,
    hiding,
    namespace_in,
    nodes_of,
    run,
    succeed,
    write_to,
)

PEERS = ["ref", "redis", "valkey"]


def in_one_database(commands):
    """Leaves out what a Cluster cannot take."""
    for command in commands:
        if command[0] == "DEL":
            yield from (("DEL", key) for key in command[1:])
        elif command[0] == "COPY":
            yield "HSET", command[2], *(word for name in (b"", b"007", "m0", 0, 2, -1) for word in (name, "value"))
        elif command[0] != "SELECT":
            yield command


def fill(end, field_deadlines):
    commands = every_encoding(field_deadlines)
    write_to(end, in_one_database(commands) if len(nodes_of(end)) > 1 else commands)
    write_to(end, [("FUNCTION", "LOAD", LIBRARY)])


def large_values():
    """Each is too large to be sent whole. The stream has pending entries that were trimmed and that were deleted."""
    noise = Random(1)
    for start in range(0, 20_000, 1000):
        members = [f"{i} {noise.randbytes(20).hex()}" for i in range(start, start + 1000)]
        yield "RPUSH", "large:list", *members
        yield "SADD", "large:set", *members
        yield "ZADD", "large:zset", *(word for member in members for word in (noise.random(), member))
        yield "HSET", "large:hash", *(word for member in members for word in (member, start))
        yield from (("XADD", "large:stream", f"{start + 1}-{i}", "text", text) for i, text in enumerate(members))
    yield "XGROUP", "CREATE", "large:stream", "workers", 0
    yield "XREADGROUP", "GROUP", "workers", "first", "COUNT", 2500, "STREAMS", "large:stream", ">"
    yield "XREADGROUP", "GROUP", "workers", "second", "STREAMS", "large:stream", ">"
    yield "XTRIM", "large:stream", "MAXLEN", 19_990
    yield "XDEL", "large:stream", "5001-7", "19001-999"
    yield "SET", "large:string", noise.randbytes(1_500_000), "PXAT", FAR_MS
    yield "SETRANGE", "large:string", 3_000_000, b"\0"
    yield "PEXPIREAT", "large:hash", FAR_MS + 1


def assert_copied(source, target):
    before = all_contents(source)
    succeed("migrate", source, target)
    assert differences(before, all_contents(target)) == []
    assert differences(before, all_contents(source)) == []
    assert succeed("verify", source, target).startswith(f"{len(before)} key")


def assert_changes_are_found(source, target):
    changes = [
        ("LSET", "list:many", 1500, "other"),
        ("PEXPIREAT", "zset:small", FAR_MS + 1),
        ("XACK", "stream:many", "busy", "5000-1"),
        ("SREM", "set:numbers", 7),
        ("DEL", "noise"),
        ("SET", "extra", 1),
        ("FUNCTION", "FLUSH"),
    ]
    write_to(target, changes)
    assert differing(source, target) == [
        '"extra" is only in the target',
        '"list:many" has other contents',
        '"noise" is missing from the target',
        '"set:numbers" has other contents',
        '"stream:many" has other groups, consumers or pending entries',
        '"zset:small" has another TTL',
        'the library "greetings" is missing from the target',
    ]


@pytest.mark.parametrize("is_cluster", [False, True])
@pytest.mark.parametrize("name", PEERS)
def test_in_from_a_managed_server_and_out_again(start_peer, start_cluster, sardine, name, is_cluster):
    source, successor = (start_cluster(name, *MANAGED) if is_cluster else start_peer(name, *MANAGED) for _ in "12")
    fill(source, has_field_deadlines(name))
    assert_copied(source, sardine)
    assert sardine.call("FCALL", "hello", 0) == b"hello"
    assert_copied(sardine, successor)
    assert_changes_are_found(sardine, successor)
    assert_changes_are_found(source, sardine)


@pytest.mark.parametrize(
    "source_name, target_name",
    [("redis", "valkey"), ("valkey", "redis"), ("redis", "debian"), ("ref", "redis"), ("sardine", "sardine")],
)
def test_between_dump_versions_with_large_values(start_peer, source_name, target_name):
    source, target = start_peer(source_name), start_peer(target_name)
    has_deadlines = has_field_deadlines(source_name) and has_field_deadlines(target_name)
    fill(source, has_deadlines)
    write_all(source, large_values())
    if has_deadlines:
        write_all(source, [("HSETEX", "large:hash", "PXAT", FAR_MS, "FIELDS", 1, "brief", 1)])
    assert_copied(source, target)
    # Walking a listpack backwards is what goes wrong if its sizes are spelled for another version.
    assert target.call("LRANGE", "list:long", -4, -1) == source.call("LRANGE", "list:long", -4, -1)


@pytest.mark.parametrize("hidden", ["DUMP", "MEMORY", "RESTORE", "PEXPIRETIME"])
def test_servers_that_hide_more(start_peer, hidden):
    source, target = start_peer("redis", *hiding(hidden)), start_peer("valkey", *hiding(hidden))
    fill(source, True)
    succeed("migrate", source, target)
    succeed("verify", source, target)
    if hidden != "PEXPIRETIME":
        assert differences(contents(source), contents(target)) == []
    write_all(target, [("HPERSIST", "expiring:many", "FIELDS", 1, "m0"), ("PERSIST", "zset:many")])
    assert differing(source, target) == ['"expiring:many" has other TTLs on its fields', '"zset:many" has another TTL']


@pytest.mark.parametrize("hidden", ["DUMP", "RESTORE"])
def test_released_entries(start_peer, hidden):
    source, target = start_peer("redis", *hiding(hidden)), start_peer("sardine", *hiding(hidden))
    write_all(source, [("XADD", "jobs", f"{i}-1", "job", i) for i in range(1, 4)])
    write_all(source, [("XGROUP", "CREATE", "jobs", "g", 0), ("XREADGROUP", "GROUP", "g", "c", "STREAMS", "jobs", ">")])
    write_all(source, [("XNACK", "jobs", "g", "FATAL", "IDS", 1, "2-1")])
    assert_copied(source, target)


def test_dumps_and_shards_are_merged(start_peer, start_cluster, peer_name):
    shards, target = [start_peer(peer_name) for _ in range(3)], start_cluster("sardine")
    write_all(shards[0], [*in_one_database(every_encoding(has_field_deadlines(peer_name))), *large_values()])
    for index, shard in enumerate(shards):
        write_all(shard, [("FUNCTION", "LOAD", LIBRARY), ("SET", "shared", 1), ("SET", f"own:{index}", 1), ("SAVE",)])
    sources = [Path(shards[0].folder) / "dump.rdb", shards[1], Path(shards[2].folder) / "dump.rdb"]
    assert "2 already there" in succeed("migrate", sources, target)
    assert differences({key: value for s in shards for key, value in contents(s).items()}, all_contents(target)) == []
    assert all(node.call("FCALL", "hello", 0) == b"hello" for node in target.primaries)
    succeed("verify", sources, target)
    assert differing(sources[:2], target) == ['"own:2" is only in the target']

    shards[1].call("SET", "shared", 2)
    assert '"shared" is in both' in failure("migrate", sources, start_peer("sardine"))


@pytest.mark.parametrize("name", PEERS)
def test_into_a_namespace_and_out_again(start_peer, start_cluster, start_gateway, name):
    source, backend, successor = start_peer(name, *MANAGED), start_cluster(name, *MANAGED), start_peer(name, *MANAGED)
    kinds = ("SET", "HSET", "SETBIT", "SETRANGE", "PEXPIREAT")
    write_all(source, (c for c in [*in_one_database(every_encoding(False)), *large_values()] if c[0] in kinds))
    write_all(source, (("HSET", f"user:{i}", "name", f"person {i}", "visits", i) for i in range(5000)))
    succeed("migrate", source, namespace_in(backend))
    succeed("verify", source, namespace_in(backend))
    gateway = start_gateway(backend.primaries[0], "--namespace", "packed")
    assert gateway.call("HGET", "user:77", "name") == b"person 77" and gateway.call("HLEN", "large:hash") == 20_000
    succeed("verify", source, gateway)
    gateway.kill()

    changes = [node.info()["rdb_changes_since_last_save"] for node in backend.primaries]
    succeed("migrate", namespace_in(backend), successor)
    assert differences(contents(source), contents(successor)) == []
    write_all(successor, [("HSET", "user:5", "visits", 0), ("PERSIST", "large:hash")])
    expected = ['"large:hash" has another TTL', '"user:5" has other contents']
    assert differing(namespace_in(backend), successor) == expected
    assert "no such namespace" in failure("verify", namespace_in(backend, "misspelt"), successor)
    assert [node.info()["rdb_changes_since_last_save"] for node in backend.primaries] == changes


def test_packing_beside_the_plain_keys(start_peer):
    server = start_peer("debian")
    write_all(server, [*(("SET", f"user:{i}", i) for i in range(3000)), ("RPUSH", "queue", 1)])
    line = failure("migrate", server, namespace_in(server))
    assert '1 could not be copied, such as "queue": a namespace holds only' in line and "3000 keys copied" in line
    assert differing(server, namespace_in(server)) == ['"queue" is missing from the target']
    succeed("verify", server, namespace_in(server), "--match", "user:*")


def test_what_the_target_cannot_hold_is_named(start_peer):
    source, older, same = start_peer("redis"), start_peer("ref"), start_peer("redis")
    write_all(source, [("HSETEX", "brief", "EX", 1000, "FIELDS", 1, "f", 1), ("ARSET", "array", 5, 1), ("SET", "a", 1)])
    assert '"brief": it needs HPEXPIREAT' in failure("migrate", source, older, "--match", "b*")
    source.call("SAVE")
    for each in source, Path(source.folder) / "dump.rdb":
        assert '"array": the target does not have its type' in failure("migrate", each, older, "--match", "a*")
        assert older.call("KEYS", "*") == [b"a"]
        succeed("migrate", each, same, "--replace")
        succeed("verify", each, same)
        assert same.call("ARGET", "array", 5) == b"1"


def test_databases_and_patterns(start_peer, sardine):
    source = start_peer("debian")
    write_all(source, [("SET", "a", 0), ("SELECT", 3), ("SET", "a", 3), ("SET", "b", 3)])
    succeed("migrate", url_of(source) + "/3", url_of(sardine) + "/5", "--match", "a*")
    succeed("migrate", url_of(source) + "/3", sardine, "--match", "b")
    assert {key: value[2] for key, value in contents(sardine).items()} == {(5, b"a"): b"3", (3, b"b"): b"3"}
    succeed("verify", url_of(source) + "/3", sardine, "--match", "b")
    assert '"a" in database 3: the target has one database' in failure("migrate", source, url_of(sardine) + "/7")
    succeed("migrate", url_of(source) + "/3", url_of(source) + "/4")


def test_nothing_is_overwritten_unasked(start_peer, sardine):
    source = start_peer("debian")
    write_all(source, [("SET", "same", 1), ("SET", "taken", "theirs"), ("FUNCTION", "LOAD", LIBRARY)])
    write_all(sardine, [("SET", "same", 1), ("SET", "taken", "ours"), ("SET", "other", 1)])
    for _ in range(2):
        assert 'already has "taken"' in failure("migrate", source, sardine)
        assert sardine.call("GET", "taken") == b"ours"
    succeed("migrate", source, sardine, "--replace")
    assert sardine.call("MGET", "taken", "other") == [b"theirs", b"1"]
    # The application has moved, and the same command is run again by mistake.
    sardine.call("SET", "taken", "newer")
    assert 'already has "taken"' in failure("migrate", source, sardine)
    write_all(sardine, [("DEL", "taken"), ("FUNCTION", "LOAD", "REPLACE", LIBRARY + " -- newer")])
    assert 'already has the library "greetings"' in failure("migrate", source, sardine)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_copy_is_resumed(start_peer, sardine, how):
    source = start_peer("debian")
    write_all(source, (("SET", f"key:{i}", i) for i in range(5000)))
    sardine.call("SET", "own", 1)
    with Running(source, sardine, "--rate", 500) as first:
        wait_until(lambda: sardine.call("DBSIZE") > 300)
        assert "running already" in failure("migrate", source, sardine)
        assert first.stop(how) != 0
        assert how == signal.SIGKILL or "keys copied. The same command goes on" in first.output
    copied = sardine.call("DBSIZE") - 1
    lost = next(key for key in sardine.call("KEYS", "key:*"))
    sardine.call("DEL", lost)
    source.call("CONFIG", "RESETSTAT")
    assert f"{5001 - copied} keys copied, {copied - 1} already there" in succeed("migrate", source, sardine)
    assert source.fields("INFO", "commandstats")["cmdstat_dump"].startswith(f"calls={5001 - copied},")
    succeed("verify", source, sardine, "--match", "key:*")


def test_a_large_value_is_never_seen_in_part(start_peer, sardine):
    source = start_peer("debian")
    write_all(source, (("RPUSH", "log", *(f"line {i} of part {part}" for i in range(1000))) for part in range(1500)))
    with Running(source, sardine) as first:
        wait_until(lambda: sardine.call("DBSIZE") > 0)
        first.stop(signal.SIGKILL)
    assert sardine.call("LLEN", "log") in (0, 1_500_000)
    succeed("migrate", source, sardine)
    assert sardine.call("KEYS", "*") == [b"log"] and sardine.call("LLEN", "log") == 1_500_000


def test_slots_move_meanwhile(start_cluster):
    source, target = start_cluster("debian"), start_cluster("sardine")
    write_to(source, (("SET", f"{{{i % 20}}}:{i}", i) for i in range(4000)))
    slots = [source.primaries[0].call("CLUSTER", "KEYSLOT", tag) for tag in range(20)]
    with Running(source, target, "--rate", 2000) as migration:
        for cluster in source, target:
            wait_until(lambda: target.primaries[0].call("DBSIZE") > 0)
            for slot in (slot for slot in slots if slot < 5000):
                cluster.open_slot(slot, *cluster.primaries[:2])
                cluster.move_keys(slot, *cluster.primaries[:2], 1000)
                cluster.close_slot(slot, *cluster.primaries[:2])
        assert migration.process.wait() == 0, migration.output
    assert "4000 keys are the same" in succeed("verify", source, target)


@plain_build
def test_memory_does_not_follow_the_size_of_values(start_peer):
    source, target = start_peer("debian"), start_peer("debian")
    noise = Random(1)
    write_all(source, (("APPEND", "string", noise.randbytes(1 << 20)) for _ in range(120)))
    write_all(source, (("HSET", "hash", i, noise.randbytes(100_000)) for i in range(1200)))
    write_all(source, (("SET", f"medium:{i}", noise.randbytes(200_000)) for i in range(600)))
    source.call("SAVE")
    for tool, each in ("migrate", source), ("verify", source), ("verify", Path(source.folder) / "dump.rdb"):
        limit = resource.RLIMIT_DATA, (100 << 20, 100 << 20)
        command = command_line(tool, each, target, [])
        assert subprocess.run(command, preexec_fn=lambda: resource.setrlimit(*limit)).returncode == 0


def test_the_rate_is_limited(start_peer, sardine):
    source = start_peer("debian")
    write_all(source, (("SET", f"key:{i}", i) for i in range(1000)))
    start = time.monotonic()
    succeed("migrate", source, sardine, "--rate", 1000)
    assert time.monotonic() - start > 0.8


def test_keys_do_not_count_as_used(start_peer, sardine):
    source = start_peer("ref")
    source.call("SET", "text", 1)
    source.call("RESTORE", "idle", 0, source.call("DUMP", "text"), "IDLETIME", 5000)
    succeed("migrate", source, sardine)
    assert source.call("OBJECT", "IDLETIME", "idle") > 4000


@pytest.mark.parametrize("policy", ["noeviction", "allkeys-lru"])
def test_a_full_target(start_peer, policy):
    source, target = start_peer("debian"), start_peer("debian", "--maxmemory", "8mb", "--maxmemory-policy", policy)
    write_all(source, (("SET", f"key:{i}", b"%d" % i * 200) for i in range(15_000)))
    line = failure("migrate", source, target)
    assert ("OOM" if policy == "noeviction" else "evicted") in line and "keys copied" in line
    target.call("CONFIG", "SET", "maxmemory", 0)
    succeed("migrate", source, target)
    succeed("verify", source, target)


def test_a_failure_is_one_line(start_peer, sardine, tmp_path):
    source, locked = start_peer("debian"), start_peer("debian", "--requirepass", "right")
    write_all(source, [*(("SET", f"key:{i}", "value") for i in range(5000)), ("SAVE",)])
    dump = Path(source.folder) / "dump.rdb"
    (tmp_path / "changed").write_bytes(dump.read_bytes().replace(b"value", b"valve", 1))
    (tmp_path / "cut").write_bytes(dump.read_bytes()[:-100])
    (tmp_path / "notes").write_text("somebody's own file")
    for arguments, cause in [
        ([source, f"redis://:hidden@127.0.0.1:{free_port()}"], "refused"),
        ([source, f"redis://:hidden@127.0.0.1:{locked.port}"], "WRONGPASS"),
        ([locked, sardine], "NOAUTH"),
        ([tmp_path / "changed", sardine], "checksum"),
        ([tmp_path / "cut", sardine], "ends too soon"),
        ([tmp_path / "missing", sardine], "No such file"),
        ([f"localhost:{source.port}", sardine], f"write redis://localhost:{source.port}"),
        ([source, f"localhost:{sardine.port}"], f"Write redis://localhost:{sardine.port}"),
        ([source, f"redis://localhost:{source.port}"], "the same server"),
        ([source, url_of(sardine) + "?layout=crc32"], "only namespace=NAME"),
        ([dump, sardine, "--follow"], "a dump does not change"),
        ([source, sardine, "--state", tmp_path / "notes"], "is not the state"),
    ]:
        line = failure("migrate", *arguments)
        assert cause in line and "Nothing was copied" in line and "hidden" not in line
    assert sardine.call("DBSIZE") == 0 and (tmp_path / "notes").read_text() == "somebody's own file"
    assert "the same server" in failure("verify", source, source)
    with dump.open() as standard_input:
        assert run("migrate", "-", sardine, stdin=standard_input).returncode == 0


def test_each_end_has_its_password(start_peer, monkeypatch):
    source, target = start_peer("debian", "--requirepass", "one"), start_peer("sardine", "--requirepass", "two")
    write_all(source, [("AUTH", "one"), ("HSET", "a", "b", "c")])
    monkeypatch.setenv("SARDINE_FROM_PASSWORD", "one")
    monkeypatch.setenv("SARDINE_TO_PASSWORD", "two")
    succeed("migrate", source, target)
    assert target.call("AUTH", "two") == b"OK" and pairs(target.call("HGETALL", "a")) == {b"b": b"c"}


@pytest.mark.parametrize("oddity", ["none", "key TTLs", "field TTLs"])
def test_rows_among_a_few_other_keys(start_peer, sardine, peer_name, oddity):
    source = start_peer(peer_name)
    write_all(source, (("HSET", f"row:{i}", "id", i, "name", f"person {i}") for i in range(8000)))
    write_all(source, (("HSET", f"wide:{i}", *range(1200)) for i in range(30)))
    write_all(source, (("RPUSH", f"list:{i}", i, Random(i).randbytes(300_000 if i < 30 else 1)) for i in range(200)))
    if oddity == "key TTLs":
        write_all(source, (("PEXPIREAT", key, FAR_MS + i) for i in range(100) for key in (f"row:{i}", f"list:{i}")))
    elif oddity == "field TTLs" and has_field_deadlines(peer_name):
        write_all(source, (("HPEXPIREAT", f"row:{i}", FAR_MS, "FIELDS", 1, "id") for i in range(100)))
    assert_copied(source, sardine)


def test_replacing_after_a_stop_reads_everything_again(start_peer, sardine):
    source = start_peer("debian")
    write_all(source, [("SET", "early", 1), ("SELECT", 1), ("SET", "taken", 1), ("SELECT", 0)])
    write_all(sardine, [("SELECT", 1), ("SET", "taken", 2)])
    assert "1 key copied" in failure("migrate", source, sardine)
    source.call("SET", "early", 2)
    succeed("migrate", source, sardine, "--replace")
    succeed("verify", source, sardine)


def test_a_user_who_may_only_read(start_peer, sardine, peer_name):
    source = start_peer(peer_name)
    write_all(source, [*large_values(), "ACL SETUSER reader on >pw ~* +@read +@connection +info".split()])
    url = f"redis://reader:pw@127.0.0.1:{source.port}"
    succeed("migrate", url, sardine)
    succeed("verify", url, sardine)
    source.call("FUNCTION", "LOAD", LIBRARY)
    assert "NOPERM" in failure("verify", url, sardine)
