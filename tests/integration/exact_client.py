"""A client for RESP2 and RESP3 that keeps each reply's type, so that equal replies were the same on the wire."""

import socket
import threading
from typing import NamedTuple

from harness.server import array


class Reply(NamedTuple):
    kind: str  # RESP's type character.
    value: object  # Bytes, an integer, a tuple of replies (for a map, keys and values in turn), or None.


class ExactClient:
    def __init__(self, port, protocol=2):
        self._socket = socket.create_connection(("127.0.0.1", port), timeout=120)
        self._replies = self._socket.makefile("rb")
        if protocol == 3:
            assert self.call("HELLO", 3).kind == "%"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._replies.close()
        self._socket.close()

    def call(self, *words):
        return self.pipeline([words])[0]

    def pipeline(self, commands):
        # A server may stop reading until its replies are read.
        sender = threading.Thread(target=self._socket.sendall, args=(b"".join(map(array, commands)),))
        sender.start()
        replies = [self.read() for _ in commands]
        sender.join()
        return replies

    def read(self):
        line = self._replies.readline()
        if not line.endswith(b"\r\n"):
            raise ConnectionError(f"a reply was cut short: {line!r}")
        kind, rest = chr(line[0]), line[1:-2]
        if kind in "+-,#(_":
            return Reply(kind, rest)
        number = int(rest)
        if kind == ":":
            return Reply(kind, number)
        if number == -1:
            return Reply(kind, None)
        if kind in "$=":
            body = self._replies.read(number + 2)
            assert body.endswith(b"\r\n")
            return Reply(kind, body[:-2])
        assert kind in "*~%>", line
        return Reply(kind, tuple(self.read() for _ in range(2 * number if kind == "%" else number)))
