"""Dumps and payloads, to and from real servers."""

import json
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from conftest import failure_to_start, has_field_deadlines
from contents import FAR_MS, call_all, contents, differences, every_encoding, pairs, write_all
from harness import programs
from harness.backends import url_of
from harness.server import ErrorReply


def dump_of(server):
    assert server.call("SAVE") == b"OK"
    return Path(server.folder) / "dump.rdb"


@pytest.mark.parametrize("with_field_deadlines", [False, True])
def test_a_dump_goes_there_and_back(start_peer, start_sardine, peer_name, with_field_deadlines):
    if with_field_deadlines and not has_field_deadlines(peer_name):
        pytest.skip("it has no field deadlines")
    source = start_peer(peer_name)
    write_all(source, every_encoding(with_field_deadlines))
    expected = contents(source)

    ttl_format = "valkey" if peer_name == "valkey" else "redis"
    sardine = start_sardine("--rdb-field-ttl-format", ttl_format, folder=dump_of(source).parent)
    assert differences(contents(sardine), expected) == []
    header = {"redis": b"REDIS0012", "valkey": b"VALKEY080"}[ttl_format] if with_field_deadlines else b"REDIS0010"
    assert dump_of(sardine).read_bytes()[:9] == header
    assert differences(contents(start_peer(peer_name, folder=sardine.folder)), expected) == []
    assert differences(contents(start_sardine("--stress-store", "yes", folder=sardine.folder)), expected) == []


def test_payloads_go_there_and_back(start_peer, start_sardine, peer_name):
    peer = start_peer(peer_name, "--sanitize-dump-payload", "yes")
    sardine = start_sardine("--rdb-field-ttl-format", "valkey" if peer_name == "valkey" else "redis")
    write_all(peer, (command for command in every_encoding(has_field_deadlines(peer_name)) if command[0] != "SELECT"))
    expected = contents(peer)
    for source, target in (peer, sardine), (sardine, peer):
        target.call("FLUSHALL")
        for (_, key), (_, deadline, _) in expected.items():
            assert target.call("RESTORE", key, max(deadline, 0), source.call("DUMP", key), "ABSTTL") == b"OK"
        assert differences(contents(target), expected) == []


def test_a_sparse_bitmap_stays_small_on_disk_and_after_it(start_sardine):
    server = start_sardine()
    server.call("SETBIT", "flags", 4_000_000_000, 1)
    assert dump_of(server).stat().st_size < 7_000_000
    restarted = start_sardine(folder=server.folder)
    assert restarted.call("BITPOS", "flags", 1) == 4_000_000_000
    assert restarted.call("MEMORY", "USAGE", "flags") < 1_000_000


def text(data):
    return (bytes([len(data)]) if len(data) < 64 else struct.pack(">H", 0x4000 | len(data))) + data


def ziplist(*elements):
    body, previous, last = b"", 0, 0
    for element in elements:
        entry = (bytes([previous]) if previous < 254 else b"\xfe" + struct.pack("<I", previous)) + element
        body, previous, last = body + entry, len(entry), len(body)
    return text(struct.pack("<IIH", len(body) + 11, last + 10, len(elements)) + body + b"\xff")


def dump(*records, version=b"REDIS0006"):
    """A checksum of zero is not checked."""
    return version + b"".join(records) + b"\xff" + (bytes(8) if version > b"REDIS0004" else b"")


OLD_INTEGERS = [
    b"\xf1",
    b"\xfd",
    b"\xfe\x80",
    b"\xc0\x00\x80",
    b"\xf0\x00\x00\x80",
    b"\xd0\0\0\0\x80",
    b"\xe0" + b"\xff" * 8,
]
OLD_RECORDS = [
    b"\x09"
    + text(b"zipmap")
    + text(b"\x02\x01a\x02\x03bc...\x01d\xfe" + struct.pack("<I", 300) + b"\0" + b"e" * 300 + b"\xff"),
    b"\x0a" + text(b"ziplist") + ziplist(text(b"x" * 300), b"\x80\0\0\0\x02ab", *OLD_INTEGERS),
    b"\x0c" + text(b"zset") + ziplist(text(b"a"), text(b"1.5"), text(b"b"), b"\xf3"),
    b"\x0d" + text(b"hash") + ziplist(text(b"f"), b"\xf2"),
    b"\x0e" + text(b"quicklist") + b"\x02" + ziplist(text(b"a")) + ziplist(text(b"b"), text(b"c")),
    b"\x03" + text(b"scores") + b"\x03" + text(b"a") + b"\xff" + text(b"b") + text(b"2.5") + text(b"c") + b"\xfe",
    b"\xfd" + struct.pack("<i", 2_100_000_000) + b"\xf8\x05\xf9\x05\x00" + text(b"seconds") + b"\xc1\x39\x30",
    b"\xfc" + struct.pack("<q", 1000) + b"\x00" + text(b"dead") + text(b"gone"),
    b"\x02" + text(b"empty") + b"\x00",
]


@pytest.mark.parametrize("version", [b"REDIS0004", b"REDIS0006", b"REDIS0009"])
def test_old_encodings(start_peer, start_sardine, tmp_path, version):
    (tmp_path / "dump.rdb").write_bytes(dump(*OLD_RECORDS, version=version))
    loaded = contents(start_sardine(folder=tmp_path))
    assert len(loaded) == 7 and loaded[0, b"zipmap"][2] == {b"a": (b"bc", -1), b"d": (b"e" * 300, -1)}
    (tmp_path / "dump.rdb").write_bytes(dump(*OLD_RECORDS[1:], version=version))
    del loaded[0, b"zipmap"]
    assert differences(loaded, contents(start_peer("debian", folder=tmp_path))) == []


STRING = b"\x00" + text(b"key") + text(b"value")


def listpack(*elements):
    """The elements are integers below 128, or strings of under 64 bytes."""
    entries = [bytes([each]) if isinstance(each, int) else bytes([0x80 | len(each)]) + each for each in elements]
    body = b"".join(entry + bytes([len(entry)]) for entry in entries)
    return text(struct.pack("<IH", len(body) + 7, len(elements)) + body + b"\xff")


# Redis 8.10 is not among the peers, so these are spelled out here. Each is the same hash.
TEMPLATE_FIELDS = {b"1": b"42", b"name": b"ann"}
TEMPLATE_NAMES = b"\x02" + b"\xc0\x01" + text(b"name")
TEMPLATE = b"\xf2\x07" + TEMPLATE_NAMES
TEMPLATE_HASHES = {
    b"a": b"\x1d\x01a" + b"\x00" + listpack(1, b"name") + listpack(99, 42, b"ann"),
    b"b": b"\x1e\x01b" + listpack(7, 42, b"ann"),
    b"c": b"\x1f\x01c" + b"\x01" + TEMPLATE_NAMES + b"\xc0\x2a" + text(b"ann"),
    b"d": b"\x20\x01d" + b"\x07" + b"\xc0\x2a" + text(b"ann"),
}


@pytest.mark.parametrize(
    "data, message",
    [
        (b"", "offset 0: the data ends too soon"),
        (b"name,age\r\nann,7\r\n", "not a Redis dump"),
        (dump(STRING, version=b"REDIS0016"), "Redis's version 16"),
        (dump(b"\x21" + text(b"limiter"), version=b"REDIS0015"), 'key "limiter"'),
        (dump(*TEMPLATE_HASHES.values(), version=b"REDIS0015"), "a template that is not there"),
        (dump(TEMPLATE, TEMPLATE, version=b"REDIS0015"), "a hash template is there twice"),
        (dump(TEMPLATE, b"\x1e\x01k" + listpack(7, 1), version=b"REDIS0015"), "more or fewer values"),
        (dump(TEMPLATE, b"\x1e\x01k" + listpack(7, 1, 2, 3), version=b"REDIS0015"), "more or fewer values"),
        (dump(b"\x1f\x01k\x02", version=b"REDIS0015"), "a hash template is damaged"),
        (dump(STRING, version=b"VALKEY081"), "Valkey's version 81"),
        (dump(STRING)[:16], 'key "key": the data ends too soon'),
        (dump(STRING)[:-1] + b"\x01", "checksum"),
        (dump(STRING) + b"*1\r\n", "follows the end"),
        (dump(STRING, STRING), 'offset 31, key "key": the key is there twice'),
        (dump(b"\xfe\x10", STRING), "`databases` is 16"),
        (dump(b"\x63" + text(b"new\n")), 'key "new\\x0a": Sardine does not have values of type 99'),
        (dump(b"\x02" + text(b"set") + b"\x02" + text(b"a") * 2), 'key "set": a field or member is there twice'),
        (dump(b"\x00" + text(b"huge") + b"\x81" + b"\x7f" * 8), "ends too soon"),
    ],
)
def test_a_bad_dump_stops_the_start_and_changes_nothing(tmp_path, data, message):
    (tmp_path / "dump.rdb").write_bytes(data)
    error = failure_to_start(tmp_path)
    assert f"{tmp_path}/dump.rdb: offset " in error and message in error
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("dump.rdb", data)]


def test_a_modules_data_is_skipped_only_by_name(start_sardine, newer_reference, tmp_path):
    write_all(newer_reference, [("VADD", "vectors", "VALUES", 2, 1, 2, "item"), ("SET", "plain", 1)])
    shutil.copy(dump_of(newer_reference), tmp_path)
    assert 'key "vectors": Sardine does not have the module type vectorset' in failure_to_start(tmp_path)
    assert "vectorset" in failure_to_start(tmp_path, "--load-skip", "ReJSON-RL")
    server = start_sardine("--load-skip", "vectorset", folder=tmp_path)
    assert server.call("KEYS", "*") == [b"plain"] and server.info()["load_skipped_keys"] == "1"


def test_a_dump_of_version_15_loads_past_the_data_of_modules(start_sardine, tmp_path):
    alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
    module = sum(alphabet.index(letter) << 58 - 6 * at for at, letter in enumerate("scdtype00"))
    module_data = b"\xf7\x81" + struct.pack(">Q", module) + b"\x02\x02" + b"\x02\x07" + b"\x05" + text(b"x") + b"\x00"
    (tmp_path / "dump.rdb").write_bytes(dump(module_data, STRING, version=b"REDIS0015"))
    assert start_sardine("--logfile", str(tmp_path / "log"), folder=tmp_path).call("GET", "key") == b"value"
    assert "scdtype00" in (tmp_path / "log").read_text()


def test_a_keys_metadata_is_dropped_only_by_name_and_is_a_finding(start_sardine, tmp_path):
    metadata = b"\xf3\x02" + b"abcd\x02\x07\x00" + b"efgh\x05" + text(b"x") + b"\x00"
    (tmp_path / "dump.rdb").write_bytes(dump(metadata, STRING, b"\x00" + text(b"bare") * 2, version=b"REDIS0014"))
    assert "key \"key\": Sardine cannot keep a module's metadata" in failure_to_start(tmp_path)
    report = subprocess.run([programs.TOOLS, "analyze", tmp_path / "dump.rdb", "--json"], capture_output=True).stdout
    assert json.loads(report)["verdict"]["foreign_types"] == {"metadata": 1}
    assert start_sardine("--load-skip", "metadata", folder=tmp_path).call("MGET", "key", "bare") == [b"value", b"bare"]


def checksum(data):
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x95AC9329AC4BC9B5 if crc & 1 else 0)
    return struct.pack("<Q", crc)


def test_template_hashes_are_ordinary_hashes_to_every_reader(start_sardine, start_peer, tmp_path):
    path = tmp_path / "dump.rdb"
    other_template = b"\xf2\x08\x01" + text(b"other")
    path.write_bytes(dump(TEMPLATE, other_template, *TEMPLATE_HASHES.values(), STRING, version=b"REDIS0015"))
    server, target = start_sardine(folder=tmp_path), start_peer("debian")
    for tool in ("migrate", "verify"):
        subprocess.run([programs.TOOLS, tool, "--from", path, "--to", url_of(target)], check=True)
    for key in TEMPLATE_HASHES:
        assert pairs(server.call("HGETALL", key)) == pairs(target.call("HGETALL", key)) == TEMPLATE_FIELDS
    report = subprocess.run([programs.TOOLS, "analyze", path, "--json"], capture_output=True, check=True).stdout
    assert json.loads(report)["verdict"]["foreign_types"] == {}

    for key, record in TEMPLATE_HASHES.items():
        payload = record[:1] + record[3:] + struct.pack("<H", 15)
        reply = server.call("RESTORE", "restored", 0, payload + checksum(payload), "REPLACE")
        assert reply == (b"OK" if key in (b"a", b"c") else "ERR Bad data format")
        assert pairs(server.call("HGETALL", "restored")) == TEMPLATE_FIELDS


def test_restore_refuses_damage_and_keeps_the_old_value(start_sardine, reference):
    server = start_sardine("--stress-store", "yes")
    words = [1, "a", 300, "b" * 30, -5000, "c"]
    write_all(reference, [(name, name, *words) for name in ("RPUSH", "HSET", "ZADD", "SADD")])
    refused = 0
    for name in reference.call("KEYS", "*"):
        body = reference.call("DUMP", name)[:-8]
        for at in range(len(body) - 2):
            for damaged in (body[:at] + bytes([body[at] ^ 0x85]) + body[at + 1 :], body[:at] + body[-2:]):
                restore = ("RESTORE", "key", 0, damaged + checksum(damaged), "REPLACE")
                _, reply, kind = call_all(server, [("SET", "key", "old"), restore, ("TYPE", "key")])
                if reply != b"OK":
                    assert (reply, server.call("GET", "key")) == ("ERR Bad data format", b"old")
                    refused += 1
                assert kind != b"none"
    assert refused > 200


def test_restore_answers_as_redis_does(sardine, reference):
    reference.call("SET", "key", "value")
    payload = reference.call("DUMP", "key")
    for options in [
        (0, payload), (0, payload), (-1, payload, "REPLACE"), ("x", payload, "REPLACE"), (0, payload[:-1], "REPLACE"),
        (0, payload, "what"), (0, payload, "IDLETIME", -1), (0, payload, "FREQ", 256),
        (0, payload, "FREQ", 1, "IDLETIME", 1),
        (FAR_MS, payload, "REPLACE", "ABSTTL", "IDLETIME", 5), (5, payload, "REPLACE", "ABSTTL"), (0, ""),
    ]:  # fmt: skip
        commands = [("RESTORE", "new", *options), ("GET", "new"), ("PEXPIRETIME", "new"), ("DUMP", "nothing")]
        assert call_all(sardine, commands) == call_all(reference, commands)


def test_migrate(start_sardine, start_peer):
    source, target = start_sardine(), start_peer("debian")
    write_all(source, [("SET", "a", 1, "EX", 1000), ("RPUSH", "b", 2), ("SADD", "c", 3), ("SET", "taken", "ours")])
    write_all(target, [("SELECT", 3), ("SET", "taken", "theirs"), ("CONFIG", "SET", "requirepass", "secret")])

    def migrate(key, database, *options, port=target.port):
        return source.call("MIGRATE", "127.0.0.1", port, key, database, 5000, *options)

    assert "NOAUTH" in migrate("a", 3) and "WRONGPASS" in migrate("a", 3, "AUTH", "wrong")
    assert "out of range" in migrate("a", 99, "AUTH", "secret")
    assert migrate("nothing", 3) == b"NOKEY"
    assert migrate("a", 3, "AUTH", "secret", "COPY") == b"OK" and 990 < target.call("TTL", "a") <= 1000
    assert "BUSYKEY" in migrate("", 3, "AUTH2", "default", "secret", "KEYS", "b", "taken", "nothing", "c")
    assert sorted(source.call("KEYS", "*")) == [b"a", b"taken"] and target.call("DBSIZE") == 4
    assert migrate("taken", 3, "REPLACE", "AUTH", "secret") == b"OK" and target.call("GET", "taken") == b"ours"
    target.kill()
    assert migrate("a", 3).startswith("IOERR") and source.call("GET", "a") == b"1"
    assert source.call("COMMAND", "GETKEYS", "MIGRATE", "h", 1, "", 0, 1, "AUTH", "keys", "KEYS", "k") == [b"k"]


def test_debug_reload(start_sardine):
    assert isinstance(start_sardine().call("DEBUG", "RELOAD"), ErrorReply)
    server = start_sardine("--enable-debug-command", "local", "--appendonly", "yes")
    write_all(server, every_encoding(True))
    expected = contents(server)
    assert server.call("DEBUG", "RELOAD") == b"OK"
    server.call("SET", "later", 1)
    assert server.call("DEBUG", "RELOAD", "NOSAVE") == b"OK"
    assert differences(contents(server), expected) == []
    dump_path = Path(server.folder) / "dump.rdb"
    dump_path.write_bytes(dump_path.read_bytes()[:-100])
    assert "ends too soon" in server.call("DEBUG", "RELOAD", "NOSAVE") and server.call("DBSIZE") > 0
    server.kill()
    dump_path.unlink()
    assert differences(contents(start_sardine("--appendonly", "yes", folder=server.folder)), expected) == []
