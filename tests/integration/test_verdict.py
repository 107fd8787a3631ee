"""What sardine analyze says about the switch: the verdict, the config file, compression, and what it keeps private."""

import base64
import ctypes
import gzip
import json
import stat
import zlib
from random import Random

import pytest
from analysis_tools import analyze, dump_of, findings_of, run
from conftest import stop_cleanly
from contents import pairs, write_all
from harness import programs
from harness.backends import url_of
from harness.server import Server
from sockets import wait_until
from transfer_tools import hiding


def test_several_sources_are_one(start_peer):
    shards = [start_peer("debian") for _ in range(3)]
    for index, shard in enumerate(shards):
        write_all(shard, (("SET", f"user:{i}", f"name {i}", "EX", 1000) for i in range(index, 30_000, 3)))
    one = analyze(dump_of(shards[0]))["total"]
    report = analyze(dump_of(shards[0]), dump_of(shards[1]), url_of(shards[2]))
    assert list(report["patterns"]) == ["user:*"] and report["total"]["keys"] == 30_000
    assert report["total"]["redis_bytes"] == pytest.approx(3 * one["redis_bytes"], rel=0.15)


def test_a_cache_of_strings_fits_both_ways(start_peer):
    server = start_peer("debian")
    write_all(server, [*(("SET", f"user:{i}", i) for i in range(100)), ("CONFIG", "GET", "save"), ("SLOWLOG", "LEN")])
    for _ in range(2):
        verdict = analyze(url_of(server))["verdict"]
        assert verdict["server"] == verdict["gateway"] == {"fits": True, "lacking_commands": {}, "obstacles": []}
    assert not verdict["gateway_needs_pack"]
    assert verdict["knows_commands"] and verdict["machine"]["memory_bytes"] == 256 << 20
    table = run(dump_of(server), text=True).stdout
    assert "The gateway can serve" in table.partition("Verdict")[2] and "A dump does not say which commands" in table


def test_what_stands_in_the_way_is_named(start_peer):
    server = start_peer("redis", "--maxmemory", "1gb", "--maxmemory-policy", "allkeys-lru")
    write_all(server, (("SET", f"user:{i}", i) for i in range(20_000)))
    write_all(server, [("ARSET", "samples", i, value) for i, value in enumerate([1, 1.5, "text", "x" * 99])])
    write_all(server, [("ARINSERT", "ring", 1), ("VADD", "vectors", "VALUES", 2, 1, 2, "first"), ("RPUSH", "queue", 1)])
    write_all(server, [("HSETEX", "row", "EX", 999, "FIELDS", 1, "a", 1), ("SELECT", 2), ("EVAL", "return 1", 0)])
    write_all(server, [("SET", "elsewhere", 1)])
    live, saved = analyze(url_of(server)), analyze(dump_of(server))
    assert live["verdict"]["server"]["lacking_commands"] == {"arinsert": 1, "arset": 4, "vadd": 1}
    assert live["verdict"]["gateway"]["lacking_commands"] == {} and "allkeys" in str(live["verdict"]["gateway"])
    for report in live, saved:
        verdict = report["verdict"]
        assert verdict["foreign_types"] == {"array": 2, "vectorset": 1} and report["total"]["keys"] == 20_003
        assert {("foreign_type", "array"), ("foreign_type", "vectorset")} <= findings_of(report)
        assert not verdict["server"]["fits"] and verdict["gateway_needs_pack"]
        assert "gateway" not in str(report["findings"])
    assert "The gateway, with --pack, can serve" in run(dump_of(server), text=True).stdout
    assert analyze(dump_of(server), "--load-skip", "array", "--load-skip", "vectorset")["verdict"]["server"]["fits"]


def start_from(config):
    return Server(f"{programs.SARDINE} {config}")


def test_the_config_carries_settings_and_users(start_peer, peer_name, tmp_path):
    settings = {"maxmemory": "500000000", "maxmemory-policy": "volatile-ttl", "notify-keyspace-events": "xE"}
    settings |= {"databases": "20", "timeout": "300", "save": "900 1 60 5000", "masterauth": 'with "quotes" #'}
    source = start_peer(peer_name, *(word for name, value in settings.items() for word in (f"--{name}", value)))
    source.call(*"ACL SETUSER app on >app-secret ~cache:* %R~shared:* &news +@read -keys +set".split())
    source.call("ACL", "SETUSER", "app", "(~locks:* +del)", *(["+vadd", "+arset"] if peer_name == "redis" else []))
    source.call("CONFIG", "SET", "requirepass", "main-secret")
    config = tmp_path / "sardine.conf"
    for _ in range(2):
        analyze(f"redis://:main-secret@127.0.0.1:{source.port}", "--config", config)
    assert "secret" not in config.read_text() and stat.S_IMODE(config.stat().st_mode) == 0o600
    assert f"\n# port {source.port}\n" in config.read_text()
    with start_from(config) as server:
        assert server.call("GET", "a").startswith("NOAUTH") and server.call("AUTH", "main-secret") == b"OK"
        assert {name: server.call("CONFIG", "GET", name)[1].decode() for name in settings} == settings
        for command in "GET cache:1", "SET shared:1 1", "GET shared:1", "KEYS *", "DEL locks:1", "DEL cache:1":
            ours, theirs = (each.call("ACL", "DRYRUN", "app", *command.split()) == b"OK" for each in (server, source))
            assert ours == theirs
        assert server.call("AUTH", "app", "app-secret") == b"OK"
        stop_cleanly(server)


def test_the_config_of_a_managed_server_is_never_open(start_peer, tmp_path):
    options = "--maxmemory-policy", "allkeys-lfu", "--requirepass", "the-secret", *hiding("CONFIG", "ACL")
    config = tmp_path / "sardine.conf"
    analyze(f"redis://:the-secret@127.0.0.1:{start_peer('debian', *options).port}", "--config", config)
    assert "refused CONFIG" in config.read_text() and "secret" not in config.read_text()
    with start_from(config) as server:
        assert server.call("GET", "a").startswith("NOAUTH") and server.call("AUTH", "the-secret") == b"OK"
        assert server.info()["maxmemory_policy"] == "allkeys-lfu"
        stop_cleanly(server)


def test_a_password_can_be_added_to_the_config(start_peer, tmp_path):
    config = tmp_path / "sardine.conf"
    analyze(url_of(start_peer("debian")), "--config", config)
    config.write_text(config.read_text() + "requirepass added\n")
    with start_from(config) as server:
        assert server.call("GET", "a").startswith("NOAUTH")
        stop_cleanly(server)


def by_library(name, function, text, *last):
    room = ctypes.create_string_buffer(2 * len(text) + 100)
    size = ctypes.c_size_t(len(room))
    call = getattr(ctypes.CDLL(name), function)
    if last:
        return room[: call(room, size, text, ctypes.c_size_t(len(text)), *last)]
    call(text, ctypes.c_size_t(len(text)), room, ctypes.byref(size))
    return room[: size.value]


def snappy(text):
    return by_library("libsnappy.so.1", "snappy_compress", text)


def framed_snappy(text):
    chunk = bytes(4) + snappy(text)
    return b"\xff\x06\0\0sNaPpY\0" + len(chunk).to_bytes(3, "little") + chunk


COMPRESSORS = {
    "zlib": zlib.compress,
    "zlib after a header": lambda text: b"\0\x11\x82" + bytes(12) + zlib.compress(text, 9),
    "gzip": gzip.compress,
    "zstd": lambda text: by_library("libzstd.so.1", "ZSTD_compress", text, 3),
    "Snappy": snappy,
    "Snappy in frames": framed_snappy,
    "Snappy of Java": lambda text: b"\x82SNAPPY\0" + bytes(8) + len(snappy(text)).to_bytes(4, "big") + snappy(text),
}


def documents(count):
    noise = Random(1)
    for i in range(count):
        items = [{"product": noise.randrange(999), "status": noise.choice(["paid", "shipped"])} for _ in range(8)]
        yield i, json.dumps({"order": i, "currency": "EUR", "items": items}).encode()


@pytest.mark.parametrize("name", COMPRESSORS)
def test_compressed_values_are_spotted(start_peer, name):
    server, noise = start_peer("debian"), Random(2)
    write_all(server, (("SET", f"order:{i}", COMPRESSORS[name](text)) for i, text in documents(300)))
    write_all(server, (("HSET", f"row:{i}", "body", COMPRESSORS[name](text)) for i, text in documents(100)))
    write_all(server, (("SET", f"plain:{i}", text) for i, text in documents(100)))
    write_all(server, (("SET", f"noise:{i}", noise.randbytes(200)) for i in range(1000)))
    found = [each for each in analyze(dump_of(server))["findings"] if each["kind"] == "client_compression"]
    assert {each["subject"] for each in found} == {"order:*", "row:*"}
    assert all(f"100% of these keys' values, with {name.split()[0]}." in each["problem"] for each in found)


def test_the_saving_without_compression_is_predicted(start_peer, sardine):
    server = start_peer("debian")
    write_all(server, (("SET", f"order:{i}", zlib.compress(text)) for i, text in documents(40_000)))
    report = analyze(dump_of(server))
    line = report["patterns"]["order:*"]
    assert line["sardine_bytes_uncompressed"] < line["sardine_bytes"] / 2 and "Turn that off" in str(report["findings"])
    write_all(sardine, (("SET", f"order:{i}", text) for i, text in documents(40_000)))
    expected = pytest.approx(line["sardine_bytes_uncompressed"], rel=0.15)
    wait_until(lambda: pairs(sardine.call("MEMORY", "STATS"))[b"dataset.bytes"] == expected)


def test_a_report_shows_no_address_token_or_whole_key(start_peer, tmp_path):
    server, noise = start_peer("debian"), Random(1)
    tokens = [base64.urlsafe_b64encode(noise.randbytes(size)).decode() for size in (9, 12, 15, 30) for _ in range(5)]
    private = ["maria@example.org", "maria%40example.org", "maria.lopez", "intranet.example.org", "ab:cd:ef:ab:cd:ef"]
    for word in *private, *tokens:
        write_all(server, [("SET", f"reset:{word}", 1), ("SET", word, 1)])
        write_all(server, (("SET", f"inbox:{word}:{i}", 1) for i in range(20)))
    write_all(server, (("SET", f"page:https://wiki/maria/{i}", 1) for i in range(20)))
    write_all(server, (("SET", f"ads:userProfile:v2:{i}:last_seen", 1) for i in range(20)))
    write_all(server, (("SET", f"com.acme.OrderService::{i}", 1) for i in range(20)))
    write_all(server, [("SETRANGE", key, 12_000_000, 1) for key in ("export:maria@example.org", "leaderboard")])
    page = tmp_path / "page.html"
    for source in dump_of(server), url_of(server):
        report = analyze(source, "--patterns", "1000")
        shown = run(source, "--patterns", "1000", "--html", page, text=True).stdout + page.read_text() + str(report)
        assert [word for word in ("maria", "example", "leaderboard", "cd:ef") if word in shown] == []
        assert [token for token in tokens for at in range(len(token) - 4) if token[at : at + 5] in shown] == []
        assert report["patterns"]["reset:*"]["keys"] == 25 and "ads:userProfile:v2:*:last_seen" in report["patterns"]
        assert "com.acme.OrderService::*" in report["patterns"]
        assert {("giant_key", "export:*"), ("giant_key", "*")} <= findings_of(report)
    assert "export:maria@example.org" in run(dump_of(server), "--show-keys", text=True).stdout
    dump = dump_of(server).read_bytes()
    cut = run("-", input=dump[: dump.index(b"leaderboard") + 20])
    assert b"ends too soon" in cut.stderr and b"leaderboard" not in cut.stderr
