"""The limit, eviction, and clients' buffers.

A sanitizer's own memory swamps any limit, so the tests that fill one need a plain build.
"""

import random
import socket
import time

import pytest
from conftest import plain_build
from contents import call_all
from harness import programs
from harness.server import ErrorReply, array, bulk
from sockets import wait_until

MB = 1 << 20
LIMIT = 24 * MB
OOM = ErrorReply("OOM command not allowed when used memory > 'maxmemory'.")


def write(server, prefix, count, *options):
    """A thousand keys take about a megabyte."""
    rng = random.Random(prefix)
    return call_all(server, [["SET", f"{prefix}:{i}", rng.randbytes(1000), *options] for i in range(count)])


def surviving(server, prefix, count):
    return sum(reply != -2 for reply in call_all(server, [["TTL", f"{prefix}:{i}"] for i in range(count)])) / count


def test_the_default_is_a_share_of_the_machine(start_sardine):
    info = start_sardine().info()
    assert 0 < int(info["maxmemory"]) <= 0.75 * int(info["total_system_memory"])
    assert info["maxmemory_policy"] == "noeviction"
    assert start_sardine("--maxmemory", "0").info()["maxmemory"] == "0"


def test_over_the_limit_only_what_adds_data_is_refused(sardine):
    sardine.call("MSET", "a", "1", "b", "2")
    aborted = f"EXECABORT Transaction discarded because of: {OOM}"
    for queued, reply in ((["GET", "a"], [b"1"]), (["INCR", "a"], aborted)):
        sardine.call("CONFIG", "SET", "maxmemory", 0)
        call_all(sardine, [["MULTI"], queued])
        with socket.create_connection(("127.0.0.1", sardine.port)) as other:
            other.sendall(b"CONFIG SET maxmemory 1\r\n")
            assert other.recv(5) == b"+OK\r\n"
        assert sardine.call("EXEC") == reply
    commands = [["APPEND", "a", "x"], ["SADD", "s", 1], ["GET", "a"], ["EXPIRE", "a", 100], ["DEL", "b"], ["DBSIZE"]]
    assert call_all(sardine, commands) == [OOM, OOM, b"1", 1, 1, 1]


@plain_build
def test_noeviction_fills_the_limit_and_deleting_makes_room(start_sardine):
    server = start_sardine("--maxmemory", str(LIMIT))
    room_for_keys = (LIMIT - server.resident_bytes()) / 1000
    replies = write(server, "k", 30_000)
    assert set(replies) == {b"OK", OOM} and server.call("DBSIZE") == replies.count(b"OK") > 0.8 * room_for_keys > 13_000
    assert server.peak_resident_bytes() < 1.05 * LIMIT
    call_all(server, [["DEL", f"k:{i}"] for i in range(0, 4000, 2)])
    assert set(write(server, "more", 1000)) == {b"OK"}


@plain_build
@pytest.mark.parametrize("policy", ["allkeys-lru", "allkeys-lfu", "allkeys-random", "volatile-lru", "volatile-lfu"])
def test_eviction_keeps_the_limit_and_the_keys_in_use(start_sardine, policy):
    server = start_sardine("--maxmemory", str(LIMIT))
    write(server, "lasting", 1000)
    server.call("CONFIG", "SET", "maxmemory-policy", policy)
    write(server, "hot", 1000, "EX", 1000)
    for batch in range(20):
        call_all(server, [["GET", f"hot:{i}"] for i in range(1000)])
        assert set(write(server, f"cold{batch}", 3000, "EX", 1000)) == {b"OK"}
    assert server.peak_resident_bytes() < 1.05 * LIMIT
    assert int(server.info()["evicted_keys"]) == 62_000 - server.call("DBSIZE")
    hot, lasting = surviving(server, "hot", 1000), surviving(server, "lasting", 1000)
    assert hot < 0.3 if policy.endswith("random") else hot > 0.97, hot
    assert lasting == 1 if "volatile" in policy else lasting < 0.3, lasting


@plain_build
@pytest.mark.parametrize("policy", ["volatile-ttl", "volatile-random"])
def test_volatile_policies_stop_at_keys_without_a_deadline(start_sardine, policy):
    server = start_sardine("--maxmemory", str(LIMIT), "--maxmemory-policy", policy)
    write(server, "late", 6000, "EX", 9000)
    write(server, "soon", 6000, "EX", 1000)
    write(server, "lasting", 8000)
    assert surviving(server, "soon", 6000) < 0.9
    assert (surviving(server, "late", 6000) > 0.93) == (policy == "volatile-ttl")
    assert write(server, "more", 15_000)[-1] == OOM
    assert surviving(server, "lasting", 8000) == 1 and "expires=0" in server.info()["db0"]


@plain_build
def test_lowering_the_limit_evicts_and_a_hopeless_write_does_not(start_sardine):
    server = start_sardine("--maxmemory-policy", "allkeys-random")
    write(server, "k", 40_000)
    server.call("CONFIG", "SET", "maxmemory", LIMIT)
    wait_until(lambda: server.resident_bytes() < LIMIT)
    # Eviction goes on for a while under the limit, to leave the clients their share.
    keys = None
    while keys != (keys := server.call("DBSIZE")):
        time.sleep(0.2)
    assert server.call("SET", "huge", bytes(LIMIT)) == OOM
    assert server.call("DBSIZE") > 0.95 * keys > 10_000


def test_frequency_rises_with_use(start_sardine):
    server = start_sardine("--maxmemory-policy", "allkeys-lfu")
    call_all(server, [["SET", "rare", 1], *[["INCR", "common"]] * 500])
    assert server.call("OBJECT", "FREQ", "common") > 15 > server.call("OBJECT", "FREQ", "rare")


def start_with_a_small_share(start_sardine):
    """Returns a server that holds data, and whose clients have 750 KB between them."""
    server = start_sardine()
    server.call("SETBIT", "sparse", 40 * 8 * MB - 1, 1)
    call_all(server, [["SET", f"{'long-name' * 20}:{i}", i] for i in range(60_000)])
    server.call("CONFIG", "SET", "maxmemory", LIMIT)
    return server


def expect_within_limit(server):
    assert programs.BUILD.name != "release" or server.peak_resident_bytes() < LIMIT
    wait_until(lambda: server.info()["mem_clients_spilled"] == "0")


def test_huge_replies_go_through_a_file(start_sardine):
    server = start_with_a_small_share(start_sardine)
    assert server.call("GET", "sparse") == bytes(40 * MB - 1) + b"\1"
    assert len(set(server.call("KEYS", "*"))) == 60_001
    expect_within_limit(server)


def test_a_pipeline_sent_whole_before_any_reading_goes_through_a_file(start_sardine):
    server = start_with_a_small_share(start_sardine)
    words = [b"%d" % i * 2000 for i in range(8000)]
    with socket.create_connection(("127.0.0.1", server.port)) as client:
        client.sendall(b"".join(array(["ECHO", word]) for word in words))
        assert int(server.info()["mem_clients_spilled"]) > 20 * MB
        expected = b"".join(map(bulk, words))
        assert client.makefile("rb").read(len(expected)) == expected
    expect_within_limit(server)


def test_with_nowhere_to_spill_only_that_client_is_closed(start_sardine, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "missing"))
    server = start_with_a_small_share(start_sardine)
    with socket.create_connection(("127.0.0.1", server.port)) as client:
        client.sendall(b"KEYS *\r\n")
        assert client.recv(1) == b""
    assert server.call("DBSIZE") == 60_001
