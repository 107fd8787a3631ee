"""A TCP relay to a server on loopback, which can be cut and stalled."""

import contextlib
import socket
import threading


class Relay:
    def __init__(self, port):
        self._target = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._sockets = []
        # While it is clear, nothing comes back from the server.
        self.flowing = threading.Event()
        self.flowing.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._sockets.append(self._listener)
        self.cut()
        self.flowing.set()

    def cut(self):
        while self._sockets:
            with self._sockets.pop() as each, contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                self._connect(self._listener.accept()[0])

    def _connect(self, client):
        self.join(client, lambda is_from_server: is_from_server and self.flowing.wait())

    def join(self, client, wait):
        """Connects the client to the server. `wait` is called before each piece is passed on."""
        server = socket.create_connection(("127.0.0.1", self._target))
        self._sockets += [client, server]
        for source, sink in (client, server), (server, client):
            threading.Thread(target=self._pump, args=(source, sink, wait, source is server), daemon=True).start()

    def _pump(self, source, sink, wait, is_from_server):
        with contextlib.suppress(OSError):
            # Small pieces, so that a cut can fall inside a command.
            while piece := source.recv(4096):
                wait(is_from_server)
                sink.sendall(piece)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
