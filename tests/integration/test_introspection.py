"""COMMAND, HELP, INFO and MEMORY USAGE."""

import random
import re

import pytest
from contents import pairs
from exact_client import ExactClient
from harness.server import array
from sockets import exchange, wait_until


def comparable(info):
    """Leaves out the subcommands, and Redis's remarks on key specs."""
    specs = [pairs(spec) for spec in info[8]]
    for spec in specs:
        spec.pop(b"notes", None)
        spec[b"flags"] = [flag for flag in spec[b"flags"] if flag != b"variable_flags"]
    # Sardine describes the keys after MIGRATE's KEYS as it does the lone one.
    flags = [flag for flag in info[2] if flag != b"no_async_loading"]
    return [*info[:2], flags, *info[3:7], sorted(info[7]), specs[:1] if info[0] == b"migrate" else specs]


def test_every_command_is_described_as_in_redis(sardine, reference, newer_reference, start_peer):
    if reference.version < (7, 2):
        pytest.skip("some flags changed in Redis 7.2")
    names = sardine.call("COMMAND", "LIST")
    assert {b"get", b"client|kill"} <= set(names)
    remaining = set(names)
    for peer in (reference, newer_reference, start_peer("valkey")):
        known = {name for name in remaining if peer.call("COMMAND", "INFO", name) != [None]}
        # Scripts may call it since Redis 7.4.
        compare_descriptions(sardine, peer, sorted(known - {b"waitaof"}))
        remaining -= known
    assert remaining == {b"memory|patterns"}


def compare_descriptions(sardine, reference, names):
    ours, theirs = (server.call("COMMAND", "INFO", *names) for server in (sardine, reference))
    assert [comparable(info) for info in ours] == [comparable(info) for info in theirs]
    ours, theirs = (pairs(server.call("COMMAND", "DOCS", *names)) for server in (sardine, reference))
    for name in names:
        assert pairs(ours[name])[b"group"] == pairs(theirs[name])[b"group"], name


@pytest.mark.parametrize("protocol", [2, 3])
def test_the_listings_agree(sardine, protocol):
    with ExactClient(sardine.port, protocol) as client:
        infos, docs, count = client.pipeline([("COMMAND",), ("COMMAND", "DOCS"), ("COMMAND", "COUNT")])
    assert [info.value[0] for info in infos.value] == list(docs.value[::2])
    assert len(infos.value) == count.value
    assert sorted(sardine.call("COMMAND", "LIST", "FILTERBY", "ACLCAT", "Transaction"))[:2] == [b"discard", b"exec"]


def test_docs_give_arguments_as_a_tree(sardine):
    def spell(argument):
        argument = pairs(argument)
        parts = [spell(part) for part in argument.get(b"arguments", [])]
        text = (b" | " if argument[b"type"] == b"oneof" else b" ").join(parts)
        text = b"(%b)" % text if parts else argument.get(b"token", argument[b"name"])
        return text + b"".join({b"optional": b"?", b"multiple": b"+"}[flag] for flag in argument.get(b"flags", []))

    def syntax(name):
        return b" ".join(map(spell, pairs(sardine.call("COMMAND", "DOCS", name)[1])[b"arguments"]))

    assert syntax("config|set") == b"(directive value)+"
    assert syntax("flushdb") == b"(ASYNC | SYNC)?"
    assert syntax("memory|usage") == b"key (SAMPLES count)?"


def test_help_names_every_subcommand(sardine):
    subcommands = [name.split(b"|") for name in sardine.call("COMMAND", "LIST", "FILTERBY", "PATTERN", "*|*")]
    assert len(subcommands) > 20
    for parent, child in subcommands:
        assert parent == b"cluster" or child.upper() in [line.split(b" ")[0] for line in sardine.call(parent, "HELP")]


def test_info_sections(sardine):
    def titles(*sections):
        return re.findall(r"^# (\w+)\r$", sardine.call("INFO", *sections).decode(), re.MULTILINE)

    assert titles() == titles("default", "cpu")
    assert titles("all") == titles("everything") == titles("default", "commandstats", "latencystats") != titles()
    assert {"Server", "Memory", "Compression", "Replication", "Keyspace"} <= set(titles())
    assert titles("KEYSPACE", "nope", "cpu", "cpu") == ["CPU", "Keyspace"]


def test_info_describes_the_server(sardine):
    info = sardine.info()
    expected = {"process_id": str(sardine.process.pid), "tcp_port": str(sardine.port), "loading": "0", "role": "master"}
    assert info.items() >= expected.items()
    assert info["redis_version"].startswith("7.2.") and re.fullmatch("[0-9a-f]{40}", info["run_id"])
    assert int(info["used_memory_rss"]) == pytest.approx(sardine.resident_bytes(), rel=0.25)


def test_info_counts_as_redis_does(sardine, reference):
    requests = b"auth a b\nset a x\nget a\nget b\nincr a\nnope\nselect 3\nset b 1\nmulti\nget\nexec\nquit\n"
    fields = "total_commands_processed keyspace_hits keyspace_misses total_error_replies errorstat_ERR db0 db3"
    fields += " errorstat_WRONGPASS errorstat_EXECABORT total_connections_received total_net_input_bytes"

    def counts(server):
        server.call("CONFIG", "RESETSTAT")
        exchange(server.port, requests)
        info = server.info()
        return {field: info[field].removesuffix(",subexpiry=0") for field in fields.split()}

    assert counts(sardine) == counts(reference)


def test_info_keyspace_has_the_mean_ttl(sardine):
    exchange(sardine.port, b"set a 1 ex 1000\nset b 1 ex 3000\nset c 1\n")
    counts, mean_ttl = sardine.info()["db0"].removesuffix(",subexpiry=0").split(",avg_ttl=")
    assert counts == "keys=3,expires=2" and 1_900_000 < int(mean_ttl) <= 2_000_000


@pytest.mark.parametrize("mode", ["SYNC", "ASYNC"])
def test_memory_follows_the_data(sardine, mode):
    def dataset_bytes():
        return int(sardine.info()["used_memory_dataset"])

    noise = random.Random(1)
    exchange(sardine.port, b"".join(array(["SET", key, noise.randbytes(1000)]) for key in range(5000)))
    assert 1000 <= sardine.call("MEMORY", "USAGE", 7, "SAMPLES", 0) < 1200
    assert 5_000_000 < dataset_bytes() < 6_000_000
    sardine.call("FLUSHALL", mode)
    if mode == "ASYNC":
        wait_until(lambda: sardine.info()["lazyfree_pending_objects"] == "0")
    assert dataset_bytes() < 500_000
    info = sardine.info()
    assert int(info["used_memory_peak"]) > 5_000_000
    assert info["used_memory_peak_human"] == f"{int(info['used_memory_peak']) / 2**20:.2f}M"


def test_info_tells_of_buffers_replication_and_the_main_thread(start_sardine):
    primary, replica = start_sardine("--repl-diskless-sync-delay", "0"), start_sardine()
    replica.call("REPLICAOF", "127.0.0.1", primary.port)
    wait_until(lambda: replica.info()["master_link_status"] == "up")
    assert primary.call("SET", "large", bytes(500_000)) == b"OK" and len(primary.call("GET", "large")) == 500_000
    wait_until(lambda: int(replica.info()["total_net_repl_input_bytes"]) > 500_000)
    info = primary.info()
    for field in ("client_recent_max_input_buffer", "client_recent_max_output_buffer", "total_net_repl_output_bytes"):
        assert 500_000 < int(info[field]) < 600_000, field
    assert float(info["used_cpu_user_main_thread"]) + float(info["used_cpu_sys_main_thread"]) > 0 and info["hz"] == "10"
