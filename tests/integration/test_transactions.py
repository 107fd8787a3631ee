"""MULTI and WATCH where another client or the clock takes part."""

import time

from exact_client import ExactClient
from sockets import exchange, wait_until


def commits(server):
    assert server.call("MULTI") == b"OK"
    return server.call("EXEC") is not None


def test_another_clients_write_aborts(sardine):
    sardine.call("WATCH", "a")
    sardine.call("MULTI")
    sardine.call("SET", "a", "mine")
    exchange(sardine.port, b"set a theirs\r\n")
    assert sardine.call("EXEC") is None
    assert sardine.call("GET", "a") == b"theirs"


def test_a_key_that_expires_aborts(sardine):
    with ExactClient(sardine.port) as client:
        replies = client.pipeline([("SET", "a", 1, "PX", 100), ("WATCH", "a"), ("EXISTS", "a")])
        was_alive = replies[2].value == 1
        wait_until(lambda: sardine.call("DBSIZE") == 0)
        assert client.pipeline([("MULTI",), ("EXEC",)])[1].value is None or not was_alive


def test_a_key_that_was_already_dead_does_not(sardine):
    sardine.call("SET", "a", 1, "PX", 1)
    time.sleep(0.005)
    sardine.call("WATCH", "a")
    sardine.call("FLUSHALL")
    assert commits(sardine)


def test_recoding_is_not_a_change(start_sardine):
    server = start_sardine("--stress-store", "yes")
    server.call("SET", "user:0:name", "guest-0")
    server.call("WATCH", "user:0:name")
    exchange(server.port, b"".join(b"set user:%d:name guest-%d\r\n" % (i, i) for i in range(1, 2000)))
    wait_until(lambda: server.info()["recode_pending"] == "0")
    assert int(server.info()["templates"]) > 0 and commits(server)


def test_the_clock_stands_still_inside_exec(sardine):
    with ExactClient(sardine.port) as client:
        queued = [("SET", "a", 1, "PX", 1), *[("INFO",)] * 200, ("PTTL", "a")]
        assert client.pipeline([("MULTI",), *queued, ("EXEC",)])[-1].value[-1].value == 1


def test_a_client_that_leaves_takes_its_transaction_along(sardine):
    exchange(sardine.port, b"watch a\r\nmulti\r\nset b 1\r\n")
    assert sardine.call("SET", "a", 1) == b"OK"
    assert sardine.call("GET", "b") is None
