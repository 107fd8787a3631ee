import contextlib
import os
import signal
import subprocess

import pytest
from harness import programs
from harness.backends import Gateway, url_of
from harness.cluster import Cluster, Node
from harness.server import NO_PERSISTENCE, Server, free_port
from sockets import wait_until

plain_build = pytest.mark.skipif(programs.BUILD.name != "release", reason="a sanitizer takes memory of its own")


def require(found, what):
    """What Debian does not package is optional on a developer's machine, but not in CI."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return found


def program_of(name):
    if name == "sardine":
        return programs.SARDINE
    return require(programs.debian_redis() if name == "debian" else programs.peer(name), name)


def stop_cleanly(server):
    """A clean exit is also when the sanitizers report leaks."""
    if server.process.poll() is None:
        server.process.terminate()
    assert server.process.wait(timeout=60) == (-signal.SIGKILL if server.was_killed else 0)


def failure_to_start(folder, *options):
    """What Sardine says when it refuses to start there."""
    command = [programs.SARDINE, "--dir", folder, "--port", str(free_port()), *options]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    return result.stderr


@pytest.fixture(scope="session", autouse=True)
def own_state_folder(tmp_path_factory):
    """sardine migrate would otherwise keep its state in the home folder."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture
def start_sardine():
    """Starts a Sardine with the given options, for the length of the test."""
    with contextlib.ExitStack() as stack:

        def start(*options, **place):
            server = stack.enter_context(Server(programs.SARDINE, *NO_PERSISTENCE, *options, **place))
            stack.callback(stop_cleanly, server)
            return server

        yield start


@pytest.fixture
def sardine(start_sardine):
    return start_sardine()


@pytest.fixture(params=["debian", "redis", "valkey"])
def peer_name(request):
    """Redis 7.0, Redis 8.8 and Valkey 9.1 in turn."""
    return request.param


def has_field_deadlines(peer_name):
    return peer_name in ("redis", "valkey", "sardine")


@pytest.fixture
def start_peer(start_sardine):
    """Starts a server by one of those names, or a Sardine, for the length of the test."""
    with contextlib.ExitStack() as stack:

        def start(name, *options, **place):
            if name == "sardine":
                return start_sardine(*options, **place)
            return stack.enter_context(Server(program_of(name), *NO_PERSISTENCE, *options, **place))

        yield start


class CheckedCluster(Cluster):
    def enter_context(self, node):
        super().enter_context(node)
        if node.program == programs.SARDINE:
            self.callback(stop_cleanly, node)
        return node


@pytest.fixture
def start_cluster():
    """Starts a Cluster for the length of the test. Its nodes take the names, which are separated by spaces, in turn."""
    with contextlib.ExitStack() as stack:

        def start(names, *options, replicas=False, kind=CheckedCluster):
            return stack.enter_context(kind([program_of(name) for name in names.split()], *options, replicas=replicas))

        yield start


@pytest.fixture
def start_node():
    """Starts a Sardine in cluster mode that has every slot, for the length of the test."""
    with contextlib.ExitStack() as stack:

        def start(*options, **place):
            node = stack.enter_context(Node(programs.SARDINE, *options, **place))
            stack.callback(stop_cleanly, node)
            node.call("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
            wait_until(node.is_up)
            return node

        yield start


@pytest.fixture
def start_gateway():
    """Starts a gateway in front of a server or a URL, for the length of the test."""
    with contextlib.ExitStack() as stack:

        def start(backend, *options):
            gateway = stack.enter_context(Gateway(backend if isinstance(backend, str) else url_of(backend), *options))
            stack.callback(stop_cleanly, gateway)
            return gateway

        yield start


@pytest.fixture
def table(tmp_path):
    """Writes a file for sardine load, and returns its path."""

    def write(text, name="rows.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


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
