"""maxmemory holds through a restart and a replica's sync."""

import random

import pytest
from conftest import plain_build, stop_cleanly
from contents import contents, differences, settled_contents, write_all
from sockets import wait_until
from test_maxmemory import LIMIT, MB, write
from test_maxmemory_commands import assert_peak_within, large_value
from test_replication import assert_same, catch_up, follow

pytestmark = plain_build
OPTIONS = ("--maxmemory", str(LIMIT), "--appendonly", "yes", "--auto-aof-rewrite-percentage", "0")


def copies(server):
    for kind in ("hash", "list"):
        write_all(server, large_value(kind, kind))
        write_all(server, [("COPY", kind, "backup", "REPLACE")] * 30 + [("DEL", kind)])


def appends(server):
    """The text is twice the limit, and fits only once it is coded."""
    rng = random.Random(1)
    line = '2026-05-01T10:%02d:00Z INFO request handled method=GET path=/api/v1/users status=200 took=%dms\n'
    parts = ["".join(line % (rng.randrange(60), rng.randrange(99)) for _ in range(10)) for _ in range(500)]
    for first in range(0, 54_000, 2000):
        write_all(server, (("APPEND", f"log:{i // 200}", rng.choice(parts)) for i in range(first, first + 2000)))
        wait_until(lambda: int(server.info()["used_memory"]) < 0.8 * LIMIT)


def one_large_value(server):
    write_all(server, [("SET", "blob", random.Random(1).randbytes(11 * MB))])


def evictions(server):
    server.call("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
    write(server, "k", 60_000)
    # The limit is then a little away, so that reading the contents evicts nothing.
    server.call("DEL", *(f"k:{i}" for i in range(59_000, 60_000)))


@pytest.mark.parametrize("history", [copies, appends, one_large_value, evictions])
def test_a_server_that_fitted_comes_back_whole_and_so_does_its_replica(start_sardine, history):
    server, replica = start_sardine(*OPTIONS), start_sardine(*OPTIONS)
    follow(replica, server)
    history(server)
    before = settled_contents(server)
    catch_up(replica, server)
    assert differences(before, contents(replica)) == []
    assert_peak_within(replica, LIMIT)

    policy = server.info()["maxmemory_policy"]
    server.kill()
    server = start_sardine(*OPTIONS, "--maxmemory-policy", policy, folder=server.folder, port=server.port)
    assert_peak_within(server, LIMIT)
    assert differences(before, contents(server)) == []
    catch_up(replica, server)
    assert differences(before, contents(replica)) == []
    assert_peak_within(replica, LIMIT)
    assert server.call("SET", "one more", 1) == b"OK"


@pytest.mark.parametrize("is_attached_first", [True, False])
def test_a_replica_that_is_too_small_says_so_and_evicts_nothing(start_sardine, is_attached_first):
    primary, replica = start_sardine(), start_sardine(*OPTIONS, "--maxmemory-policy", "allkeys-lru")
    if is_attached_first:
        follow(replica, primary)
    write(primary, "k", 40_000)
    if not is_attached_first:
        follow(replica, primary, wait=False)
    wait_until(lambda: replica.info()["slave_priority"] == "0")
    assert "does not fit in this replica's maxmemory" in replica.info()["master_link_error"]
    assert replica.info()["evicted_keys"] == "0"
    assert_peak_within(replica, LIMIT)

    stop_cleanly(replica)
    replica = start_sardine("--replicaof", "127.0.0.1", str(primary.port), folder=replica.folder)
    wait_until(lambda: replica.info()["slave_priority"] != "0")
    assert_same(replica, primary)
