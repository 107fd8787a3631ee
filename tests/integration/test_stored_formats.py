"""What an earlier gateway stored must read the same. Each dump has it in database 0, and a plain copy in 1."""

import shutil

import pytest
from contents import call_all, pairs, write_all
from harness import programs
from harness.backends import url_of
from test_gateway import run_gateway


@pytest.fixture
def start_stored(start_peer, tmp_path):
    def start(name):
        shutil.copy(programs.ROOT / "tests" / "stored" / name, tmp_path / "dump.rdb")
        return start_peer("debian", "--maxmemory", "1gb", "--maxmemory-policy", "volatile-lru", folder=tmp_path)

    return start


def assert_reads_as_its_plain_copy(gateway, backend):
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
    backend.call("SELECT", 0)


@pytest.mark.parametrize("name", ["default-layout-1.rdb", "default-layout-2.rdb"])
def test_a_stored_layout_reads_as_its_plain_copy(start_stored, start_gateway, name):
    backend = start_stored(name)
    assert_reads_as_its_plain_copy(start_gateway(backend), backend)


def test_format_1_stays_until_it_is_upgraded(start_stored, start_gateway):
    backend = start_stored("default-layout-1.rdb")

    def uses_format_2(gateway):
        write_all(gateway, [("SET", "new:long", "x" * 200_000, "EX", 900)])
        signs = bool(backend.call("KEYS", "sardine:{*}t*")), "expires=0" not in backend.info()["db0"]
        write_all(gateway, [("DEL", "new:long")])
        assert signs in ((True, True), (False, False))
        return signs[0]

    running = start_gateway(backend)
    assert not uses_format_2(running) and "--upgrade" in run_gateway(url_of(backend), "--pack", "*")
    assert backend.call("GET", "sardine:{0}v") == b"1"
    upgraded = start_gateway(backend, "--upgrade")
    assert backend.call("GET", "sardine:{0}v") == b"2" and uses_format_2(upgraded)
    assert_reads_as_its_plain_copy(running, backend)
    assert_reads_as_its_plain_copy(start_gateway(backend, "--pack", "*"), backend)
