"""The gateway loses nothing when gateways race, a backend is in trouble, or a client or an operator errs."""

import collections
import contextlib
import itertools
import os
import random
import resource
import socket
import struct
import subprocess
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import require
from contents import call_all, pairs, write_all
from exact_client import ExactClient
from harness import programs
from harness.backends import Gateway, url_of
from harness.cluster import Cluster
from harness.server import ErrorReply, array
from sockets import connect, exchange, wait_until
from test_gateway import assert_devices, keys_of_one_tag, run_gateway, write_devices
from test_gateway_cluster import other_than, slot_of
from test_load import load

WIDE = [word for i in range(200) for word in (f"f{i}", 0)]
PADDING = random.Random(0).randbytes(400).hex()


@pytest.fixture
def backend(start_peer):
    return start_peer("debian")


@pytest.fixture
def cluster():
    with Cluster(require(programs.debian_redis(), "debian")) as started:
        yield started


@pytest.fixture(params=["server", "cluster", "open server", "open cluster"])
def two_gateways(request, start_gateway):
    """An open layout has no locks, so there the guards alone must do."""
    is_cluster = request.param.endswith("cluster")
    node = request.getfixturevalue("cluster").primaries[0] if is_cluster else request.getfixturevalue("backend")
    options = ["--layout", "crc32:1000"] if request.param.startswith("open") else []
    return start_gateway(node, *options), start_gateway(node, *options)


def together(*jobs):
    with ThreadPoolExecutor(len(jobs)) as pool:
        return [future.result() for future in [pool.submit(job) for job in jobs]]


def while_writing(gateway, batches, look):
    """Calls `look` over and over while the batches are written, and once more after."""
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(lambda: [write_all(gateway, batch) for batch in batches])
        while not writing.done():
            look()
        writing.result()
    look()


def calls_of(server, command):
    stats = server.fields("INFO", "commandstats").get(f"cmdstat_{command}", "calls=0,")
    return int(stats.split(",")[0].removeprefix("calls="))


# How to add one to a value of each form, and how to count what a key holds.
TALLIES = {
    "number": (lambda key, i: ("INCR", key), lambda server, key: int(server.call("GET", key))),
    "long string": (
        lambda key, i: ("APPEND", key, PADDING),
        lambda server, key: server.call("STRLEN", key) // len(PADDING),
    ),
    "small hash": (
        lambda key, i: ("HINCRBY", key, i % 5, 1),
        lambda server, key: sum(map(int, server.call("HVALS", key))),
    ),
    "large hash": (
        lambda key, i: ("HINCRBY", key, f"{PADDING}{i % 500}", 1),
        lambda server, key: sum(map(int, server.call("HVALS", key))),
    ),
}


@pytest.mark.parametrize("form", TALLIES)
def test_renaming_a_busy_key_loses_and_repeats_no_write(two_gateways, form):
    writer, drainer = two_gateways
    add, count = TALLIES[form]
    drained, commands = [], itertools.cycle(["RENAME", "RENAMENX"])

    def drain():
        reply = drainer.call(next(commands), "hits:1", "out:2")
        if reply in (b"OK", 1):
            drained.append(count(drainer, "out:2"))
            assert drainer.call("DEL", "out:2") == 1
        else:
            assert reply == "ERR no such key" and drainer.call("EXISTS", "out:2") == 0

    while_writing(writer, [[add("hits:1", i) for i in range(at, at + 25)] for at in range(0, 5000, 25)], drain)
    assert sum(drained) == 5000


def test_getdel_and_copy_of_a_busy_key(two_gateways):
    writer, drainer = two_gateways
    taken = []

    def drain():
        if drainer.call("COPY", "hits:1", "copy:2", "REPLACE") == 1:
            taken.append(int(drainer.call("GETDEL", "hits:1")))
            assert 0 < int(drainer.call("GET", "copy:2")) <= taken[-1]

    while_writing(writer, [[("INCR", "hits:1")] * 5] * 600, drain)
    assert sum(taken) == 3000


def test_bitop_loses_no_bit_of_its_target(two_gateways):
    writer, merger = two_gateways
    merger.call("SETBIT", "other:2", 0, 1)
    batches = [[("SETBIT", "bits:1", i, 1)] for i in range(1, 1000)]
    while_writing(writer, batches, lambda: write_all(merger, [("BITOP", "OR", "bits:1", "bits:1", "other:2")]))
    assert merger.call("BITCOUNT", "bits:1") == 1000


def test_one_of_two_racers_wins(two_gateways):
    count = 300

    def race(*makers):
        jobs = [
            lambda gateway=gateway, make=make: [gateway.call(*make(i)) for i in range(count)]
            for gateway, make in zip(two_gateways, makers)
        ]
        return list(zip(*together(*jobs)))

    def values(*prefixes):
        return call_all(two_gateways[0], (("MGET", *(f"{prefix}:{i}" for prefix in prefixes)) for i in range(count)))

    replies = race(
        lambda i: ("MSETNX", f"a:{i}", 0, f"b:{i}", 0, f"c:{i}", 0), lambda i: ("MSETNX", f"d:{i}", 1, f"c:{i}", 1)
    )
    outcomes = {(1, 0): [b"0", b"0", b"0", None], (0, 1): [None, None, b"1", b"1"]}
    assert values(*"abcd") == [outcomes[pair] for pair in replies]

    write_all(two_gateways[0], (("MSET", f"e:{i}", "e", f"f:{i}", "f", f"h:{i}", "h") for i in range(count)))
    replies = race(lambda i: ("RENAMENX", f"e:{i}", f"g:{i}"), lambda i: ("RENAMENX", f"f:{i}", f"g:{i}"))
    outcomes = {(1, 0): [None, b"f", b"e"], (0, 1): [b"e", None, b"f"]}
    assert values(*"efg") == [outcomes[pair] for pair in replies]

    replies = race(lambda i: ("RENAME", f"h:{i}", f"i:{i}"), lambda i: ("RENAME", f"h:{i}", f"j:{i}"))
    outcomes = {(b"OK", "ERR no such key"): [None, b"h", None], ("ERR no such key", b"OK"): [None, None, b"h"]}
    assert values(*"hij") == [outcomes[pair] for pair in replies]


def test_a_rename_whose_target_cannot_be_written_keeps_its_source(cluster, start_gateway):
    gateway = start_gateway(cluster.primaries[0])
    _, full = slot_of(cluster, 0)
    tag = next(tag for tag in range(1, 99) if slot_of(cluster, tag)[1] is not full)
    source, target = keys_of_one_tag(1, tag)[0], keys_of_one_tag(1)[0]
    gateway.call("HSET", source, *WIDE)
    full.call("CONFIG", "SET", "maxmemory", 1)
    assert gateway.call("RENAME", source, target).startswith("OOM")
    assert call_all(gateway, [("HLEN", source), ("EXISTS", target), ("HSET", source, "new", 1)]) == [200, 0, 1]


def test_a_lock_that_its_holder_left_behind_lapses(backend, start_gateway):
    gateway = start_gateway(backend)
    backend.call("SET", "sardine:{0}l", "dead", "PX", 300)
    assert gateway.call("INCR", "counter") == 1 and backend.call("EXISTS", "sardine:{0}l") == 0


def test_several_keys_and_large_rows_in_a_slot_that_is_being_moved(cluster, start_gateway):
    gateway = start_gateway(cluster.primaries[0])
    row, one, two = keys_of_one_tag(3)
    write_all(gateway, [("HSET", row, *WIDE), ("SET", one, 1)])
    slot, source = slot_of(cluster, 0)
    cluster.open_slot(slot, source, other_than(cluster, source))
    for turn in range(1, 4):
        commands = [("HINCRBY", row, "f0", 1), ("EXPIRE", row, 900), ("HGET", row, "f0"), ("RENAME", one, two)]
        commands += [("INCR", two), ("GET", one), ("RENAMENX", two, one)]
        assert call_all(gateway, commands) == [turn, 1, b"%d" % turn, b"OK", turn + 1, None, 1]
        cluster.move_keys(slot, source, other_than(cluster, source), 1)


# How to make a key show the number n, and the command that reads it back.
MARKS = {
    "set": (lambda key, n: ("SET", key, n), lambda key: ("GET", key)),
    "incr": (lambda key, n: ("INCR", key), lambda key: ("GET", key)),
    "long": (lambda key, n: ("SET", key, f"{n} {PADDING}"), lambda key: ("GET", key)),
    "hash": (lambda key, n: ("HSET", key, "f0", n), lambda key: ("HGET", key, "f0")),
    "wide": (lambda key, n: ("HINCRBY", key, "f0", 1), lambda key: ("HGET", key, "f0")),
    "mset": (lambda key, n: ("MSET", "spare:1", n, key, n), lambda key: ("GET", key)),
}
CHAIN = ["wide", "set", "incr", "long", "hash", "mset", "wide", "incr", "set"]


def chain_writes(gateway, turns, depth):
    """Each turn raises the keys' numbers by one, from the first key to the last."""
    write_all(gateway, (("HSET", f"{form}:{i}", *WIDE) for i, form in enumerate(CHAIN) if form == "wide"))
    writes = [MARKS[form][0](f"{form}:{i}", n) for n in range(1, turns + 1) for i, form in enumerate(CHAIN)]
    return [writes[at : at + depth] for at in range(0, len(writes), depth)]


CHAIN_READS = [MARKS[form][1](f"{form}:{i}") for i, form in enumerate(CHAIN)][::-1]


def assert_rising(replies):
    numbers = [int(reply.split()[0]) if reply else 0 for reply in replies]
    assert numbers == sorted(numbers)


@pytest.mark.parametrize("depth", [4, 50])
def test_writes_become_visible_in_the_order_sent(two_gateways, depth):
    writer, reader = two_gateways

    def look():
        # This makes some of the writer's guards fail.
        assert isinstance(reader.call("HINCRBY", "hash:4", "other", 1), int)
        assert_rising([reader.call(*read) for read in CHAIN_READS])

    while_writing(writer, chain_writes(writer, 400, depth), look)
    assert reader.call("MGET", "incr:2", "incr:7") == [b"400"] * 2 and reader.call("HGET", "wide:0", "f0") == b"400"


def test_pipelined_reads_keep_their_order_on_a_single_server(backend, start_gateway):
    writer, reader = start_gateway(backend), start_gateway(backend)

    def look():
        replies = call_all(reader, CHAIN_READS * 2)
        assert_rising(replies[: len(CHAIN)])
        assert_rising(replies[len(CHAIN) :])

    while_writing(writer, chain_writes(writer, 1500, 4), look)


def test_a_read_does_not_overtake_the_write_before_it(two_gateways):
    def play(gateway, own, other):
        return [call_all(gateway, [("SET", f"{own}:{i}", 1), ("GET", f"{other}:{i}")])[1] for i in range(1000)]

    seen = together(lambda: play(two_gateways[0], "a", "b"), lambda: play(two_gateways[1], "b", "a"))
    assert (None, None) not in zip(*seen)


def test_pipelines_are_still_batched(backend, start_gateway):
    gateway = start_gateway(backend)
    write_all(gateway, (("HSET", f"wide:{i}", *WIDE) for i in range(10)))
    before = calls_of(backend, "evalsha")
    commands = [
        command
        for i in range(1000)
        for command in [("SET", f"a:{i}", i), ("INCR", f"b:{i % 300}"), ("GET", f"a:{i // 2}")]
        + [("HSET", f"wide:{i % 10}", i, i), ("EXPIRE", f"wide:{i % 10}", 900), ("HDEL", f"wide:{i % 10}", i)]
    ]
    replies = call_all(gateway, commands)
    assert replies == [reply for i in range(1000) for reply in (b"OK", 1 + i // 300, b"%d" % (i // 2), 1, 1, 1)]
    assert calls_of(backend, "evalsha") - before < len(commands) / 50


@pytest.mark.parametrize("options", [[], ["--unordered"]])
def test_long_pipelines_on_large_rows_agree_with_redis(backend, start_gateway, reference, options):
    draw = random.Random(1)
    keys = ["a", "b", "k" * 100, *keys_of_one_tag(2)]
    makers = [
        lambda key: ("HSET", key, *WIDE), lambda key: ("HDEL", key, *WIDE[::2]), lambda key: ("HLEN", key),
        lambda key: ("HDEL", key, f"f{draw.randrange(200)}"), lambda key: ("HINCRBY", key, "f1", 2**53 + 1),
        lambda key: ("HMGET", key, *(f"f{i % 300}" for i in range(1200))), lambda key: ("HSETNX", key, "f2", "x"),
        lambda key: ("EXPIREAT", key, 4_000_000_000), lambda key: ("EXPIRETIME", key), lambda key: ("GET", key),
        lambda key: ("HSET", key, *range(1201)), lambda key: ("HINCRBY", key, "f2", 1), lambda key: ("PERSIST", key),
        lambda key: draw.choice([("DEL", key), ("SET", key, 1), ("DEL", key), ("HGET", key, "none")]),
        lambda key: (draw.choice(["RENAME", "RENAMENX", "COPY"]), key, draw.choice(keys)),
        lambda key: ("COPY", key, draw.choice(keys), "REPLACE"),
    ]  # fmt: skip
    commands = [draw.choice(makers)(draw.choice(keys)) for _ in range(3000)]
    with ExactClient(start_gateway(backend, *options).port) as ours, ExactClient(reference.port) as theirs:
        assert ours.pipeline(commands) == theirs.pipeline(commands)
        ours.call("FLUSHALL")
    assert backend.call("KEYS", "sardine:{*}h*") == []


def test_one_window_may_split_and_empty_its_own_buckets(backend, start_gateway):
    gateway = start_gateway(backend)
    names = keys_of_one_tag(400) + [b"u:%d" % i for i in range(50)]
    later = [b"u:%d" % i for i in range(50, 100)]
    with ExactClient(gateway.port) as client:
        client.pipeline([("PING",)] * 3000)
        assert {reply.value for reply in client.pipeline([("INCR", key) for key in names])} == {1}
        client.pipeline([*(("DEL", key) for key in names[400:]), *(("INCR", key) for key in later)])
    assert sorted(gateway.call("KEYS", "*")) == sorted(names[:400] + later)
    assert set(gateway.call("MGET", *names[:400], *later)) == {b"1"}


def test_a_full_backend_still_reads_and_deletes_in_a_pipeline(backend, start_gateway):
    gateway = start_gateway(backend)
    write_all(gateway, [("MSET", "a", 1, "b", 2), ("HSET", "wide", *WIDE)])
    backend.call("CONFIG", "SET", "maxmemory", 1)
    replies = call_all(gateway, [("SET", "c", 3), ("GET", "a"), ("HSET", "wide", "new", 1), ("DEL", "b")])
    assert [str(reply)[:3] for reply in replies] == ["OOM", "b'1", "OOM", "1"]


def test_a_write_in_doubt_is_not_overtaken(cluster, start_gateway):
    gateway = start_gateway(cluster.primaries[0])
    _, slow = slot_of(cluster, 0)
    tag = next(tag for tag in range(1, 99) if slot_of(cluster, tag)[1] is not slow)
    data, marker = keys_of_one_tag(1)[0], keys_of_one_tag(1, tag)[0]
    gateway.call("SET", data, 0)
    slow.call("CLIENT", "PAUSE", 60_000, "WRITE")
    gateway.send(array(["SET", data, 1]) + array(["SET", marker, 1]))
    wait_until(lambda: slow.info()["blocked_clients"] == "1")
    slow.call("CLIENT", "KILL", "TYPE", "normal")
    assert "may or may not" in gateway.read_reply() and "Not run" in gateway.read_reply()
    slow.call("CLIENT", "UNPAUSE")
    assert gateway.call("GET", marker) is None


@pytest.mark.parametrize("is_pipelined", [False, True])
@pytest.mark.parametrize("end", ["EXEC", "DISCARD", "RESET"])
def test_a_transaction_that_is_refused_or_dropped_does_nothing(backend, start_gateway, end, is_pipelined):
    gateway = start_gateway(backend)
    gateway.call("SET", "balance", 100)
    commands = [("MULTI",), ("DECRBY", "balance", 30), ("MULTI",), ("DISCARD", "x"), ("RESET", "x")]
    commands += [("RENAME", "balance", "other"), ("FLUSHALL",), (end,), ("INCR", "balance")]
    replies = call_all(gateway, commands) if is_pipelined else [gateway.call(*command) for command in commands]
    assert replies[1] == b"QUEUED" and isinstance(replies[3], ErrorReply) and replies[-1] == 101


def test_a_reconnection_to_a_busy_backend_keeps_its_database(start_peer, start_gateway):
    backend = start_peer("debian", "--busy-reply-threshold", "10")
    gateway = start_gateway(url_of(backend) + "/3")
    gateway.call("SET", "counter", 1)
    write_all(backend, [("SCRIPT", "FLUSH"), ("CLIENT", "KILL", "TYPE", "normal")])
    with connect(backend.port) as busy:
        busy.sendall(array(["EVAL", "while true do end", 0]))
        wait_until(lambda: str(backend.call("PING")).startswith("BUSY"))
        # The gateway may have reconnected before the script began, so it is refused at one step or another.
        assert "BUSY" in gateway.call("INCR", "counter")
        backend.call("SCRIPT", "KILL")
    wait_until(lambda: backend.call("PING") == b"PONG")
    assert gateway.call("INCR", "counter") == 2 and backend.call("DBSIZE") == 0


@pytest.mark.parametrize("denial, named", [("-select", "SELECT"), ("off", "AUTH"), ("-script|load", "script|load")])
def test_a_refused_step_of_a_reconnection_is_an_error(backend, start_gateway, denial, named):
    rights = ("ACL", "SETUSER", "app", "on", ">secret", "~*", "+@all")
    backend.call(*rights)
    gateway = start_gateway(f"redis://app:secret@127.0.0.1:{backend.port}/3")
    gateway.call("SET", "counter", 1)
    write_all(backend, [("ACL", "SETUSER", "app", denial), ("SCRIPT", "FLUSH"), ("CLIENT", "KILL", "TYPE", "normal")])
    assert named in gateway.call("INCR", "counter")
    backend.call(*rights)
    assert gateway.call("INCR", "counter") == 2 and backend.call("DBSIZE") == 0


def test_a_write_waits_for_a_replica_to_be_promoted(start_peer, start_gateway, backend):
    gateway = start_gateway(backend)
    gateway.call("SET", "counter", 1)
    primary = start_peer("debian", "--requirepass", "unknown")
    backend.call("REPLICAOF", "127.0.0.1", primary.port)
    gateway.send(array(["INCR", "counter"]))
    wait_until(lambda: "errorstat_READONLY" in backend.fields("INFO", "errorstats"))
    backend.call("REPLICAOF", "NO", "ONE")
    assert gateway.read_reply() == 2


def test_existing_keys_are_not_shadowed(backend, start_gateway):
    backend.call("SET", "order:seq", 500)
    assert "--namespace sardine" in run_gateway(url_of(backend)) and backend.call("KEYS", "*") == [b"order:seq"]
    start_gateway(url_of(backend) + "/1")
    start_gateway(backend, "--layout", "segment:100")
    start_gateway(backend, "--namespace", "sardine").call("SET", "a", 1)
    assert start_gateway(backend).call("GET", "a") == b"1"


def test_existing_keys_are_found_without_scan(start_peer, start_gateway):
    backend = start_peer("debian", "--rename-command", "SCAN", "")
    backend.call("SET", "order:seq", 500)
    assert "other keys" in run_gateway(url_of(backend))
    start_gateway(url_of(backend) + "/1")


def test_existing_keys_are_found_on_any_primary(cluster):
    slot_of(cluster, 0)[1].call("SET", "{0}order", 500)
    assert all("other keys" in run_gateway(url_of(node)) for node in cluster.primaries)


def write_by_hand(backend, layout, prefix, ids):
    """As any program that follows the manual would."""
    scheme, n = layout.split(":")
    for name in map(str, ids):
        cut = max(0, len(name) - len(n) + 1)
        bucket, field = (zlib.crc32(name.encode()) % int(n), name) if scheme == "crc32" else (name[:cut], name[cut:])
        backend.call("HSET", f"{prefix}{bucket}", field, name)


@pytest.fixture
def rows(tmp_path):
    (tmp_path / "rows.csv").write_text("id,os\n" + "".join(f"{i},ios\n" for i in range(50)))
    return tmp_path / "rows.csv"


@pytest.mark.parametrize(
    "layout, others",
    [
        ("crc32:100", ["crc32:50", "crc32:101", "crc32:200", "crc32:1", "segment:100"]),
        ("crc32:2", ["crc32:4"]),
        ("segment:100", ["segment:10", "segment:1000"]),
    ],
)
def test_another_n_is_refused(backend, start_gateway, rows, layout, others):
    write_by_hand(backend, layout, "device:", range(0, 3000, 7))
    backend.call("HSET", "device:100000", "name", "an ordinary hash")
    before = sorted(backend.call("KEYS", "*"))
    for other in others:
        assert layout in run_gateway(url_of(backend), "--layout", other)
        assert layout in load(rows, backend, "--layout", other, status=1)
    assert sorted(backend.call("KEYS", "*")) == before
    assert start_gateway(backend, "--layout", layout).call("GET", "device:2996") == b"2996"
    load(rows, backend, "--layout", layout)


def test_another_n_is_refused_on_a_cluster(cluster, rows):
    load(rows, cluster.primaries[0], "--layout", "crc32:7")
    assert "crc32:7" in run_gateway(url_of(cluster.primaries[1]), "--layout", "crc32:8")


def test_the_n_of_a_small_table_is_noted_until_it_shows(backend, start_gateway):
    gateway = start_gateway(backend, "--layout", "crc32:1000")
    gateway.call("SET", "device:abc", 1)
    assert "crc32:1000" in run_gateway(url_of(backend), "--layout", "crc32:2000")
    write_all(gateway, (("SET", f"device:{i}", 1) for i in range(40)))
    assert backend.call("KEYS", "sardine*") == []

    gateway.call("SET", "user:abc", 1)
    backend.call("DEL", *backend.call("KEYS", "device:*"), *backend.call("KEYS", "user:*"))
    assert start_gateway(backend, "--layout", "crc32:2000").call("SET", "user:abc", 2) == b"OK"


def test_each_table_has_its_own_n(backend, start_gateway, rows):
    load(rows, backend, "--layout", "crc32:7")
    assert start_gateway(backend, "--layout", "crc32:9", "--key-prefix", "user:").call("GET", "user:1") is None
    load(rows, backend, "--layout", "crc32:9", key="user:{id}")
    gateway = start_gateway(backend, "--layout", "crc32:9")
    assert gateway.call("HGET", "user:1", "os") == b"ios"
    assert "crc32:7" in gateway.call("GET", "device:1") and "crc32:7" in gateway.call("SET", "device:1", 1)


@pytest.mark.parametrize("layout", ["crc32:100", "segment:100"])
def test_ordinary_hashes_are_not_taken_for_buckets(backend, start_gateway, layout):
    write_all(backend, (("HSET", f"user:{i}", "name", "x", "email", "y") for i in range(500)))
    write_all(backend, [("HSET", "order:1", "total", 1), ("HSET", "scores", 1001, 5, 1002, 6)])
    write_all(start_gateway(backend, "--layout", layout), [("SET", "user:99999", 1), ("SET", "order:777", 1)])


@pytest.mark.parametrize("resets", [False, True])
def test_what_a_client_sent_is_run_though_it_never_reads(backend, start_gateway, resets):
    gateway = start_gateway(backend)
    gateway.call("SET", "long", os.urandom(100_000))
    requests = (array(["GET", "long"]) + array(["INCR", "counter"])) * 400
    with connect(gateway.port) as client:
        client.sendall(requests)
        wait_until(lambda: gateway.call("GET", "counter"))
        if resets:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        else:
            client.shutdown(socket.SHUT_WR)
    wait_until(lambda: gateway.info()["connected_clients"] == "1")
    assert gateway.call("GET", "counter") == b"400"


@pytest.mark.parametrize("ending", [b"QUIT\r\n", b"*x\r\n"])
def test_nothing_is_run_for_a_client_that_the_gateway_closed(backend, start_gateway, ending):
    gateway = start_gateway(backend)
    exchange(gateway.port, b"INCR counter\r\n" + ending + b"INCR counter\r\n")
    assert gateway.call("GET", "counter") == b"1"


class LimitedGateway(Gateway):
    def __init__(self, limits, backend):
        self._limits = limits
        super().__init__(url_of(backend))

    def _launch(self, command, options):
        return ["prlimit", *self._limits, *super()._launch(command, options)]


def test_clients_cannot_take_the_descriptors_that_the_backend_needs(backend):
    with LimitedGateway(["--nofile=30"], backend) as gateway, contextlib.ExitStack() as stack:
        clients = [stack.enter_context(connect(gateway.port)) for _ in range(50)]
        for client in clients:
            client.sendall(b"PING\r\n")
        assert collections.Counter(client.recv(8) for client in clients) == {b"+PONG\r\n": 8, b"-ERR max": 42}
        backend.call("CLIENT", "KILL", "TYPE", "normal")
        assert gateway.call("INCR", "counter") == 1


def test_packing_goes_on_without_threads(backend):
    if programs.BUILD.name != "release":
        pytest.skip("a sanitizer needs more address space")
    if resource.getrlimit(resource.RLIMIT_STACK)[1] != resource.RLIM_INFINITY:
        pytest.skip("the stack's limit cannot be raised")
    # A new thread's stack is as large as the limit, and so cannot be mapped.
    limits = [f"--stack={8 << 30}", f"--as={4 << 30}"]
    with LimitedGateway(limits, backend) as gateway, tempfile.NamedTemporaryFile("w", suffix=".csv") as table:
        write_devices(gateway, range(2000))
        assert_devices(gateway, range(2000))
        assert backend.call("KEYS", "sardine:{*}m*") != []

        table.write("id,name\n" + "".join(f"{i},name number {i}\n" for i in range(10_000)))
        table.flush()
        command = [programs.TOOLS, "load", table.name, "--to", url_of(backend), "--key", "user:{id}"]
        subprocess.run(["prlimit", *limits, *command], check=True, stdout=subprocess.DEVNULL)
        assert pairs(gateway.call("HGETALL", "user:9999")) == {b"id": b"9999", b"name": b"name number 9999"}


LIBRARY_USER = """
#include <sardine/pack.h>
#include <iostream>

int main(int, char** argv) {
  try {
    sardine::pack::Store store({.url = argv[1], .layout = argv[2]});
    std::cout << std::get<std::string>(store.get(std::vector<std::string>{"device:7"})[0]->value);
  } catch (const sardine::pack::Error& error) {
    std::cout << error.what();
  }
}
"""


def test_the_library_refuses_another_n(backend, tmp_path):
    if programs.BUILD.name != "release":
        pytest.skip("a sanitized library needs its own flags")
    (tmp_path / "CMakeLists.txt").write_text((programs.ROOT / "examples" / "CMakeLists.txt").read_text())
    (tmp_path / "pack_devices.cpp").write_text(LIBRARY_USER)
    for command in (
        ["cmake", "--install", programs.BUILD, "--prefix", tmp_path / "usr"],
        ["cmake", "-S", tmp_path, "-B", tmp_path / "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={tmp_path}/usr"],
        ["cmake", "--build", tmp_path / "build"],
    ):
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    write_by_hand(backend, "crc32:100", "device:", range(100))
    program = [tmp_path / "build" / "pack-devices", url_of(backend)]
    assert subprocess.check_output([*program, "crc32:100"], text=True) == "7"
    assert "written with the layout crc32:100" in subprocess.check_output([*program, "crc32:200"], text=True)
