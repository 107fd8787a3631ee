"""Starting, listening, logging and stopping."""

import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from harness import programs
from harness.server import Server, free_port
from sockets import connect, exchange, is_listening, wait_until

PING, PONG = b"ping\r\n", b"+PONG\r\n"


def run(*arguments):
    return subprocess.run([programs.SARDINE, *map(str, arguments)], capture_output=True, text=True, timeout=60)


def test_help_and_version(sardine):
    assert run("--help").stdout.startswith("Usage: sardine-server")
    assert f"v={sardine.info()['sardine_version']} " in run("--version").stdout


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT, b"shutdown", b"shutdown nosave now"])
def test_it_stops_cleanly(start_sardine, tmp_path, how):
    pid_file, path = tmp_path / "pid", tmp_path / "socket"
    server = start_sardine("--pidfile", str(pid_file), "--unixsocket", str(path))
    assert pid_file.read_text() == f"{server.process.pid}\n"
    server.call("SET", "long", bytes(range(256)) * 4096)
    with connect(server.port) as busy:
        busy.sendall(b"watch a\r\n" + b"get long\r\n" * 50 + b"*3\r\n$3\r\nset")
        busy.recv(1)
        if isinstance(how, bytes):
            assert exchange(server.port, PING + how + b"\r\n" + PING) == PONG
        else:
            server.process.send_signal(how)
        assert server.process.wait(timeout=60) == 0
    assert not pid_file.exists() and not path.exists()


def test_it_listens_only_where_told(start_sardine):
    port = start_sardine("--bind", "127.0.0.1", "127.0.0.2").port
    assert exchange(("127.0.0.2", port), PING) == PONG
    assert not is_listening(("127.0.0.3", port))


def test_ipv6(start_sardine):
    if "lo" not in (Path("/proc/net/if_inet6").read_text().split() if Path("/proc/net/if_inet6").exists() else []):
        pytest.skip("this machine has no ::1")
    port = start_sardine("--bind", "127.0.0.1 ::1").port
    assert b" laddr=[::1]:%d " % port in exchange(("::1", port), b"client info\r\n")


def test_only_an_optional_address_may_be_missing(start_sardine):
    # ::2 is reserved, so no machine has it.
    assert start_sardine("--bind", "127.0.0.1", "-::2").call("PING") == b"PONG"
    assert "cannot listen on ::2" in run("--port", free_port(), "--bind", "127.0.0.1", "::2").stderr


@pytest.mark.parametrize("daemonize", ["no", "yes"])
def test_a_port_in_use_is_an_error(sardine, daemonize):
    result = run("--port", sardine.port, "--bind", "-127.0.0.1", "--daemonize", daemonize)
    assert result.returncode == 1 and "address already in use" in result.stderr


def test_unix_socket(start_sardine, tmp_path):
    path = tmp_path / "socket"
    with Server(programs.SARDINE, "--unixsocket", str(path)):
        pass
    assert path.is_socket(), "a killed server leaves it behind"
    start_sardine("--unixsocket", str(path), "--unixsocketperm", "640")
    assert path.stat().st_mode & 0o777 == 0o640
    assert re.search(rb" addr=%b:0 .* flags=U " % bytes(path), exchange(path, b"client info\r\n"))


def test_unix_socket_never_replaces_a_file(tmp_path):
    path = tmp_path / "notes"
    path.write_text("mine")
    assert run("--port", 0, "--unixsocket", path).returncode == 1
    assert path.read_text() == "mine"
    assert "name too long" in run("--port", 0, "--unixsocket", tmp_path / ("x" * 120)).stderr


def test_daemonize(tmp_path):
    port = free_port()
    result = run("--port", port, "--daemonize", "yes", "--dir", tmp_path, "--pidfile", "pid", "--logfile", "log")
    assert result.returncode == 0
    pid = int(re.search(rb"process_id:(\d+)", exchange(port, b"info server\r\n"))[1])
    try:
        assert (tmp_path / "pid").read_text() == f"{pid}\n"
    finally:
        os.kill(pid, signal.SIGTERM)
    wait_until(lambda: "has stopped" in (tmp_path / "log").read_text())


def test_it_tells_systemd_when_ready(start_sardine, tmp_path, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        systemd.settimeout(60)
        monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "notify"))
        start_sardine("--supervised", "systemd")
        assert systemd.recv(100) == b"READY=1"


def test_log_levels_and_rotation(start_sardine, tmp_path):
    log = tmp_path / "log"
    server = start_sardine("--logfile", str(log), "--loglevel", "warning")
    assert "Ready" not in log.read_text()
    log.unlink()
    server.call("CONFIG", "SET", "loglevel", "verbose")
    exchange(server.port, PING)
    assert re.fullmatch(r"\d+:M \d\d \w{3} \d{4} [\d:.]{12} - Accepted 127.0.0.1:\d+\n", log.read_text())
    assert "cannot write the log file" in run("--port", 0, "--logfile", tmp_path).stderr


def test_the_title_hides_passwords(start_sardine):
    server = start_sardine("--masterauth", "hunter2")
    process = Path(f"/proc/{server.process.pid}")
    assert (process / "cmdline").read_text().rstrip("\0") == f"{programs.SARDINE} 127.0.0.1:{server.port}"
    assert (process / "comm").read_text() == "sardine-server\n"


@pytest.mark.parametrize("limit, threads, maxclients", [(100, "1", b"68"), (100, "3", b"58"), (1000, "3", b"500")])
def test_maxclients_follows_the_open_file_limit(limit, threads, maxclients):
    options = ["--maxclients", "500", "--io-threads", threads]
    with Server(f"prlimit --nofile=100:{limit} {programs.SARDINE}", *options) as server:
        assert server.call("CONFIG", "GET", "maxclients")[1] == maxclients
