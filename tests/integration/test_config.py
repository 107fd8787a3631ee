"""The config file, the command line and CONFIG."""

import shlex
import subprocess
from pathlib import Path

import pytest
from conftest import require, stop_cleanly
from harness import programs
from harness.server import NO_PERSISTENCE, ErrorReply, Server, free_port
from sockets import exchange, is_listening, wait_until

LACKING = [
    "import-mode yes",
    "loadmodule json.so",
    "oom-score-adj yes",
]


def config(server, *patterns):
    reply = [word.decode() for word in server.call("CONFIG", "GET", *patterns)]
    return dict(zip(reply[::2], reply[1::2]))


@pytest.fixture
def conf(tmp_path):
    return tmp_path / "redis.conf"


def loaded(conf, *options):
    with Server(shlex.join([programs.SARDINE, str(conf)]), *options, folder=str(conf.parent)) as server:
        values = config(server, "*")
        stop_cleanly(server)
    del values["port"]
    return values


def failure(*arguments):
    # With nowhere to listen, a server that wrongly takes the arguments still exits.
    result = subprocess.run([programs.SARDINE, *arguments, "--port", "0"], capture_output=True, text=True, timeout=60)
    assert result.returncode == 1 and "nowhere to listen" not in result.stderr
    return result.stdout + result.stderr


def test_options_overrule_the_file(conf):
    conf.write_text("timeout 5\nMAXCLIENTS 50\nsave 900 1\nappendonly yes\nreplicaof no one\n")
    values = loaded(conf, "--timeout", "70", *NO_PERSISTENCE)
    assert (values["timeout"], values["maxclients"], values["save"]) == ("70", "50", "")


def test_quoting_and_units(conf):
    conf.write_text("  # it's a comment\nmasterauth \"a b\\x21#\"\nmasteruser 'c\\'d'\nproto-max-bulk-len 1GB\n")
    values = loaded(conf)
    assert (values["masterauth"], values["masteruser"], values["proto-max-bulk-len"]) == ("a b!#", "c'd", "1073741824")


@pytest.mark.parametrize(
    "text",
    [
        "\ufefftimeout 50\nhz 7\n",
        "# note\r\ntimeout 50\r\n\r\nhz 7\r\n",
        "# note\rtimeout 50\rhz 7",
        "\ttimeout\t50  \n\n hz  7",
    ],
)
def test_files_from_any_editor(conf, text):
    conf.write_bytes(text.encode())
    values = loaded(conf)
    assert (values["timeout"], values["hz"]) == ("50", "7")


def test_include_reads_in_place(conf, tmp_path):
    (tmp_path / "1.part").write_text("timeout 10\nhz 1\nmaxclients 11\n")
    (tmp_path / "2.part").write_text("hz 2\n")
    conf.write_text(f'maxclients 99\ndir "{tmp_path}"\ninclude *.part\ninclude none/*\ntimeout 30\n')
    values = loaded(conf)
    assert (values["timeout"], values["hz"], values["maxclients"]) == ("30", "2", "11")


@pytest.mark.parametrize("arguments", [["-", "--hz", "2"], ["--hz", "2", "-"]])
def test_standard_input(arguments, tmp_path):
    port = free_port()
    command = [programs.SARDINE, *arguments]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        try:
            process.stdin.write(b"port %d\nhz 1\n" % port)
            process.stdin.close()
            wait_until(lambda: is_listening(port))
            assert exchange(port, b"config get hz\r\n") == b"*2\r\n$2\r\nhz\r\n$1\r\n2\r\n"
        finally:
            process.terminate()


@pytest.mark.parametrize(
    "line, reason",
    [
        ("requirpass hunter2", "'requirpass': unknown directive"),
        ("requirepass hunter2 hunter2", "'requirepass': wrong number of arguments"),
        ('requirepass "hunter2', "unbalanced quotes"),
        ("timeout", "'timeout': wrong number of arguments"),
        ("hz often", "'hz': argument couldn't be parsed into an integer"),
        ("dir /no/such/folder", "'dir': No such file or directory"),
        ("include /no/such/file", "'include': cannot read /no/such/file"),
        ("include /", "'include': cannot read /"),
    ],
)
def test_an_error_names_its_line_and_no_password(conf, line, reason):
    conf.write_text(f"# note\r\n\n{line}\n")
    output = failure(conf)
    assert f"{conf}, line 3: {reason}" in output
    assert "hunter2" not in output


def test_unreadable_files(conf):
    assert "No such file or directory" in failure(conf)
    conf.write_text("timeout 5\n", encoding="utf-16")
    assert "save it as UTF-8" in failure(conf)
    conf.write_text(f'include "{conf}"\n')
    assert "nested too deeply" in failure(conf)


def test_what_is_lacking_is_refused(conf, sardine):
    before = config(sardine, "*")
    for line in LACKING:
        name, value = line.split(" ", 1)
        conf.write_text(line)
        output = failure(conf)
        assert f"line 1: '{name}'" in output and "hunter2" not in output
        assert f"command line: '{name}'" in failure(f"--{name}", *shlex.split(value))
        assert isinstance(sardine.call("CONFIG", "SET", name, value), ErrorReply), line
    assert config(sardine, "*") == before


def test_an_inert_directive_is_kept_and_logged_once(start_sardine, tmp_path):
    log = tmp_path / "log"
    server = start_sardine("--logfile", str(log), "--hz", "20", "--hz", "30", "--hash-seed", "hunter2")
    for value in (4, 5):
        assert server.call("CONFIG", "SET", "zset-max-ziplist-value", value, "hz", value) == b"OK"
    assert config(server, "zset-max-*-value") == {"zset-max-listpack-value": "5", "zset-max-ziplist-value": "5"}
    notes = [line.split("Sardine: ")[1] for line in log.read_text().splitlines() if "no effect" in line]
    assert notes == ["hash-seed, hz", "zset-max-listpack-value"]
    assert "hunter2" not in log.read_text()


@pytest.mark.parametrize("name", ["ref", "redis"])
def test_the_stock_file_starts_it(conf, name):
    stock = Path(require(programs.peer(name), name)).parent.parent / "etc" / "redis.conf"
    conf.write_text(stock.read_text())
    assert loaded(conf, "--pidfile", "")["client-output-buffer-limit"].endswith("pubsub 33554432 8388608 60")


@pytest.mark.parametrize("name", programs.PEER_PROGRAMS)
def test_every_directive_of_a_peer_is_known(conf, name):
    with Server(require(programs.peer(name), name), *NO_PERSISTENCE, folder=str(conf.parent)) as peer:
        theirs = config(peer, "*")
    conf.write_text("".join(f'{directive} "{value}"\n' for directive, value in theirs.items()))
    del theirs["port"], theirs["io-threads"]  # The harness sets these.
    ours = loaded(conf)
    assert {directive: ours[directive] for directive in theirs} == theirs


def test_set_is_all_or_nothing(sardine, start_sardine):
    before = config(sardine, "*")
    for bad in (["timeout", "x"], ["oom-score-adj", "yes"], ["port", start_sardine().port], ["maxclients", 2**32 - 1]):
        assert isinstance(sardine.call("CONFIG", "SET", "requirepass", "x", "hz", 1, *bad), ErrorReply)
        assert config(sardine, "*") == before
        assert exchange(sardine.port, b"ping\r\n") == b"+PONG\r\n"


def test_set_moves_the_listeners(sardine):
    port = free_port()
    assert sardine.call("CONFIG", "SET", "port", port, "bind", "127.0.0.2") == b"OK"
    assert exchange(("127.0.0.2", port), b"ping\r\n") == b"+PONG\r\n"
    assert not is_listening(sardine.port) and not is_listening(port)


@pytest.mark.parametrize("who, allowed", [("no", False), ("local", True), ("yes", True)])
def test_protected_configs(start_sardine, tmp_path, who, allowed):
    server = start_sardine("--enable-protected-configs", who)
    assert (server.call("CONFIG", "SET", "dir", str(tmp_path)) == b"OK") == allowed
    assert Path(f"/proc/{server.process.pid}/cwd").samefile(tmp_path) == allowed
