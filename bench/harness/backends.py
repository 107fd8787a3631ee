"""A gateway and twemproxy, each on loopback."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from harness import programs
from harness.server import ErrorReply, Server, Word, free_port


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
