"""The gateway with long strings, and with backends that are full, sick, restricted or behind Sentinels."""

import os
import random
import signal

import pytest
from conftest import program_of, stop_cleanly
from contents import call_all, write_all
from exact_client import ExactClient
from harness import programs
from harness.backends import Gateway, url_of
from harness.certificates import make_certificate
from harness.cluster import SLOTS, Node
from harness.server import Server, array, free_port
from sockets import connect, wait_until
from test_gateway import assert_devices, keys_of_one_tag, run_gateway, write_devices
from test_gateway_cluster import slot_of
from test_gateway_safety import WIDE


@pytest.fixture
def backend(start_peer):
    return start_peer("debian")


@pytest.mark.parametrize("options", [[], ["--pack", "[cdk]*"]])
@pytest.mark.parametrize("policy", ["volatile-lru", "volatile-ttl"])
def test_a_full_cache_evicts_only_entries_with_ttls(start_peer, start_gateway, policy, options):
    backend = start_peer("debian", "--maxmemory", "4mb", "--maxmemory-policy", policy)
    gateway, draw = start_gateway(backend, *options), random.Random(1)
    write_devices(gateway, range(600))
    # Every run of neighbours has a permanent member, so the backend cannot evict it by itself.
    lasting = [f"cache:{i}" for i in range(0, 20_000, 100)] + ["kept"]
    write_all(gateway, (("SET", key, key) for key in lasting))
    values = {f"cache:{i}": draw.randbytes(draw.choice([100, 100, 1000])) for i in range(1, 24_000) if i % 100}
    write_all(gateway, (("SET", key, value, "EX", 3600) for key, value in values.items()))
    found = dict(zip(values, call_all(gateway, (("GET", key) for key in values))))
    assert all(value in (None, values[key]) for key, value in found.items())
    assert 1000 < sum(value is not None for value in found.values()) < len(values) * 0.8
    assert gateway.call("MGET", *lasting) == [key.encode() for key in lasting]
    assert_devices(gateway, range(600))


def test_a_bucket_outlives_each_of_its_entries(start_peer, start_gateway):
    backend = start_peer("debian", "--maxmemory", "1gb", "--maxmemory-policy", "volatile-lru")
    gateway = start_gateway(backend)
    write_all(gateway, (("SET", f"u:{i}", i, "PX", 1500) for i in range(300)))
    write_all(gateway, [("HSET", "wide", *WIDE), ("PEXPIRE", "wide", 1500), ("SET", "long", "x" * 200_000, "PX", 1500)])
    assert "expires=0" not in backend.info()["db0"]
    write_all(
        gateway,
        [("PERSIST", "u:5"), ("EXPIRE", "u:105", 900), ("SET", "u:205", 1), ("PERSIST", "wide"), ("PERSIST", "long")],
    )
    wait_until(lambda: gateway.call("DBSIZE") <= 5)
    assert sorted(gateway.call("KEYS", "*")) == [b"long", b"u:105", b"u:205", b"u:5", b"wide"]


def traffic_of(server):
    return int(server.info()["total_net_input_bytes"]) + int(server.info()["total_net_output_bytes"])


def test_small_commands_on_a_long_string_move_little(backend, start_gateway, reference):
    gateway, value = start_gateway(backend), os.urandom(8_000_000)
    commands = [
        ("GETBIT", "s", 9), ("SETBIT", "s", 9, 1), ("EXPIREAT", "s", 4_000_000_000), ("STRLEN", "s"),
        ("APPEND", "s", "end"), ("TYPE", "s"),
        ("GETRANGE", "s", -9, -1), ("SETRANGE", "s", 65_470, "across"), ("BITCOUNT", "s", 70, 9000, "BIT"),
        ("BITFIELD", "s", "INCRBY", "u9", "#70000", 5), ("BITPOS", "s", 1, 100, 200), ("SET", "s", 1, "NX"),
        ("RENAME", "s", "t"), ("COPY", "t", "s"), ("DEL", "t"), ("HGET", "s", "f"), ("EXPIRETIME", "s"),
    ]  # fmt: skip
    for server in gateway, reference:
        server.call("SET", "s", value)
    before = traffic_of(backend)
    assert call_all(gateway, commands) == call_all(reference, commands)
    assert traffic_of(backend) - before < len(value) / 5 and gateway.call("GET", "s") == reference.call("GET", "s")


@pytest.mark.parametrize("options", [[], ["--pack", "[ab]"]])
def test_random_commands_on_long_strings(backend, start_gateway, reference, options):
    draw = random.Random(1)

    def place():
        return draw.choice([draw.randrange(500_000), draw.randint(1, 6) * 65_472 + draw.randint(-5, 5), -1, 0, "x"])

    def near(start):
        return start + draw.randint(-3, 300) if isinstance(start, int) else -draw.randrange(200)

    def bit():
        return draw.randrange(4_000_000)

    def unit():
        return draw.choice([[], ["BIT"], ["BYTE"]])

    makers = [
        lambda key: ("SET", key, draw.choice([draw.randbytes(200_000), bytes(140_000), b"\xff" * 300_000, "short"])),
        lambda key: ("SETRANGE", key, place(), draw.randbytes(draw.choice([0, 1, 20, 70_000]))),
        lambda key: ("GETRANGE", key, at := place(), near(at)), lambda key: ("APPEND", key, draw.randbytes(50)),
        lambda key: ("SETBIT", key, bit(), draw.randrange(3)), lambda key: ("GETBIT", key, bit()),
        lambda key: ("BITCOUNT", key, at := place(), near(at), *unit()), lambda key: ("STRLEN", key),
        lambda key: ("BITPOS", key, draw.randrange(2), *draw.choice([[at := place()], [at, near(at), *unit()]])),
        lambda key: ("BITFIELD", key, "SET", "i64", bit(), -2, "OVERFLOW", "FAIL", "INCRBY", "u3", f"#{place()}", 9),
        lambda key: (draw.choice(["RENAME", "COPY"]), key, draw.choice("abc")),
        lambda key: ("BITOP", "XOR", key, "a", "b"),
        lambda key: ("EVAL", "return redis.call('append', KEYS[1], 'x')", 1, key), lambda key: ("BITCOUNT", key),
    ]  # fmt: skip
    commands = [draw.choice(makers)(draw.choice("abc")) for _ in range(500)] + [("MGET", *"abc"), ("DEL", *"abc")]
    with ExactClient(start_gateway(backend, *options).port) as ours, ExactClient(reference.port) as theirs:
        for command in commands:
            assert ours.call(*command) == theirs.call(*command), f"{command!r:.200}"
    assert backend.call("KEYS", "sardine:{*}t*") == []


class LoggingGateway(Gateway):
    def _launch(self, command, options):
        self.log = f"{self.folder}/log"
        return ["sh", "-c", 'exec "$@" >"$0"', self.log, *super()._launch(command, options)]

    def has_logged(self, text):
        with open(self.log) as log:
            return text in log.read()


@pytest.mark.parametrize("options", [[], ["--pack", "*-*"]])
def test_a_frozen_shard_holds_only_its_own_requests(start_cluster, options):
    cluster = start_cluster("debian", "--cluster-require-full-coverage", "no")
    frozen = slot_of(cluster, 0)[1]
    tag = next(tag for tag in range(1, 99) if slot_of(cluster, tag)[1] is not frozen)
    held, free = keys_of_one_tag(1)[0], keys_of_one_tag(1, tag)[0]
    with LoggingGateway(url_of(cluster.primaries[0]), *options) as gateway, connect(gateway.port) as unlucky:
        gateway.call("MSET", held, 1, free, 0)
        frozen.process.send_signal(signal.SIGSTOP)
        unlucky.sendall(array(["GET", held]))
        wait_until(lambda: gateway.has_logged(f"node {frozen.address} are held"))
        assert [gateway.call("INCR", free) for _ in range(50)] == list(range(1, 51))
        assert gateway.info()["backend_silent_primaries"] == "1"
        frozen.process.send_signal(signal.SIGCONT)
        assert unlucky.recv(100) == b"$1\r\n1\r\n"
        wait_until(lambda: gateway.has_logged("answers again"))
        stop_cleanly(gateway)


class Sentinel(Server):
    def __init__(self, primary, *lines):
        self._lines = [
            f"sentinel monitor cache 127.0.0.1 {primary.port} 1",
            "sentinel down-after-milliseconds cache 1000",
            *lines,
        ]
        super().__init__(program_of("debian"))

    def _launch(self, command, options):
        with open(f"{self.folder}/sentinel.conf", "w") as config:
            config.write("\n".join(self._lines) + "\n")
        return super()._launch(f"{command} {config.name}", ["--sentinel"])


def test_sentinels_lead_to_the_new_primary(start_peer, start_gateway):
    primary = start_peer("debian", "--repl-diskless-sync-delay", "0")
    replica = start_peer("debian", "--replicaof", "127.0.0.1", str(primary.port))
    wait_until(lambda: replica.info()["master_link_status"] == "up")
    with Sentinel(primary) as sentinel:
        place = f"127.0.0.1:{sentinel.port}"
        assert "redis+sentinel://" in run_gateway(f"redis://{place}") and "other" in run_gateway(
            f"redis+sentinel://{place}/other"
        )
        gateway = start_gateway(f"redis+sentinel://127.0.0.1:{free_port()},{place}/cache", "--pack", "p:*")
        assert call_all(gateway, [("INCR", "p:n"), ("RPUSH", "list", 1), ("WAIT", 1, 0)]) == [1, 1, 1]
        wait_until(lambda: b"ok" in (sentinel.call("SENTINEL", "REPLICAS", "cache") or [[]])[0])
        primary.kill()
        assert gateway.call("GET", "p:n") == b"1"
        assert call_all(gateway, [("INCR", "p:n"), ("RPUSH", "list", 1)]) == [2, 2]


def test_info_has_the_backends_memory_and_the_gateways_own_work(start_peer, start_gateway):
    backend = start_peer("debian", "--maxmemory", "1gb", "--maxmemory-policy", "volatile-lfu")
    gateway = start_gateway(backend)
    call_all(
        gateway, [("SET", "a", "x" * 1000), ("GET", "a"), ("GET", "b"), ("INCR", "a"), ("GET",), ("HGET", "a", "f")]
    )
    info = gateway.fields("INFO", "all")
    assert (info["maxmemory"], info["maxmemory_policy"]) == (str(1 << 30), "volatile-lfu") and int(
        info["used_memory"]
    ) > 500_000
    assert info["cmdstat_get"].startswith("calls=2,") and info["cmdstat_get"].endswith(
        "rejected_calls=1,failed_calls=0"
    )
    assert info["cmdstat_incr"].endswith("failed_calls=1") and "cmdstat_evalsha" not in info
    assert (info["errorstat_ERR"], info["errorstat_WRONGTYPE"]) == ("count=2", "count=1")
    assert float(info["latency_percentiles_usec_set"].split(",")[0].removeprefix("p50=")) > 0
    assert list(gateway.fields("INFO", "clients")) == ["connected_clients"]


def documented_commands():
    manual = (programs.ROOT / "docs" / "packing.md").read_text()
    block = manual.partition("### What the backend must allow")[2].split("\n\n    ")[1].partition("\n\n")[0]
    return [word for word in block.split() if word.startswith("+")]


def test_the_documented_commands_are_enough(backend, start_gateway, reference):
    backend.call("ACL", "SETUSER", "app", "on", ">secret", "~sardine:*", *documented_commands())
    write_all(backend, [("CONFIG", "SET", "maxmemory", "1gb"), ("CONFIG", "SET", "maxmemory-policy", "volatile-lru")])
    gateway = start_gateway(f"redis://app:secret@127.0.0.1:{backend.port}", "--namespace", "sardine")
    write_devices(gateway, range(600))
    commands = [
        ("HSET", "wide", *WIDE), ("HINCRBY", "wide", "f1", 1), ("HSTRLEN", "wide", "f1"), ("HEXISTS", "wide", "f1"),
        ("HMSET", "wide", "a", 1), ("HINCRBYFLOAT", "wide", "a", 1), ("COPY", "wide", "copy"), ("EXPIRE", "copy", 900),
        ("RENAME", "copy", "other"), ("SET", "long", "x" * 300_000, "EX", 900), ("APPEND", "long", 1),
        ("WATCH", "long"), ("MULTI",), ("PERSIST", "long"), ("EXEC",), ("MGET", "a", "b"),
        ("SCRIPT", "LOAD", "return 1"), ("DEL", "wide"),
    ]  # fmt: skip
    assert call_all(gateway, commands) == call_all(reference, commands)
    assert gateway.call("FLUSHALL") == b"OK" and backend.call("ACL", "LOG") == []


def test_refused_commands_are_named_at_the_start(start_peer):
    backend = start_peer("debian", "--rename-command", "UNLINK", "")
    url = f"redis://app:secret@127.0.0.1:{backend.port}"
    backend.call("ACL", "SETUSER", "app", "on", ">secret", "~*", "+@all", "-hsetnx", "-script|load", "-scan")
    assert "does not allow HSETNX, SCRIPT LOAD, UNLINK, SCAN," in run_gateway(url, "--pack", "*")
    backend.call("ACL", "SETUSER", "app", "-@scripting")
    assert "does not allow EVAL" in run_gateway(url) and backend.call("DBSIZE") == 0


def test_a_tls_cluster_that_announces_addresses_is_checked_by_its_name(tmp_path, start_gateway):
    make_certificate(tmp_path, "node", "DNS:localhost")
    certificate, port = str(tmp_path / "node.crt"), free_port()
    tls = ["--tls-port", str(port), "--tls-cert-file", certificate, "--tls-key-file", str(tmp_path / "node.key")]
    tls += ["--tls-ca-cert-file", certificate, "--tls-auth-clients", "no", "--tls-cluster", "yes"]
    with Node(program_of("debian"), *tls, "--cluster-announce-ip", "127.0.0.1") as node:
        node.call("CLUSTER", "ADDSLOTSRANGE", 0, SLOTS - 1)
        wait_until(node.is_up)
        assert start_gateway(f"rediss://localhost:{port}", "--cacert", certificate).call("INCR", "n") == 1
        assert "mismatch" in run_gateway(f"rediss://127.0.0.1:{port}", "--cacert", certificate)
