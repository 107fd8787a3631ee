"""CLIENT, where it involves other connections or time."""

import re

import pytest
from exact_client import ExactClient
from sockets import connect, exchange, read_to_end, wait_until


def clients(server):
    lines = server.call("CLIENT", "LIST").decode().splitlines()
    return [dict(field.split("=", 1) for field in line.split(" ")) for line in lines]


def open_client(server):
    client = connect(server.port)
    client.sendall(b"ping\r\n")
    assert client.recv(100) == b"+PONG\r\n"
    return client


def test_list_has_redis_fields_in_order(sardine, reference):
    theirs = list(clients(reference)[0])
    assert [field for field in clients(sardine)[0] if field in theirs] == theirs


def test_list_describes_each_client(sardine):
    with open_client(sardine) as other:
        other.sendall(b"hello 3 setname worker\nclient setinfo lib-name lib\n")
        other.sendall(b"select 2\nclient no-evict on\nmulti\nget a\n")
        wait_until(lambda: clients(sardine)[1]["multi"] == "1")
        me, them = clients(sardine)
        assert (me["id"], me["flags"], me["cmd"]) == (str(sardine.call("CLIENT", "ID")), "N", "client|list")
        expected = {"name": "worker", "lib-name": "lib", "db": "2", "flags": "xe", "resp": "3", "cmd": "get"}
        expected |= {"addr": "%s:%d" % other.getsockname(), "laddr": "%s:%d" % other.getpeername()}
        assert them.items() >= expected.items()
        assert sardine.call("CLIENT", "LIST", "ID", them["id"], 999).startswith(b"id=%b " % them["id"].encode())


@pytest.mark.parametrize("filters", ["id {id}", "addr {addr}", "laddr {laddr}", "type normal user default", "{addr}"])
def test_kill(sardine, filters):
    with open_client(sardine) as victim:
        words = filters.format(**clients(sardine)[1]).split()
        assert sardine.call("CLIENT", "KILL", *words) == (b"OK" if len(words) == 1 else 1)
        assert read_to_end(victim) == b""
    assert len(clients(sardine)) == 1


def test_a_killed_client_is_gone_at_once(sardine):
    replies = exchange(sardine.port, b"client kill type normal\n" * 2 + b"client list\nclient kill skipme no\nping\n")
    assert replies.startswith(b":1\r\n:0\r\n") and replies.count(b" addr=") == 1 and replies.endswith(b"\r\n:1\r\n")


@pytest.mark.parametrize("queued", [False, True])
def test_a_pause_holds_writes_until_unpause(sardine, queued):
    with open_client(sardine) as writer, writer.makefile("rb") as replies:
        if queued:
            writer.sendall(b"multi\nincr a\n")
            assert replies.read(14) == b"+OK\r\n+QUEUED\r\n"
        sardine.call("CLIENT", "PAUSE", 600_000, "WRITE")
        sardine.call("CLIENT", "PAUSE", 0, "WRITE")
        writer.sendall((b"exec\n" if queued else b"incr a\n") + b"get a\nquit\n")
        wait_until(lambda: sardine.info()["blocked_clients"] == "1")
        assert sardine.call("GET", "a") is None
        sardine.call("CLIENT", "UNPAUSE")
        assert replies.read().endswith(b":1\r\n$1\r\n1\r\n+OK\r\n")


def test_a_pause_of_everything_runs_its_course(sardine):
    def now_ms():
        seconds, microseconds = sardine.call("TIME")
        return int(seconds) * 1000 + int(microseconds) // 1000

    start = now_ms()
    sardine.call("CLIENT", "PAUSE", 150)
    assert now_ms() - start >= 149


def test_no_touch_leaves_keys_idle(sardine):
    sardine.call("SET", "a", 1)
    sardine.call("CLIENT", "NO-TOUCH", "ON")
    wait_until(lambda: sardine.call("GET", "a") and sardine.call("OBJECT", "IDLETIME", "a") >= 2)
    sardine.call("TOUCH", "a")
    assert sardine.call("OBJECT", "IDLETIME", "a") <= 1


@pytest.mark.parametrize(
    "words",
    "NAME ann; NOT-NAME ann; DB 2; NOT-DB 2; LIB-NAME shop; IP 127.0.0.1 NAME bob; FLAGS N; FLAGS Z; IDLE 99;"
    " MAXAGE 99; MAXAGE 0; USER default SKIPME yes; NOT-TYPE normal; CAPA r; DB 99; NAME".split(";"),
)
def test_filters_pick_the_clients_that_they_do_in_valkey(sardine, start_peer, words):
    def names_picked(server):
        with ExactClient(server.port) as ann, ExactClient(server.port) as bob:
            ann.pipeline([("CLIENT", "SETNAME", "ann"), ("SELECT", 2), ("CLIENT", "CAPA", "redirect")])
            bob.pipeline([("CLIENT", "SETNAME", "bob"), ("CLIENT", "SETINFO", "LIB-NAME", "shop")])
            listed = server.call("CLIENT", "LIST", *words.split())
            killed = server.call("CLIENT", "KILL", *words.split(), "SKIPME", "yes")
            return sorted(re.findall(rb" name=(\w*)", listed)) if isinstance(listed, bytes) else listed, killed

    assert names_picked(sardine) == names_picked(start_peer("valkey"))
