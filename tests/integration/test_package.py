"""The .deb, unpacked into a folder, the image's scripts, and the parts of the manual that follow from the programs."""

import contextlib
import os
import re
import subprocess

import command_list
import pytest
from conftest import stop_cleanly
from harness import programs
from harness.server import NO_PERSISTENCE, Server, free_port
from sockets import wait_until

PACKAGING = programs.ROOT / "packaging"
UNIT = "sardine-server.service"
RELOAD = "systemctl --system daemon-reload"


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
        assert (root / f"usr/share/man/man1/{name}.1.gz").is_file()
    for name in ("postinst", "prerm", "postrm"):
        assert os.access(root / "DEBIAN" / name, os.X_OK)
    (root / config).write_text((root / config).read_text().replace("dir /var/lib/sardine", f"dir {tmp_path}"))
    with Server(f"{root / program} {root / config}") as server:
        assert server.call("SET", "u:1", "v:1") == server.call("SAVE") == b"OK"
        assert "u:*" in output_of(root / "usr/bin/sardine", "analyze", f"{server.folder}/dump.rdb")


class StubMachine:
    """Runs the maintainer scripts with only stubs on their path, so that they cannot change the real machine."""

    COMMANDS = "adduser chmod chown deb-systemd-helper deb-systemd-invoke getent install rm rmdir systemctl".split()

    def __init__(self, folder):
        self.root = folder / "root"
        self.systemd = self.root / "run/systemd/system"
        self.systemd.mkdir(parents=True)
        self.log = folder / "calls"
        self.stubs = folder / "stubs"
        self.stubs.mkdir()
        for name in self.COMMANDS:
            stub = self.stubs / name
            stub.write_text(f'#!/bin/sh\necho "{name} $*" >>"$CALLS"\ncase "{name} $*" in $FAILS) exit 1;; esac\n')
            stub.chmod(0o755)

    def run(self, script, *arguments, fails=""):
        """Returns the commands that the script ran. Those that match the shell pattern `fails` exit with 1."""
        self.log.write_text("")
        environment = {"PATH": self.stubs, "DPKG_ROOT": self.root, "CALLS": self.log, "FAILS": fails}
        result = subprocess.run([PACKAGING / script, *arguments], env=environment, capture_output=True, text=True)
        assert result.returncode == 0 and "not found" not in result.stderr, result.stderr
        self.warnings = result.stderr
        return self.log.read_text().replace(str(self.root), "").splitlines()


@pytest.fixture
def machine(tmp_path):
    return StubMachine(tmp_path)


def service_actions(calls):
    return [call for call in calls if call.startswith(("systemctl", "deb-systemd-invoke"))]


def test_a_first_install_neither_enables_nor_starts_the_service(machine):
    calls = machine.run("postinst", "configure", "", fails="*debian-installed*")
    assert service_actions(calls) == [RELOAD]
    assert f"deb-systemd-helper enable {UNIT}" not in calls
    assert f"deb-systemd-helper update-state {UNIT}" in calls
    assert "install -d -o sardine -g sardine -m 750 /var/lib/sardine" in calls
    assert "chmod o= /etc/sardine /etc/sardine/sardine.conf" in calls


@pytest.mark.parametrize("fails, added", [("getent*", 1), ("", 0)])
def test_the_user_is_added_if_it_is_missing(machine, fails, added):
    assert sum(call.startswith("adduser") for call in machine.run("postinst", "configure", "", fails=fails)) == added


@pytest.mark.parametrize("fails, enables", [("", True), ("*was-enabled*", False), ("*debian-installed*", False)])
def test_an_upgrade_restarts_only_a_running_service(machine, fails, enables):
    """The package of 0.1.0 kept no record of the unit, so `debian-installed` fails after it."""
    assert machine.run("prerm", "upgrade", "0.2.0") == machine.run("postrm", "upgrade", "0.2.0") == []
    calls = machine.run("postinst", "configure", "0.1.0", fails=fails)
    assert service_actions(calls) == [RELOAD, f"deb-systemd-invoke try-restart {UNIT}"]
    assert (f"deb-systemd-helper enable {UNIT}" in calls) == enables
    assert not any(call.startswith(("chmod", "chown", "install")) for call in calls)


def test_a_restart_that_fails_is_reported_and_the_upgrade_goes_on(machine):
    machine.run("postinst", "configure", "0.1.0", fails="*try-restart*")
    assert "did not restart" in machine.warnings


def test_an_upgrade_that_is_undone_leaves_the_server_alone(machine):
    assert machine.run("prerm", "failed-upgrade", "0.1.0") == machine.run("postrm", "abort-upgrade", "0.1.0") == []
    assert service_actions(machine.run("postinst", "abort-upgrade", "0.2.0")) == [RELOAD]


def test_removing_only_stops_the_service(machine):
    assert machine.run("prerm", "remove") == [f"deb-systemd-invoke stop {UNIT}"]
    assert machine.run("postrm", "remove") == [RELOAD]


def test_purging_forgets_the_unit_and_keeps_the_data(machine):
    for name in ("lib/sardine/dump.rdb", "log/sardine/dump.rdb", "log/sardine/a.log", "log/sardine/a.log.1"):
        file = machine.root / "var" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    assert machine.run("postrm", "purge", fails="rmdir*") == [
        f"deb-systemd-helper purge {UNIT}",
        "rm -f /var/log/sardine/a.log /var/log/sardine/a.log.1",
        "rmdir /var/log/sardine",
        RELOAD,
    ]


@pytest.mark.parametrize("step", ["postinst configure 0.1.0", "prerm remove", "postrm remove", "postrm purge"])
def test_the_maintainer_scripts_do_without_systemd(machine, step):
    machine.systemd.rmdir()
    assert service_actions(machine.run(*step.split())) == []


class Container:
    """Runs the image's scripts outside any container, on loopback and on a port of their own."""

    def __init__(self, folder, **variables):
        self.folder = folder
        self.port = free_port()
        self.environment = {"PATH": f"{programs.BUILD}:{os.environ['PATH']}", "SARDINE_LISTEN_PORT": str(self.port)}
        self.environment.update(variables)

    @contextlib.contextmanager
    def running(self, *options):
        config = self.folder / "sardine.conf"
        config.write_text((PACKAGING / "container/sardine.conf").read_text().replace("dir /data", f"dir {self.folder}"))
        command = [PACKAGING / "container/sardine-entrypoint", config, "--bind", "127.0.0.1", *options]
        self.process = subprocess.Popen(command, env=self.environment)
        self.was_killed = False
        try:
            yield
        finally:
            stop_cleanly(self)

    def health(self):
        """Returns the check's status, and the first word of the server's reply."""
        check = PACKAGING / "container/sardine-health"
        result = subprocess.run([check], env=self.environment, capture_output=True, text=True, timeout=60)
        return result.returncode, "".join(result.stdout.split()[:1])


@pytest.mark.parametrize("source", ["none", "variable", "file"])
def test_a_container_is_healthy_only_once_it_has_loaded(tmp_path, source):
    password = "--a \"b\" \\x41 $c `d` 'é' #"
    (tmp_path / "secret").write_text(password + "\n")
    variables = {
        "variable": {"SARDINE_REQUIREPASS": password},
        "file": {"SARDINE_REQUIREPASS_FILE": tmp_path / "secret"},
    }
    container = Container(tmp_path, **variables.get(source, {}))
    cli = ["redis-cli", "-p", str(container.port), *([] if source == "none" else ["-a", password])]
    assert container.health() == (1, "")
    with container.running("--appendonly", "no"):
        wait_until(lambda: container.health() == (0, "PONG"))
        assert ("NOAUTH" in output_of(*cli[:3], "ping")) == (source != "none")
        output_of(*cli, "eval", "for i = 1, 20000 do redis.call('SET', i, i) end", "0")
    with container.running("--appendonly", "no", "--key-load-delay", "2000"):
        wait_until(lambda: container.health() == (1, "LOADING"))
        output_of(*cli, "config", "set", "key-load-delay", "0")
        wait_until(lambda: container.health() == (0, "PONG"))
        assert output_of(*cli, "dbsize") == "20000\n"


def test_a_container_with_a_password_that_its_check_lacks_is_healthy(tmp_path):
    container = Container(tmp_path)
    with container.running(*NO_PERSISTENCE, "--requirepass", "secret"):
        wait_until(lambda: container.health() == (0, "NOAUTH"))


@pytest.mark.parametrize("name", ["empty", "missing"])
def test_a_container_does_not_start_without_the_password_that_it_was_promised(tmp_path, name):
    (tmp_path / "empty").touch()
    container = Container(tmp_path, SARDINE_REQUIREPASS_FILE=tmp_path / name)
    command = [PACKAGING / "container/sardine-entrypoint", "--bind", "127.0.0.1"]
    result = subprocess.run(command, env=container.environment, capture_output=True, text=True, timeout=60)
    assert result.returncode != 0 and str(tmp_path / name) in result.stderr


@pytest.mark.parametrize("command", [[], ["analyze"], ["gateway"], ["load"]])
def test_help_and_version(command):
    assert "Usage: sardine" in output_of(programs.TOOLS, *command, "--help")
    assert re.fullmatch(r"sardine \d+\.\d+\.\d+\n", output_of(programs.TOOLS, *command, "--version"))


def test_the_manual_lists_the_commands_of_the_table(sardine):
    text = command_list.PAGE.read_text()
    assert text == command_list.with_commands(text, sardine), "run bench/command_list.py"


def test_the_monitoring_page_names_only_real_fields(start_sardine, start_node, start_peer, start_gateway):
    # Some fields are there only in one role, or after an error.
    primary = start_sardine("--appendonly", "yes", "--min-replicas-to-write", "1")
    replica = start_sardine("--replicaof", "127.0.0.1", str(primary.port))
    wait_until(lambda: replica.info()["master_link_status"] == "up")
    stray = start_sardine("--replicaof", "127.0.0.1", str(free_port()))
    wait_until(lambda: "master_link_error" in stray.info())
    full = start_sardine("--maxmemory", "1")
    assert full.call("SET", "k", "v").startswith("OOM")
    gateway = start_gateway(start_peer("debian"), "--pack", "p:*")
    assert gateway.call("EVAL", "return redis.error_reply('TRYAGAIN later')", 0).startswith("TRYAGAIN")
    fields = set(start_node().fields("CLUSTER", "INFO"))
    for server in (primary, replica, stray, full, gateway):
        fields.update(server.fields("INFO", "everything"))

    page = (programs.ROOT / "docs" / "monitoring.md").read_text()
    first_cells = re.findall(r"^\| (`.*?) \|", page, re.MULTILINE)
    named = set(re.findall(r"`(.*?)`", " ".join(first_cells)))
    # Directives have hyphens, so a word with an underscore is a field wherever it stands.
    named.update(re.findall(r"`(\w+_\w+)[`:]", page))
    assert len(named) > 20
    assert named - fields == set()
