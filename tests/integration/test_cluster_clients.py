"""Unchanged cluster clients and tools, and the manual's steps."""

import os
import re
import shutil
import signal
import socket
import subprocess

import pytest
from cluster_tools import manage
from conftest import program_of, require
from contents import write_all
from harness import programs
from harness.cluster import Node, have_agreed, slot_of
from redis.cluster import RedisCluster
from sockets import is_listening, wait_until

CLIENTS = programs.ROOT / "tests" / "clients"
PATIENT = "--cluster-node-timeout", "8000"


def rearrange(cluster):
    """Leaves a client's map of slots stale in each way: a slot has moved, one is moving, and a primary has changed."""
    first, second, third = cluster.primaries
    moved, moving = sorted(slot for slot in {slot_of(b"key:%d" % i) for i in range(300)} if slot < 5461)[:2]
    cluster.open_slot(moved, first, second)
    cluster.close_slot(moved, first, second)
    cluster.replicas[2].call("CLUSTER", "FAILOVER")
    wait_until(lambda: not third.is_primary() and have_agreed(cluster.nodes))
    cluster.open_slot(moving, first, second)
    cluster.move_keys(moving, first, second, 100)


def test_redis_py(start_cluster):
    cluster = start_cluster("sardine", *PATIENT, replicas=True)
    client = RedisCluster("127.0.0.1", cluster.nodes[0].port)
    client.mset_nonatomic({f"key:{i}": i for i in range(300)})
    assert client.eval("return redis.call('incr', KEYS[1])", 1, "{t}a") == 1
    assert client.zunionstore("{t}z", ["{t}x", "{t}y"]) == 0
    assert len(list(client.scan_iter("key:*"))) == 300
    wait_until(lambda: all(map(Node.is_in_sync_with, cluster.replicas, cluster.primaries)))
    wait_until(lambda: [len(entry) for entry in cluster.nodes[0].call("CLUSTER", "SLOTS")] == [4, 4, 4])
    reader = RedisCluster("127.0.0.1", cluster.nodes[0].port, read_from_replicas=True)
    assert [reader.get(f"key:{i}") for i in range(300)] == [b"%d" % i for i in range(300)]
    assert all(int(replica.info()["keyspace_hits"]) > 0 for replica in cluster.replicas)
    rearrange(cluster)
    assert [client.incr(f"key:{i}") for i in range(300)] == list(range(1, 301))


@pytest.mark.parametrize("script", ["ioredis_cluster.js", "node_redis_cluster.js"])
def test_node_clients(start_cluster, script):
    require(shutil.which("node") and (CLIENTS / "node_modules").exists(), "npm's clients")
    cluster = start_cluster("sardine", *PATIENT, replicas=True)
    command = ["timeout", "100", "node", CLIENTS / script, str(cluster.nodes[0].port)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as client:
        assert client.stdout.readline() == "ready\n"
        rearrange(cluster)
        client.communicate("go\n")
    assert client.returncode == 0


def test_redis_cli_manages_a_cluster(start_cluster):
    spare = start_cluster("sardine", *PATIENT)
    nodes = [spare.start(programs.SARDINE, *PATIENT) for _ in range(7)]
    manage("create", *(node.address for node in nodes[:6]), "--cluster-replicas", 1)
    wait_until(lambda: have_agreed(nodes[:6]))
    first, second, added = nodes[0], nodes[1], nodes[6]
    client = RedisCluster("127.0.0.1", first.port)
    client.mset_nonatomic({f"key:{i}": i for i in range(5000)})
    first.call("FUNCTION", "LOAD", "#!lua name=lib\nredis.register_function('one', function() return 1 end)")

    manage("add-node", added.address, first.address)
    wait_until(lambda: have_agreed(nodes))
    weight = "--cluster-weight", f"{added.id}=0.05", "--cluster-threshold", 0.1
    manage("rebalance", first.address, "--cluster-use-empty-masters", *weight)
    assert added.call("DBSIZE") > 0 and added.call("FCALL", "one", 0) == 1
    wait_until(lambda: have_agreed(nodes))

    def fix(complaint):
        with pytest.raises(AssertionError, match=complaint):
            manage("check", first.address)
        manage("fix", first.address)
        wait_until(lambda: have_agreed(nodes))

    write_all(first, (("SET", f"{{b}}{i}", i) for i in range(10)))
    spare.open_slot(3300, first, second)
    spare.move_keys(3300, first, second, 4)
    fix("slots are open")
    empty_slot = max(set(range(16384)) - {slot_of(b"key:%d" % i) for i in range(5000)})
    # A message that was on its way may give the slot its owner again.
    while any(node.is_up() for node in nodes):
        for node in nodes:
            node.call("CLUSTER", "DELSLOTS", empty_slot)
    fix("Not all 16384 slots")

    manage("reshard", first.address, "--cluster-from", added.id, "--cluster-to", first.id, "--cluster-slots", 16384)
    wait_until(lambda: have_agreed(nodes))
    manage("del-node", first.address, added.id)
    wait_until(lambda: have_agreed(nodes[:6]))
    assert "5010 keys in 3 masters" in manage("check", first.address)
    assert list(added.view()) == [added.id] and added.call("DBSIZE") == 0


def free_ports(first, count):
    """The start of a range of ports that is free, with the buses' ports too. The kernel hands out none this low."""

    def is_free(port):
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                return False
        return True

    starts = range(first, first + 900, 100)
    return next(s for s in starts if all(is_free(s + i) and is_free(s + i + 10_000) for i in range(count)))


def test_the_script_starts_a_cluster_and_leaves_nothing(tmp_path):
    port = free_ports(20_000, 6)
    command = [programs.ROOT / "scripts" / "cluster", "--port", str(port), "--", "--maxmemory", "300mb"]
    environment = {**os.environ, "SARDINE_BUILD": str(programs.BUILD), "TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as script:
        try:
            assert any("redis-cli -c" in line for line in script.stdout)
            client = RedisCluster("127.0.0.1", port)
            assert [client.incr(key) for key in "abc"] == [1, 1, 1] and len(client.cluster_nodes()) == 6
        finally:
            script.send_signal(signal.SIGTERM)
    assert not any(is_listening(port + i) for i in range(6)) and list(tmp_path.iterdir()) == []


def test_the_manual(tmp_path):
    """Runs every step in order. Only the ports are changed, from 70NN to ones that are free."""
    page = (programs.ROOT / "docs" / "cluster.md").read_text()
    port = free_ports(21_000, 100)
    steps = "".join(re.findall(r"```sh\n(.*?)```", page, re.S))
    steps = re.sub(r"\b70(\d\d)\b", lambda found: str(port + int(found[1])), steps)
    redis_server = program_of("ref" if programs.peer("ref") else "debian")
    path = os.pathsep.join([str(programs.BUILD), os.path.dirname(redis_server), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path}
    with open(tmp_path / "output", "w") as output:
        shell = subprocess.Popen(
            ["bash", "-exo", "pipefail", "-c", steps],
            cwd=tmp_path,
            env=environment,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        assert shell.wait(timeout=400) == 0, (tmp_path / "output").read_text()[-3000:]
        client = RedisCluster("127.0.0.1", port + 30)
        assert [client.get(f"user:{i}") for i in range(1, 1001)] == [b"%d" % i for i in range(1, 1001)]
        assert all("sardine_version" not in client.info(target_nodes=node) for node in client.get_nodes())
    finally:
        os.killpg(shell.pid, signal.SIGKILL)
        shell.wait()
