"""For tests that look at connections and processes rather than at replies."""

import contextlib
import socket
import time


def connect(address):
    """`address` is a port of 127.0.0.1, a host and port, or a Unix socket's path."""
    if isinstance(address, (int, tuple)):
        return socket.create_connection(address if isinstance(address, tuple) else ("127.0.0.1", address), timeout=60)
    client = socket.socket(socket.AF_UNIX)
    client.settimeout(60)
    client.connect(str(address))
    return client


def read_to_end(client):
    received = bytearray()
    # Closing with requests still unread resets the connection.
    with contextlib.suppress(ConnectionResetError):
        while chunk := client.recv(1 << 20):
            received += chunk
    return bytes(received)


def exchange(address, requests):
    """Sends the bytes, half-closes, and returns all that the server sends."""
    with connect(address) as client:
        with contextlib.suppress(OSError):
            client.sendall(requests)
            client.shutdown(socket.SHUT_WR)
        return read_to_end(client)


def is_listening(address):
    try:
        connect(address).close()
        return True
    except OSError:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
