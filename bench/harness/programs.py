"""Where the servers are: Sardine's build, and whichever peers are installed."""

from __future__ import annotations

import contextlib
import os
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SARDINE_BUILD", ROOT / "build" / "release")).resolve()
SARDINE = str(BUILD / "sardine-server")
TOOLS = str(BUILD / "sardine")
# If this is set, every Sardine is started with it as its io-threads.
IO_THREADS = os.environ.get("SARDINE_IO_THREADS")

# scripts/install-peers fills this folder.
PEERS = Path(os.environ.get("SARDINE_PEERS", Path.home() / "peers"))
PEER_PROGRAMS = {
    "ref": PEERS / "ref" / "bin" / "redis-server",  # Redis 7.2, the reference for behaviour
    "redis": PEERS / "redis" / "bin" / "redis-server",  # Redis 8.8
    "valkey": PEERS / "valkey" / "bin" / "valkey-server",  # Valkey 9.1
}


def peer(name: str) -> str | None:
    return str(PEER_PROGRAMS[name]) if PEER_PROGRAMS[name].exists() else None


def service(name: str) -> str | None:
    """A program that scripts/unpack-services has unpacked, or that is installed."""
    folders = [root / "usr" / part for root in (PEERS / "services", Path("/")) for part in ("bin", "sbin")]
    return shutil.which(name, path=os.pathsep.join(map(str, folders)))


def debian_redis() -> str | None:
    """Redis 7.0. Debian's redis-tools holds the whole server, which acts by the name that it is run under."""
    program = shutil.which("redis-check-rdb")
    if program is None:
        return None
    link = ROOT / "build" / "debian" / "redis-server"
    link.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(FileExistsError):
        link.symlink_to(program)
    return str(link)


def contestants() -> dict[str, str]:
    """Sardine, then the servers that benchmarks compare it with."""
    peers = {name: program for name in ("redis", "valkey") if (program := peer(name))}
    if not peers and (oldest := debian_redis()):
        peers["redis"] = oldest
    return {"sardine": SARDINE, **peers}
