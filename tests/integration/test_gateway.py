"""The gateway, in front of one server."""

import itertools
import os
import random
import re
import subprocess
import threading
import time
import uuid
import zlib
from pathlib import Path

import pytest
from contents import call_all, pairs, write_all
from exact_client import ExactClient
from harness import programs
from harness.backends import url_of
from harness.server import array, free_port
from random_commands import bitmaps, expiry, hashes, keys, strings
from random_commands.draw import Draw
from sockets import exchange, is_listening, wait_until
from test_against_redis import COMMANDS, SEED, Comparison, random_commands

OTHER_COMMANDS = {"SELECT", "SWAPDB", "MOVE", "CONFIG"}


def is_for_the_gateway(command):
    words = [str(word).upper() for word in command.words]
    return words[0] not in OTHER_COMMANDS and not (words[0] == "COPY" and "DB" in words)


def compare_with_redis(gateway, reference, protocol):
    draw = Draw(f"{SEED} gateway {protocol}")
    families = [module.family for module in (strings, bitmaps, hashes, keys, expiry)]
    commands = filter(is_for_the_gateway, random_commands(draw, families, min(reference.version, (7, 3))))
    commands = itertools.islice(commands, COMMANDS // 2)
    with ExactClient(gateway.port, protocol) as ours, ExactClient(reference.port, protocol) as theirs:
        comparison = Comparison(ours, theirs)
        while batch := list(itertools.islice(commands, draw.randint(1, 300))):
            comparison.run(batch)
        assert comparison.compare_database(0) > 0


def assert_buckets_are_listpacks(backend):
    """Returns how many there are."""
    buckets = [key for key in backend.call("KEYS", "*") if re.fullmatch(rb"sardine:\{\d+\}(r.*|[0-3]*)", key, re.S)]
    encodings = call_all(backend, (("OBJECT", "ENCODING", key) for key in buckets))
    assert set(encodings) <= {b"listpack", b"int", b"embstr"}
    return encodings.count(b"listpack")


def scan_all(server, *options):
    cursor, found = 0, []
    while cursor != b"0":
        cursor, page = server.call("SCAN", cursor, *options)
        found += page
    return found


def device(i):
    draw = random.Random(i)
    about = " ".join(draw.choices(["travel", "music", "cars", "food", "games", "pets"], k=draw.randint(3, 30)))
    return {b"id": b"%d" % i, b"os": draw.choice([b"ios", b"android"]), b"muid": draw.randbytes(16).hex().encode(),
            b"about": about.encode(), b"seen": b"2024-05-%02d 10:11:12" % draw.randint(1, 28)}  # fmt: skip


def write_devices(server, ids):
    write_all(server, (("HSET", f"device:{i}", *itertools.chain(*device(i).items())) for i in ids))


def assert_devices(server, ids):
    assert [pairs(reply) for reply in call_all(server, (("HGETALL", f"device:{i}") for i in ids))] == [
        device(i) for i in ids
    ]


@pytest.fixture
def backend(start_peer):
    return start_peer("debian", "--rename-command", "CONFIG", "")


@pytest.fixture
def gateway(start_gateway, backend):
    return start_gateway(backend)


@pytest.mark.parametrize("protocol", [2, 3])
def test_random_commands_through_the_gateway(gateway, backend, reference, protocol):
    compare_with_redis(gateway, reference, protocol)
    assert assert_buckets_are_listpacks(backend) > 0
    assert gateway.call("FLUSHALL") == b"OK"
    assert [key for key in backend.call("KEYS", "*") if not re.search(rb"\}([0-3]*|[vc]|m\w{8})$", key)] == []


@pytest.mark.parametrize("entry_limit", ["128", "512"])
def test_it_grows_and_stays_packed(start_peer, start_gateway, peer_name, entry_limit):
    backend = start_peer(peer_name, "--hash-max-listpack-entries", entry_limit)
    first, second = start_gateway(backend), start_gateway(backend)
    draw = random.Random(1)
    expected = {
        f"u:{i}".encode(): draw.choice([b"v:%d" % i] * 30 + [b"v:", b"7", b"v:x1", b"", b"\xff"]) for i in range(3000)
    }
    expected |= {key: draw.randbytes(draw.choice([3, 70, 250, 300])) for key in keys_of_one_tag(1500)}
    write_all(first, (("SET", key, value) for key, value in expected.items()))
    write_devices(second, range(3000))
    for gateway in first, second:
        assert call_all(gateway, (("GET", key) for key in expected)) == list(expected.values())
        assert_devices(gateway, range(3000))
    assert sorted(scan_all(first, "TYPE", "string", "COUNT", 500)) == sorted(expected)
    assert assert_buckets_are_listpacks(backend) > 60 and backend.call("TYPE", "sardine:{0}") == b"string"
    if entry_limit == "512":
        runs = backend.call("KEYS", "sardine:{*}r*")
        assert 60 <= len(runs) <= 62 and sum(
            backend.call("MEMORY", "USAGE", run, "SAMPLES", 0) for run in runs
        ) < 3000 * (9 + 80)


def keys_of_one_tag(count, tag=0):
    """UUIDs that all fall in one of the 4,096 trees, so that a few are enough to split its leaves."""
    draw, uuid_piece = random.Random(tag), b"\x30"

    def sealed(head, twist):
        """Bytes that end with their own CRC all have one CRC, which the twist then picks."""
        return head + (zlib.crc32(uuid_piece + head) ^ twist).to_bytes(4, "little")

    # The first band of tags is 869 wide, and gets the CRCs that 8 divides.
    twist = next(n for n in itertools.count() if zlib.crc32(uuid_piece + sealed(bytes(12), n)) % (8 * 869) == 8 * tag)
    return [str(uuid.UUID(bytes=sealed(b"\xaa" + draw.randbytes(11), twist))).encode() for _ in range(count)]


def test_scan_sees_every_key_while_buckets_split(gateway):
    lasting, added = keys_of_one_tag(3000)[:100], iter(keys_of_one_tag(3000)[100:])
    write_all(
        gateway, (("SET", key, 1) for key in lasting + [b"long" * 100] + [b"u:%d" % i for i in range(0, 900, 10)])
    )
    cursor, found = 0, set()
    while cursor != b"0":
        write_all(gateway, (("SET", key, 1) for key in itertools.islice(added, 40)))
        write_all(gateway, (("SET", b"u:%d" % random.randrange(900), 1) for _ in range(30)))
        cursor, page = gateway.call("SCAN", cursor, "COUNT", 5)
        found |= set(page)
    assert found >= {*lasting, b"long" * 100, *(b"u:%d" % i for i in range(0, 900, 10))}


@pytest.mark.parametrize("protocol", [2, 3])
def test_a_huge_hash(gateway, backend, reference, protocol):
    key = "k" * 200 if protocol == 2 else "big"
    commands = [
        ("HSET", key, *range(20_000)), ("HSET", key, 0, "a", "new", 2**63 - 2), ("HINCRBY", key, "new", 1),
        ("HINCRBY", key, "new", 1), ("HMGET", key, 0, "none"), ("EXPIREAT", key, 4_000_000_000), ("HLEN", key),
        ("EXPIRETIME", key), ("GET", key), ("TYPE", key), ("COPY", key, "copy"),
        ("HDEL", key, "new", *range(2, 20_000, 2)), ("HGETALL", key), ("HRANDFIELD", key, -1, "WITHVALUES"),
        ("HDEL", key, 0), ("EXISTS", key), ("KEYS", "*"), ("HSET", key, 1, 2), ("TTL", key), ("HLEN", "copy"),
        ("SET", "copy", 1),
    ]  # fmt: skip
    with ExactClient(gateway.port, protocol) as ours, ExactClient(reference.port, protocol) as theirs:
        assert ours.pipeline(commands) == theirs.pipeline(commands)
    assert backend.call("KEYS", "sardine:{*}h*") == []

    gateway.call("HSET", "wide", *range(20_000))
    before = int(backend.info()["total_net_input_bytes"]) + int(backend.info()["total_net_output_bytes"])
    assert gateway.call("HSET", "wide", "one", "more") == 1
    assert (
        int(backend.info()["total_net_input_bytes"]) + int(backend.info()["total_net_output_bytes"]) - before < 50_000
    )


def test_dead_entries_vanish_and_are_swept(gateway, backend):
    values = [1, "x" * 100, os.urandom(1000)]
    write_all(gateway, (("SET", key, values[i % 3], "PX", 300) for i, key in enumerate([*range(300), "a", "b" * 300])))
    write_all(gateway, [("HSET", "big", *range(1000)), ("PEXPIRE", "big", 300), ("SET", "kept", 1, "EX", 1000)])
    time.sleep(0.31)
    assert gateway.call("MGET", 1, "a", "kept") == [None, None, b"1"] and gateway.call("KEYS", "*") == [b"kept"]
    wait_until(lambda: len([key for key in backend.call("KEYS", "*") if not re.search(rb"\}([vc]|m\w{8})$", key)]) == 1)


def test_one_counter_from_fifty_clients_through_two_gateways(start_gateway, backend):
    gateways = [start_gateway(backend), start_gateway(backend)]
    results = []

    def count(port):
        with ExactClient(port) as client:
            results.extend(client.call("INCR", "counter").value for _ in range(60))

    threads = [threading.Thread(target=count, args=(gateways[i % 2].port,)) for i in range(50)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(results) == list(range(1, 3001))


def test_gateways_agree_after_a_flush_of_the_backend(start_gateway, backend):
    first, second = start_gateway(backend), start_gateway(backend)
    names = keys_of_one_tag(600)
    for gateway in first, second:
        write_all(gateway, (("SET", key, "old") for key in names))
        write_devices(gateway, range(1000))
    backend.call("FLUSHALL")
    assert first.call("MGET", names[0], "device:1") == [None, None]
    write_all(second, (("SET", key, "new") for key in names[:10]))
    write_all(first, (("SET", key, "new") for key in names[10:20]))
    write_devices(first, range(5))
    first.kill()
    for gateway in second, start_gateway(backend):
        assert gateway.call("MGET", *names[:21]) == [b"new"] * 20 + [None] and gateway.call("DBSIZE") == 25
        assert_devices(gateway, range(5))


def run_gateway(url, *options, **environment):
    command = [programs.TOOLS, "gateway", "--backend", url, "--port", str(free_port()), *options]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, env=os.environ | environment)
    assert result.returncode == 1 and result.stderr.count("\n") == 1
    return result.stdout + result.stderr


def test_a_backend_that_could_evict_is_refused(start_peer, start_gateway):
    backend = start_peer("debian", "--maxmemory", "1gb", "--maxmemory-policy", "volatile-lru")
    gateway = start_gateway(backend)
    assert gateway.call("SET", "key", 1, "EX", 100) == b"OK"
    backend.call("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
    wait_until(lambda: "allkeys-lru" in str(gateway.call("GET", "key")))
    assert "allkeys-lru" in run_gateway(url_of(backend))
    backend.call("CONFIG", "SET", "maxmemory-policy", "noeviction")
    wait_until(lambda: gateway.call("GET", "key") == b"1")
    backend.call("SET", "sardine:{0}v", 3)
    assert "has format 3" in run_gateway(url_of(backend))


def test_damage_in_the_backend_is_an_error(start_gateway, backend):
    write_devices(start_gateway(backend), range(1000))
    gateway = start_gateway(backend)
    draw = random.Random(1)
    for run in backend.call("KEYS", "sardine:{*}r*"):
        for field, value in pairs(backend.call("HGETALL", run)).items():
            backend.call("HSET", run, field, value[: draw.randint(5, 30)] + draw.randbytes(draw.randrange(30)))
    replies = call_all(gateway, (("HGETALL", f"device:{i}") for i in range(1000)))
    assert sum("damaged" in str(reply) for reply in replies) > 500


def test_a_key_whose_model_is_lost_is_an_error_until_it_is_deleted(start_gateway, backend):
    writer = start_gateway(backend)
    write_devices(writer, range(1000))
    writer.kill()
    backend.call("DEL", *backend.call("KEYS", "sardine:{*}m*"))
    gateway = start_gateway(backend)
    assert "lost model" in gateway.call("HGETALL", "device:999")
    commands = [("DEL", "device:999"), ("UNLINK", "device:998", "device:997", "none"), ("SET", "device:996", 1)]
    assert call_all(gateway, [*commands, ("MGET", "device:999", "device:996")]) == [1, 2, b"OK", [None, b"1"]]


def test_other_commands_are_refused(gateway):
    script = "redis.call('set', 'a', 1) redis.pcall('lpush', 'b', 1)"
    for command in (
        ("LPUSH", "a", 1),
        ("CLIENT", "TRACKING", "on"),
        ("EVAL", script, 0),
        ("JSON.GET", "a"),
        ("HTTL", "a"),
    ):
        assert "not supported by the gateway" in gateway.call(*command)
    assert call_all(gateway, [("MULTI",), ("SET", "a", 1), ("LPUSH", "b", 1), ("EXEC",)])[3].startswith("EXECABORT")
    assert gateway.call("EXISTS", "a") == 0
    assert exchange(gateway.port, b"get a\r\nselect 1\r\n*x\r\nping\r\n").split(b"\r\n")[::2] == [
        b"$-1",
        b"-ERR Protocol error: invalid multibulk length",
    ]
    assert not is_listening(("127.0.0.2", gateway.port))


def test_passwords(start_peer, start_gateway, monkeypatch):
    backend = start_peer("debian")
    write_all(
        backend,
        [
            ("ACL", "SETUSER", "app", "on", ">p@ss/hunter2", "~shop:*", "+@all", "-config"),
            ("CONFIG", "SET", "requirepass", "hunter2"),
        ],
    )
    place = f"127.0.0.1:{backend.port}"
    assert "NOAUTH" in run_gateway(f"redis://{place}")
    for url, options in [
        (f"redis://:hunter2x@{place}", []),
        ("redis://:hunter2@127.0.0.1:x", []),
        (f"http://:hunter2@{place}", []),
        (f"redis://{place}", ["--requirepas", "hunter2"]),
        (f"redis://{place}", ["--port", "redis://:hunter2@x"]),
    ]:
        assert "hunter2" not in run_gateway(url, *options)

    assert start_gateway(f"redis://app:p%40ss/hunter2@{place}", "--namespace", "shop").call("SET", "a", 1) == b"OK"
    monkeypatch.setenv("SARDINE_PASSWORD", "hunter2")
    gateway = start_gateway(f"redis://{place}", "--namespace", "shop", "--requirepass", "letmein")
    assert b"letmein" not in Path(f"/proc/{gateway.process.pid}/cmdline").read_bytes()
    requests = [("GET", "a"), ("AUTH", "wrong"), ("AUTH", "letmein"), ("GET", "a")]
    assert re.fullmatch(
        rb"-NOAUTH.*\n-WRONGPASS.*\n\+OK\r\n\$1\r\n1\r\n", exchange(gateway.port, b"".join(map(array, requests)))
    )


def test_it_carries_on_after_the_backend_restarts(start_peer, start_gateway):
    backend = start_peer("debian", "--appendonly", "yes")
    gateway = start_gateway(backend)
    gateway.call("SET", "key", 1)
    backend.kill()
    assert "not available" in gateway.call("INCR", "key")
    start_peer("debian", "--appendonly", "yes", folder=backend.folder, port=backend.port)
    assert gateway.call("INCR", "key") == 2


@pytest.mark.parametrize(
    "layout, key, bucket, field",
    [
        ("segment:100", "object:1234", "object:12", "34"),
        ("segment:100", "object:2", "object:", "2"),
        ("segment:100", "object:1205", "object:12", "05"),
        ("crc32:1000", "ads:device:abc", f"ads:device:{zlib.crc32(b'abc') % 1000}", "abc"),
    ],
)
def test_open_layouts(start_gateway, backend, layout, key, bucket, field):
    gateway = start_gateway(backend, "--layout", layout)
    backend.call("HSET", "unrelated", "name", "x")
    assert gateway.call("INCRBY", key, 7) == 7 and backend.call("HGET", bucket, field) == b"7"
    assert scan_all(gateway) == [key.encode()]
    assert "no TTLs" in gateway.call("EXPIRE", key, 10) and "no TTLs" in gateway.call("SET", key, 1, "EX", 10)
    assert "a key must" in gateway.call("SET", "plain", 1) and "cannot flush" in gateway.call("FLUSHALL")
    replies = call_all(
        gateway, [("DEL", key), ("HSET", key, "a", 'say "北"\n'), ("HINCRBY", key, "n", 2), ("GET", key)]
    )
    assert replies[3] == backend.call("HGET", bucket, field) == '{"a":"say \\"北\\"\\u000a","n":"2"}'.encode()
    assert gateway.call("HGET", key, "a") == 'say "北"\n'.encode() and "UTF-8" in gateway.call(
        "HSET", key, "b", b"\xff"
    )
    assert call_all(gateway, [("SET", key, '{"n":5}'), ("HSET", key, "a", "b")])[1].startswith("WRONGTYPE")
    assert gateway.call("DEL", key) == 1 and backend.call("KEYS", "*") == [b"unrelated"]


def test_the_snappy_codec(start_gateway, backend):
    gateway = start_gateway(backend, "--layout", "segment:100", "--codec", "snappy")
    write_all(gateway, [("SET", "a:1", "abc"), ("SET", "a:2", "ab" * 300)])
    assert backend.call("HGET", "a:", 1) == b"\x03\x08abc" and backend.call("HSTRLEN", "a:", 2) < 64
    assert gateway.call("MGET", "a:1", "a:2") == [b"abc", b"ab" * 300]


def test_the_example_builds_against_the_installed_library(backend, start_gateway, tmp_path):
    if programs.BUILD.name != "release":
        pytest.skip("a sanitized library needs its own flags")
    for command in (
        ["cmake", "--install", programs.BUILD, "--prefix", tmp_path / "usr"],
        [
            "cmake",
            "-S",
            programs.ROOT / "examples",
            "-B",
            tmp_path / "build",
            "-G",
            "Ninja",
            f"-DCMAKE_PREFIX_PATH={tmp_path}/usr",
        ],
        ["cmake", "--build", tmp_path / "build"],
    ):
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    printed = subprocess.check_output([tmp_path / "build" / "pack-devices", url_of(backend)], text=True)
    assert printed == "device:42 os ios\ndevice:42 visits 294\n"
    gateway = start_gateway(backend, "--namespace", "example")
    assert (
        gateway.call("HGET", "device:1000", "visits") == b"7000" and 86_000 < gateway.call("TTL", "device:1") <= 86_400
    )
