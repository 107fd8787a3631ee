"""A client for tests in which the server also sends what was not asked for."""

import itertools

from exact_client import ExactClient, Reply
from harness.server import array


def plain(reply):
    """Without RESP's types."""
    if reply.kind == "_":
        return None
    return [plain(part) for part in reply.value] if isinstance(reply.value, tuple) else reply.value


class Listener(ExactClient):
    _tokens = itertools.count()

    def send(self, *commands):
        self._socket.sendall(b"".join(map(array, commands)))

    def hear(self, *commands):
        """Sends the commands, and returns every reply and push that comes before the answer to one more PING."""
        token = Reply("$", b"token %d" % next(self._tokens))
        self.send(*commands, ("PING", token.value))
        ends = (token, Reply("*", (Reply("$", b"pong"), token)))
        return list(itertools.takewhile(lambda reply: reply not in ends, iter(self.read, None)))

    def says(self, *lines):
        """As hear(), for commands written as text, and without RESP's types."""
        return [plain(reply) for reply in self.hear(*map(str.split, lines))]

    def is_closed(self):
        return self._replies.read() == b""
