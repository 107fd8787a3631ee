"""sardine load, from files and databases."""

import json
import os
import pty
import re
import shutil
import subprocess
import tempfile
import zlib
from pathlib import Path

import pytest
from conftest import require
from harness import programs
from harness.backends import url_of
from harness.server import free_port
from load_tools import load, rows_in
from sockets import is_listening, wait_until

CLEAN = 'id,os,note\n1,ios,"a, ""b""\nc"\n2,android, 007 \n3,ios,\n4,ios,北京 5" nail\n'
ROWS = {
    b"device:1": {b"id": b"1", b"os": b"ios", b"note": b'a, "b"\nc'},
    b"device:2": {b"id": b"2", b"os": b"android", b"note": b" 007 "},
    b"device:3": {b"id": b"3", b"os": b"ios", b"note": b""},
    b"device:4": {b"id": b"4", b"os": b"ios", b"note": '北京 5" nail'.encode()},
}


def with_endings(ending):
    return CLEAN.replace('""\nc', '""\0c').replace("\n", ending).replace("\0", "\n")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip("\n"),
        "\ufeff" + with_endings("\r\n"),
        with_endings("\r"),
        CLEAN.replace(",", ";").replace("a; ", "a, "),
        "sep=\t\n" + CLEAN.replace(",", "\t").replace("a\t ", "a, "),
        "Devices, May 2024\n,,\n\n" + CLEAN.replace("\n2", "\n\n,,\n2") + ",,\n  \n",
        CLEAN.replace("id,os,note", '"ID", Os ,NOTE'),
        with_endings(",,\n"),
    ],
)
def test_csv_as_people_save_it(sardine, table, text):
    said = load(table(text), sardine)
    assert "sardine-server: writing plain hashes" in said and "4 rows in" in said and "bytes a row" in said
    assert rows_in(sardine) == ROWS


@pytest.mark.parametrize(
    "text, options, message",
    [
        ("", [], 'line 1: there is no header with the key column "id"'),
        (CLEAN.replace("id", "key", 1), [], "The file starts: key,os,note"),
        (CLEAN + ",ios,x\n", [], 'line 7: the key column "id" is empty'),
        (CLEAN + "5,ios\n", [], "line 7: the row has 2 cells, and the header has 3"),
        (CLEAN + "5,ios,a,b\n", [], "line 7: the row has 4 cells"),
        (CLEAN + '5,ios,"open\n6,ios,x\n', [], "line 7: a quote is opened and never closed"),
        (CLEAN + '5,ios,"a"b\n', [], "line 7: text follows a closing quote"),
        (CLEAN + CLEAN, [], "line 7: the header is repeated"),
        ("Sorted by,id,and os\n" + CLEAN, [], "line 2: this and line 1 both look like the header"),
        ("os, id\nios, 1\n", [], "line 2: a space follows each separator"),
        (CLEAN.replace("note", "os"), [], 'two columns are named "os"'),
        (CLEAN.encode("utf-16"), [], "line 1: it is not UTF-8"),
        (CLEAN.encode("gbk"), [], "line 6: it is not UTF-8"),
        (CLEAN, ["--map", "os=ios:1"], 'line 4: --map has nothing for "android" in column "os"'),
        (CLEAN, ["--map", "system=ios:1"], 'there is no column "system"'),
        (CLEAN, ["--columns", "os,notes"], 'there is no column "notes"'),
        (CLEAN, ["--layout", "segment:100", "--ttl", "5"], "no TTLs"),
        (CLEAN, ["--layout", "segment:7"], "power of ten"),
    ],
)
def test_a_bad_file_is_refused_with_the_line_and_cause(sardine, table, text, options, message):
    assert message in load(table(text), sardine, *options, status=1)
    assert sardine.call("DBSIZE") == 0


@pytest.mark.parametrize("target_name", ["sardine", "debian"])
def test_options_and_running_again(start_peer, start_gateway, table, target_name):
    target = start_peer(target_name)
    reader = target if target_name == "sardine" else start_gateway(target)
    assert ("Packing into" in load(table(CLEAN), target)) == (target_name != "sardine")
    assert rows_in(reader) == ROWS
    options = ["--columns", "OS", "--map", "os=ios:1,android:2", "--ttl", "1000"]
    assert "2 repeated keys" in load(table(CLEAN + "1,ios,\n1,android,\n"), target, *options)
    assert rows_in(reader) == {key: {b"OS": b"2" if key < b"device:3" else b"1"} for key in ROWS}
    assert 990 < reader.call("TTL", "device:1") <= 1000
    load(table(CLEAN), target, key="{{{os}}}:{ID}")
    assert reader.call("HGET", "{android}:2", "note") == b" 007 "


def test_many_rows_with_a_progress_bar(start_peer, start_gateway, table):
    backend = start_peer("debian")
    source = table("id,name\n" + "".join(f"{i % 29_990},name number {i % 29_990}\n" for i in range(30_000)))
    terminal, other_end = pty.openpty()
    command = [programs.TOOLS, "load", source, "--to", url_of(backend), "--key", "user:{id}"]
    said = subprocess.check_output(command, stderr=other_end, text=True)
    assert "10 repeated keys" in said and "30000 rows in" in said
    assert re.search(rb"\[#+-*\] +\d+%", os.read(terminal, 4096))
    gateway = start_gateway(backend)
    assert gateway.call("DBSIZE") == 29_990 and gateway.call("HGET", "user:29989", "name") == b"name number 29989"


def test_a_misspelt_column_of_json_lines_changes_nothing(sardine, table):
    source = table("".join(f'{{"id": {i}, "os": "ios"}}\n' for i in range(9000)) + '{"id": 0, "rare": 1}', "rows.jsonl")
    load(source, sardine, "--columns", "os,rare")
    assert 'no column "oss"' in load(source, sardine, "--columns", "oss", status=1)
    assert sardine.call("DBSIZE") == 9000
    assert "only NULLs, which have no key: 9000" in load(source, sardine, "--columns", "rare")
    assert rows_in(sardine) == {b"device:0": {b"rare": b"1"}}


def test_mistakes_in_the_arguments_are_named(sardine, start_peer, table):
    assert "after its last colon" in load(table(CLEAN), sardine, "--layout", "crc32:9", key="a:{id}:b", status=1)
    many = table("id\n" + "\n".join(map(str, range(2000))))
    assert "too few" in load(many, start_peer("debian"), "--layout", "crc32:2")
    for source in "host=localhost password=hunter2", "app:hunter2@localhost/shop":
        assert "hunter2" not in load(source, sardine, status=1)


def test_json_lines(sardine, table):
    lines = '\ufeff{"id": 1, "price": 1.50, "big": 123456789012345678901234, '
    lines += '"tags": ["a", {"b": null}] , "gone": null}\r\n\n'
    lines += '{"ok": true, "id": "x\\u00e9\\n"}'
    load(table(lines, "rows.jsonl"), sardine)
    assert rows_in(sardine) == {
        b"device:1": {
            b"id": b"1",
            b"price": b"1.50",
            b"big": b"123456789012345678901234",
            b"tags": b'["a", {"b": null}]',
        },
        "device:xé\n".encode(): {b"ok": b"true", b"id": "xé\n".encode()},
    }
    for line, message in [
        ("[1]", "not an object"),
        ('{"id": 1} x', "JSON object"),
        ('{"id": 1x}', "JSON object"),
        ('{"id": 1', "JSON object"),
        ('{"id": 1} {"id": 2}', "JSON object"),
        ('{"a": 1}', '"id" is missing'),
        ('{"id": null}', '"id" is empty'),
    ]:
        said = load(table(lines + "\n" + line, "rows.txt"), sardine, "--format", "jsonl", status=1)
        assert "line 4: " in said and message in said


def test_open_layouts_can_be_read_by_any_client(start_peer, table):
    backend = start_peer("debian")
    assert "hash-max-listpack-value" not in load(table(CLEAN), backend, "--layout", "segment:100", "--columns", "os")
    assert backend.call("HGET", "device:", 2) == b"android"
    said = load(table(CLEAN + "5,ios," + "x" * 100), backend, "--layout", "crc32", "--rows", "1000000")
    assert "--layout crc32:10001 " in said and "Set hash-max-listpack-value to 256" in said
    stored = backend.call("HGET", f"device:{zlib.crc32(b'1') % 10001}", 1)
    assert json.loads(stored) == {"id": "1", "os": "ios", "note": 'a, "b"\nc'}


@pytest.fixture
def database_folder():
    """Neither database runs as root, and pytest's folders are closed to other users."""
    with tempfile.TemporaryDirectory() as folder:
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            shutil.chown(folder, user)
        yield Path(folder), {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def table_statements(quote):
    name = quote + f"odd {quote}{quote}; name" + quote
    rows = "(1, 'ios', NULL), (2, 'android', '北京'), (NULL, NULL, NULL)"
    return f"""CREATE TABLE {name} (id int, os text, note text); INSERT INTO {name} VALUES {rows};
        CREATE TABLE good AS SELECT * FROM {name} WHERE id > 0;"""


def check_database(url, sardine, quote, password_variable):
    said = load(url, sardine, "--table", "good", **{password_variable: "hunter2"})
    assert "2 rows" in said and rows_in(sardine) == {
        b"device:1": {b"id": b"1", b"os": b"ios"},
        b"device:2": {b"id": b"2", b"os": b"android", b"note": "北京".encode()},
    }
    url = url.replace("@", ":hunter2@")
    assert 'row 3: the key column "id" is empty' in load(url, sardine, "--table", f"odd {quote}; name", status=1)
    load(url, sardine, "--query", "SELECT id + 10 AS id, 1.50 AS price FROM good")
    assert sardine.call("HGET", "device:12", "price") == b"1.50"
    for wrong_url, *options in [
        (url, "--table", f"good{quote}; DELETE FROM good; --"), (url, "--query", "DELETE FROM good"), (url,),
        (url.replace("hunter2", "hunter2x"), "--table", "good"),
        (url.replace("hunter2", "hunter2%zz@x"), "--table", "good"),
        (url.replace("hunter2", "hunter2/x"), "--table", "good"), (url.replace("://", "x://"), "--table", "good"),
    ]:  # fmt: skip
        assert "hunter2" not in load(wrong_url, sardine, *options, status=1)
    assert "2 rows" in load(url, sardine, "--table", "good")


def test_postgresql(sardine, database_folder):
    programs_folder = require(max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None), "PostgreSQL").parent
    folder, as_user = database_folder
    port = free_port()
    (folder / "password").write_text("hunter2")
    subprocess.run(
        [
            programs_folder / "initdb",
            "-D",
            "data",
            "-U",
            "app",
            "--pwfile",
            "password",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--locale=C",
            "-N",
        ],
        check=True,
        **as_user,
    )
    subprocess.run(
        [programs_folder / "postgres", "--single", "-D", "data", "postgres"],
        input=table_statements('"').encode(),
        check=True,
        **as_user,
    )
    with subprocess.Popen(
        [programs_folder / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"], **as_user
    ) as server:
        try:
            wait_until(
                lambda: (folder / "data/postmaster.pid").exists()
                and "ready" in (folder / "data/postmaster.pid").read_text()
            )
            url = f"postgresql://app@127.0.0.1:{port}/postgres"
            check_database(url, sardine, '"', "PGPASSWORD")
            load(url, sardine, "--query", "SELECT 0 AS id, '\\x00ff'::bytea AS raw", PGPASSWORD="hunter2")
            assert sardine.call("HGET", "device:0", "raw") == b"\0\xff"
            query = "SELECT 0 AS id, current_setting('application_name') AS name"
            load(f"{url}?application_name=me@home&password=hunter2", sardine, "--query", query)
            assert sardine.call("HGET", "device:0", "name") == b"me@home"
            for place in url, f"postgresql://127.0.0.1:{port}", f"postgresql://127.0.0.1:{port}/postgres":
                said = load(f"{place}?password=hunter@two", sardine, "--table", "good", status=1)
                assert "hunter" not in said and "two" not in said
        finally:
            server.terminate()


MYSQL_VALUES = [
    ("float", "16777216"),
    ("float", "51.50735"),
    ("float", "0.1"),
    ("float(7,2)", "1.50"),
    ("double", "0.30000000000000004"),
    ("double", "1e300"),
    ("decimal(30,10)", "12345678901234567890.0123456789"),
    ("bigint unsigned", "18446744073709551615"),
    ("tinyint", "-128"),
    ("int(5) zerofill", "00042"),
    ("year", "2024"),
    ("date", "0000-00-00"),
    ("datetime", "2024-02-29 00:00:00"),
    ("datetime(3)", "2024-02-29 23:59:59.120"),
    ("time(6)", "-838:59:59.000000"),
    ("enum('a','b')", "b"),
    ("text", "x" * 512),
    ("mediumtext", "y" * 5000),
    ("blob", ""),
]


def check_mysql_types(url, sardine):
    load(url, sardine, "--table", "kinds")
    stored = sardine.call("HMGET", "device:0", *(f"c{i}" for i in range(len(MYSQL_VALUES))))
    assert stored == [text.encode() for _, text in MYSQL_VALUES]


def test_mariadb(sardine, database_folder):
    program = require(shutil.which("mariadbd", path="/usr/sbin"), "MariaDB")
    folder, as_user = database_folder
    port = free_port()
    setup = "CREATE USER app IDENTIFIED BY 'hunter2'; GRANT ALL ON *.* TO app;"
    setup += "CREATE DATABASE shop CHARACTER SET utf8mb4; USE shop; SET NAMES utf8mb4;"
    setup += f"CREATE TABLE kinds (id int, {', '.join(f'c{i} {kind}' for i, (kind, _) in enumerate(MYSQL_VALUES))});"
    setup += f"INSERT INTO kinds VALUES (0, {', '.join(repr(text) for _, text in MYSQL_VALUES)});"
    (folder / "setup.sql").write_text(re.sub(r";\s*(?=[A-Z])", ";\n", setup + table_statements("`")) + "\n")
    common = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=4M", "--innodb-flush-method=nosync"]
    subprocess.run(["mariadb-install-db", *common, "--skip-test-db"], check=True, **as_user)
    place = [
        "--bind-address=127.0.0.1",
        f"--port={port}",
        f"--socket={folder}/socket",
        f"--init-file={folder}/setup.sql",
    ]
    with subprocess.Popen([program, *common, *place], **as_user) as server:
        try:
            wait_until(lambda: is_listening(port))
            check_database(f"mysql://app@localhost:{port}/shop", sardine, "`", "MYSQL_PWD")
            check_mysql_types(f"mysql://app:hunter2@127.0.0.1:{port}/shop", sardine)
        finally:
            server.kill()
