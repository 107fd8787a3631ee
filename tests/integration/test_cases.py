"""Replays tests/cases/*.txt on Sardine and on Redis. The replies must agree.

A case is a '# name' line and then a command a line, quoted as for redis-cli. '@sleep MS' waits. '@fill N COMMAND' runs
COMMAND for {i} = 0..N-1. A case is skipped if either server lacks one of its commands. The reference is Redis 7.2,
unless the file's name says otherwise.
"""

import codecs
import re
import time
from pathlib import Path

import pytest
from exact_client import ExactClient

WORD = re.compile(rb'"((?:\\.|[^"\\])*)"|(\S+)')
NEWER_REFERENCES = {"newer-redis": "redis", "newer-valkey": "valkey"}


def load_cases():
    for file in sorted((Path(__file__).parent.parent / "cases").glob("*.txt")):
        for case in file.read_text().strip().split("\n\n"):
            title, *lines = case.strip().split("\n")
            yield pytest.param(lines, NEWER_REFERENCES.get(file.stem), id=f"{file.stem}/{title.split()[1]}")


def words(line):
    return [bare or codecs.escape_decode(quoted)[0] for quoted, bare in WORD.findall(line.encode())]


def commands_of(line):
    if line.startswith("@sleep "):
        return []
    if line.startswith("@fill "):
        _, count, command = line.split(" ", 2)
        return [words(command.replace("{i}", str(i))) for i in range(int(count))]
    return [words(line)]


def missing_commands(server, names):
    return [name for name in names if server.call("COMMAND", "INFO", name) == [None]]


@pytest.mark.parametrize("lines, newer_name", load_cases())
def test_case(start_peer, sardine, reference, lines, newer_name):
    steps = [(line, commands_of(line)) for line in lines]
    names = sorted({commands[0][0].decode() for _, commands in steps if commands})
    if missing := missing_commands(sardine, names):
        pytest.skip(f"Sardine has no {', '.join(missing)}")
    if newer_name or missing_commands(reference, names):
        reference = start_peer(newer_name or "redis")

    with ExactClient(sardine.port) as ours, ExactClient(reference.port) as theirs:
        for line, commands in steps:
            if commands:
                assert ours.pipeline(commands) == theirs.pipeline(commands), line
            else:
                time.sleep(int(line.split()[1]) / 1000)
