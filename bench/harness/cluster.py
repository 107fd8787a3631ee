"""A Cluster of any servers, on loopback."""

from __future__ import annotations

import binascii
import contextlib
from collections.abc import Sequence

from harness.backends import must, wait_for
from harness.server import NO_PERSISTENCE, Server, free_port

SLOTS = 16384


def slot_of(key: bytes) -> int:
    tag, closed, _ = key.partition(b"{")[2].partition(b"}")
    return binascii.crc_hqx(tag if tag and closed else key, 0) % SLOTS


class Node(Server):
    """A server in cluster mode. One that is given another's folder and ports starts as that node."""

    def __init__(
        self, program: str, *options: str, successor_of: Node | None = None, folder: str | None = None
    ) -> None:
        self.program = program
        self.bus_port: int = successor_of.bus_port if successor_of else free_port()
        settings = ["--cluster-enabled", "yes", "--cluster-node-timeout", "1000", "--repl-diskless-sync-delay", "0"]
        settings += [*NO_PERSISTENCE, "--cluster-port", str(self.bus_port), *options]
        folder, port = (successor_of.folder, successor_of.port) if successor_of else (folder, 0)
        super().__init__(program, *settings, folder=folder, port=port)
        self.address = f"127.0.0.1:{self.port}"
        self.id = self.text("CLUSTER", "MYID")

    def text(self, *words: str) -> str:
        reply = self.call(*words)
        assert isinstance(reply, bytes), reply
        return reply.decode()

    def view(self) -> dict[str, list[str]]:
        """Maps each node's id to the other fields of its line in CLUSTER NODES."""
        return {line.split()[0]: line.split()[1:] for line in self.text("CLUSTER", "NODES").splitlines()}

    def is_up(self) -> bool:
        return self.fields("CLUSTER", "INFO").get("cluster_state") == "ok"

    def is_primary(self) -> bool:
        return self.info()["role"] == "master"

    def is_in_sync_with(self, primary: Node) -> bool:
        theirs, own = primary.info(), self.info()
        is_linked = own.get("master_link_status") == "up" and own["master_replid"] == theirs["master_replid"]
        return is_linked and int(own["slave_repl_offset"]) >= int(theirs["master_repl_offset"])


def have_agreed(nodes: Sequence[Node]) -> bool:
    """Whether all are up, and see the same nodes with the same primaries, epochs and slots."""
    views = [{name: (line[2], line[5], line[7:]) for name, line in node.view().items()} for node in nodes]
    return all(view == views[0] for view in views) and all(node.is_up() for node in nodes)


class Cluster(contextlib.ExitStack):
    """Primaries, each with a replica if asked. `program` may also be a list, which the nodes take in turn."""

    def __init__(self, program: str | Sequence[str], *options: str, replicas: bool = False, shards: int = 3) -> None:
        super().__init__()
        self.nodes: list[Node] = []
        programs = [program] if isinstance(program, str) else program
        try:
            for index in range(shards * (2 if replicas else 1)):
                self.nodes.append(self.start(programs[index % len(programs)], *options))
            self.primaries, self.replicas = self.nodes[:shards], self.nodes[shards:]
            self._join()
        except BaseException:
            self.close()
            raise

    def start(self, program: str, *options: str) -> Node:
        return self.enter_context(Node(program, *options))

    def _join(self) -> None:
        shards = len(self.primaries)
        for index, node in enumerate(self.primaries):
            must(node, "CLUSTER", "SET-CONFIG-EPOCH", index + 1)
            must(node, "CLUSTER", "ADDSLOTSRANGE", index * SLOTS // shards, (index + 1) * SLOTS // shards - 1)
        for index, node in enumerate(self.nodes):
            self._introduce(node, self.nodes[:index])
        for replica, primary in zip(self.replicas, self.primaries):
            wait_for(lambda: replica.call("CLUSTER", "REPLICATE", primary.id) == b"OK")
        wait_for(lambda: have_agreed(self.nodes))
        for replica, primary in zip(self.replicas, self.primaries):
            wait_for(lambda: replica.is_in_sync_with(primary))

    @staticmethod
    def _introduce(node: Node, others: Sequence[Node]) -> None:
        """Gossip would take a few seconds longer."""
        ports = node.view()[node.id][0].partition(",")[0].rpartition(":")[2].split("@")
        for other in others:
            must(other, "CLUSTER", "MEET", "127.0.0.1", *ports)

    def add_replica(self, primary: Node, program: str, *options: str) -> Node:
        node = self.start(program, *options)
        self._introduce(node, self.nodes)
        self.nodes.append(node)
        wait_for(lambda: node.call("CLUSTER", "REPLICATE", primary.id) == b"OK")
        wait_for(lambda: have_agreed(self.nodes) and node.is_in_sync_with(primary))
        return node

    def restart(self, node: Node, *options: str, program: str | None = None) -> Node:
        """The node must have stopped."""
        successor = self.enter_context(Node(program or node.program, *options, successor_of=node))
        for group in self.nodes, self.primaries, self.replicas:
            group[:] = [successor if each is node else each for each in group]
        return successor

    @staticmethod
    def open_slot(slot: int, source: Node, target: Node) -> None:
        must(target, "CLUSTER", "SETSLOT", slot, "IMPORTING", source.id)
        must(source, "CLUSTER", "SETSLOT", slot, "MIGRATING", target.id)

    @staticmethod
    def move_keys(slot: int, source: Node, target: Node, count: int) -> bool:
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

    def close_slot(self, slot: int, source: Node, target: Node) -> None:
        while self.move_keys(slot, source, target, 2):
            pass
        for node in (target, *(primary for primary in self.primaries if primary is not target)):
            must(node, "CLUSTER", "SETSLOT", slot, "NODE", target.id)
        # A node that has not heard of this move would give the next one too low an epoch, and lose the slot again.
        wait_for(lambda: len({node.fields("CLUSTER", "INFO")["cluster_current_epoch"] for node in self.primaries}) == 1)
