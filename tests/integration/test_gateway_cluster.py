"""The gateway, in front of a Cluster that is being resharded and is failing over."""

import collections
import contextlib
import itertools
import random
import threading

import pytest
from conftest import require
from contents import call_all, write_all
from harness import programs
from harness.cluster import SLOTS, Cluster
from sockets import wait_until
from test_gateway import (
    assert_buckets_are_listpacks,
    assert_devices,
    compare_with_redis,
    keys_of_one_tag,
    scan_all,
    write_devices,
)


@pytest.fixture
def start_cluster():
    with contextlib.ExitStack() as stack:

        def start(name="debian", *options, replicas=False):
            program = require(programs.debian_redis() if name == "debian" else programs.peer(name), name)
            return stack.enter_context(Cluster(program, *options, replicas=replicas))

        yield start


def slot_of(cluster, tag):
    """And the primary that has it at the start."""
    slot = cluster.primaries[0].call("CLUSTER", "KEYSLOT", f"{{{tag}}}")
    return slot, next(node for i, node in enumerate(cluster.primaries) if slot < (i + 1) * SLOTS // 3)


def other_than(cluster, node):
    return cluster.primaries[(cluster.primaries.index(node) + 1) % 3]


def test_random_commands_through_a_cluster(start_cluster, start_gateway, reference):
    cluster = start_cluster()
    compare_with_redis(start_gateway(cluster.primaries[0]), reference, 2)
    assert all(assert_buckets_are_listpacks(node) > 0 for node in cluster.primaries)


def test_slots_that_are_left_half_moved(start_cluster, start_gateway, peer_name):
    cluster = start_cluster(peer_name)
    gateway = start_gateway(cluster.primaries[0])
    names = keys_of_one_tag(700) + [b"u:%d" % i for i in range(100)]
    write_all(gateway, (("SET", key, 0) for key in names[::2]))
    tags = {key.split(b"}")[0].split(b"{")[1].decode() for node in cluster.primaries for key in node.call("KEYS", "*")}
    moves = [(slot, node, other_than(cluster, node)) for slot, node in (slot_of(cluster, tag) for tag in tags)]
    for move in moves:
        cluster.open_slot(*move)
    for turn in range(1, 4):
        assert call_all(start_gateway(cluster.primaries[1]), (("INCR", key) for key in names)) == [turn] * len(names)
        assert sorted(scan_all(gateway, "COUNT", 1000)) == sorted(names)
        for move in moves:
            cluster.move_keys(*move, count=turn)
    for move in moves:
        cluster.close_slot(*move)
    assert call_all(gateway, (("INCR", key) for key in names)) == [4] * len(names)
    assert sum(map(assert_buckets_are_listpacks, cluster.primaries)) > 4


def test_a_request_for_both_sides_of_a_stuck_move_is_given_up(start_cluster, start_gateway):
    cluster = start_cluster()
    gateway = start_gateway(cluster.primaries[0], "--pack", "p:*")
    assert gateway.call("MSET", "{plain}a", 1, "{plain}b", 2) == b"OK"
    slot, source = slot_of(cluster, "plain")
    move = slot, source, other_than(cluster, source)
    cluster.open_slot(*move)
    cluster.move_keys(*move, count=1)
    assert gateway.call("RENAME", "{plain}a", "{plain}b").startswith("TRYAGAIN")
    assert gateway.fields("INFO", "errorstats") == {"errorstat_TRYAGAIN": "count=1"}
    cluster.close_slot(*move)
    assert gateway.call("MGET", "{plain}a", "{plain}b") == [b"1", b"2"]


class Writer(threading.Thread):
    """Adds keys and counts, until it is stopped or its gateway dies. It notes what was and was not acknowledged."""

    def __init__(self, gateway, names):
        super().__init__()
        self.gateway, self.names, self.stopping = gateway, iter(names), False
        self.stored, self.counted, self.doubtful, self.errors = {}, collections.Counter(), collections.Counter(), []
        self.start()

    def run(self):
        draw = random.Random(self.gateway.port)
        counters = keys_of_one_tag(5, tag=1)
        while not self.stopping:
            values = {key: draw.randbytes(draw.choice([4, 4, 4, 100, 400])) for key in itertools.islice(self.names, 20)}
            self.doubtful.update(counters)
            try:
                replies = call_all(
                    self.gateway, [*(("INCR", key) for key in counters), *(("SET", *item) for item in values.items())]
                )
            except OSError:
                return
            self.errors += [reply for reply in replies if isinstance(reply, str)]
            acknowledged = [key for key, reply in zip(counters, replies) if isinstance(reply, int)]
            self.doubtful.subtract(acknowledged)
            self.counted.update(acknowledged)
            self.stored |= {key: value for (key, value), reply in zip(values.items(), replies[5:]) if reply == b"OK"}

    def stop(self):
        self.stopping = True
        self.join()


def growing_names():
    numbered = [b"u:%d" % i for i in range(6000)]
    return [
        name
        for group in zip(keys_of_one_tag(6000, tag=0), keys_of_one_tag(6005, tag=1)[5:], numbered)
        for name in group
    ]


def assert_totals(gateway, writers):
    for key in keys_of_one_tag(5, tag=1):
        least = sum(writer.counted[key] for writer in writers)
        assert least <= int(gateway.call("GET", key)) <= least + sum(writer.doubtful[key] for writer in writers)


def test_growth_resharding_and_a_killed_gateway(start_cluster, start_gateway, peer_name):
    cluster = start_cluster(peer_name)
    names = growing_names()
    writers = [Writer(start_gateway(cluster.primaries[i]), names[i::3]) for i in range(3)]
    wait_until(lambda: len(writers[2].stored) > 100)
    owners = dict(slot_of(cluster, tag) for tag in (0, 1))
    while sum(len(writer.stored) for writer in writers[:2]) < len(names[0::3] + names[1::3]) and not any(
        w.errors for w in writers
    ):
        for slot, source in owners.items():
            owners[slot] = other_than(cluster, source)
            cluster.open_slot(slot, source, owners[slot])
            if len(writers[2].stored) > 1000:
                writers[2].gateway.kill()
            cluster.close_slot(slot, source, owners[slot])
        progress = len(writers[0].stored) + writers[0].counted.total()
        wait_until(lambda: len(writers[0].stored) + writers[0].counted.total() > progress + 100 or writers[0].errors)
    for writer in writers:
        writer.stop()
    assert [error for writer in writers for error in writer.errors] == [] and writers[2].gateway.was_killed

    gateway = start_gateway(cluster.primaries[0])
    stored = {key: value for writer in writers for key, value in writer.stored.items()}
    assert call_all(gateway, (("GET", key) for key in stored)) == list(stored.values())
    assert_totals(gateway, writers)
    assert sum(map(assert_buckets_are_listpacks, cluster.primaries)) > 100


def test_a_failover_to_a_replica_that_lags(start_cluster, start_gateway):
    cluster = start_cluster("debian", "--cluster-replica-validity-factor", "0", replicas=True)
    _, primary = slot_of(cluster, 0)
    replica = cluster.replicas[cluster.primaries.index(primary)]
    first, second = (start_gateway(other_than(cluster, primary)) for _ in range(2))
    names = keys_of_one_tag(1000)
    write_all(first, (("SET", key, "replicated") for key in names[:50]))
    wait_until(lambda: replica.info()["slave_repl_offset"] == primary.info()["master_repl_offset"])

    # The replica misses splits and a model, which the gateways remember.
    write_all(replica, [("CONFIG", "SET", "masterauth", "wrong"), ("CLIENT", "KILL", "TYPE", "master")])
    write_all(first, (("SET", key, "lost") for key in names))
    write_devices(first, range(3000))
    assert second.call("GET", names[0]) == b"lost"
    primary.kill()

    assert second.call("MGET", names[0], names[999]) == [b"replicated", None]
    write_all(first, (("SET", key, "new") for key in names[40:60]))
    third = start_gateway(replica)
    for gateway in second, third:
        assert gateway.call("MGET", *names[:61]) == [b"replicated"] * 40 + [b"new"] * 20 + [None]
    survivors = [int(key[7:]) for key in scan_all(third, "MATCH", "device:*", "COUNT", 1000)]
    assert 1000 < len(survivors) < 3000
    assert_devices(third, survivors)


def test_a_write_whose_fate_is_unknown_is_not_sent_again(start_peer, start_gateway):
    backend = start_peer("debian")
    gateway = start_gateway(backend)
    write_all(gateway, [("INCR", "counter")])
    backend.call("CLIENT", "PAUSE", 60_000, "WRITE")
    gateway.send(b"INCR counter\r\n")
    wait_until(lambda: backend.info()["blocked_clients"] == "1")
    backend.call("CLIENT", "KILL", "TYPE", "normal")
    assert "may or may not have been applied" in gateway.read_reply()
    backend.call("CLIENT", "UNPAUSE")
    assert gateway.call("INCR", "counter") == 2
