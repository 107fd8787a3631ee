"""Moving a Cluster's data between its own servers and Sardine, in both directions."""

import itertools
from pathlib import Path

import pytest
from cluster_tools import Load, manage
from conftest import has_field_deadlines, program_of
from contents import call_all, contents, differences, every_encoding, write_all
from harness import programs
from harness.cluster import have_agreed, slot_of
from sockets import wait_until

PEERS = ["debian", "ref", "redis", "valkey"]
PATIENT = "--cluster-node-timeout", "8000"


def tool_of(name):
    return "redis-cli" if name == "debian" else str(Path(program_of(name)).with_name("redis-cli"))


@pytest.mark.parametrize("peer", PEERS)
def test_every_shard_is_switched_and_switched_back_under_load(start_cluster, peer):
    cluster, tool = start_cluster(peer, *PATIENT), tool_of(peer)

    def agree():
        wait_until(lambda: have_agreed(cluster.nodes))

    def replace(primary, program):
        node = cluster.start(program, *PATIENT)
        role = "--cluster-slave", "--cluster-master-id", primary.id
        manage("add-node", node.address, primary.address, *role, tool=tool)
        cluster.nodes.append(node)
        agree()
        wait_until(lambda: node.is_in_sync_with(primary))
        assert node.call("CLUSTER", "FAILOVER") == b"OK"
        wait_until(lambda: primary.is_in_sync_with(node))
        agree()
        return node

    def reshard(source, target):
        ends = "--cluster-from", source.id, "--cluster-to", target.id
        manage("reshard", source.address, *ends, "--cluster-slots", 150, tool=tool)
        agree()

    def switch(old, program):
        new = [replace(old[0], program)]
        reshard(old[1], new[0])
        reshard(new[0], old[2])
        new += [replace(primary, program) for primary in old[1:]]
        reshard(new[2], new[1])
        for node in old:
            manage("del-node", new[0].address, node.id, tool=tool)
            cluster.nodes.remove(node)
            node.kill()
        agree()
        assert "All 16384 slots covered" in manage("check", new[0].address, tool=tool)
        return new

    with Load(cluster.primaries[0].port) as load:
        wait_until(lambda: load.written > load.COUNTERS or load.errors)
        last = switch(switch(cluster.primaries, programs.SARDINE), program_of(peer))
    load.check(last[0].port)
    assert sum(node.call("DBSIZE") for node in last) == load.written + load.COUNTERS


def fill_one_slot(node, field_deadlines):
    """Gives every kind of value to keys with the tag {b}."""
    commands = itertools.takewhile(lambda words: words != ("SELECT", 15), every_encoding(field_deadlines))
    for words in commands:
        at = 2 if words[0] == "XGROUP" else len(words) - 2 if words[0] == "XREADGROUP" else 1
        places = {at, 2} if words[0] in ("COPY", "DEL") else {at}
        if words[0] != "SELECT" and isinstance(words[at], str):
            write_all(node, [[f"{{b}}{word}" if i in places else word for i, word in enumerate(words)]])


@pytest.mark.parametrize("peer", PEERS)
def test_every_type_migrates_both_ways(start_cluster, peer):
    cluster = start_cluster(f"{peer} sardine", *PATIENT)
    theirs, ours = cluster.primaries[:2]
    fill_one_slot(theirs, has_field_deadlines(peer))

    def undated(node):
        """MIGRATE sends the time that is left, so a deadline may move a little."""
        return {key: (kind, deadline > 0, value) for key, (kind, deadline, value) in contents(node).items()}

    before = undated(theirs)
    for source, target in (theirs, ours), (ours, theirs):
        cluster.open_slot(3300, source, target)
        cluster.close_slot(3300, source, target)
        assert source.call("DBSIZE") == 0 and differences(before, undated(target)) == []
    assert ours.info()["migrate_cached_sockets"] == "1"


def test_a_value_that_the_target_cannot_hold_stays(start_cluster):
    cluster = start_cluster("sardine debian")
    ours, theirs = cluster.primaries[:2]
    write_all(ours, [("HSETEX", "{b}hash", "EX", 1000, "FIELDS", 1, "f", 1), ("SET", "{b}text", 1)])
    cluster.open_slot(3300, ours, theirs)
    refusal = ours.call("MIGRATE", "127.0.0.1", theirs.port, "", 0, 5000, "KEYS", "{b}hash", "{b}text")
    assert "payload version" in refusal
    assert (ours.call("KEYS", "*"), theirs.call("KEYS", "*")) == ([b"{b}hash"], [b"{b}text"])


def test_migrate_keeps_its_connection_until_it_breaks(start_sardine):
    source, target = start_sardine(), start_sardine()

    def migrate(key, database=0):
        source.call("SET", key, 1)
        assert source.call("MIGRATE", "127.0.0.1", target.port, key, database, 5000) == b"OK"
        return int(target.info()["total_connections_received"])

    assert migrate("a") == migrate("b", 1) == migrate("c")
    assert target.call("CLIENT", "KILL", "TYPE", "normal") == 1
    migrate("d")
    assert sorted(contents(target)) == [(0, b"a"), (0, b"c"), (0, b"d"), (1, b"b")]


@pytest.mark.parametrize("peer", PEERS[1:])
def test_each_starts_from_the_files_of_the_other(start_cluster, peer):
    options = *PATIENT, "--cluster-announce-hostname", "node.example", "--save", "3600 1"
    cluster = start_cluster(peer, *options, replicas=True)
    primary, other, _, replica = cluster.nodes[:4]
    write_all(primary, (("SET", f"{{b}}{i}", i) for i in range(1000)))
    cluster.open_slot(3168, primary, other)
    before = contents(primary)
    for program in programs.SARDINE, program_of(peer):
        for node in replica, primary:
            node.process.terminate()
            node.process.wait()
        successors = [cluster.restart(node, *options, program=program) for node in (primary, replica)]
        assert [node.id for node in successors] == [primary.id, replica.id]
        primary, replica = successors
        wait_until(lambda: primary.is_up() and replica.is_in_sync_with(primary))
        assert primary.call("GET", "{f}1") == f"ASK 3168 {other.address}"
        assert differences(before, contents(primary)) == [] and replica.call("DBSIZE") == 1000


class AtomicMigrations:
    """Starts and cancels them in Redis 8's words or in Valkey's."""

    def __init__(self, peer, source, target):
        self.is_redis, self.source, self.target = peer == "redis", source, target

    def start(self, first, last):
        if self.is_redis:
            return self.target.call("CLUSTER", "MIGRATION", "IMPORT", first, last)
        return self.source.call("CLUSTER", "MIGRATESLOTS", "SLOTSRANGE", first, last, "NODE", self.target.id)

    def cancel(self):
        if self.is_redis:
            return self.target.call("CLUSTER", "MIGRATION", "CANCEL", "ALL")
        return self.source.call("CLUSTER", "CANCELSLOTMIGRATIONS")


def fill_first_shard(node, count):
    keys = [key for key in (b"list:%d" % i for i in range(count)) if slot_of(key) < 5461]
    write_all(node, (("RPUSH", key, key * 100) for key in keys))
    return keys


@pytest.mark.parametrize("peer", ["redis", "valkey"])
def test_replicas_follow_atomic_migrations(start_cluster, peer):
    cluster = start_cluster(peer, *PATIENT)
    source, target = cluster.primaries[:2]
    settled = *PATIENT, "--cluster-allow-replica-migration", "no"
    logged = *settled, "--appendonly", "yes"
    pairs = [(primary, cluster.add_replica(primary, programs.SARDINE, *logged)) for primary in (source, target)]
    keys = fill_first_shard(source, 9000)
    migrations = AtomicMigrations(peer, source, target)

    def have_the_same_keys():
        return all(sorted(replica.call("KEYS", "*")) == sorted(primary.call("KEYS", "*")) for primary, replica in pairs)

    def move(first, last):
        moved = sum(slot_of(key) <= last for key in keys)
        migrations.start(first, last)
        wait_until(lambda: (source.call("DBSIZE"), target.call("DBSIZE")) == (len(keys) - moved, moved))
        wait_until(lambda: have_agreed(cluster.nodes) and have_the_same_keys())
        return moved

    moved = move(0, 1999)
    # This import is cancelled halfway. One replica has followed it from its start, and one joins in the middle.
    source.call("CONFIG", "SET", "rdb-key-save-delay", 30_000)
    migrations.start(2000, 4999)
    wait_until(lambda: pairs[1][1].call("DBSIZE") > moved)
    pairs.append((target, cluster.add_replica(target, programs.SARDINE, *settled)))
    assert pairs[2][1].call("DBSIZE") > moved
    migrations.cancel()
    wait_until(lambda: [replica.call("DBSIZE") for _, replica in pairs[1:]] == [moved, moved])
    source.call("CONFIG", "SET", "rdb-key-save-delay", 0)
    fill_one_slot(source, field_deadlines=True)
    keys = source.call("KEYS", "*") + target.call("KEYS", "*")
    move(2000, 4999)

    for index, (primary, replica) in enumerate(pairs[:2]):
        replica.kill()
        pairs[index] = primary, cluster.restart(replica, *logged)
    wait_until(have_the_same_keys)
    pairs[1][1].call("READONLY")
    assert differences(contents(target), contents(pairs[1][1])) == []


@pytest.mark.parametrize("peer", ["redis", "valkey"])
def test_a_replica_that_is_promoted_during_an_import_drops_it(start_cluster, peer):
    cluster = start_cluster(peer, *PATIENT)
    source, target = cluster.primaries[:2]
    replica = cluster.add_replica(target, programs.SARDINE, *PATIENT)
    fill_first_shard(source, 9000)
    target.call("SET", "c", 1)
    source.call("CONFIG", "SET", "rdb-key-save-delay", 10_000)
    AtomicMigrations(peer, source, target).start(0, 4999)
    wait_until(lambda: replica.call("DBSIZE") > 1)
    target.kill()
    replica.call("CLUSTER", "FAILOVER", "TAKEOVER")
    assert replica.call("KEYS", "*") == [b"c"]


@pytest.mark.parametrize("peer", ["redis", "valkey"])
def test_a_primary_refuses_atomic_migrations_and_keeps_its_slots(start_cluster, peer):
    cluster = start_cluster(f"sardine {peer}", *PATIENT)
    ours, theirs = cluster.primaries[:2]
    write_all(ours, [("SET", "b", 1)])
    write_all(theirs, [("SET", "c", 1)])
    asked_here, asked_there = AtomicMigrations(peer, theirs, ours), AtomicMigrations(peer, ours, theirs)
    if peer == "valkey":
        asked_here, asked_there = asked_there, asked_here
    assert "only with MIGRATE" in asked_here.start(0, 1)
    asked_there.start(*((3300, 3300) if peer == "redis" else (7365, 7365)))
    status = ("MIGRATION", "STATUS", "ALL") if peer == "redis" else ("GETSLOTMIGRATIONS",)
    wait_until(lambda: "failed" in str(theirs.call("CLUSTER", *status)).lower())
    assert have_agreed(cluster.nodes)
    assert call_all(ours, [("INCR", "b")]) == call_all(theirs, [("INCR", "c")]) == [2]
