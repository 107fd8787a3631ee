import contextlib
import os

import programs
import pytest
from server import NO_PERSISTENCE, Server


def require(found, what):
    """What Debian does not package is optional on a developer's machine, but not in CI."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return found


def stop_cleanly(server):
    """A clean exit is also when the sanitizers report leaks."""
    if server.process.poll() is None:
        server.process.terminate()
    assert server.process.wait(timeout=60) == 0


@pytest.fixture
def start_sardine():
    """Starts a Sardine with the given options, for the length of the test."""
    with contextlib.ExitStack() as stack:

        def start(*options):
            server = stack.enter_context(Server(programs.SARDINE, *NO_PERSISTENCE, *options))
            stack.callback(stop_cleanly, server)
            return server

        yield start


@pytest.fixture
def sardine(start_sardine):
    return start_sardine()


@contextlib.contextmanager
def running_peer(program, what):
    with Server(require(program, what), *NO_PERSISTENCE) as server:
        server.version = tuple(map(int, server.info()["redis_version"].split(".")))
        yield server


@pytest.fixture
def reference():
    """Redis 7.2, or where that is missing Debian's 7.0. `version` says which."""
    program = programs.peer("ref") or (None if os.environ.get("CI") else programs.debian_redis())
    with running_peer(program, "Redis 7.2") as server:
        yield server


@pytest.fixture
def newer_reference():
    """Redis 8.8, for the commands that 7.2 lacks."""
    with running_peer(programs.peer("redis"), "Redis 8.8") as server:
        yield server
