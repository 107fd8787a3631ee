"""CLUSTER and redirections, beside Redis 7.2."""

import collections
import random
import re
import time

import pytest
from conftest import failure_to_start
from contents import call_all, write_all
from exact_client import ExactClient
from harness.cluster import slot_of
from harness.server import array, free_port
from sockets import connect, exchange, wait_until

# The tags {b}, {c} and {a} are in slots 3300, 7365 and 15495, of the first, second and third primary.
# Each line is sent to the node with its number. 3 is the replica of 0.
SCRIPT = """
0 SET {b}1 v
0 GET {a}1
0 MGET {b}1 {b}2
0 MGET {b}1 {a}1
0 ZUNIONSTORE {b}z 2 {b}x {a}y
0 XREAD STREAMS {a}s 0
0 SORT {b}l STORE {a}l
0 SORT {b}l BY w*
0 SORT {b}l GET w*
0 SORT {b}l BY nosort
0 OBJECT ENCODING {a}1
0 SPUBLISH {a}ch m
0 SSUBSCRIBE {b}ch {a}ch
0 SELECT 1
0 SELECT 0
0 MOVE {b}1 1
0 SWAPDB 0 1
0 COPY {b}1 {b}2 DB 1
0 REPLICAOF 127.0.0.1 1
0 FAILOVER
0 MULTI
0 GET {b}1
0 GET {a}1
0 EXEC
0 MULTI
0 GET {b}1
0 GET {f}1
0 EXEC
0 EXEC
0 WATCH {a}1
0 EVAL return(redis.call('get','{a}1')) 0
0 EVAL return(redis.call('mget','{b}1','{f}1')) 0
0 EVAL return(redis.call('get','{f}1')) 1 {b}1
0 EVAL #!lua\\nreturn(redis.call('get','{f}1')) 1 {b}1
0 EVAL #!lua\\sflags=allow-cross-slot-keys\\nreturn(redis.call('get','{f}1')) 1 {b}1
0 EVAL #!lua\\sflags=no-cluster\\nreturn(1) 0
0 EVAL return(1) 2 {b}1 {a}1
0 WAIT 1 0
3 GET {b}1
3 READONLY
3 GET {b}1
3 SET {b}1 w
3 GET {a}1
3 EVAL return(redis.call('get',KEYS[1])) 1 {b}1
3 EVAL return(redis.call('del',KEYS[1])) 1 {b}1
3 EVAL #!lua\\nreturn(1) 1 {b}1
3 EVAL #!lua\\sflags=no-writes\\nreturn(1) 1 {b}1
3 MULTI
3 GET {b}1
3 SET {b}1 w
3 EXEC
3 FLUSHALL
3 SPUBLISH {b}ch m
3 READWRITE
3 GET {b}1
3 CLUSTER SETSLOT 1 STABLE
3 CLUSTER FORGET <0>
3 CLUSTER REPLICATE <4>
3 CLUSTER FAILOVER NOW
0 CLUSTER FAILOVER
0 CLUSTER KEYSLOT a{}b
0 CLUSTER KEYSLOT {{b}}
0 CLUSTER COUNTKEYSINSLOT 3300
0 CLUSTER COUNTKEYSINSLOT 16384
0 CLUSTER COUNTKEYSINSLOT x
0 CLUSTER GETKEYSINSLOT 3300 5
0 CLUSTER GETKEYSINSLOT 3300 0
0 CLUSTER GETKEYSINSLOT 3300 -1
0 CLUSTER ADDSLOTS 1
0 CLUSTER ADDSLOTS 16384
0 CLUSTER ADDSLOTSRANGE 1 2 3
0 CLUSTER DELSLOTSRANGE 2 1
0 CLUSTER DELSLOTS 1 1
0 CLUSTER FLUSHSLOTS
0 CLUSTER RESET
0 CLUSTER RESET GENTLY
0 CLUSTER RESET HARD NOW
0 CLUSTER FORGET <0>
0 CLUSTER FORGET nobody
0 CLUSTER REPLICATE <0>
0 CLUSTER REPLICATE <1>
0 CLUSTER REPLICATE nobody
0 CLUSTER REPLICAS <3>
0 CLUSTER COUNT-FAILURE-REPORTS <1>
0 CLUSTER SET-CONFIG-EPOCH 9
0 CLUSTER SET-CONFIG-EPOCH -1
0 CLUSTER MEET 127.0.0.1 x
0 CLUSTER MEET 127.0.0.1 1 x
0 CLUSTER MEET 127.0.0.1 60000
0 CLUSTER MEET 127.0.0.256 7000
0 CLUSTER MEET 127.0.0.1 1 2 3
0 CLUSTER SAVECONFIG
0 CLUSTER MYID
0 CLUSTER SETSLOT 3300 IMPORTING <1>
0 CLUSTER SETSLOT 7365 MIGRATING <1>
0 CLUSTER SETSLOT 3300 MIGRATING nobody
0 CLUSTER SETSLOT 3300 MIGRATING <4>
0 CLUSTER SETSLOT 3300 NODE nobody
0 CLUSTER SETSLOT 3300 NODE <1>
0 CLUSTER SETSLOT 3300 STABLE now
1 CLUSTER SETSLOT 3300 IMPORTING <0>
0 CLUSTER SETSLOT 3300 MIGRATING <1>
0 GET {b}1
0 GET {b}2
0 MGET {b}1 {b}2
0 MGET {b}2 {b}3
0 BLPOP {b}2 0
0 SPUBLISH {b}ch m
0 EVAL return(redis.call('get','{b}2')) 1 {b}1
0 MULTI
0 GET {b}1
0 GET {b}2
0 EXEC
1 GET {b}2
1 ASKING
1 SET {b}2 w
1 GET {b}2
1 ASKING
1 MGET {b}2 {b}1
1 ASKING
1 MGET {b}3 {b}3
1 ASKING
1 EVAL return(redis.call('get',KEYS[1])) 1 {b}2
1 ASKING
1 MULTI
1 GET {b}2
1 APPEND {b}2 x
1 EXEC
1 GET {b}2
0 MIGRATE 127.0.0.1 :1 {b}9 0 5000
0 MIGRATE 127.0.0.1 :1 {b}1 0 5000
0 MIGRATE 127.0.0.1 :1 {a}1 0 5000
1 CLUSTER SETSLOT 3300 NODE <1>
0 CLUSTER SETSLOT 3300 NODE <1>
1 CLUSTER BUMPEPOCH
1 MGET {b}1 {b}2
0 GET {b}1
0 CLUSTER DELSLOTS 3168
0 GET {f}1
0 GET {}
0 EVAL return(redis.call('get','06S')) 0
0 GET 06S
0 CONFIG SET cluster-allow-reads-when-down yes
0 GET 06S
0 SET 06S 1
0 EVAL return(redis.call('del','06S')) 0
0 SPUBLISH 06S m
0 CLUSTER ADDSLOTSRANGE 3168 3168 3168 3168
"""


def anonymous(cluster, reply):
    text = repr(reply)
    for index, node in enumerate(cluster.nodes):
        text = text.replace(node.id, f"<{index}>").replace(str(node.bus_port), "bus")
        text = re.sub(rf"\b{node.port}\b", f"port{index}", text)
    return re.sub(r"BUMPED \d+|STILL \d+", lambda found: found[0].split()[0], text)


def run_script(cluster):
    replies = []
    for line in SCRIPT.strip().splitlines():
        filled = re.sub(r"<(\d)>", lambda found: cluster.nodes[int(found[1])].id, line)
        index, *words = filled.replace(" :1 ", f" {cluster.nodes[1].port} ").split()
        reply = cluster.nodes[int(index)].call(*(word.replace("\\n", "\n").replace("\\s", " ") for word in words))
        replies.append(f"{line}: {anonymous(cluster, reply)}")
    return replies


@pytest.fixture
def twins(start_cluster):
    return [start_cluster(name, "--cluster-node-timeout", "4000", replicas=True) for name in ("sardine", "ref")]


def test_replies_and_redirections_are_those_of_redis(twins):
    ours, theirs = map(run_script, twins)
    assert [pair for pair in zip(ours, theirs) if pair[0] != pair[1]] == []


def test_reports_are_those_of_redis(twins):
    def reports(cluster):
        first = cluster.nodes[0]
        first.call("CONFIG", "SET", "cluster-announce-hostname", "first.example")
        cluster.open_slot(5, first, cluster.nodes[1])
        for primary, tag in zip(cluster.primaries, "bca"):
            primary.call("SET", tag, 1)
        wait_until(lambda: [len(entry) for entry in first.call("CLUSTER", "SLOTS")] == [4, 4, 4])
        with ExactClient(first.port, 3) as client:
            slots, shards, links = (client.call("CLUSTER", name) for name in ("SLOTS", "SHARDS", "LINKS"))
        lines = [*first.text("CLUSTER", "NODES").splitlines(), first.call("CLUSTER", "REPLICAS", first.id)[0].decode()]
        info = first.fields("CLUSTER", "INFO")
        return (
            anonymous(cluster, slots),
            sorted(re.sub(r"(offset'\).*?value=)\d+", r"\1", anonymous(cluster, shard)) for shard in shards.value),
            {(link.kind, link.value[::2]) for link in links.value},
            sorted(re.sub(r" \d+ \d+ \d+ conn", " conn", anonymous(cluster, line)) for line in lines),
            {name: value for name, value in info.items() if "stats" not in name and "epoch" not in name},
            first.call("HELLO")[8:10],
            [first.info()[name] for name in ("redis_mode", "cluster_enabled")],
        )

    for ours, theirs in zip(*map(reports, twins)):
        assert ours == theirs


def test_sort_follows_patterns_within_its_slot(start_node):
    node = start_node()
    write_all(node, [("RPUSH", "{t}ids", 1, 2), ("MSET", "{t}w1", 9, "{t}w2", 3)])
    assert node.call("SORT", "{t}ids", "BY", "{t}w*", "GET", "#", "GET", "{t}w*") == [b"2", b"3", b"1", b"9"]
    for pattern in "{u}w*", "{t*}", "*{t}":
        assert "denied in Cluster mode" in node.call("SORT", "{t}ids", "BY", pattern)


def test_the_slot_of_a_key_of_any_length(start_node):
    draw = random.Random(1)
    keys = [bytes(draw.choices(b"{}ab\0\xff" * 3 + bytes(range(256)), k=size % 70)) for size in range(2000)]
    assert call_all(start_node(), (("CLUSTER", "KEYSLOT", key) for key in keys)) == list(map(slot_of, keys))


def keys_by_slot(node):
    found = collections.defaultdict(list)
    for key in sorted(node.call("KEYS", "*")):
        found[slot_of(key)].append(key)
    return found


@pytest.mark.parametrize("stress", ["no", "yes"])
def test_slots_keep_count_of_every_way_that_a_key_comes_and_goes(start_node, stress):
    options = "--appendonly", "yes", "--stress-store", stress, "--enable-debug-command", "yes"
    node, draw = start_node(*options), random.Random(1)
    slots = [slot_of(b"%d" % tag) for tag in range(8)]

    def check():
        expected = keys_by_slot(node)
        assert [node.call("CLUSTER", "COUNTKEYSINSLOT", slot) for slot in slots] == [len(expected[s]) for s in slots]
        for slot in slots:
            assert sorted(node.call("CLUSTER", "GETKEYSINSLOT", slot, 10**6)) == expected[slot]

    def command():
        tag = draw.randrange(8)
        key, other = (f"{{{tag}}}:{draw.randrange(300)}" for _ in range(2))
        hash_field = "HSETEX", key, "PX", 1, "FIELDS", 1, "f", 1
        writes = [("SET", key, 1), ("SET", key, 1, "PX", 1), ("SADD", key, 1), ("RPUSH", key, 1), hash_field]
        moves = [("RENAME", key, other), ("COPY", key, other), ("SINTERSTORE", key, other), ("LPOP", key), ("DEL", key)]
        return draw.choice(writes + moves)

    for interruption in ("PING",), ("DEBUG", "RELOAD"), ("BGSAVE",), ("FLUSHALL",), ("PING",):
        node.call(*interruption)
        call_all(node, (command() for _ in range(4000)))
        wait_until(lambda: re.search(r"expires=0,.*subexpiry=0", node.info()["db0"]))
        check()
    node.kill()
    node = start_node(*options, successor_of=node)
    check()
    node.call("CONFIG", "SET", "maxmemory-policy", "allkeys-random", "maxmemory", 1)
    wait_until(lambda: node.call("DBSIZE") == 0)
    check()


def test_a_lost_slot_vanishes_at_once_and_for_good(start_cluster):
    cluster = start_cluster("sardine sardine sardine debian", "--appendonly", "yes", replicas=True)
    loser, winner, _, replica = cluster.nodes[:4]
    write_all(loser, (("SET", f"{{{tag}}}{i}", i) for i in range(20_000) for tag in "bf"))
    wait_until(lambda: replica.is_in_sync_with(loser))
    # The pause keeps the keys from being freed.
    loser.call("CLIENT", "PAUSE", 60_000, "WRITE")
    write_all(winner, [("CLUSTER", "BUMPEPOCH"), ("CLUSTER", "SETSLOT", 3300, "NODE", winner.id)])
    wait_until(lambda: str(loser.call("GET", "{b}1")).startswith("MOVED"))
    assert (loser.call("DBSIZE"), loser.call("KEYS", "{b}*"), replica.call("DBSIZE")) == (20_000, [], 40_000)
    loser.call("CLIENT", "UNPAUSE")

    cluster.open_slot(3300, winner, loser)
    write_all(loser, [("ASKING",), ("SET", "{b}new", 1)])
    cluster.close_slot(3300, winner, loser)
    wait_until(lambda: replica.is_in_sync_with(loser))
    loser.kill()
    for node in replica, cluster.restart(loser, "--appendonly", "yes"):
        assert node.call("CLUSTER", "GETKEYSINSLOT", 3300, 10) == [b"{b}new"]


def test_a_lost_slot_stays_lost_across_a_restart(start_cluster):
    cluster = start_cluster("sardine", "--appendonly", "yes")
    loser, winner, _ = cluster.nodes
    write_all(loser, (("SET", f"{{b}}{i}", i) for i in range(1000)))
    loser.call("CLIENT", "PAUSE", 60_000, "WRITE")
    write_all(winner, [("CLUSTER", "BUMPEPOCH"), ("CLUSTER", "SETSLOT", 3300, "NODE", winner.id)])
    wait_until(lambda: loser.call("DBSIZE") == 0)
    loser.process.terminate()
    loser.process.wait()
    assert cluster.restart(loser, "--appendonly", "yes").call("DBSIZE") == 0


def test_waiting_clients_are_sent_on_when_their_slot_moves(start_cluster):
    cluster = start_cluster("sardine")
    source, target, third = cluster.primaries
    with connect(source.port) as blocked, connect(source.port) as subscriber, connect(source.port) as bystander:
        blocked.sendall(array(["BLPOP", "{b}list", 0]))
        bystander.sendall(array(["BLPOP", "{f}list", 0]))
        subscriber.sendall(array(["SSUBSCRIBE", "{b}news"]))
        assert b"ssubscribe" in subscriber.recv(1000)
        wait_until(lambda: source.info()["blocked_clients"] == "2")
        cluster.open_slot(3300, source, target)
        cluster.close_slot(3300, source, target)
        assert blocked.recv(1000) == b"-MOVED 3300 %b\r\n" % target.address.encode()
        assert subscriber.recv(1000) == b"*3\r\n$12\r\nsunsubscribe\r\n$7\r\n{b}news\r\n:0\r\n"
        third.kill()
        assert bystander.recv(1000) == b"-CLUSTERDOWN The cluster is down\r\n"


def test_messages_reach_every_node_once(start_cluster, peer_name):
    cluster = start_cluster(f"sardine {peer_name}", "--cluster-node-timeout", "4000", replicas=True)
    long_text = random.Random(1).randbytes(3_000_000)
    listeners = [ExactClient(node.port, 3) for node in cluster.nodes]
    for listener in listeners:
        listener.call("SUBSCRIBE", "news")
    for listener in listeners[::3]:
        listener.call("SSUBSCRIBE", "{b}news")
    for sender, text in zip(cluster.nodes, [long_text, long_text, b"", b"\r\n"]):
        assert sender.call("PUBLISH", "news", text) == 1
        assert [listener.read().value[2].value for listener in listeners] == [text] * 6
    for sender in cluster.nodes[::3]:
        assert sender.call("SPUBLISH", "{b}news", sender.id) == 1
        assert [listener.read().value[2].value for listener in listeners[::3]] == [sender.id.encode()] * 2
    time.sleep(0.2)
    assert [listener.call("PING").value for listener in listeners] == [b"PONG"] * 6


def test_a_bad_message_closes_only_its_own_link(start_cluster):
    cluster = start_cluster("sardine", "--cluster-node-timeout", "30000")
    node = cluster.nodes[0]
    wait_until(lambda: len(node.call("CLUSTER", "LINKS")) == 4)
    links = [link[:6] for link in node.call("CLUSTER", "LINKS")]
    start = b"RCmb%b\0\1\0\0\0\0\0\0"
    sizes = [size.to_bytes(4, "big") for size in (0, 20, 2256, 2**32 - 1)]
    for message in b"GET / HTTP/1.1\r\n\r\n", *((start % size).ljust(3000, b"\xff") for size in sizes):
        with connect(node.bus_port) as link:
            link.sendall(message)
            assert link.recv(100) == b""
    assert [link[:6] for link in node.call("CLUSTER", "LINKS")] == links and node.is_up()


def test_the_bus_listens_only_where_bind_says(start_node):
    node = start_node()
    with pytest.raises(ConnectionRefusedError):
        connect(("127.0.0.2", node.bus_port))
    assert node.call("CONFIG", "SET", "bind", "127.0.0.2") == b"OK"
    assert exchange(("127.0.0.2", node.bus_port), b"") == b""
    with pytest.raises(ConnectionRefusedError):
        connect(node.bus_port)


def test_starts_that_are_refused(start_node, tmp_path):
    def failure(*options):
        return failure_to_start(tmp_path, "--cluster-enabled", "yes", "--cluster-port", str(free_port()), *options)

    node = start_node(folder=tmp_path)
    assert "another server is using" in failure("--dbfilename", "other.rdb", "--appendonly", "no")
    node.kill()
    assert "CLUSTER REPLICATE" in failure("--replicaof", "127.0.0.1", "1")
    assert "cluster-port" in failure("--port", "60001", "--cluster-port", "0")
    path = tmp_path / "nodes.conf"
    damaged = "\n" + path.read_text().replace("0-16383", "0-16x83")
    path.write_text(damaged)
    assert "nodes.conf, line 2: a slot is not a number" in failure()
    assert path.read_text() == damaged


def test_a_replica_restarts_from_its_rewritten_config_without_a_snapshot(start_cluster, tmp_path):
    cluster = start_cluster("sardine")
    primary, path = cluster.primaries[0], tmp_path / "sardine.conf"
    path.write_text("databases 16\n")
    replica = cluster.add_replica(primary, f"{primary.program} {path}", "--appendonly", "yes")
    primary.call("SET", "b", 1)
    wait_until(lambda: replica.is_in_sync_with(primary) and replica.info()["aof_rewrite_in_progress"] == "0")
    assert replica.call("CONFIG", "REWRITE") == b"OK"
    assert "replicaof" not in path.read_text() and "databases 16" in path.read_text()
    replica.process.terminate()
    replica.process.wait()
    primary.call("SET", "f", 1)
    replica = cluster.restart(replica, "--appendonly", "yes")
    wait_until(lambda: replica.is_in_sync_with(primary))
    assert (replica.call("DBSIZE"), primary.info()["sync_full"]) == (2, "1")


@pytest.mark.parametrize("source, seen_as", [("127.0.0.2", "127.0.0.2"), ("::1", "127.0.0.1")])
def test_a_node_is_known_by_its_source_address_if_it_can_use_it(start_node, source, seen_as):
    met, newcomer = start_node(), start_node("--bind-source-addr", source)
    newcomer.call("CONFIG", "SET", "bind", "127.0.0.1 127.0.0.2")
    newcomer.call("CLUSTER", "MEET", "127.0.0.1", met.port, met.bus_port)
    wait_until(lambda: newcomer.id in met.view())
    assert met.view()[newcomer.id][0].startswith(f"{seen_as}:{newcomer.port}@")
