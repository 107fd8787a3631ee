"""Runs sardine load."""

import os
import subprocess

from contents import pairs
from harness import programs
from harness.backends import url_of


def load(source, target, *options, key="device:{id}", status=0, **environment):
    command = [programs.TOOLS, "load", source, "--to", url_of(target), "--key", key, *options]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, env=os.environ | environment)
    assert result.returncode == status, result.stderr
    return result.stdout + result.stderr


def rows_in(server):
    return {key: pairs(server.call("HGETALL", key)) for key in server.call("KEYS", "*")}
