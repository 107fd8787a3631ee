"""Features together, under a small maxmemory. SARDINE_ROUNDS and SARDINE_SEED make it a long run."""

import contextlib
import os

import pytest
from contents import contents, differences, settled_contents
from harness import programs
from soak import MB, Soak

ROUNDS = int(os.environ.get("SARDINE_ROUNDS", 2))
SEED = int(os.environ.get("SARDINE_SEED", 1))
# A sanitizer's own memory swamps any limit.
LIMIT = 28 * MB if programs.BUILD.name == "release" else 0


def without_delivery_times(found):
    """Two servers that are given the same XREADGROUP each note their own time."""

    def timeless(groups, rest):
        return [(*group[:2], [entry[:2] for entry in group[2]], len(owners)) for group, owners in groups], rest

    return {key: (*item[:2], timeless(*item[2]) if item[0] == b"stream" else item[2]) for key, item in found.items()}


@pytest.mark.parametrize("policy", ["allkeys-lru", "noeviction"])
def test_soak(start_sardine, reference, tmp_path, policy):
    with contextlib.ExitStack() as stack:
        # Without eviction, Redis must end up the same from the writes that were not refused.
        soak = Soak(stack, SEED, LIMIT, policy, reference if policy == "noeviction" else None)
        for _ in range(ROUNDS):
            soak.write(30)
            if LIMIT:
                soak.fill()
            at_save = settled_contents(soak.primary)
            soak.save_under_writes(tmp_path / "dump.rdb")
            loaded = start_sardine(folder=tmp_path)
            assert differences(at_save, contents(loaded)) == []
            loaded.kill()

            soak.restart_replica()
            soak.rewrite_under_writes()
            soak.finish_snapshots()
            latest = settled_contents(soak.primary)
            soak.catch_up()
            assert differences(latest, contents(soak.replica)) == []
            if soak.follower:
                assert differences(without_delivery_times(latest), without_delivery_times(contents(reference))) == []

            soak.restart_primary()
            assert differences(latest, contents(soak.primary)) == []
            assert soak.primary.info()["evicted_keys"] == "0"

        soak.catch_up()
        soak.observe()
        if LIMIT:
            assert soak.worst.accounted_bytes <= LIMIT
