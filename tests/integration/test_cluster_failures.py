"""Primaries that are killed, frozen and cut off, in Clusters of Sardine alone and with each peer."""

import contextlib
import signal
import socket
import threading

import pytest
import redis
from conftest import CheckedCluster
from contents import write_all
from harness import programs
from harness.certificates import make_certificate
from harness.cluster import have_agreed
from harness.server import free_port
from relay import Relay
from sockets import wait_until

# The first name is that of the primary that fails, and the fourth that of its replica. Both kinds of server vote.
MIXES = ["sardine"] + [
    mix.format(peer)
    for peer in ("ref", "redis", "valkey")
    for mix in ("{0} {0} sardine sardine {0} sardine", "sardine sardine {0} {0} sardine {0}")
]


class BusRelay(Relay):
    """Stands before one node's bus port. It holds back all traffic with a node that is on the other side."""

    def __init__(self, node, sides):
        super().__init__(node.bus_port)
        self._id, self._sides = node.id, sides

    def _connect(self, client):
        threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client):
        with contextlib.suppress(OSError):
            sender = client.recv(80, socket.MSG_PEEK | socket.MSG_WAITALL)[40:].decode()
            self.join(client, lambda _: self._sides.wait_until_together(sender, self._id))


class Sides:
    def __init__(self):
        self._cut_off = set()
        self._severed = set()
        self._changed = threading.Condition()

    def cut_off(self, *nodes):
        with self._changed:
            self._cut_off = {node.id for node in nodes}
            self._changed.notify_all()

    def sever(self, *pair):
        """Keeps just these two nodes from hearing each other."""
        with self._changed:
            self._severed = {node.id for node in pair}
            self._changed.notify_all()

    def wait_until_together(self, one, other):
        def are_together():
            return (one in self._cut_off) == (other in self._cut_off) and {one, other} != self._severed

        with self._changed:
            self._changed.wait_for(are_together)


class DivisibleCluster(CheckedCluster):
    def __init__(self, *arguments, **options):
        self.sides = Sides()
        super().__init__(*arguments, **options)

    def start(self, program, *options):
        node = super().start(program, *options)
        relay = BusRelay(node, self.sides)
        self.push(relay)
        assert node.call("CONFIG", "SET", "cluster-announce-bus-port", relay.port) == b"OK"
        wait_until(lambda: f"@{relay.port}" in node.view()[node.id][0])
        return node


def owners_of_first_slots(nodes):
    return {node.call("CLUSTER", "SLOTS")[0][2][2].decode() for node in nodes}


@pytest.mark.parametrize("mix", MIXES)
@pytest.mark.parametrize("fault", ["kill", "freeze", "partition"])
def test_a_lost_primary_is_replaced_and_comes_back_as_a_replica(start_cluster, mix, fault):
    kind = DivisibleCluster if fault == "partition" else CheckedCluster
    cluster = start_cluster(mix, "--cluster-node-timeout", "2000", replicas=True, kind=kind)
    primary, replica = cluster.nodes[0], cluster.nodes[3]
    write_all(primary, (("SET", f"{{b}}{i}", i) for i in range(1000)))
    wait_until(lambda: replica.is_in_sync_with(primary))

    if fault == "kill":
        primary.kill()
    elif fault == "freeze":
        primary.process.send_signal(signal.SIGSTOP)
        cluster.callback(primary.process.send_signal, signal.SIGCONT)
    else:
        cluster.sides.cut_off(primary, cluster.nodes[4])
        wait_until(lambda: str(primary.call("SET", "{b}0", 0)).startswith("CLUSTERDOWN"))
    wait_until(lambda: replica.call("SET", "{b}after", 1) == b"OK")
    if fault == "kill":
        primary = cluster.restart(primary)
    elif fault == "freeze":
        primary.process.send_signal(signal.SIGCONT)
    else:
        assert str(primary.call("SET", "{b}0", 0)).startswith("CLUSTERDOWN") and not cluster.nodes[4].is_primary()
        cluster.sides.cut_off()

    wait_until(lambda: have_agreed(cluster.nodes) and primary.is_in_sync_with(replica))
    assert owners_of_first_slots(cluster.nodes) == {replica.id}
    assert (primary.call("DBSIZE"), replica.call("DBSIZE")) == (1001, 1001)


@pytest.mark.parametrize("onlooker", ["sardine", "debian", "ref", "redis", "valkey"])
def test_a_node_that_hears_only_the_loser_of_a_failover_stays_up(start_cluster, onlooker):
    names = f"sardine sardine sardine sardine {onlooker} sardine"
    cluster = start_cluster(names, "--cluster-node-timeout", "5000", replicas=True, kind=DivisibleCluster)
    loser, winner, onlooker = cluster.nodes[0], cluster.nodes[3], cluster.nodes[4]
    cluster.sides.sever(winner, onlooker)
    cluster.callback(cluster.sides.sever)
    assert winner.call("CLUSTER", "FAILOVER") == b"OK"
    wait_until(lambda: onlooker.view()[loser.id][2] == winner.id)
    wait_until(lambda: onlooker.view()[winner.id][7:] == ["0-5460"] and onlooker.is_up())


def test_a_replica_that_is_still_loading_is_hidden_and_not_elected(start_cluster):
    cluster = start_cluster("sardine")
    primary = cluster.primaries[0]
    replica = cluster.add_replica(primary, programs.SARDINE, "--key-load-delay", "5000")
    wait_until(lambda: len(primary.call("CLUSTER", "SLOTS")[0]) == 4)
    overrun = [("SET", f"{{b}}{i}", "x" * 1000) for i in range(2000)]
    write_all(primary, [("MULTI",), ("CLIENT", "KILL", "TYPE", "replica"), *overrun, ("EXEC",)])
    wait_until(lambda: len(primary.call("CLUSTER", "SLOTS")[0]) == 3)
    primary.kill()
    wait_until(lambda: "fail" in cluster.primaries[1].view()[primary.id][1].split(","))
    assert replica.info()["loading"] == "1" and not replica.is_primary()
    replica.call("CONFIG", "SET", "key-load-delay", 0)
    wait_until(replica.is_primary)
    assert replica.call("DBSIZE") == 2000


def test_a_failover_during_a_snapshot_at_the_memory_limit_loses_nothing(start_cluster):
    options = "--maxmemory", "400mb", "--appendonly", "yes", "--cluster-node-timeout", "5000"
    cluster = start_cluster("sardine", *options, "--enable-debug-command", "yes", replicas=True)
    primary, replica = cluster.nodes[0], cluster.nodes[3]
    write_all(primary, (("RPUSH", "{b}long", *range(i, i + 500)) for i in range(400)))
    write_all(primary, [("CONFIG", "SET", "maxmemory", 1), ("BGSAVE", "SCHEDULE"), ("LPOP", "{b}long", 7)])
    replica.call("CLUSTER", "FAILOVER")
    popped = 7
    while isinstance(reply := primary.call("LPOP", "{b}long"), bytes):
        popped += 1
    assert reply == f"MOVED 3300 {replica.address}"
    primary.call("CONFIG", "SET", "maxmemory", 0)
    assert replica.call("LLEN", "{b}long") == 200_000 - popped
    wait_until(lambda: primary.is_in_sync_with(replica))
    assert primary.call("DEBUG", "DIGEST") == replica.call("DEBUG", "DIGEST") and replica.info()["sync_full"] == "0"


@pytest.mark.parametrize("names", ["sardine", "sardine debian"])
def test_a_cluster_over_tls(start_cluster, tmp_path, names):
    make_certificate(tmp_path, "ours")
    certificate, key = str(tmp_path / "ours.crt"), str(tmp_path / "ours.key")
    tls_ports = {}

    class SecureCluster(CheckedCluster):
        def start(self, program, *options):
            port = free_port()
            node = super().start(program, *options, "--tls-port", str(port))
            tls_ports[node.id] = port
            return node

    files = "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-ca-cert-file", certificate
    options = *files, "--tls-cluster", "yes", "--tls-replication", "yes", "--tls-auth-clients", "no"
    cluster = start_cluster(names, *options, "--cluster-node-timeout", "4000", replicas=True, kind=SecureCluster)
    first, second, _, replica = cluster.nodes[:4]
    assert first.call("GET", "c") == f"MOVED 7365 {second.address}"
    with pytest.raises(redis.ResponseError, match=f"7365 127.0.0.1:{tls_ports[second.id]}"):
        redis.Redis("127.0.0.1", tls_ports[first.id], ssl=True, ssl_ca_certs=certificate).get("c")

    write_all(first, [("SET", "b", "x" * 100_000), ("SET", "f", 1), ("PUBLISH", "news", "x" * 1_000_000)])
    cluster.open_slot(3300, first, second)
    assert first.call("MIGRATE", "127.0.0.1", tls_ports[second.id], "b", 0, 5000) == b"OK"
    cluster.close_slot(3300, first, second)
    replica.call("CLUSTER", "FAILOVER")
    wait_until(lambda: replica.call("GET", "f") == b"1" and have_agreed(cluster.nodes))
    assert second.call("STRLEN", "b") == 100_000

    # A stranger is turned away from the bus, though it would be served as a client.
    with pytest.raises(redis.ConnectionError, match="certificate required|reset|EOF|Broken pipe"):
        redis.Redis("127.0.0.1", first.bus_port, ssl=True, ssl_ca_certs=certificate).ping()
