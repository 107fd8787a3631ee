"""sardine analyze, on dumps that real servers wrote and on the servers themselves."""

import html.parser
import json
from random import Random

import pytest
from analysis_tools import analyze, dump_of, findings_of, run
from conftest import has_field_deadlines, require
from contents import every_encoding, pairs, write_all
from harness import layouts, programs
from harness.backends import url_of
from harness.cluster import Cluster
from harness.server import free_port
from harness.workloads import WORKLOADS
from measure import write_all as send_all
from sockets import wait_until


@pytest.fixture
def redis(start_peer):
    return start_peer("debian")


def test_a_dump_and_its_server_agree_on_every_type(start_peer, peer_name):
    server = start_peer(peer_name)
    write_all(server, every_encoding(has_field_deadlines(peer_name)))
    dump = dump_of(server)
    changes = server.info()["rdb_changes_since_last_save"]
    saved, live = (analyze(source, "--patterns", "1000", "--show-keys") for source in (dump, url_of(server)))
    assert server.info()["rdb_changes_since_last_save"] == changes
    in_databases = [int(server.info()[name].split(",")[0][5:]) for name in ("db0", "db15")]
    assert saved["total"]["keys"] == live["total"]["keys"] == sum(in_databases)
    assert analyze(url_of(server) + "/15")["total"]["keys"] == in_databases[1]
    for kind in ("list", "set", "hash", "zset", "stream"):
        for report in (saved, live):
            line = report["patterns"][f"{kind}:many"]
            assert (line["type"], line["keys"], line["ttl_share"]) == (kind, 2, kind == "zset")
            assert line["redis_bytes"] == pytest.approx(saved["patterns"][f"{kind}:many"]["redis_bytes"], rel=0.05)
            assert 0 < line["sardine_bytes"] < line["redis_bytes"]
    few = analyze("-", "--patterns", "2", input=dump.read_bytes())
    assert list(few["patterns"])[1:] == ["(all others)"] and few["total"]["keys"] == saved["total"]["keys"]


def test_a_small_sample_predicts_what_the_servers_count(start_peer, start_gateway, sardine):
    sizes = {"numbered": 150_000, "sessions": 40_000, "devices": 10_000, "one-big-hash": 60_000}
    records = [record for name, size in sizes.items() for record in WORKLOADS[name].generate(size, Random(1))]
    writes = [exchange.write for exchange in layouts.plain(records)]
    redis, backend = start_peer("debian"), start_peer("debian")

    def growth(server, door):
        before = int(server.info()["used_memory"])
        send_all(door, writes)
        return int(server.info()["used_memory"]) - before

    today, packed = growth(redis, redis), growth(backend, start_gateway(backend))
    send_all(sardine, writes)
    for source in (dump_of(redis), url_of(redis)):
        report = analyze(source, "--sample-mb", "2", "--rate", "100000000", "--show-keys")
        assert {name: line["keys"] for name, line in report["patterns"].items()} == {
            "u:*": 150_000,
            "session:*": 40_000,
            "ads:device:*": 10_000,
            "allUser": 1,
        }
        total = report["total"]
        assert total["ttl_share"] == pytest.approx(0.2, abs=0.001)
        assert total["redis_bytes"] == pytest.approx(today, rel=0.15)
        # The prediction is of RSS, so it also has the slabs that used_memory leaves out.
        assert total["gateway_bytes"] == pytest.approx(packed + 1e6, rel=0.15)
        expected = pytest.approx(total["sardine_bytes"], rel=0.1)
        wait_until(lambda: pairs(sardine.call("MEMORY", "STATS"))[b"dataset.bytes"] == expected)


def test_a_cluster_is_read_whole(monkeypatch):
    with Cluster(require(programs.debian_redis(), "Redis")) as cluster:
        for node in cluster.primaries:
            for index in range(300):
                node.call("SET", f"user:{index}", "a")
            node.call("CONFIG", "SET", "requirepass", "secret")
        monkeypatch.setenv("SARDINE_PASSWORD", "secret")
        assert analyze(url_of(cluster.primaries[1]))["patterns"]["user:*"]["keys"] == 300


def test_waste_is_pointed_out(redis):
    write_all(redis, (("SET", f"seen:{i}", i % 2) for i in range(20_000)))
    write_all(redis, (("SET", f"visits:{i}", i) for i in range(20_000)))
    write_all(redis, (("HSET", f"cart:{i}", *range(1100)) for i in range(30)))
    write_all(redis, (("HSET", f"fits:{i}", *range(1000)) for i in range(30)))
    write_all(redis, [("SETRANGE", "giant", 12_000_000, "end")])
    expected = {("bitmap", "seen:*"), ("bucketing", "seen:*"), ("bucketing", "visits:*"), ("listpack_limit", "cart:*")}
    for source in (dump_of(redis), url_of(redis)):
        report = analyze(source, "--show-keys")
        assert {each for each in findings_of(report) if each[0] != "fragmentation"} == {
            *expected,
            ("giant_key", "giant"),
        }
        assert "hash-max-listpack-entries to 1024" in str(report["findings"])

    write_all(redis, (("SET", f"hole:{i}", b"x" * 1000) for i in range(80_000)))
    write_all(redis, (("DEL", f"hole:{i}") for i in range(80_000) if i % 4))
    wait_until(lambda: float(redis.info()["mem_fragmentation_ratio"]) > 1.6)
    assert ("fragmentation", f"127.0.0.1:{redis.port}") in findings_of(analyze(url_of(redis)))


def test_key_text_stays_text_and_values_stay_out(redis, tmp_path):
    names = ["用户:资料", '<script>alert("&")</script>', "line\nbreak\x1b[2J\u202e", b"\xff\xfe"]
    write_all(redis, (("HSET", name, "private-field", "private-value") for name in names))
    write_all(redis, [("SETRANGE", b"<img src=x>\xff\x1b", 12_000_000, "private-value")])
    page = tmp_path / "report.html"
    table = run(dump_of(redis), "--html", page, "--show-keys").stdout.decode()
    report = analyze(dump_of(redis), "--show-keys")
    assert {*names[:2]} <= report["patterns"].keys() and names[0] in table
    for text in (table, page.read_text(), json.dumps(report, ensure_ascii=False)):
        assert "private" not in text and "\x1b" not in text and "\u202e" not in text

    class Page(html.parser.HTMLParser):
        tags, texts = set(), []
        handle_data = texts.append

        def handle_starttag(self, tag, attributes):
            self.tags.add(tag)

    Page().feed(page.read_text())
    assert not Page.tags & {"script", "img", "link", "a"} and {*names[:2], r"<img src=x>\xff\x1b"} <= {*Page.texts}


def test_a_prefix_with_few_keys_keeps_its_name(redis):
    rng = Random(1)
    words = ["".join(rng.choices("ghijklmnopqrstuvwxyz", k=8)) for _ in range(900)]
    write_all(redis, (("SET", f"{word}:{i}", 1) for word in words[:80] for i in range(50)))
    write_all(redis, (("SET", name, 1) for word in words[80:] for name in (word, f"inbox:{word}:7")))
    write_all(redis, (("SET", f"report:{i}", "x" * 100_000) for i in range(10)))
    patterns = analyze(dump_of(redis), "--patterns", "100", "--show-keys")["patterns"]
    assert list(patterns)[0] == "report:*" and len(patterns) == 83 and patterns["inbox:*:*"]["keys"] == 820


def test_an_empty_server(redis, tmp_path):
    for source in (dump_of(redis), url_of(redis)):
        assert set(analyze(source, "--html", tmp_path / "page")["total"].values()) == {0}
        assert "nan" not in (tmp_path / "page").read_text() + run(source).stdout.decode()


def test_a_failure_is_one_line(redis, tmp_path):
    write_all(redis, (("SET", f"key:{i}", "value") for i in range(100)))
    dump = dump_of(redis)
    good = dump.read_bytes()
    for name, data in {
        "cut": good[:-200],
        "changed": good.replace(b"value", b"valve", 1),
        "text": b"a,b\n" * 9,
    }.items():
        (tmp_path / name).write_bytes(data)
    redis.call("ACL", "SETUSER", "some", "on", ">hidden", "~*", "+@all", "-pttl")
    redis.call("CONFIG", "SET", "requirepass", "right")
    for arguments, cause in [
        ([tmp_path / "cut"], "offset"),
        ([tmp_path / "changed"], "checksum"),
        ([tmp_path / "text"], "not a Redis dump"),
        ([tmp_path / "missing"], "No such file"),
        ([tmp_path], "Is a directory"),
        ([dump, "--html", dump], "the dump itself"),
        ([dump, dump], "given twice"),
        ([dump, "--config", tmp_path / "new.conf"], "needs a running server"),
        ([url_of(redis), "--config", tmp_path / "text"], "is there already"),
        ([f"127.0.0.1:{redis.port}"], f"write redis://127.0.0.1:{redis.port}"),
        ([f"redis://:hidden@127.0.0.1:{free_port()}"], "refused"),
        ([f"redis://:hidden@127.0.0.1:{redis.port}"], "WRONGPASS"),
        ([f"redis://some:hidden@127.0.0.1:{redis.port}"], "NOPERM"),
    ]:
        result = run(*arguments, text=True)
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
        assert cause in result.stderr and "hidden" not in result.stderr
    assert dump.read_bytes() == good
