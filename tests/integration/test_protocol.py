"""Bad requests, awkward clients, and the limits on both."""

import contextlib

import pytest
from harness.server import array, bulk
from sockets import connect, exchange, read_to_end, wait_until

PING, PONG = b"ping\r\n", b"+PONG\r\n"
MEGABYTE = bytes(range(256)) * 4096

MALFORMED = {
    b"*x\r\n": b"invalid multibulk length",
    b"*3000000000\r\n": b"invalid multibulk length",
    b"*1\r\n+ping\r\n": b"expected '$', got '+'",
    b"*1\r\n$-5\r\n": b"invalid bulk length",
    b"*1\r\n$536870913\r\n": b"invalid bulk length",
    b'set "a b\r\n': b"unbalanced quotes in request",
    b"x" * 66_000: b"too big inline request",
    b"*" + b"1" * 66_000: b"too big mbulk count string",
    b"*1\r\n$" + b"1" * 66_000: b"too big bulk count string",
}


def count(server, field):
    return int(server.info()[field])


def reply_before_close(port, request):
    with connect(port) as client:
        client.sendall(request)
        return read_to_end(client)


def test_a_malformed_request_closes_only_its_connection(sardine, reference):
    for request, reason in MALFORMED.items():
        for server in (sardine, reference):
            assert reply_before_close(server.port, PING + request) == PONG + b"-ERR Protocol error: %b\r\n" % reason
    assert count(sardine, "connected_clients") == 1


def test_declared_lengths_reserve_no_memory(sardine):
    with connect(sardine.port) as client:
        client.sendall(PING + b"*2000000000\r\n$536870912\r\nabc")
        assert client.recv(100) == PONG
        assert count(sardine, "mem_clients_normal") < 1 << 20


def test_proto_max_bulk_len(start_sardine):
    server = start_sardine("--proto-max-bulk-len", "1mb")
    assert server.call("ECHO", MEGABYTE) == MEGABYTE
    assert reply_before_close(server.port, b"*1\r\n$1048577\r\n") == b"-ERR Protocol error: invalid bulk length\r\n"


def test_requests_are_small_until_auth(sardine):
    sardine.call("CONFIG", "SET", "requirepass", "secret")
    assert b"unauthenticated multibulk length" in reply_before_close(sardine.port, b"*11\r\n")
    assert b"unauthenticated bulk length" in reply_before_close(sardine.port, b"*1\r\n$16385\r\n")
    assert exchange(sardine.port, b"auth secret\r\n" + array(["ECHO", MEGABYTE])) == b"+OK\r\n" + bulk(MEGABYTE)


def test_http_runs_nothing(sardine):
    for head in (b"POST / HTTP/1.1\r\n", b"GET / HTTP/1.1\r\nHost: localhost\r\n"):
        reply_before_close(sardine.port, head + b"\r\nset a 1\r\n")
    assert sardine.call("DBSIZE") == 0


def test_an_error_cannot_forge_a_reply(sardine):
    assert exchange(sardine.port, array([b"x\r\n+OK", b"\r\n:1"])).count(b"\n") == 1


def test_a_byte_at_a_time(sardine):
    for byte in b"\r\n" + array(["SET", "a", "b\r\n"]) + b"get a\n":
        sardine.send(bytes([byte]))
        exchange(sardine.port, PING)
    assert (sardine.read_reply(), sardine.read_reply()) == (b"OK", b"b\r\n")


def test_nothing_runs_after_quit(sardine):
    assert reply_before_close(sardine.port, PING + b"quit\r\nset a 1\r\n") == PONG + b"+OK\r\n"
    assert sardine.call("DBSIZE") == 0


def test_a_half_closed_client_gets_every_reply(sardine):
    sardine.call("SET", "big", MEGABYTE)
    assert exchange(sardine.port, b"get big\r\n" * 40 + b"*2\r\n$3\r\nget") == bulk(MEGABYTE) * 40


def test_a_huge_pipeline_sent_before_any_reading(sardine):
    words = [b"%0100d" % number for number in range(200_000)]
    assert exchange(sardine.port, b"".join(array(["ECHO", word]) for word in words)) == b"".join(map(bulk, words))


def test_a_client_that_does_not_read_costs_little(sardine):
    sardine.call("SET", "big", MEGABYTE)
    with connect(sardine.port) as deaf:
        deaf.sendall(b"get big\r\n" * 2000)
        wait_until(lambda: b"events=rw" in sardine.call("CLIENT", "LIST"))
        assert count(sardine, "mem_clients_normal") < 8 << 20
    wait_until(lambda: count(sardine, "connected_clients") == 1)


def abandon(server, requests):
    """Sends the requests behind replies that it never reads, and closes."""
    server.call("SET", "big", MEGABYTE)
    received = count(server, "total_net_input_bytes")
    with connect(server.port) as deaf:
        deaf.sendall(b"get big\r\n" * 50 + requests)
        wait_until(lambda: b"events=rw" in server.call("CLIENT", "LIST"))
        wait_until(lambda: count(server, "total_net_input_bytes") > received + len(requests) + 1000)
    wait_until(lambda: count(server, "connected_clients") == 1)


def test_requests_run_after_their_client_has_gone(sardine):
    abandon(sardine, b"incr n\r\n" * 100_000 + b"multi\r\nblpop q 0\r\nincr n\r\nexec\r\n")
    assert sardine.call("GET", "n") == b"100001"


def test_a_client_that_has_gone_takes_nothing_from_a_queue(sardine):
    sardine.call("RPUSH", "queue", "job")
    abandon(sardine, b"incr n\r\nblpop queue 0\r\nincr n\r\n")
    assert (sardine.call("GET", "n"), sardine.call("LLEN", "queue")) == (b"1", 1)


def test_a_killed_client_runs_no_more(sardine):
    sardine.call("SET", "big", MEGABYTE)
    with connect(sardine.port) as deaf:
        deaf.sendall(b"get big\r\n" * 200 + b"incr n\r\n")
        wait_until(lambda: b"events=rw" in sardine.call("CLIENT", "LIST"))
        assert sardine.call("CLIENT", "KILL", "SKIPME", "yes") == 1
    wait_until(lambda: count(sardine, "connected_clients") == 1)
    assert sardine.call("GET", "n") is None


def test_large_buffers_are_given_back(sardine):
    assert len(sardine.call("ECHO", MEGABYTE * 20)) == 20 << 20
    wait_until(lambda: count(sardine, "mem_clients_normal") < 1 << 20)


@pytest.mark.parametrize(
    "requests",
    [array(["ECHO", MEGABYTE * 2]), b"multi\r\n" + array(["ECHO", b"x" * 1000]) * 2000],
    ids=["one request", "transaction"],
)
def test_query_buffer_limit(start_sardine, requests):
    server = start_sardine("--client-query-buffer-limit", "1mb")
    assert b"+RESET" not in exchange(server.port, requests + b"reset\r\n")
    assert count(server, "client_query_buffer_limit_disconnections") == 1


@pytest.mark.parametrize("limit", ["normal 5mb 0 0", "normal 0 1mb 0"])
def test_output_buffer_limit(start_sardine, limit):
    server = start_sardine("--client-output-buffer-limit", limit)
    server.call("SET", "big", MEGABYTE * 30)
    with connect(server.port) as deaf:
        deaf.sendall(b"get big\r\n")
        wait_until(lambda: count(server, "client_output_buffer_limit_disconnections") == 1)
        assert len(read_to_end(deaf)) < 30 << 20


def test_a_tiny_output_buffer_limit_allows_short_replies(start_sardine):
    server = start_sardine("--client-output-buffer-limit", "normal 10 0 0 pubsub 10 0 0")
    with connect(server.port) as subscriber:
        subscriber.sendall(b"subscribe news\r\n")
        wait_until(lambda: server.call("PUBLISH", "news", "x" * 100) == 1)
        assert server.call("PUBLISH", "news", "x" * 100) == 1
    assert server.call("ECHO", b"x" * 16_000) == b"x" * 16_000
    assert exchange(server.port, array(["ECHO", b"x" * 100_000])) == b""
    assert count(server, "client_output_buffer_limit_disconnections") == 1


def test_timeout_closes_idle_clients(start_sardine):
    server = start_sardine("--timeout", "1")
    with connect(server.port) as idle:
        idle.sendall(PING)
        assert idle.recv(100) == PONG
        wait_until(lambda: count(server, "connected_clients") == 1)
        assert read_to_end(idle) == b""


def test_maxclients(start_sardine):
    server = start_sardine("--maxclients", "3")
    with contextlib.ExitStack() as stack:
        for _ in range(2):
            stack.enter_context(connect(server.port))
        assert reply_before_close(server.port, b"") == b"-ERR max number of clients reached\r\n"
    wait_until(lambda: count(server, "connected_clients") == 1)
    assert exchange(server.port, PING) == PONG
    assert count(server, "rejected_connections") == 1


def test_a_request_just_over_the_input_limit_does_not_run(start_sardine):
    server = start_sardine("--client-query-buffer-limit", "1mb")
    assert exchange(server.port, array(["SET", "key", bytes(1 << 20)])) == b""
    assert server.call("EXISTS", "key") == 0 and server.info()["client_query_buffer_limit_disconnections"] == "1"
