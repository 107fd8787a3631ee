"""Packed runs and numbered hashes, together with snapshots, eviction, a replica and a restart."""

import itertools

import pytest
from contents import call_all, contents, differences, settled_contents, write_all
from random_commands import neighbours
from random_commands.draw import Draw
from sockets import wait_until
from test_against_redis import SEED, random_commands
from test_log import wait_for_snapshots
from test_replication import PROMPT, catch_up, follow

FILLER_BYTES = 20_000


@pytest.mark.parametrize("policy", ["allkeys-lru", "allkeys-random", "volatile-ttl"])
def test_a_redis_replica_and_a_restart_agree_after_snapshots_and_eviction(start_sardine, reference, tmp_path, policy):
    sardine = start_sardine("--stress-store", "yes", "--maxmemory-policy", policy, *PROMPT, folder=tmp_path)
    follow(reference, sardine)
    draw = Draw(f"{SEED} {policy}")
    commands = random_commands(draw, [neighbours.family], reference.version)
    for turn in range(40):
        batch = [command.words for command in itertools.islice(commands, 200)]
        fillers = [("SET", f"filler:{draw.random()}", draw.randbytes(FILLER_BYTES), "EX", 10**9) for _ in range(30)]
        call_all(sardine, [("BGSAVE",), *batch, *fillers])
        if turn == 10:
            sardine.call("CONFIG", "SET", "maxmemory", int(sardine.info()["used_memory"]) + 4_000_000)
        catch_up(reference, sardine)
    assert int(sardine.info()["evicted_keys"]) > 0

    wait_for_snapshots(sardine)
    sardine.call("CONFIG", "SET", "maxmemory", 0)
    held = settled_contents(sardine)
    catch_up(reference, sardine)
    assert not differences(held, contents(reference))
    assert sardine.call("SAVE") == b"OK"
    sardine.kill()
    assert not differences(held, contents(start_sardine(folder=tmp_path)))


def test_each_member_of_a_packed_run_expires_at_its_own_time(sardine):
    now_ms = int(sardine.call("TIME")[0]) * 1000
    deadlines = {f"hits:{i}:2026-12-29": now_ms + (1200 if i % 3 == 0 else 10**8) + i % 500 for i in range(3000)}
    write_all(sardine, (("SET", key, 1, "PXAT", deadline) for key, deadline in deadlines.items()))
    wait_until(lambda: sardine.call("DBSIZE") == 2000)
    expected = [-2 if i % 3 == 0 else deadline for i, deadline in enumerate(deadlines.values())]
    assert call_all(sardine, (("PEXPIRETIME", key) for key in deadlines)) == expected


def test_numbered_fields_keep_their_order_as_in_redis(sardine, reference):
    draw = Draw(SEED)
    for step in range(3000):
        name = draw.one_of(*[3600 * draw.randrange(100)] * 30, "total", "updated")
        words = ("HSET", "hours", name, step) if draw.chance(0.7) else ("HDEL", "hours", name)
        assert sardine.call(*words) == reference.call(*words)
        if step % 50 == 0:
            assert sardine.call("HGETALL", "hours") == reference.call("HGETALL", "hours")
    assert sardine.call("OBJECT", "ENCODING", "hours") == b"listpack"
    assert sardine.call("MEMORY", "USAGE", "hours") < reference.call("MEMORY", "USAGE", "hours") / 2
