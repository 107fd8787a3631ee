"""Unchanged clients and tools."""

import csv
import shutil
import subprocess

import programs
import pytest
import redis
from conftest import require
from server import array

NODE_CLIENT = programs.ROOT / "tests" / "clients"


def run(*command, stdin=b""):
    result = subprocess.run([str(word) for word in command], input=stdin, capture_output=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, b"")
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


@pytest.mark.parametrize("protocol", [2, 3])
def test_node_redis(sardine, protocol):
    require(shutil.which("node") and (NODE_CLIENT / "node_modules").exists(), "node-redis (npm ci in tests/clients)")
    sardine.call("CONFIG", "SET", "requirepass", "secret")
    run("node", NODE_CLIENT / "node_redis.js", sardine.port, protocol)
    sardine.call("SELECT", 3)
    assert sardine.call("GET", "visits") == b"1002"
