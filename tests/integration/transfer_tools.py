"""sardine migrate and sardine verify, as their users run them."""

import contextlib
import signal
import subprocess
import threading

from contents import call_all, contents
from harness import programs
from harness.backends import url_of
from harness.cluster import Cluster
from harness.server import ErrorReply, Server
from sockets import wait_until

LIBRARY = "#!lua name=greetings\nredis.register_function('hello', function() return 'hello' end)"


def hiding(*commands):
    return [word for command in commands for word in ("--rename-command", command, "")]


MANAGED = hiding("PSYNC", "SYNC", "CONFIG", "DEBUG")


def nodes_of(end):
    return end.primaries if isinstance(end, Cluster) else [end]


def command_line(tool, sources, target, options):
    def location(end):
        return url_of(nodes_of(end)[0]) if isinstance(end, (Server, Cluster)) else str(end)

    sources = sources if isinstance(sources, list) else [sources]
    ends = [word for source in sources for word in ("--from", location(source))]
    return [programs.TOOLS, tool, *ends, "--to", location(target), *map(str, options)]


def run(tool, sources, target, *options, **more):
    command = command_line(tool, sources, target, options)
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **more)


def succeed(tool, sources, target, *options):
    result = run(tool, sources, target, *options)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr
    return result.stdout


def failure(tool, sources, target, *options):
    """The one line that says why."""
    result = run(tool, sources, target, *options)
    (line,) = [line for line in result.stderr.splitlines() if " a second" not in line]
    assert result.returncode == 1
    return line


def differing(sources, target, *options):
    """The lines in which verify names what differs."""
    result = run("verify", sources, target, *options)
    assert result.returncode == 1 and " found, among " in result.stderr, result.stderr
    return sorted(result.stdout.splitlines())


def write_to(end, commands):
    """In a Cluster, each command goes to every primary, and all but one redirect it."""
    commands = list(commands)
    for node in nodes_of(end):
        errors = [reply for reply in call_all(node, commands) if isinstance(reply, ErrorReply)]
        assert [error for error in errors if not error.startswith("MOVED")] == []


def all_contents(end):
    return {key: value for node in nodes_of(end) for key, value in contents(node).items()}


def namespace_in(backend, name="packed"):
    return f"{url_of(nodes_of(backend)[0])}?namespace={name}"


class Running(contextlib.AbstractContextManager):
    """A migration in the background."""

    def __init__(self, sources, target, *options):
        command = command_line("migrate", sources, target, options)
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.output = ""
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def _read(self):
        for line in self.process.stdout:
            self.output += line

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)

    def await_text(self, text, count=1):
        wait_until(lambda: self.output.count(text) >= count or not self._reader.is_alive())
        assert self.output.count(text) >= count, self.output

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        self._reader.join()
        return self.process.wait()
