#!/usr/bin/env python3
"""Rewrites the list of commands in docs/compatibility.md from the server's own table."""

from __future__ import annotations

from collections import defaultdict

from harness import programs
from harness.server import NO_PERSISTENCE, Server

PAGE = programs.ROOT / "docs" / "compatibility.md"
HEADER = "| Group | Commands |\n|---|---|\n"


def with_commands(text: str, server: Server) -> str:
    docs = server.call("COMMAND", "DOCS")
    assert isinstance(docs, list)
    groups = defaultdict(list)
    for name, fields in zip(docs[::2], docs[1::2]):
        assert isinstance(name, bytes) and isinstance(fields, list)
        group = fields[fields.index(b"group") + 1]
        assert isinstance(group, bytes)
        groups[group.decode()].append(f"`{name.decode().upper()}`")
    rows = "".join(f"| {group} | {' '.join(sorted(names))} |\n" for group, names in sorted(groups.items()))
    before, table = text.split(HEADER)
    return before + HEADER + rows + table[table.index("\n## ") :]


if __name__ == "__main__":
    with Server(programs.SARDINE, *NO_PERSISTENCE) as sardine:
        PAGE.write_text(with_commands(PAGE.read_text(), sardine))
