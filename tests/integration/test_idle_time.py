"""OBJECT IDLETIME and OBJECT FREQ: right, or an error that says how to make them so."""

import subprocess
import time

import pytest
from contents import call_all, write_all
from harness.server import ErrorReply

TRACKING = [("--track-idle-time", "yes"), ("--maxmemory-policy", "allkeys-lru")]


def idle_times(server, keys):
    return call_all(server, (("OBJECT", "IDLETIME", key) for key in keys))


def leave_half_idle(server, count):
    """Returns some keys that have been idle for two seconds, and some that were just read."""
    write_all(server, (("SET", f"key:{i}", i) for i in range(count)))
    time.sleep(2.2)
    write_all(server, (("GET", f"key:{i}") for i in range(0, count, 2)))
    return [f"key:{i}" for i in range(count - 199, count, 2)], [f"key:{i}" for i in range(count - 200, count, 2)]


@pytest.mark.parametrize("options, count", [*((options, 40_000) for options in TRACKING), ((), 500)])
def test_idle_times_are_right(start_sardine, options, count):
    server = start_sardine(*options)
    started = time.monotonic()
    idle, used = leave_half_idle(server, count)
    assert all(2 <= seconds <= time.monotonic() - started + 1 for seconds in idle_times(server, idle))
    assert max(idle_times(server, used)) < min(idle_times(server, idle))


def test_an_idle_time_that_is_not_known_is_an_error(sardine):
    idle, _ = leave_half_idle(sardine, 100_000)
    replies = idle_times(sardine, idle)
    errors = [reply for reply in replies if isinstance(reply, ErrorReply)]
    assert errors and "track-idle-time" in errors[0]
    assert all(isinstance(reply, ErrorReply) or reply >= 2 for reply in replies)


@pytest.mark.parametrize("options", [*TRACKING, ()])
def test_restore_keeps_the_idle_time(start_sardine, options):
    server = start_sardine(*options)
    server.call("SET", "key", 1)
    for seconds in (100, 10**6, 5000):
        server.call("RESTORE", seconds, 0, server.call("DUMP", "key"), "IDLETIME", seconds)
    assert idle_times(server, (100, 10**6, 5000)) == pytest.approx([100, 10**6, 5000], rel=0.2)


@pytest.mark.parametrize("writer, reader", [("sardine", "sardine"), ("sardine", "debian"), ("debian", "sardine")])
@pytest.mark.parametrize("policy, measure, value", [("allkeys-lru", "IDLETIME", 86_400), ("allkeys-lfu", "FREQ", 50)])
def test_a_dump_keeps_how_keys_were_used(start_peer, writer, reader, policy, measure, value):
    server = start_peer(writer, "--maxmemory-policy", policy)
    server.call("SET", "fresh", "text")
    write_all(server, [("RESTORE", "key", 0, server.call("DUMP", "fresh"), measure, value), ("SAVE",)])
    restarted = start_peer(reader, "--maxmemory-policy", policy, folder=server.folder)
    assert restarted.call("OBJECT", measure, "key") == pytest.approx(value, rel=0.2)
    assert restarted.call("OBJECT", measure, "fresh") < 30


def test_the_hottest_keys_are_found(start_sardine):
    server = start_sardine("--maxmemory-policy", "allkeys-lfu")
    write_all(server, (("SET", f"key:{i}", i) for i in range(2000)))
    for key, reads in (7, 20_000), (1234, 2000), (500, 200):
        write_all(server, [("GET", f"key:{key}")] * reads)
    assert "LFU" in server.call("OBJECT", "IDLETIME", "key:7")
    command = ["redis-cli", "-h", "127.0.0.1", "-p", str(server.port), "--hotkeys"]
    summary = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split("summary")[1]
    assert [line.split()[-1].strip('"') for line in summary.splitlines() if "keyname" in line][:3] == [
        "key:7",
        "key:1234",
        "key:500",
    ]
