"""TLS: for clients, between a primary and its replica, and from the tools."""

import contextlib
import os
import socket
import ssl
import subprocess

import pytest
import redis
from conftest import failure_to_start
from harness import programs
from harness.certificates import make_certificate
from harness.server import free_port
from sockets import exchange, wait_until


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """Two certificates for 127.0.0.1, each its own authority."""
    folder = tmp_path_factory.mktemp("keys")
    for name in "ours", "other":
        make_certificate(folder, name)
    return folder


def tls_options(keys, port):
    files = {"cert": "ours.crt", "key": "ours.key", "ca-cert": "ours.crt"}
    return [
        "--tls-port",
        str(port),
        *(word for kind, name in files.items() for word in (f"--tls-{kind}-file", str(keys / name))),
    ]


def client_for(keys, port, identity="ours", authority="ours"):
    own = {"ssl_certfile": keys / f"{identity}.crt", "ssl_keyfile": keys / f"{identity}.key"} if identity else {}
    return redis.Redis("127.0.0.1", port, ssl=True, ssl_ca_certs=keys / f"{authority}.crt", **own)


def test_clients(start_sardine, keys):
    port = free_port()
    server = start_sardine(*tls_options(keys, port))
    client, value = client_for(keys, port), os.urandom(5_000_000)
    assert client.pipeline().set("key", value).get("key").incr("n").execute() == [True, value, 1]
    assert client.eval("return redis.call('incr', 'n')", 0) == 2
    for identity in None, "other":
        with pytest.raises(redis.ConnectionError):
            client_for(keys, port, identity).ping()
    assert b"PONG" not in exchange(port, b"PING\r\n")

    assert server.call("CONFIG", "SET", "tls-key-file", str(keys / "other.key")).startswith("ERR")
    renewed = ["tls-cert-file", str(keys / "other.crt"), "tls-key-file", str(keys / "other.key")]
    assert server.call("CONFIG", "SET", *renewed, "tls-auth-clients", "no", "tls-protocols", "TLSv1.3") == b"OK"
    assert client.ping() and client_for(keys, port, None, "other").ping()
    context = ssl.create_default_context(cafile=keys / "other.crt")
    context.options &= ~ssl.OP_IGNORE_UNEXPECTED_EOF
    with socket.create_connection(("127.0.0.1", port)) as plain:
        secure = context.wrap_socket(plain, server_hostname="127.0.0.1", suppress_ragged_eofs=False)
        secure.sendall(b"QUIT\r\n")
        assert secure.makefile("rb").read() == b"+OK\r\n"
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    with socket.create_connection(("127.0.0.1", port)) as plain, pytest.raises(ssl.SSLError):
        context.wrap_socket(plain, server_hostname="127.0.0.1")


def test_what_is_missing_is_named(keys, tmp_path):
    assert "tls-cert-file" in failure_to_start(tmp_path, "--tls-port", str(free_port()))
    assert "No such file" in failure_to_start(tmp_path, *tls_options(keys, free_port()), "--tls-key-file", "none")
    assert "tls-ca-cert-file" in failure_to_start(tmp_path, *tls_options(keys, free_port()), "--tls-ca-cert-file", "")


@pytest.mark.parametrize("names", [("sardine", "debian"), ("debian", "sardine")])
def test_replication(start_peer, keys, names):
    port = free_port()
    primary = start_peer(names[0], *tls_options(keys, port), "--repl-diskless-sync-delay", "0")
    primary.call("SET", "before", value := os.urandom(1_000_000))
    replica = start_peer(
        names[1], *tls_options(keys, free_port()), "--tls-replication", "yes", "--replicaof", "127.0.0.1", str(port)
    )
    wait_until(lambda: replica.call("EXISTS", "before") == 1)
    primary.call("SET", "after", value)
    wait_until(lambda: replica.call("MGET", "before", "after") == [value, value])


def test_the_tools(start_peer, start_gateway, keys):
    port = free_port()
    start_peer("debian", *tls_options(keys, port))
    identity = ["--cert", str(keys / "ours.crt"), "--cert-key", str(keys / "ours.key")]
    gateway = start_gateway(f"rediss://127.0.0.1:{port}", "--cacert", str(keys / "ours.crt"), *identity)
    assert gateway.call("SET", "key", value := os.urandom(1_000_000)) == b"OK" and gateway.call("GET", "key") == value
    for host, authority, reason in ("127.0.0.1", "other.crt", "self-signed"), (
        "localhost",
        "ours.crt",
        "hostname mismatch",
    ):
        command = [
            programs.TOOLS,
            "gateway",
            "--backend",
            f"rediss://{host}:{port}",
            "--cacert",
            keys / authority,
            *identity,
        ]
        assert reason in subprocess.run(command, capture_output=True, text=True, timeout=60).stderr


def test_a_replica_names_the_host_that_it_wants(start_sardine, keys):
    names = []
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(keys / "ours.crt", keys / "ours.key")
    context.sni_callback = lambda _socket, name, _context: names.append(name)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        primary = ("--replicaof", "localhost", str(listener.getsockname()[1]))
        start_sardine(*tls_options(keys, free_port()), "--tls-replication", "yes", *primary)
        with listener.accept()[0] as connection, contextlib.suppress(OSError):
            context.wrap_socket(connection, server_side=True).close()
    assert names == ["localhost"]
