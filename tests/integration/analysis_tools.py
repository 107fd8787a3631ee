"""Runs sardine analyze."""

import json
import subprocess
from pathlib import Path

from harness import programs


def run(source, *options, **more):
    return subprocess.run([programs.TOOLS, "analyze", source, *options], capture_output=True, timeout=300, **more)


def analyze(source, *options, **more):
    result = run(source, "--json", *options, **more)
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    return {**report, "patterns": {line["pattern"]: line for line in report["patterns"]}}


def dump_of(server):
    assert server.call("SAVE") == b"OK"
    return Path(server.folder) / "dump.rdb"


def findings_of(report):
    return {(finding["kind"], finding["subject"]) for finding in report["findings"]}
