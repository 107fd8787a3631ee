"""What an earlier gateway stored must read the same. Each dump has it in database 0, and a plain copy in 1."""

import shutil

import pytest
from contents import call_all, pairs
from harness import programs


@pytest.mark.parametrize("name", ["default-layout-1.rdb"])
def test_a_stored_layout_reads_as_its_plain_copy(start_peer, start_gateway, tmp_path, name):
    shutil.copy(programs.ROOT / "tests" / "stored" / name, tmp_path / "dump.rdb")
    backend = start_peer("debian", folder=tmp_path)
    gateway = start_gateway(backend)
    assert len(backend.call("KEYS", "*}m*")) >= 2
    backend.call("SELECT", 1)
    keys = backend.call("KEYS", "*")
    assert len(keys) > 1000 and sorted(gateway.call("KEYS", "*")) == sorted(keys)
    kinds = call_all(backend, (("TYPE", key) for key in keys))
    reads = [("HGETALL" if kind == b"hash" else "GET", key) for key, kind in zip(keys, kinds)]
    reads += [("PEXPIRETIME", key) for key in keys]
    packed, plain = (
        [pairs(x) if isinstance(x, list) else x for x in call_all(each, reads)] for each in (gateway, backend)
    )
    assert packed == plain
