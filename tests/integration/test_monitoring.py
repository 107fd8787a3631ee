"""MONITOR, SLOWLOG, LATENCY and the statistics of commands."""

import random
import re
import time

import pytest
from conftest import require
from harness.server import array
from listener import Listener
from sockets import connect, exchange, read_to_end, wait_until

SECRET_REQUESTS = """AUTH hunter2
AUTH nobody hunter2
HELLO 2 AUTH nobody hunter2
HELLO 9 what AUTH nobody hunter2
ACL SETUSER ann >hunter2
ACL SETUSER ann hunter2
MIGRATE 127.0.0.1 {port} absent 0 1000 AUTH hunter2
MIGRATE 127.0.0.1 {port} absent 0 1000 COPY AUTH2 ann hunter2
CONFIG SET timeout 0 masterauth hunter2 primaryauth hunter2 tls-key-file-pass hunter2
CONFIG SET requirpass hunter2
CONFIG SET requirepass my hunter2
CONFIG SET REQUIREPASS hunter2"""


def stats_of(server, section):
    return dict(line.split(":") for line in server.call("INFO", section).decode().splitlines()[1:])


def make_slow_key(server):
    """LCS of this key with itself takes some tens of milliseconds."""
    server.call("SET", "slow", b"ab" * 2500)


def test_monitor_shows_what_redis_shows(sardine, reference):
    require(reference.version >= (7, 2), "Redis 7.2")
    requests = array(["SET", bytes(range(256)), ""]) + array(["EVAL", "redis.call('get', 'a')", 0])
    requests += b"select 2\nmulti\nincr a\nexec\nnope\nget\nconfig get a\nclient id\nauth a b\nblpop l 0.01\nquit\n"

    def lines(server):
        with Listener(server.port) as monitor, connect(server.port) as client:
            monitor.call("MONITOR")
            client.sendall(requests)
            read_to_end(client)
            heard = monitor.says("GET a")
        return [re.sub(rb"^\d+\.\d{6} (\[\d [\w.]+)(:\d+)?", rb"\1", line) for line in heard]

    assert lines(sardine) == lines(reference)


def test_secrets_are_shown_nowhere(start_sardine, tmp_path):
    log = tmp_path / "log"
    server = start_sardine("--slowlog-log-slower-than", "0", "--logfile", str(log), "--loglevel", "debug")
    requests = SECRET_REQUESTS.format(port=server.port).splitlines()
    with Listener(server.port) as monitor:
        monitor.call("MONITOR")
        for request in requests:
            server.call(*request.split())
        shown = repr(monitor.says()), repr(server.call("SLOWLOG", "GET", -1))
    assert "(redacted)" in shown[0] and shown[1].count("(redacted)") >= len(requests)
    assert "hunter2" not in repr([shown, server.call("ACL", "LOG"), server.call("ACL", "LIST"), log.read_text()])


def test_slowlog_entries_are_as_in_redis(sardine, reference):
    def entries(server):
        server.call("CLIENT", "SETNAME", "me")
        server.call("CONFIG", "SET", "slowlog-log-slower-than", 0, "slowlog-max-len", 5)
        for request in (["SADD", "s", *range(40)], ["GET", "k" * 200], ["MULTI"], ["PING"], ["EXEC"], ["GET"]):
            server.call(*request)
        return [(entry[0], entry[3], entry[5]) for entry in server.call("SLOWLOG", "GET")]

    assert entries(sardine) == entries(reference)


def test_a_slow_command_in_a_pipeline_gets_its_own_time(start_sardine):
    server = start_sardine("--slowlog-log-slower-than", "1000", "--latency-monitor-threshold", "1")
    make_slow_key(server)
    started = time.monotonic()
    exchange(server.port, b"get a\n" * 20 + b"lcs slow slow len\n" + b"get a\n" * 20)
    elapsed_us = (time.monotonic() - started) * 1e6
    [slow_us] = [entry[2] for entry in server.call("SLOWLOG", "GET", -1) if entry[3][0] == b"lcs"]
    assert 1000 <= slow_us <= elapsed_us
    assert stats_of(server, "commandstats")["cmdstat_lcs"].startswith(f"calls=1,usec={slow_us},")
    median_us = float(re.match(r"p50=([\d.]+),", stats_of(server, "latencystats")["latency_percentiles_usec_lcs"])[1])
    assert slow_us <= median_us <= slow_us * 1.04
    [_, [_, calls, _, [bound_us, count]]] = server.call("LATENCY", "HISTOGRAM", "LCS", "nope")
    assert calls == count == 1 and slow_us <= bound_us <= 2 * slow_us + 1

    longest_ms = {event[0]: event[3] for event in server.call("LATENCY", "LATEST")}[b"command"]
    assert longest_ms >= slow_us // 1000
    assert longest_ms in [ms for _, ms in server.call("LATENCY", "HISTORY", "command")]
    assert server.call("LATENCY", "GRAPH", "command").startswith(b"command - high %d ms" % longest_ms)
    assert b"took %d ms" % longest_ms in server.call("LATENCY", "DOCTOR")
    server.call("CONFIG", "SET", "latency-monitor-threshold", 0)
    assert server.call("LATENCY", "RESET", "command", "nope") == 1
    assert server.call("LATENCY", "HISTORY", "command") == []


def test_a_large_call_in_a_run_of_small_ones_is_the_one_logged(start_sardine):
    server = start_sardine("--slowlog-log-slower-than", "500")
    server.call("SET", "large", random.Random(1).randbytes(20_000_000))
    exchange(server.port, b"".join(array(["GET", key]) for key in ["a"] * 20 + ["large"] + ["b"] * 20))
    assert [b"GET", b"large"] in [entry[3] for entry in server.call("SLOWLOG", "GET", -1)]
    assert server.call("LATENCY", "HISTOGRAM", "get")[1][1] == 41


def test_calls_are_counted_as_in_redis(sardine, reference):
    require(reference.version >= (7, 2), "Redis 7.2")

    def counts(server):
        server.call("CONFIG", "RESETSTAT")
        exchange(server.port, b"set a x\nincr a\nget\nnope\nclient id\nmulti\nincr a\nget a\nexec\nexec\nquit\n")
        exchange(server.port, b"".join(map(array, [["STRLEN", "a"]] * 100 + [["STRLEN"]] + [["LLEN", "a"]] * 3)))
        server.call("BLPOP", "list", 0.01)
        with Listener(server.port) as waiter:
            waiter.send(("BRPOP", "list", 0))
            wait_until(lambda: server.info()["blocked_clients"] == "1")
            server.call("RPUSH", "list", 1)
        stats = stats_of(server, "commandstats")
        del stats["cmdstat_info"]
        return {name: re.sub("usec[^,]*,", "", value) for name, value in stats.items()}

    assert counts(sardine) == counts(reference)


@pytest.mark.parametrize("request_", ["CLUSTER INFO", "CLUSTER SLOTS", "CLUSTER what", "READONLY", "MODULE LIST"])
def test_probes_find_no_cluster_and_no_modules(sardine, reference, request_):
    assert sardine.call(*request_.split()) == reference.call(*request_.split())


def test_texts_for_people(sardine):
    assert sardine.call("LOLWUT", 3, 2).count(b"o") == 6 and b"Redis ver. 7.2" in sardine.call("LOLWUT", "VERSION", 5)
    assert sardine.call("MEMORY", "MALLOC-STATS").startswith(b"Arena: ")
    assert sardine.call("MEMORY", "DOCTOR").startswith(b"Nothing is amiss")
    sardine.call("CONFIG", "SET", "maxmemory", "1mb")
    assert b"writes are refused" in sardine.call("MEMORY", "DOCTOR")
