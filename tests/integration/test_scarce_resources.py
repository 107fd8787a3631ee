"""Running out of descriptors or threads degrades the service, and never ends it."""

import contextlib
import random
import resource
import socket

import pytest
from conftest import plain_build, stop_cleanly
from contents import contents, differences, write_all
from harness import programs
from harness.server import Server, array, bulk
from sockets import wait_until
from test_log import wait_for_snapshots
from test_replication import assert_same, follow

MB = 1 << 20


def documents(count):
    for i in range(count):
        yield "SET", f"doc:{i}", f'{{"name":"user {i * 7919}","tags":["a"],"bio":"{"word " * (i % 60)}"}}'


def test_slow_readers_share_one_file():
    value = random.Random(1).randbytes(MB)
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(Server(f"prlimit --nofile=180:180 {programs.SARDINE}"))
        server.call("SET", "value", value)
        server.call("CONFIG", "SET", "maxmemory", "64mb" if programs.BUILD.name == "release" else "1gb")
        readers = [stack.enter_context(socket.socket()) for _ in range(110)]
        for reader in readers:
            reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            reader.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)
            reader.connect(("127.0.0.1", server.port))
            reader.sendall(array(["GET", "value"]))
        wait_until(lambda: int(server.info()["mem_clients_spilled"]) > 50 * MB)
        assert server.call("SAVE") == b"OK" and server.info()["connected_clients"] == "111"
        for reader in readers[::20]:
            assert reader.makefile("rb").read(len(bulk(value))) == bulk(value)
        stop_cleanly(server)


@plain_build
def test_without_descriptors_snapshots_fail_and_the_log_goes_on(start_sardine):
    server = start_sardine("--appendonly", "yes")
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    assert server.call("SAVE") != b"OK"
    server.call("BGREWRITEAOF")
    write_all(server, documents(2000))
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, limits)
    before = contents(server)
    server.kill()
    assert differences(before, contents(start_sardine(folder=server.folder))) == []


@plain_build
def test_without_threads_it_serves_saves_and_feeds_a_replica(start_sardine):
    if resource.getrlimit(resource.RLIMIT_STACK)[1] != resource.RLIM_INFINITY:
        pytest.skip("the stack's limit cannot be raised")
    # A new thread's stack is as large as the limit, and so cannot be mapped.
    with Server(f"prlimit --stack={1 << 40} --as={1 << 39} {programs.SARDINE}") as server:
        write_all(server, documents(20_000))
        write_all(server, [["BGSAVE"], ["BGREWRITEAOF"]])
        wait_for_snapshots(server)
        assert server.info()["rdb_last_bgsave_status"] == server.info()["aof_last_bgrewrite_status"] == "ok"
        other = start_sardine()
        follow(other, server)
        assert_same(other, server)
        # The link to a primary needs a thread, so it keeps its data and tries again later.
        follow(server, start_sardine(), wait=False)
        wait_until(lambda: "temporarily unavailable" in server.info().get("master_link_error", ""))
        assert server.call("DBSIZE") == 20_000
        stop_cleanly(server)
