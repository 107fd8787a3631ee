"""Unchanged clients and tools."""

import csv
import http.client
import importlib.util
import re
import shutil
import subprocess
import sys

import pytest
import redis
from conftest import require
from harness import programs
from harness.server import array, free_port
from sockets import is_listening, wait_until

CLIENTS = programs.ROOT / "tests" / "clients"
EXPORTER = programs.service("prometheus-redis-exporter")


def run(*command, stdin=b""):
    result = subprocess.run([str(word) for word in command], input=stdin, capture_output=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, b""), result.stderr.decode()
    return result.stdout.decode()


def cli(server, *arguments, stdin=b""):
    return run("redis-cli", "-p", server.port, *arguments, stdin=stdin)


def test_redis_cli(sardine):
    assert cli(sardine, "-n", 2, "set", "a", "b c") == "OK\n"
    assert cli(sardine, "-3", "-n", 2, stdin=b"get a\nconfig get timeout\n") == "b c\ntimeout 0\n"
    assert "summary: Replies with the message." in cli(sardine, stdin=b"help echo\n").replace("\x1b[0m", "")


def test_redis_cli_bulk_modes(sardine):
    requests = b"".join(array(["SET", f"u:{i}", i]) for i in range(5000)) + array(["SET", "big", bytes(range(250))])
    assert "errors: 0, replies: 5001" in cli(sardine, "--pipe", stdin=requests)
    assert sorted(cli(sardine, "--scan", "--pattern", "u:*").split()) == sorted(f"u:{i}" for i in range(5000))
    assert "Biggest string found '\"big\"' has 250 bytes" in cli(sardine, "--bigkeys")
    usage = sardine.call("MEMORY", "USAGE", "big")
    assert f"Biggest string found '\"big\"' has {usage} bytes" in cli(sardine, "--memkeys")


@pytest.mark.parametrize("pipeline", [1, 16])
def test_redis_benchmark(sardine, pipeline):
    output = run("redis-benchmark", "-p", sardine.port, "-t", "set,get,incr,mset", "-n", 1600, "-P", pipeline, "--csv")
    assert [row["test"] for row in csv.DictReader(output.splitlines())] == ["SET", "GET", "INCR", "MSET (10 keys)"]
    assert int(sardine.call("GET", "counter:__rand_int__")) >= 1600
    assert sardine.info()["total_error_replies"] == "0"


def test_redis_py(sardine):
    sardine.call("CONFIG", "SET", "requirepass", "secret")
    with pytest.raises(redis.AuthenticationError):
        redis.Redis("127.0.0.1", sardine.port).ping()
    with redis.Redis("127.0.0.1", sardine.port, db=3, password="secret", client_name="app") as client:
        assert client.pipeline().set("a", 1, ex=100).incr("a").mget("a", "b").execute() == [True, 2, [b"2", None]]
        assert list(client.scan_iter()) == [b"a"]
        assert client.info()["db3"]["expires"] == 1
        assert client.client_info()["name"] == client.client_list()[-1]["name"] == "app"
        assert client.command()["mset"]["step_count"] == 2
        with client.pipeline() as transaction, pytest.raises(redis.WatchError):
            transaction.watch("a")
            client.incr("a")
            transaction.multi()
            transaction.incr("a").execute()


def test_redis_py_locks_and_messages(sardine):
    with redis.Redis("127.0.0.1", sardine.port) as client, client.pubsub(ignore_subscribe_messages=True) as news:
        announce = client.register_script("return redis.call('publish', ARGV[1], redis.call('incr', KEYS[1]))")
        news.subscribe("news")
        wait_until(lambda: client.pubsub_numsub("news") == [(b"news", 1)])
        with client.lock("editor", timeout=60):
            assert not client.lock("editor").acquire(blocking=False)
            assert announce(keys=["edition"], args=["news"]) == 1
        assert next(news.listen())["data"] == b"1"
        assert client.keys() == [b"edition"]


def run_node(program, package, *arguments):
    found = shutil.which("node") and (CLIENTS / "node_modules" / package).exists()
    require(found, f"{package} (npm ci in tests/clients)")
    run("node", CLIENTS / program, *arguments)


def run_python(program, package, server):
    require(importlib.util.find_spec(package), package)
    run(sys.executable, CLIENTS / program, server.port)


def errors_of(server):
    return {name: value for name, value in server.info().items() if name.startswith("errorstat_")}


@pytest.mark.parametrize("protocol", [2, 3])
def test_node_redis(sardine, protocol):
    sardine.call("CONFIG", "SET", "requirepass", "secret")
    run_node("node_redis.js", "redis", sardine.port, protocol)
    sardine.call("SELECT", 3)
    assert sardine.call("GET", "visits") == b"1002"


def test_ioredis(sardine):
    run_node("ioredis.js", "ioredis", sardine.port)
    sardine.call("SELECT", 3)
    assert sardine.call("GET", "calls:ann") == b"4"


def test_bullmq(sardine):
    run_node("bullmq.js", "bullmq", sardine.port)
    assert int(sardine.info()["number_of_cached_scripts"]) > 5
    assert set(re.findall(rb"(?:rejected|failed)_calls=(\d+)", sardine.call("INFO", "commandstats"))) == {b"0"}


def test_django_redis(sardine):
    run_python("django_job.py", "django_redis", sardine)
    sardine.call("SELECT", 2)
    assert sardine.call("GET", ":1:visits") == b"42"
    assert set(errors_of(sardine)) == {"errorstat_NOSCRIPT"}


def test_celery(sardine):
    run_python("celery_job.py", "celery", sardine)
    sardine.call("SELECT", 1)
    assert len(sardine.call("KEYS", "celery-task-meta-*")) == 8
    assert set(errors_of(sardine)) <= {"errorstat_NOSCRIPT"}


def test_rq(sardine):
    run_python("rq_job.py", "rq", sardine)
    assert sardine.call("ZCARD", "rq:finished:sums") == 2
    assert errors_of(sardine) == {}


def scrape(server, *options):
    """The metrics that prometheus-redis-exporter gives for the server, by name and labels."""
    require(EXPORTER, "prometheus-redis-exporter (scripts/unpack-services)")
    port = free_port()
    addresses = ["-redis.addr", f"127.0.0.1:{server.port}", "-web.listen-address", f"127.0.0.1:{port}"]
    with subprocess.Popen([EXPORTER, *addresses, *options], stderr=subprocess.PIPE, text=True, env={}) as exporter:
        try:
            wait_until(lambda: is_listening(port))
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
            connection.request("GET", "/metrics", headers={"Connection": "close"})
            lines = connection.getresponse().read().decode().splitlines()
        finally:
            exporter.terminate()
        assert [line for line in exporter.stderr if "level=info" not in line] == []
    return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines if line.startswith("redis_"))}


def test_prometheus_exporter(sardine):
    sardine.call("CONFIG", "SET", "maxmemory", 500_000_000, "slowlog-log-slower-than", 0, "slowlog-max-len", 2)
    sardine.call("RPUSH", "jobs", "a", "b", "c")
    sardine.call("SETEX", "session", 600, "ann")
    metrics = scrape(sardine, "-check-keys", "job*", "-export-client-list")
    expected = {
        "redis_up": 1,
        "redis_connected_clients": 2,
        "redis_config_maxmemory": 500_000_000,
        "redis_slowlog_length": 2,
        'redis_db_keys{db="db0"}': 2,
        'redis_db_keys_expiring{db="db0"}': 1,
        'redis_commands_total{cmd="rpush"}': 1,
        'redis_key_size{db="db0",key="jobs"}': 3,
    }
    assert {name: metrics.get(name) for name in expected} == expected
    assert metrics["redis_memory_used_bytes"] > 0
    assert sum(name.startswith("redis_connected_clients_details") for name in metrics) == 2
    assert errors_of(sardine) == {}
