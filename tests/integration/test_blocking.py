"""Blocking commands. Each test also runs on Redis, which shows that what it expects is right."""

import contextlib
import socket

import pytest
from sockets import connect, exchange, read_to_end, wait_until


@pytest.fixture(params=["sardine", "reference"])
def server(request):
    server = request.getfixturevalue(request.param)
    if getattr(server, "version", (7, 2)) < (7, 2):
        pytest.skip("blocking changed in Redis 7.2")
    return server


def blocked_count(server):
    return int(server.info()["blocked_clients"])


class Waiter:
    def __init__(self, connection):
        self.connection = connection
        self._replies = connection.makefile("rb")
        connection.sendall(b"client id\n")
        self.id = int(self._replies.readline()[1:])

    def expect(self, *lines):
        """Lines of RESP, without the lengths of its bulk strings."""
        content = (line.rstrip().decode() for line in self._replies if line[:1] != b"$" or line == b"$-1\r\n")
        assert tuple(line for _, line in zip(lines, content)) == lines


@pytest.fixture
def block(server):
    """Sends inline requests on a new connection, and returns once the server has blocked it."""
    with contextlib.ExitStack() as stack:

        def send(requests):
            before = blocked_count(server)
            waiter = Waiter(stack.enter_context(connect(server.port)))
            waiter.connection.sendall(requests.encode() + b"\n")
            wait_until(lambda: blocked_count(server) == before + 1)
            return waiter

        yield send


def test_waiters_are_served_in_order(server, block):
    first, second, third, last = map(block, ["blpop a q q 0", "blmpop 0 1 q right count 2", "brpop q 0", "blpop q 0"])
    assert server.call("RPUSH", "q", "w", "x", "y", "z") == 4
    first.expect("*2", "q", "w")
    second.expect("*2", "q", "*2", "z", "y")
    third.expect("*2", "q", "x")
    assert (blocked_count(server), server.call("EXISTS", "q")) == (1, 0)
    assert exchange(server.port, b"rpush a 1\nrpush q 2\nllen a\nllen q\n") == b":1\r\n:1\r\n:1\r\n:0\r\n"
    last.expect("*2", "q", "2")


@pytest.mark.parametrize(
    "requests",
    [
        "rpush other x\nrename other q",
        "rpush other x\ncopy other q",
        "select 1\nrpush q x\nmove q 0",
        "select 1\nrpush q x\nswapdb 0 1",
        "rpush other x\nlmove other q left left",
        "sadd other x\nsort other alpha store q",
        "zadd q 1 other\ndel q\nrpush q x",
        "set q text\ndel q\nflushall\nrpush q x",
        "multi\nrpush q gone\ndel q\nexec\nrpush q x",
        "multi\nrpush q first x\nlpop q\nexec",
    ],
)
def test_whatever_makes_the_list_wakes_the_waiter(server, block, requests):
    waiter = block("blpop q 0")
    exchange(server.port, requests.encode() + b"\n")
    waiter.expect("*2", "q", "x")
    assert server.call("EXISTS", "q") == 0


def test_each_waiter_waits_for_its_own_type(server, block):
    for_sorted_set, for_list = block("bzpopmin q 0"), block("blpop q 0")
    exchange(server.port, b"rpush q x y\ndel q\nzadd q 1 z\n")
    for_list.expect("*2", "q", "x")
    for_sorted_set.expect("*3", "q", "z", "1")


def test_a_served_move_serves_the_next_waiter(server, block):
    waiters = [block(f"blmove {source} {target} left right 0") for source, target in ("bc", "ab", "ca")]
    server.call("RPUSH", "a", "x")
    for waiter in waiters:
        waiter.expect("x")
    assert (server.call("LRANGE", "a", 0, -1), server.call("DBSIZE")) == ([b"x"], 1)


def test_a_move_to_the_wrong_type_loses_nothing(server, block):
    mover, popper = block("brpoplpush q text 0"), block("blpop q 0")
    exchange(server.port, b"set text 1\nrpush q x\n")
    mover.expect("-WRONGTYPE Operation against a key holding the wrong kind of value")
    popper.expect("*2", "q", "x")


def test_pipelined_requests_wait_their_turn(server, block):
    waiter = block("ping\nblpop q 0\nincr n\nblpop none 0.001\nincr n")
    waiter.connection.sendall(b"incr n\n")
    assert server.call("GET", "n") is None
    server.call("RPUSH", "q", "x")
    waiter.expect("+PONG", "*2", "q", "x", ":1", "*-1", ":2", ":3")


def test_a_malformed_request_waits_too(server, block):
    waiter = block("*3\r\n$5\r\nblpop\r\n$1\r\nq\r\n$1\r\n0\r\n*x\r")
    server.call("RPUSH", "q", "x")
    waiter.expect("*2", "q", "x", "-ERR Protocol error: invalid multibulk length")


def test_each_timeout_is_its_own(server, block):
    patient = block("blpop q 1000000000000000")
    with connect(server.port) as connection:
        connection.sendall(b"blpop q 0.01\nblmove q r left left 0.0001\nblmpop .002 1 q left\nquit\n")
        assert read_to_end(connection) == b"*-1\r\n" * 3 + b"+OK\r\n"
    server.call("RPUSH", "q", "x")
    patient.expect("*2", "q", "x")


def test_a_transaction_does_not_block(server):
    replies = exchange(server.port, b"multi\nblpop q 0\nblmove q r left left 0\nexec\n")
    assert replies.endswith(b"*2\r\n*-1\r\n$-1\r\n")


@pytest.mark.parametrize("how", ["hang up", "kill"])
def test_a_client_that_has_gone_takes_nothing(server, block, how):
    gone, staying = block("blpop q 0"), block("blpop q 0")
    if how == "hang up":
        gone.connection.shutdown(socket.SHUT_WR)
        wait_until(lambda: blocked_count(server) == 1)
    exchange(server.port, b"client kill id %d\nrpush q x\n" % gone.id)
    staying.expect("*2", "q", "x")
    assert read_to_end(gone.connection) == b""
    wait_until(lambda: server.info()["total_blocking_keys"] == "0")


def test_client_unblock(server, block):
    timed_out, failed = block("blpop q 0\nping"), block("blpop q 0")
    assert b" flags=b " in server.call("CLIENT", "LIST", "ID", failed.id)
    assert server.call("CLIENT", "UNBLOCK", failed.id, "now").startswith("ERR CLIENT UNBLOCK reason")
    assert server.call("CLIENT", "UNBLOCK", timed_out.id) == server.call("CLIENT", "UNBLOCK", failed.id, "error") == 1
    timed_out.expect("*-1", "+PONG")
    failed.expect("-UNBLOCKED client unblocked via CLIENT UNBLOCK")
    assert server.call("CLIENT", "UNBLOCK", failed.id) == blocked_count(server) == 0


def test_a_pause_of_writes_holds_waiters_back(server, block):
    waiter = block("blpop q 0")
    exchange(server.port, b"multi\nrpush q x\nclient pause 100000 write\nexec\n")
    assert server.call("LLEN", "q") == 1
    server.call("CLIENT", "UNPAUSE")
    waiter.expect("*2", "q", "x")


def test_a_skipped_reply_is_the_blocked_commands(server, block):
    waiter = block("client reply skip\nblpop q 0\nllen q")
    server.call("RPUSH", "q", "x", "y")
    waiter.expect(":1")


def test_a_blocked_client_is_not_idle(server, block):
    waiter = block("blpop q 0")
    with connect(server.port) as idle:
        server.call("CONFIG", "SET", "timeout", 1)
        assert read_to_end(idle) == b""
    exchange(server.port, b"rpush q x\n")
    waiter.expect("*2", "q", "x")
