"""Sardine as a replica and as a primary, with real servers at the other end."""

import itertools
import random
import re
import resource
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest
import redis.sentinel
from conftest import has_field_deadlines, require, stop_cleanly
from contents import FAR_MS, call_all, contents, differences, every_encoding, pairs, write_all
from exact_client import ExactClient
from harness import programs
from harness.backends import Twemproxy
from harness.server import NO_PERSISTENCE, Server, array, free_port
from random_commands import FAMILIES, newer_redis, newer_valkey
from random_commands.draw import Draw
from relay import Relay
from sockets import wait_until
from test_against_redis import SEED, random_commands

PROMPT = ("--repl-diskless-sync-delay", "0")
LOGGED = ("--appendonly", "yes")


def follow(replica, primary, wait=True):
    assert replica.call("REPLICAOF", "127.0.0.1", primary.port) == b"OK"
    if wait:
        wait_until(lambda: replica.info().get("master_link_status") == "up")


def is_linked(replica):
    info = replica.info()
    assert info.get("slave_priority") != "0", info["master_link_error"]
    return info["master_link_status"] == "up"


def catch_up(replica, primary):
    def is_level():
        ours, theirs = replica.info(), primary.info()
        same = all(ours[field] == theirs[field] for field in ("master_replid", "master_repl_offset"))
        return is_linked(replica) and same

    wait_until(is_level)


def assert_same(replica, primary, standard=None):
    catch_up(replica, primary)
    assert not (found := differences(contents(replica), contents(standard or primary))), "\n".join(found)


def all_online(primary):
    info = primary.info()
    return all("online" in info[f"slave{index}"] for index in range(int(info["connected_slaves"])))


PAIRS = [(peer, "sardine") for peer in ("debian", "redis", "valkey", "sardine")] + [
    ("sardine", peer) for peer in ("debian", "redis", "valkey")
]


def can_be_replicated(command, primary_name, replica_name="sardine"):
    text = str(command.words)
    # Valkey takes no floats in hex or after a space, which Redis does.
    if replica_name == "valkey" and re.search("0[xX]|'[(]? ", text):
        return False
    # It garbles an HSETEX whose key is spelled like an option.
    if primary_name == "valkey" and re.match(r"(?i)\('hsetex', '(f?[nx]x|fields)'", text):
        return False
    # Settings do not travel to a replica.
    return command.words[0] != "CONFIG"


@pytest.mark.parametrize("primary_name, replica_name", PAIRS)
def test_random_writes_over_a_link_that_is_cut(start_peer, primary_name, replica_name):
    stress = {"sardine": ["--stress-store", "yes", "--appendonly", "yes"]}
    primary = start_peer(primary_name, *PROMPT, "--repl-backlog-size", "4mb", *stress.get(primary_name, []))
    replica = start_peer(replica_name, *stress.get(replica_name, []))
    both_have_field_deadlines = has_field_deadlines(primary_name) and has_field_deadlines(replica_name)
    write_all(primary, every_encoding(both_have_field_deadlines))
    draw = Draw(f"{SEED} {primary_name} {replica_name}")
    drawn = random_commands(draw, FAMILIES, (9,) if both_have_field_deadlines else (7, 2))
    commands = (command for command in drawn if can_be_replicated(command, primary_name, replica_name))
    # The peers keep some changes from their replicas, such as an idle consumer, so one of those sets the standard.
    standard = primary
    if primary_name != "sardine":
        standard = start_peer(primary_name)
        follow(standard, primary)
    with Relay(primary.port) as relay, ExactClient(primary.port) as client:
        follow(replica, relay, wait=standard is not primary)
        for turn in range(60):
            client.pipeline([command.words for command in itertools.islice(commands, 100)])
            if turn % 20 == 19:
                wait_until(lambda: is_linked(replica) and all_online(primary))
                relay.cut()
            elif draw.chance(0.1):
                relay.cut()
        client.call("DISCARD")
        if standard is not primary:
            catch_up(standard, primary)
        assert_same(replica, primary, standard)
    assert int(primary.info()["sync_partial_ok"]) > 0


@pytest.mark.parametrize("diskless", ["yes", "no"])
def test_passwords_and_both_kinds_of_sync(start_peer, start_sardine, diskless):
    primary = start_peer("debian", *PROMPT, "--repl-diskless-sync", diskless)
    write_all(
        primary,
        [
            ("SET", "key", 1),
            ("ACL", "SETUSER", "copier", "on", ">secret", "+psync", "+replconf"),
            ("CONFIG", "SET", "requirepass", "other"),
        ],
    )
    replica = start_sardine("--replicaof", "127.0.0.1", str(primary.port), "--replica-serve-stale-data", "no")
    wait_until(lambda: "NOAUTH" in replica.info().get("master_link_error", ""))
    assert replica.call("GET", "key").startswith("MASTERDOWN") and replica.info()["slave_priority"] == "100"
    replica.call("CONFIG", "SET", "masteruser", "copier", "masterauth", "secret")
    assert_same(replica, primary)
    assert replica.call("SET", "key", 2).startswith("READONLY") and "READONLY" in replica.call(
        "EVAL", "return redis.call('del', 'key')", 0
    )
    assert replica.call("ROLE")[:4] == [b"slave", b"127.0.0.1", primary.port, b"connected"]
    assert replica.call("CLIENT", "KILL", "TYPE", "master") == 1
    primary.call("SET", "key", 3)
    assert_same(replica, primary)
    assert list(Path(replica.folder).iterdir()) == []


CORE_GROUPS = {b"bitmap", b"generic", b"geo", b"hash", b"hyperloglog", b"list", b"set", b"sorted-set", b"sorted_set"}
CORE_GROUPS |= {b"stream", b"string"}


def core_writes(server):
    """The names of the write commands that a server lists for the core types."""
    names = server.call("COMMAND", "LIST", "FILTERBY", "ACLCAT", "write")
    docs = pairs(server.call("COMMAND", "DOCS", *names))
    return {name.decode().split("|")[0].upper() for name in names if pairs(docs[name])[b"group"] in CORE_GROUPS}


def rare_writes(primary):
    """Those that no generator draws."""
    primary.call("HSET", "far", "a", 1)
    yield "RESTORE", "restored", 0, primary.call("DUMP", "far"), "IDLETIME", 100
    yield "HPEXPIREAT", "far", 999999999999999, "FIELDS", 1, "a"
    yield "HSETEX", "far", "PXAT", 999999999999999, "FIELDS", 1, "b", 1
    yield "HPEXPIRE", "far", 10**9, "XX", "LT", "FIELDS", 1, "a"
    yield "MSETEX", 2, "c", 1, "d", 22, "EX", 1000


@pytest.mark.parametrize("name, newer", [("redis", newer_redis), ("valkey", newer_valkey)])
def test_every_core_write_of_a_newer_primary_is_followed(start_peer, start_sardine, name, newer):
    primary, standard, replica = start_peer(name, *PROMPT), start_peer(name), start_sardine(*LOGGED)
    follow(standard, primary)
    follow(replica, primary)
    drawn = random_commands(Draw(f"{SEED} {name}"), [*FAMILIES, *[newer.family] * 3], (9,))
    commands = [command.words for command in itertools.islice(drawn, 30_000) if can_be_replicated(command, name)]
    commands += [("DISCARD",), ("SELECT", 0), *rare_writes(primary)]
    with ExactClient(primary.port) as client:
        client.pipeline(commands)
    # MIGRATE travels as a DEL.
    assert core_writes(primary) - {words[0] for words in commands} <= {"MIGRATE", "RESTORE-ASKING", "PFDEBUG"}
    catch_up(standard, primary)
    assert_same(replica, primary, standard)
    assert primary.info()["sync_full"] == "2"
    replica.kill()
    assert differences(contents(start_sardine(*LOGGED, folder=replica.folder)), contents(standard)) == []


@pytest.mark.parametrize("name", ["redis", "sardine"])
def test_newer_writes_reach_a_replica_and_the_log(start_peer, start_sardine, name):
    primary, replica = start_sardine(*PROMPT, *LOGGED), start_peer(name)
    follow(replica, primary)
    drawn = random_commands(Draw(f"{SEED} {name}"), [newer_redis.family, newer_valkey.family], (9,))
    with ExactClient(primary.port) as client:
        client.pipeline([command.words for command in itertools.islice(drawn, 10_000)])
    assert_same(replica, primary)
    primary.kill()
    assert differences(contents(start_sardine(*LOGGED, folder=primary.folder)), contents(replica)) == []


def test_what_a_replica_skips_is_counted_and_logged(start_peer, start_sardine, tmp_path):
    primary, replica = start_peer("redis", *PROMPT), start_sardine("--logfile", str(tmp_path / "log"))
    assert "XACKDEL" in replica.call("CONFIG", "SET", "load-skip", "vadd xackdel").upper()
    assert replica.call("CONFIG", "SET", "load-skip", "vadd") == b"OK"
    follow(replica, primary)
    write_all(primary, (("VADD", "vectors", "VALUES", 1, 1, item) for item in "ab"))
    write_all(primary, [("SET", "replaced", 1), ("RENAME", "vectors", "replaced"), ("SET", "after", 1)])
    catch_up(replica, primary)
    assert replica.call("KEYS", "*") == [b"after"] and replica.info()["load_skipped_commands"] == "2"
    assert (tmp_path / "log").read_text().count("Skipping every VADD") == 1


@pytest.mark.parametrize("primary_name, replica_name", [pair for pair in PAIRS if "debian" not in pair])
def test_sort_stores_the_same_members_despite_ties(start_peer, primary_name, replica_name):
    primary, replica = start_peer(primary_name, *PROMPT), start_peer(replica_name)
    follow(replica, primary)
    members = [f"m{i * 7919 % 1000}" for i in range(300)]
    write_all(primary, [("SADD", "set", *members), ("RPUSH", "list", *members)])
    write_all(primary, (("SET", f"w:{member}", i % 3) for i, member in enumerate(members[:200])))
    for key, order in itertools.product(("set", "list"), ("", "ALPHA", "DESC", "ALPHA DESC")):
        # A peer leaves these ties in its set's own order, which even its own replicas do not share.
        is_open = primary_name != "sardine" and key == "set" and "ALPHA" in order
        for pattern in ["nosort"] if is_open else ["w:*", "nosort"]:
            write_all(primary, [("SORT", key, "BY", pattern, *order.split(), "LIMIT", 5, 20, "STORE", "out")])
            catch_up(replica, primary)
            assert replica.call("LRANGE", "out", 0, -1) == primary.call("LRANGE", "out", 0, -1), (key, order, pattern)


def test_a_replica_connects_from_its_source_address_if_it_can(start_sardine):
    for source, seen_as in [("127.0.0.2", "127.0.0.2"), ("::1", "127.0.0.1")]:
        primary = start_sardine()
        start_sardine("--bind-source-addr", source, "--replicaof", "127.0.0.1", str(primary.port))
        wait_until(lambda: "slave0" in primary.info())
        assert primary.info()["slave0"].startswith(f"ip={seen_as},")


def test_what_only_redis_7_0_allows_is_followed(start_peer, start_sardine):
    primary, replica = start_peer("debian", *PROMPT), start_sardine("--enable-debug-command", "local")
    follow(replica, primary)
    write_all(primary, (line.split() for line in ("XADD s 9-0 a b", "XDEL s 9-0", "XSETID s 1-0", "XADD s 2-0 a b")))
    assert_same(replica, primary)
    assert replica.call("DEBUG", "RELOAD") == b"OK"
    assert_same(replica, primary)


def test_a_write_that_cannot_be_applied_stops_the_link(start_peer, start_sardine, tmp_path):
    primary, replica = start_peer("redis", *PROMPT), start_sardine("--logfile", str(tmp_path / "log"))
    primary.call("SET", "before", 1)
    follow(replica, primary)
    write_all(primary, [("VADD", "vectors", "VALUES", 1, 1, "item"), ("SET", "after", 1)])
    wait_until(lambda: replica.info()["slave_priority"] == "0")
    assert (
        replica.info()["master_link_status"] == "down" and "does not have VADD" in replica.info()["master_link_error"]
    )
    assert "unfit for promotion" in (tmp_path / "log").read_text()

    follow(replica, primary, wait=False)
    wait_until(lambda: "module type vectorset" in replica.info().get("master_link_error", ""))
    assert replica.call("KEYS", "*") == [b"before"] and replica.info()["slave_priority"] == "0"
    replica.kill()
    replica = start_sardine("--replicaof", "127.0.0.1", str(free_port()), folder=replica.folder)
    assert replica.info()["slave_priority"] == "0"
    primary.call("DEL", "vectors")
    follow(replica, primary)
    assert_same(replica, primary)
    assert list(Path(replica.folder).iterdir()) == []


@pytest.mark.parametrize("name", ["debian", "sardine"])
@pytest.mark.parametrize("files, is_killed", [(LOGGED, True), (LOGGED, False), (("--save", "99 1"), False)])
def test_a_restarted_replica_resumes_where_it_was(start_peer, start_sardine, name, files, is_killed):
    primary = start_peer(name, *PROMPT)
    options = [*files, "--replicaof", "127.0.0.1", str(primary.port)]
    replica = start_sardine(*options)
    primary.call("SELECT", 3)
    for _ in range(3):
        write_all(primary, [("INCR", "n")] * 100)
        catch_up(replica, primary)
        write_all(primary, [("INCR", "n")] * 100)
        if is_killed:
            replica.kill()
        stop_cleanly(replica)
        write_all(primary, [("INCR", "n")] * 100)
        replica = start_sardine(*options, folder=replica.folder)
    assert_same(replica, primary)
    assert (primary.info()["sync_full"], primary.info()["sync_partial_ok"]) == ("1", "3")


def test_a_busy_primary_keeps_feeding_its_replica(start_peer, start_sardine):
    primary, replica = start_sardine("--client-output-buffer-limit", "replica 32mb 0 0"), start_peer("debian")
    follow(replica, primary)
    batch = b"".join(array(["SET", f"page:{i}", bytes(1000)]) for i in range(100))
    writers = [socket.create_connection(("127.0.0.1", primary.port)) for _ in range(20)]
    for _ in range(80):
        for writer in writers:
            writer.sendall(batch)
        for writer in writers:
            assert writer.recv(500, socket.MSG_WAITALL) == b"+OK\r\n" * 100
    assert_same(replica, primary)
    assert (primary.info()["sync_full"], primary.info()["sync_partial_ok"]) == ("1", "0")


def test_a_replica_hides_any_number_of_dead_fields(start_sardine):
    primary, replica = start_sardine(), start_sardine()
    follow(replica, primary)
    fields = [f"session:{i * 7919:x}" for i in range(20_000)]
    write_all(primary, [("HSET", "h", "live", 1, *(word for field in fields for word in (field, "v")))])
    primary.call("HPEXPIRE", "h", 1500, "FIELDS", len(fields), *fields)
    catch_up(replica, primary)
    # The primary stands still from before the deadline, so the replica is never told of it.
    primary.process.send_signal(signal.SIGSTOP)
    wait_until(lambda: replica.call("HGET", "h", fields[0]) is None)
    assert call_all(replica, [("HGET", "h", "live"), ("HLEN", "h"), ("HKEYS", "h")]) == [b"1", 1, [b"live"]]
    assert replica.call("HRANDFIELD", "h", -3) == [b"live"] * 3
    primary.process.send_signal(signal.SIGCONT)
    assert primary.call("HGETALL", "h") == [b"live", b"1"]
    assert_same(replica, primary)


def test_a_replica_with_a_full_disk_says_so_and_recovers(start_sardine):
    primary, replica = start_sardine(), start_sardine("--appendonly", "yes")
    follow(replica, primary)
    wait_until(lambda: replica.info()["aof_rewrite_in_progress"] == "0")
    resource.prlimit(replica.process.pid, resource.RLIMIT_FSIZE, (20_000, resource.RLIM_INFINITY))
    write_all(primary, (("SET", f"key:{i}", "x" * 1000) for i in range(500)))
    wait_until(lambda: replica.info()["slave_priority"] == "0")
    assert "log cannot be written" in replica.info()["master_link_error"]
    resource.prlimit(replica.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    wait_until(lambda: replica.info()["slave_priority"] == "100")
    assert_same(replica, primary)


@pytest.mark.parametrize("keys, how", [(2000, signal.SIGTERM), (40, signal.SIGKILL)])
def test_a_stopped_replica_gets_what_a_departing_primary_sent(start_sardine, keys, how):
    primary, replica = start_sardine(), start_sardine()
    follow(replica, primary)
    replica.process.send_signal(signal.SIGSTOP)
    try:
        write_all(primary, (("SET", f"key:{i}", "x" * 1000) for i in range(keys)))
        assert primary.call("WAIT", 1, 1100) == 0
        primary.kill() if how == signal.SIGKILL else primary.process.terminate()
    finally:
        replica.process.send_signal(signal.SIGCONT)
    wait_until(lambda: replica.info()["master_link_status"] == "down")
    assert replica.call("DBSIZE") == keys


def test_a_silent_replica_counts_for_nothing_and_holds_up_a_failover(sardine):
    sardine.call("SET", "key", 1)
    with socket.create_connection(("127.0.0.1", sardine.port)) as link:
        link.sendall(array(["PSYNC", "?", -1]))
        wait_until(lambda: "online" in sardine.info().get("slave0", ""))
        assert sardine.call("WAIT", 1, 20) == 0
        write_all(sardine, [("FAILOVER",), ("CLIENT", "UNPAUSE")])
        with ExactClient(sardine.port) as operator:
            sardine.send(array(["INCR", "key"]))
            assert [operator.call("GET", "key").value for _ in range(3)] == [b"1"] * 3
            operator.call("FAILOVER", "ABORT")
        assert sardine.read_reply() == 2


def test_a_replica_without_field_deadlines_is_refused(start_peer, start_sardine, tmp_path):
    primary, replica = start_sardine(), start_peer("debian", "--logfile", str(tmp_path / "log"))
    write_all(primary, [("HSETEX", "hash", "FIELDS", 1, "field", 1)])
    follow(replica, primary)
    write_all(primary, [("HSETEX", "hash", "KEEPTTL", "FIELDS", 1, "field", 2)])
    assert_same(replica, primary)
    write_all(primary, [("MULTI",), ("HEXPIRE", "hash", 1000, "FIELDS", 1, "field"), ("SET", "later", 1), ("EXEC",)])
    wait_until(lambda: "hash fields have TTLs" in (tmp_path / "log").read_text())
    assert replica.info()["master_link_status"] == "down" and replica.call("EXISTS", "later") == 0
    primary.call("HPERSIST", "hash", "FIELDS", 1, "field")
    assert_same(replica, primary)


def test_a_replica_hides_what_has_died_but_waits_for_the_primary(start_sardine):
    primary, replica = start_sardine(), start_sardine()
    with Relay(primary.port) as relay:
        follow(replica, relay)
        soon = int(time.time() * 1000) + 1500
        write_all(
            primary,
            [("SET", "key", 1, "PXAT", soon), ("HSET", "small", "a", 1), ("HSET", "large", "a", 1, *range(2000))],
        )
        write_all(primary, [("HPEXPIREAT", name, soon, "FIELDS", 1, "a") for name in ("small", "large")])
        catch_up(replica, primary)
        relay.flowing.clear()
        write_all(primary, [("PERSIST", "key"), *(("HPERSIST", name, "FIELDS", 1, "a") for name in ("small", "large"))])
        wait_until(lambda: replica.call("GET", "key") is None)
        reads = [("EXISTS", "small"), ("HGET", "large", "a"), ("HLEN", "large"), ("KEYS", "k*"), ("DBSIZE",)]
        assert call_all(replica, reads) == [0, None, 1000, [], 3]
        relay.flowing.set()
        assert_same(replica, primary)
        assert replica.call("DBSIZE") == 3


def test_a_chain_and_a_promotion_need_no_new_snapshot(start_peer, start_sardine):
    first, middle, last = start_peer("debian", *PROMPT), start_sardine(), start_peer("debian")
    follow(middle, first)
    write_all(
        first,
        [
            ("SELECT", 3),
            ("SET", "a", 1),
            (
                "FUNCTION",
                "LOAD",
                "#!lua name=one\n"
                "redis.register_function{function_name='f', callback=function() return 7 end, flags={'no-writes'}}",
            ),
        ],
    )
    catch_up(middle, first)
    follow(last, middle)
    write_all(
        first,
        [
            ("SET", "b", 1),
            ("FUNCTION", "LOAD", "#!lua name=two\nredis.register_function('g', function() return 8 end)"),
        ],
    )
    assert_same(last, first)
    assert middle.call("FCALL_RO", "f", 0) == 7 and middle.call("REPLICAOF", "NO", "ONE") == b"OK"
    follow(first, middle)
    write_all(
        middle,
        [
            ("EVAL", "redis.call('set', 'c', redis.call('time')[2]) redis.call('incr', 'd')", 0),
            ("FUNCTION", "DELETE", "one"),
        ],
    )
    for replica in first, last:
        assert_same(replica, middle)
        assert len(replica.call("FUNCTION", "LIST")) == 1
    assert (middle.info()["sync_full"], middle.info()["sync_partial_ok"]) == ("1", "2")


@pytest.mark.parametrize("names", [("sardine", "sardine"), ("sardine", "debian"), ("debian", "sardine")])
def test_failover_changes_places(start_peer, names):
    primary, replica = (start_peer(name, *PROMPT) for name in names)
    follow(replica, primary)
    wait_until(lambda: "online" in primary.info()["slave0"])
    write_all(primary, [("SET", "key", 1), ("FAILOVER",)])
    wait_until(lambda: primary.info().get("master_link_status") == "up")
    assert replica.call("INCR", "key") == 2 and primary.call("INCR", "key").startswith("READONLY")
    assert_same(primary, replica)
    assert replica.info()["sync_full"] == "0"


@pytest.mark.parametrize("names", [("sardine", "sardine"), ("sardine", "redis"), ("redis", "sardine")])
def test_wait_and_min_replicas(start_peer, names):
    primary, replica = (start_peer(name, *PROMPT, "--appendonly", "yes") for name in names)
    primary.call("CONFIG", "SET", "min-replicas-to-write", 1)
    assert primary.call("SET", "key", 1).startswith("NOREPLICAS")
    with Relay(primary.port) as relay:
        follow(replica, relay)
        wait_until(lambda: primary.call("SET", "key", 1) == b"OK")
        assert primary.call("WAIT", 1, 0) == 1 and replica.call("GET", "key") == b"1"
        assert primary.call("WAITAOF", 1, 1, 0) == [1, 1]
        assert primary.call("ROLE")[2][0][:2] == [b"127.0.0.1", str(replica.port).encode()]
        relay.flowing.clear()
        assert call_all(primary, [("SET", "key", 2), ("WAIT", 1, 20), ("WAITAOF", 0, 1, 20)])[1] == 0
        primary.send(array(["WAIT", 1, 0]))
        relay.flowing.set()
        assert primary.read_reply() == 1


def test_a_stalled_replica_is_fed_from_disk_and_gets_all_before_a_shutdown(start_sardine):
    primary, replica = start_sardine("--repl-backlog-size", "100kb"), start_sardine()
    noise = random.Random(1)
    with Relay(primary.port) as relay:
        follow(replica, relay)
        relay.flowing.clear()
        write_all(primary, (("SET", f"key:{i % 10}", noise.randbytes(50_000)) for i in range(800)))
        info = primary.info()
        assert int(info["repl_backlog_histlen"]) > 20_000_000 and int(info["mem_clients_normal"]) < 2_000_000
        expected = contents(primary)
        primary.process.terminate()
        relay.flowing.set()
        stop_cleanly(primary)
        wait_until(lambda: replica.info()["master_link_status"] == "down")
    assert differences(contents(replica), expected) == []


def test_redis_cli_fetches_a_dump(sardine, start_peer, tmp_path):
    write_all(sardine, [("SET", "key", 1, "PXAT", FAR_MS)])
    subprocess.run(
        ["redis-cli", "-p", str(sardine.port), "--rdb", tmp_path / "dump.rdb"],
        check=True,
        capture_output=True,
        timeout=60,
    )
    assert contents(start_peer("debian", folder=tmp_path)) == contents(sardine)


def test_three_servers_behind_twemproxy(start_sardine):
    shards = [start_sardine() for _ in range(3)]
    with Twemproxy(require(programs.service("nutcracker"), "twemproxy"), shards) as proxy:
        write_all(proxy, (("SET", f"u:{i}", f"v:{i}") for i in range(20_000)))
        assert call_all(proxy, (("GET", f"u:{i}") for i in range(20_000))) == [b"v:%d" % i for i in range(20_000)]
    sizes = [shard.call("DBSIZE") for shard in shards]
    assert sum(sizes) == 20_000 and min(sizes) > 2000


@pytest.mark.parametrize("names", [("sardine", "sardine"), ("debian", "sardine"), ("sardine", "debian")])
def test_sentinel_fails_over_and_a_client_follows(tmp_path, names):
    program = {"sardine": programs.SARDINE, "debian": programs.debian_redis()}
    configs = [tmp_path / f"{index}.conf" for index in range(3)]

    def start(index, *options, port=0):
        configs[index].touch()
        (tmp_path / str(index)).mkdir(exist_ok=True)
        return Server(
            f"{program[names[index]]} {configs[index]}",
            *NO_PERSISTENCE,
            *PROMPT,
            *options,
            folder=tmp_path / str(index),
            port=port,
        )

    with start(0) as primary, start(1, "--replicaof", "127.0.0.1", str(primary.port)) as replica:
        wait_until(lambda: "online" in primary.info().get("slave0", ""))
        configs[2].write_text(
            f"sentinel monitor pair 127.0.0.1 {primary.port} 1\nsentinel down-after-milliseconds pair 1100\n"
        )
        with Server(f"{program['debian']} {configs[2]} --sentinel") as sentinel:
            wait_until(lambda: "ok" in str(sentinel.call("SENTINEL", "REPLICAS", "pair")))
            client = redis.sentinel.Sentinel([("127.0.0.1", sentinel.port)]).master_for("pair")
            assert client.incr("count") == 1 and client.execute_command("WAIT", 1, 0) == 1
            primary.kill()
            wait_until(
                lambda: sentinel.call("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "pair")[1] == str(replica.port).encode()
            )
            wait_until(lambda: pairs(sentinel.call("SENTINEL", "MASTER", "pair"))[b"flags"] == b"master")
            client.connection_pool.disconnect()
            assert client.incr("count") == 2
            assert "replicaof 127" not in configs[1].read_text()
