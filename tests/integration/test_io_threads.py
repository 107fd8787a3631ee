"""I/O threads. The whole suite also runs with them: see SARDINE_IO_THREADS."""

import contextlib
import os
import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import stop_cleanly
from harness import programs
from harness.server import NO_PERSISTENCE, Server, array, bulk
from sockets import connect, wait_until
from test_replication import LOGGED, PROMPT, assert_same, follow


@pytest.fixture
def threaded(start_sardine):
    return start_sardine("--io-threads", "3", "--busy-reply-threshold", "10")


def io_threads_of(server):
    tasks = Path(f"/proc/{server.process.pid}/task").iterdir()
    return [task for task in tasks if (task / "comm").read_text() == "sardine-io\n"]


def test_threads_start_as_clients_need_them_and_sleep_when_idle(threaded):
    assert len(io_threads_of(threaded)) == 1
    with contextlib.ExitStack() as stack:
        for client in [stack.enter_context(connect(threaded.port)) for _ in range(5)]:
            client.sendall(b"ping\r\n")
            assert client.recv(100) == b"+PONG\r\n"
        info = threaded.info()
        assert info["io_threads_active"] == "1" and info["io_threaded_reads_processed"] == info["total_reads_processed"]
        threads = io_threads_of(threaded)
        assert len(threads) == 2

        def sleeps_for_a_while():
            before = [(thread / "schedstat").read_text() for thread in threads]
            time.sleep(0.5)
            return before == [(thread / "schedstat").read_text() for thread in threads]

        wait_until(sleeps_for_a_while)


def test_two_cores_get_no_io_threads(monkeypatch):
    monkeypatch.setattr(programs, "IO_THREADS", None)
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    with Server(f"taskset -c {cores} {programs.SARDINE}", *NO_PERSISTENCE) as server:
        assert server.call("CONFIG", "GET", "io-threads")[1] == b"1" and io_threads_of(server) == []
        stop_cleanly(server)


@pytest.mark.parametrize("seed", range(3))
def test_values_that_look_like_requests_are_never_run(threaded, seed):
    """A thread guesses where requests start in each piece that it reads."""
    rng = random.Random(seed)
    trap = array(["INCR", "trapped"])
    values = [b"\r\n" * rng.randrange(2) + trap * rng.choice([0, 1, 3, 200]) for _ in range(400)]
    requests = b"".join(rng.choice([b"", b"\r\n", b"*0\r\n"]) + array(["ECHO", value]) for value in values)
    expected = b"".join(map(bulk, values))
    with connect(threaded.port) as client, ThreadPoolExecutor() as pool:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        replies = pool.submit(client.makefile("rb").read, len(expected))
        start = 0
        while start < len(requests):
            end = start + rng.choice([1, 30, 300, 5000])
            end = max(end, requests.find(trap, end)) if rng.random() < 0.5 else end
            client.sendall(requests[start:end])
            time.sleep(0.0005)
            start = end
        assert replies.result() == expected
    assert threaded.call("EXISTS", "trapped") == 0


def test_requests_that_arrive_during_a_long_script_run_after_it(threaded):
    with connect(threaded.port) as client, client.makefile("rb") as replies, ThreadPoolExecutor() as pool:

        def send():
            client.sendall(array(["EVAL", "while true do end", 0]))
            for _ in range(200):
                client.sendall(array(["INCR", "n"]) * 100)
            client.shutdown(socket.SHUT_WR)

        sending = pool.submit(send)
        wait_until(lambda: str(threaded.call("PING")).startswith("BUSY"))
        assert threaded.call("SCRIPT", "KILL") == b"OK"
        assert b"killed" in replies.readline()
        assert replies.read() == b"".join(b":%d\r\n" % n for n in range(1, 20_001))
        sending.result()


def test_every_client_is_served_while_others_never_pause(start_sardine):
    server = start_sardine("--io-threads", "2", "--maxmemory-clients", "1mb")
    flood = array(["INCR", "flood"]) * 20_000
    is_over = False

    def pour():
        with connect(server.port) as client:
            client.sendall(array(["CLIENT", "REPLY", "OFF"]))
            while not is_over:
                client.sendall(flood)

    with ThreadPoolExecutor(4) as pool:
        try:
            pourers = [pool.submit(pour) for _ in range(4)]
            wait_until(lambda: server.call("EXISTS", "flood"))
            for _ in range(5):
                with connect(server.port) as late:
                    late.sendall(array(["SET", "late", "x" * 100_000]))
                    assert late.recv(100) == b"+OK\r\n"
        finally:
            is_over = True
    assert [pourer.result() for pourer in pourers] == [None] * 4


def test_many_writers_with_a_replica_a_snapshot_and_a_crash(start_sardine):
    options = ["--io-threads", "4", *LOGGED, *PROMPT]
    primary, replica = start_sardine(*options), start_sardine(*options)
    follow(replica, primary)

    def write(writer):
        rng = random.Random(writer)
        with connect(primary.port) as client, client.makefile("rb") as replies:
            for count in range(1, 201):
                value = rng.randbytes(rng.choice([10, 1000, 100_000]))
                key = f"value:{writer}:{count % 20}"
                client.sendall(array(["SET", key, value]) + array(["INCR", f"n:{writer}"]) + array(["GET", key]))
                expected = b"+OK\r\n:%d\r\n%b" % (count, bulk(value))
                assert replies.read(len(expected)) == expected

    with ThreadPoolExecutor(8) as pool:
        writers = pool.map(write, range(8))
        primary.call("BGREWRITEAOF")
        list(writers)
    assert_same(replica, primary)
    primary.kill()
    restarted = start_sardine(*options, folder=primary.folder)
    assert restarted.call("MGET", *(f"n:{writer}" for writer in range(8))) == [b"200"] * 8
