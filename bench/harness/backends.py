"""A gateway, twemproxy and a Cluster, each on loopback."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from harness import programs
from harness.server import NO_PERSISTENCE, ErrorReply, Server, Word, free_port

SLOTS = 16384


def url_of(server: Server) -> str:
    return f"redis://127.0.0.1:{server.port}"


class Gateway(Server):
    def __init__(self, backend_url: str, *options: str) -> None:
        super().__init__(programs.TOOLS, "--backend", backend_url, *options)

    def _launch(self, command: str, options: Sequence[str]) -> list[str]:
        return [command, "gateway", "--port", str(self.port), *options]


class Twemproxy(Server):
    def __init__(self, program: str, servers: Sequence[Server]) -> None:
        super().__init__(program, *(f"127.0.0.1:{server.port}:1" for server in servers))

    def _launch(self, command: str, options: Sequence[str]) -> list[str]:
        lines = ["pool:", f"  listen: 127.0.0.1:{self.port}", "  redis: true", "  distribution: ketama", "  servers:"]
        config = Path(self.folder) / "twemproxy.yml"
        config.write_text("\n".join([*lines, *(f"   - {server}" for server in options), ""]))
        return [command, "-c", str(config), "-a", "127.0.0.1", "-s", str(free_port()), "-o", "/dev/null"]

    def info(self) -> dict[str, str]:
        """It would hang up on INFO."""
        return {}


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the condition never came true")
        time.sleep(0.01)


def must(server: Server, *words: Word) -> None:
    if isinstance(reply := server.call(*words), ErrorReply):
        raise RuntimeError(f"{words[:2]!r}: {reply}")


class Cluster(contextlib.ExitStack):
    """Three primaries, each with a replica if asked."""

    def __init__(self, program: str, *options: str, replicas: bool = False) -> None:
        super().__init__()
        self._ids: dict[Server, bytes] = {}
        try:
            self.primaries = [self._add_node(program, options) for _ in range(3)]
            self.replicas = [self._add_node(program, options) for _ in range(3 if replicas else 0)]
            self._join()
        except BaseException:
            self.close()
            raise

    def _add_node(self, program: str, options: Sequence[str]) -> Server:
        settings = ["--cluster-enabled", "yes", "--cluster-node-timeout", "1000", "--repl-diskless-sync-delay", "0"]
        node = self.enter_context(
            Server(program, *NO_PERSISTENCE, *settings, "--cluster-port", str(free_port()), *options)
        )
        node_id = node.call("CLUSTER", "MYID")
        assert isinstance(node_id, bytes)
        self._ids[node] = node_id
        return node

    def _join(self) -> None:
        for index, node in enumerate(self.primaries):
            must(node, "CLUSTER", "SET-CONFIG-EPOCH", index + 1)
            must(node, "CLUSTER", "ADDSLOTSRANGE", index * SLOTS // 3, (index + 1) * SLOTS // 3 - 1)
        nodes = list(self._ids)
        for index, node in enumerate(nodes):
            bus_port = node.call("CONFIG", "GET", "cluster-port")
            assert isinstance(bus_port, list) and isinstance(bus_port[1], bytes)
            for other in nodes[:index]:
                must(other, "CLUSTER", "MEET", "127.0.0.1", node.port, bus_port[1])
        for replica, primary in zip(self.replicas, self.primaries):
            wait_for(lambda: replica.call("CLUSTER", "REPLICATE", self._ids[primary]) == b"OK")
        for node in nodes:
            wait_for(lambda: node.fields("CLUSTER", "INFO")["cluster_state"] == "ok")
            wait_for(lambda: str(node.call("CLUSTER", "NODES")).count("slave") == len(self.replicas))
        for replica in self.replicas:
            wait_for(lambda: replica.info()["master_link_status"] == "up")

    def open_slot(self, slot: int, source: Server, target: Server) -> None:
        must(target, "CLUSTER", "SETSLOT", slot, "IMPORTING", self._ids[source])
        must(source, "CLUSTER", "SETSLOT", slot, "MIGRATING", self._ids[target])

    @staticmethod
    def move_keys(slot: int, source: Server, target: Server, count: int) -> bool:
        """Returns whether there were any."""
        keys = source.call("CLUSTER", "GETKEYSINSLOT", slot, count)
        assert isinstance(keys, list)
        if keys:
            must(
                source,
                "MIGRATE",
                "127.0.0.1",
                target.port,
                "",
                0,
                5000,
                "KEYS",
                *(k for k in keys if isinstance(k, bytes)),
            )
        return bool(keys)

    def close_slot(self, slot: int, source: Server, target: Server) -> None:
        while self.move_keys(slot, source, target, 2):
            pass
        for node in (target, *(primary for primary in self.primaries if primary is not target)):
            must(node, "CLUSTER", "SETSLOT", slot, "NODE", self._ids[target])
        # A node that has not heard of this move would give the next one too low an epoch, and lose the slot again.
        wait_for(lambda: len({node.fields("CLUSTER", "INFO")["cluster_current_epoch"] for node in self.primaries}) == 1)
