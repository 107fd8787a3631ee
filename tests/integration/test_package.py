"""The .deb, unpacked into a folder, and the parts of the manual that follow from the programs."""

import re
import subprocess

import command_list
import pytest
from harness import programs
from harness.server import Server


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=300).stdout


@pytest.mark.skipif(programs.BUILD.name != "release", reason="only a release build is packaged")
def test_the_package_serves_and_analyses(tmp_path):
    output_of("cpack", "--config", programs.BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("sardine_*.deb")
    root = tmp_path / "root"
    output_of("dpkg-deb", "--raw-extract", package, root)
    unit = (root / "usr/lib/systemd/system/sardine-server.service").read_text()
    program, config = re.search(r"ExecStart=/(\S+) /(\S+)", unit).groups()
    assert (root / "DEBIAN/conffiles").read_text() == f"/{config}\n"
    for name in ("sardine", "sardine-server"):
        assert output_of(root / "usr/bin" / name, "--version").lower().startswith("sardine")
        assert (root / f"usr/share/man/man1/{name}.1").is_file()
    (root / config).write_text((root / config).read_text().replace("dir /var/lib/sardine", f"dir {tmp_path}"))
    with Server(f"{root / program} {root / config}") as server:
        assert server.call("SET", "u:1", "v:1") == server.call("SAVE") == b"OK"
        assert "u:*" in output_of(root / "usr/bin/sardine", "analyze", f"{server.folder}/dump.rdb")


@pytest.mark.parametrize("command", [[], ["analyze"], ["gateway"], ["load"]])
def test_help_and_version(command):
    assert "Usage: sardine" in output_of(programs.TOOLS, *command, "--help")
    assert re.fullmatch(r"sardine \d+\.\d+\.\d+\n", output_of(programs.TOOLS, *command, "--version"))


def test_the_manual_lists_the_commands_of_the_table(sardine):
    text = command_list.PAGE.read_text()
    assert text == command_list.with_commands(text, sardine), "run bench/command_list.py"
