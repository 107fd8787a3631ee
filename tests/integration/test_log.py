"""The append-only log, and which of a folder's files a start trusts."""

import contextlib
import itertools
import os
import random
import resource
import shutil
import subprocess
import threading
import time
from pathlib import Path

import pytest
from conftest import failure_to_start, has_field_deadlines, stop_cleanly
from contents import call_all, contents, differences, every_encoding, write_all
from exact_client import ExactClient
from harness import programs
from harness.server import Server, array, free_port
from random_commands import FAMILIES
from random_commands.draw import Draw
from sockets import exchange, is_listening, wait_until
from test_against_redis import independent_commands, random_commands

LOG = ("--appendonly", "yes")
KILLS = int(os.environ.get("SARDINE_KILLS", 200))


def wait_for_snapshots(server):
    busy = ("rdb_bgsave_in_progress", "aof_rewrite_in_progress", "aof_rewrite_scheduled")
    wait_until(lambda: all(server.info()[field] == "0" for field in busy))


def increment_of(folder):
    return max(Path(folder).glob("appendonlydir/*.incr.aof"))


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_it_is_durable_by_default(tmp_path):
    with Server(programs.SARDINE, folder=tmp_path) as server:
        server.call("SET", "key", "value")
    with Server(programs.SARDINE, folder=tmp_path) as server:
        assert server.call("GET", "key") == b"value"
        stop_cleanly(server)
    assert b"value" in (tmp_path / "dump.rdb").read_bytes()


@pytest.mark.parametrize("reader", ["sardine", "redis"])
def test_random_commands_replay_to_the_same_data(start_sardine, start_peer, reader):
    server = start_sardine(*LOG, "--stress-store", "yes")
    commands = random_commands(Draw(reader), FAMILIES, (9,))
    with ExactClient(server.port) as client:
        for part in range(3):
            if part == 1:
                client.call("BGREWRITEAOF")
            client.pipeline([command.words for command in itertools.islice(commands, 4000)] + [("DISCARD",)])
    wait_for_snapshots(server)
    expected = contents(server)
    server.kill()
    assert len(expected) > 50
    assert differences(contents(start_peer(reader, *LOG, folder=server.folder)), expected) == []


@pytest.mark.parametrize("preamble", ["yes", "no"])
@pytest.mark.parametrize("single_file", [False, True])
def test_a_peers_log_loads(start_peer, start_sardine, peer_name, preamble, single_file):
    peer = start_peer(peer_name, *LOG, "--aof-use-rdb-preamble", preamble, "--aof-timestamp-enabled", "yes")
    write_all(peer, every_encoding(has_field_deadlines(peer_name)))
    peer.call("BGREWRITEAOF")
    wait_for_snapshots(peer)
    write_all(
        peer, [("MULTI",), ("SPOP", "set:many", 5), ("INCRBYFLOAT", "real", 0.1), ("EXEC",), ("SETEX", "s", 900, 1)]
    )
    expected = contents(peer)
    stop_cleanly(peer)
    folder = Path(peer.folder)
    if single_file:
        parts = [*folder.glob("appendonlydir/*.base.*"), increment_of(folder)]
        (folder / "appendonly.aof").write_bytes(b"".join(part.read_bytes() for part in parts))
        shutil.rmtree(folder / "appendonlydir")
    for _ in range(2):
        server = start_sardine(*LOG, folder=folder)
        assert differences(contents(server), expected) == []
        server.kill()


def test_keys_do_not_expire_during_a_replay(start_sardine):
    server = start_sardine(*LOG)
    write_all(server, [
        ("MULTI",), ("SET", "kept", 1, "PX", 20), ("INCR", "kept"), ("PERSIST", "kept"),
        ("SET", "dies", 1, "PX", 20), ("INCR", "dies"), ("SET", "reborn", 5, "PX", 1),
        ("HSETEX", "hash", "PX", 1, "FIELDS", 1, "count", 5), ("EXEC",),
    ])  # fmt: skip
    time.sleep(0.03)
    write_all(server, [("INCR", "reborn"), ("HINCRBY", "hash", "count", 1)])
    server.kill()
    server = start_sardine(*LOG, folder=server.folder)
    assert server.call("MGET", "kept", "dies", "reborn") == [b"2", None, b"1"]
    assert server.call("HGET", "hash", "count") == b"1"


def test_no_command_finds_its_keys_expired_during_a_replay(start_sardine):
    """Every key is about to expire whenever a command runs, and is saved only at the end."""
    server = start_sardine("--appendonly", "yes")
    deadline = time.time() + 2
    drawn = independent_commands(Draw("replayed deadlines"), FAMILIES)
    stores = [("SADD", "members", 1), ("SET", "bits", 1), ("PEXPIRE", "members", 2000), ("PEXPIRE", "bits", 2000)]
    write_all(server, [*stores, ("SUNIONSTORE", "union", "members"), ("BITOP", "OR", "or", "bits")])
    while time.time() < deadline - 1:
        call_all(server, itertools.islice(drawn, 50))
        write_all(server, (("PEXPIREAT", key, int(deadline * 1000)) for key in server.call("KEYS", "*")))
    write_all(server, (("PERSIST", key) for key in server.call("KEYS", "*")))
    time.sleep(max(0, deadline + 0.1 - time.time()))
    expected = {key: value for key, value in contents(server).items() if key[0] == 0}
    stop_cleanly(server)
    loaded = contents(start_sardine("--appendonly", "yes", folder=server.folder))
    assert differences(expected, {key: value for key, value in loaded.items() if key[0] == 0}) == []


def count_until_killed(server, acknowledged, draw):
    with contextlib.suppress(OSError, ValueError):
        while True:
            snapshot = [(draw.choice(["BGSAVE", "BGREWRITEAOF"]),)] if draw.random() < 0.3 else []
            filler = ("SET", f"filler:{draw.randrange(3000)}", draw.randbytes(draw.choice([10, 200, 200, 1000])))
            large = [("SET", "large", bytes(200_000))] if draw.random() < 0.1 else []
            transaction = [("MULTI",), ("INCR", "count"), filler, *large, ("RPUSH", "items", 1), ("EXEC",)]
            acknowledged.append(call_all(server, snapshot + transaction * 3)[-1][0])


def test_kill_at_random_moments(tmp_path):
    draw = random.Random(1)
    acknowledged = [0]
    interrupted_snapshots = 0
    for _ in range(KILLS):
        with Server(programs.SARDINE, "--auto-aof-rewrite-min-size", "1mb", folder=tmp_path) as server:
            count = int(server.call("GET", "count") or 0)
            assert acknowledged[-1] <= count == server.call("LLEN", "items")
            acknowledged.append(count)
            writer = threading.Thread(
                target=count_until_killed, args=(server, acknowledged, random.Random(draw.random()))
            )
            writer.start()
            time.sleep(draw.uniform(0.002, 0.04))
        writer.join()
        interrupted_snapshots += any(tmp_path.rglob("temp-*.rdb"))
    assert acknowledged[-1] > KILLS and interrupted_snapshots > 0


@pytest.fixture
def logged_folder(start_sardine):
    server = start_sardine(*LOG)
    write_all(server, [("SET", "first", 1), ("SET", "second", "* * *")])
    stop_cleanly(server)
    return Path(server.folder)


@pytest.mark.parametrize("zeros", [0, 9000])
def test_a_cut_tail_loads_up_to_the_last_whole_command(start_sardine, logged_folder, zeros):
    log, said = increment_of(logged_folder), logged_folder / "said"
    whole = log.read_bytes()
    tail = b"".join(map(array, [["MULTI"], ["DEL", "first"], ["DEL", "second"], ["EXEC"]]))
    for size in (1, 15, 20, 39, len(tail) - 1):
        log.write_bytes(whole + tail[:size] + bytes(zeros))
        assert "ends in the middle" in failure_to_start(logged_folder, "--aof-load-truncated", "no") or zeros
        server = start_sardine(*LOG, "--logfile", str(said), folder=logged_folder)
        assert server.call("DBSIZE") == 2 and log.read_bytes() == whole
        assert f"at offset {len(whole)}, and the {size + zeros} bytes after that are dropped" in said.read_text()
        server.kill()


@pytest.mark.parametrize(
    "old, new, message",
    [
        (b"*3\r\n$3\r\nSET\r\n$5", b"junk\r\n$3\r\nSET\r\n$5", "offset 23: a command should start here"),
        (b"$5\r\nfirst", b"$4\r\nfirst", "offset 23: a command is damaged"),
        (b"$5\r\nfirst", b"$500\r\nfirst", "offset 23: a command is damaged"),
        (b"SET\r\n$6", b"ZAP\r\n$6", 'offset 54: Sardine does not have ZAP, which is used on key "second"'),
        (
            b"$3\r\nSET\r\n$6\r\nsecond",
            b"$4\r\nSADD\r\n$5\r\nfirst",
            'offset 54: SADD on key "first" failed: WRONGTYPE',
        ),
    ],
)
def test_other_damage_stops_the_start_and_changes_nothing(logged_folder, old, new, message):
    log = increment_of(logged_folder)
    log.write_bytes(log.read_bytes().replace(old, new))
    before = files_in(logged_folder)
    assert f"{log}: {message}" in failure_to_start(logged_folder)
    assert files_in(logged_folder) == before


def test_a_missing_part_or_a_bad_manifest_stops_the_start(start_sardine, logged_folder):
    manifest = logged_folder / "appendonlydir" / "appendonly.aof.manifest"
    lines = manifest.read_bytes()
    for text, message in [(b"", "lists no files"), (lines + b"file ../x seq 9 type i\n", "line 3: `file` is a path"),
                          (lines + b"file x seq 9 type i\n", "x: offset 0: the file is missing")]:  # fmt: skip
        manifest.write_bytes(text)
        assert message in failure_to_start(logged_folder)
    manifest.unlink()
    assert "manifest is missing" in failure_to_start(logged_folder)
    manifest.write_bytes(b"\xef\xbb\xbf# edited\r\n\r\n" + lines.replace(b"\n", b"\r\n").rstrip())
    assert start_sardine(folder=logged_folder).call("DBSIZE") == 2


def test_a_command_is_skipped_only_by_name(start_sardine, logged_folder):
    with increment_of(logged_folder).open("ab") as log:
        log.write(array(["JSON.SET", "document", "$", "1"]) + array(["DEL", "first"]))
    assert "load-skip JSON.SET" in failure_to_start(logged_folder)
    assert start_sardine("--load-skip", "json.set", folder=logged_folder).call("KEYS", "*") == [b"second"]


def test_no_change_of_appendonly_goes_back_in_time(start_sardine, tmp_path):
    draw = random.Random(1)
    for run in range(1, 25):
        logs = draw.random() < 0.5
        server = start_sardine("--appendonly", "yes" if logs else "no", folder=tmp_path)
        if draw.random() < 0.3:
            server.call("SAVE")
        if draw.random() < 0.3:
            logs = not logs
            server.call("CONFIG", "SET", "appendonly", "yes" if logs else "no")
        assert server.call("INCR", "runs") == run
        wait_for_snapshots(server)
        if not logs:
            server.call("SAVE")
        server.kill()
        # As copying the folder would.
        for path in draw.sample(list(files_in(tmp_path)), k=len(files_in(tmp_path))):
            os.utime(path, (time.time() + draw.uniform(1, 9),) * 2)


def test_the_newer_of_a_peers_files_is_loaded(start_peer, start_sardine, tmp_path):
    peer = start_peer("debian", *LOG, folder=tmp_path / ".")
    write_all(peer, [("SET", "key", "dumped"), ("SAVE",), ("SET", "key", "logged")])
    peer.kill()
    copy = shutil.copytree(tmp_path, tmp_path / "copy")
    assert start_sardine(*LOG, folder=copy).call("GET", "key") == b"logged"
    assert "Move the other one out" in failure_to_start(tmp_path, "--appendonly", "no")

    time.sleep(0.05)
    write_all(start_peer("debian", folder=tmp_path), [("SET", "key", "dumped later"), ("SAVE",)])
    assert start_sardine(*LOG, folder=tmp_path).call("GET", "key") == b"dumped later"


def test_a_dump_put_beside_a_log_is_never_passed_over(start_peer, start_sardine, tmp_path):
    peer = start_peer("debian")
    write_all(peer, [("SET", "key", "value"), ("SAVE",)])
    used, unused = start_sardine(*LOG), start_sardine(*LOG)
    used.call("SET", "tried", 1)
    for server in used, unused:
        server.kill()
        shutil.copy(Path(peer.folder) / "dump.rdb", server.folder)
        os.utime(Path(server.folder) / "dump.rdb", (1, 1))
    assert "Move the other one out" in failure_to_start(used.folder)
    server = start_sardine(*LOG, folder=unused.folder)
    write_all(server, [("RENAME", "key", "renamed"), ("BGREWRITEAOF",)])
    wait_for_snapshots(server)
    server.kill()
    assert start_sardine(*LOG, folder=server.folder).call("KEYS", "*") == [b"renamed"]


def test_two_servers_cannot_share_files(start_sardine):
    folder = start_sardine(*LOG, "--save", "60 1").folder
    assert "another server is using" in failure_to_start(folder, "--appendonly", "no")
    assert "another server is using" in failure_to_start(folder, "--save", "")
    guest = start_sardine(folder=folder)
    assert guest.call("SAVE").startswith("ERR") and "another server" in guest.call(
        "CONFIG", "SET", *("appendonly", "yes")
    )
    assert guest.call("CONFIG", "GET", "appendonly")[1] == b"no"
    assert (
        start_sardine(*LOG, "--appendfilename", "other name", "--dbfilename", "other.rdb", folder=folder).call(
            "SET", "a", 1
        )
        == b"OK"
    )


def test_another_servers_log_is_not_loaded(start_sardine):
    owner = start_sardine(*LOG)
    owner.call("SET", "key", 1)
    assert start_sardine(folder=owner.folder).call("DBSIZE") == 0
    assert "another server is using" in failure_to_start(owner.folder, "--appendonly", "no")
    owner.kill()
    assert start_sardine("--dbfilename", "other.rdb", folder=owner.folder).call("DBSIZE") == 0


def test_a_copied_folder_of_redis_is_not_guessed_at(start_peer, start_sardine, tmp_path):
    peer = start_peer("debian", *LOG, folder=tmp_path)
    write_all(peer, [("SET", "key", "old"), ("CONFIG", "SET", "appendonly", "no"), ("SET", "key", "new"), ("SAVE",)])
    peer.kill()
    for path in files_in(tmp_path):
        os.utime(path, (time.time() + 100,) * 2)
    assert "Move the other one out" in failure_to_start(tmp_path)


def test_a_backup_that_is_put_back_is_not_passed_over(start_sardine):
    server = start_sardine(*LOG)
    write_all(server, [("SET", "key", 1), ("SAVE",)])
    time.sleep(0.05)
    server.call("DEL", "key")
    server.kill()
    os.utime(Path(server.folder) / "dump.rdb", (time.time() + 100,) * 2)
    assert "Move the other one out" in failure_to_start(server.folder, "--appendonly", "no")


@pytest.mark.parametrize("is_killed", [False, True])
def test_an_older_dump_beside_a_newer_log_stops_the_start(start_sardine, is_killed):
    server = start_sardine(*LOG, "--save", "3600 1")
    dump = Path(server.folder) / "dump.rdb"
    write_all(server, [("SET", "wanted", 1), ("SAVE",)])
    backup = dump.read_bytes()
    write_all(server, [("FLUSHALL",), ("SET", "mistake", 1)])
    if is_killed:
        server.kill()
    stop_cleanly(server)
    dump.write_bytes(backup)
    assert "Move the other one out" in failure_to_start(server.folder)
    shutil.rmtree(dump.parent / "appendonlydir")
    assert start_sardine(*LOG, folder=server.folder).call("KEYS", "*") == [b"wanted"]


@pytest.mark.parametrize("is_rewritten", [False, True])
def test_an_older_log_beside_a_newer_dump_stops_the_start(start_sardine, tmp_path, is_rewritten):
    server = start_sardine(*LOG, "--save", "3600 1")
    log = Path(server.folder) / "appendonlydir"
    server.call("SET", "key", "old")
    backup = shutil.copytree(log, tmp_path / "backup")
    if is_rewritten:
        server.call("BGREWRITEAOF")
        wait_for_snapshots(server)
    server.call("SET", "key", "new")
    stop_cleanly(server)
    shutil.rmtree(log)
    shutil.copytree(backup, log)
    assert "Move the other one out" in failure_to_start(server.folder)


def test_a_dump_is_kept_when_the_log_has_lost_its_end(start_sardine):
    server = start_sardine(*LOG, "--save", "3600 1")
    server.call("SET", "key", "old")
    (increment,) = Path(server.folder).glob("appendonlydir/*.incr.aof")
    size = increment.stat().st_size
    server.call("SET", "key", "new")
    stop_cleanly(server)
    newer = (Path(server.folder) / "dump.rdb").read_bytes()
    os.truncate(increment, size)
    server = start_sardine(*LOG, folder=server.folder)
    assert call_all(server, [("GET", "key"), ("SAVE",)]) == [b"old", b"OK"]
    assert [path.read_bytes() for path in Path(server.folder).glob("dump.rdb.not-loaded-*")] == [newer]


def test_a_backup_taken_over_the_network_is_not_mistaken_for_newer(start_sardine):
    server = start_sardine(*LOG, "--repl-diskless-sync-delay", "0")
    server.call("SET", "key", "backed up")
    with ExactClient(server.port) as client:
        server.send(b"SYNC\r\n")
        while (line := server.read_line()) == b"\n":
            pass
        backup = server.read_bytes(int(line[1:]))
        client.pipeline([["SET", "key", "newest"]])
    server.kill()
    time.sleep(0.05)
    (Path(server.folder) / "dump.rdb").write_bytes(backup)
    assert "Move the other one out" in failure_to_start(server.folder)


def test_a_dump_that_was_not_loaded_is_never_overwritten(start_sardine):
    other, server = start_sardine(), start_sardine(*LOG)
    write_all(other, [("SET", "backup", 1), ("SAVE",)])
    backup = Path(shutil.copy(Path(other.folder) / "dump.rdb", server.folder)).read_bytes()
    write_all(server, [("SET", "key", 1), ("SAVE",), ("SAVE",)])
    assert [path.read_bytes() for path in Path(server.folder).glob("dump.rdb.not-loaded-*")] == [backup]


def test_what_was_written_replays_whatever_the_settings_are_now(start_sardine):
    server = start_sardine(*LOG)
    script = "for i = 1, 30000 do redis.call('set', 'key:' .. i, i) end"
    write_all(
        server,
        [
            ("SETBIT", "bits", 50_000_000, 1),
            ("SADD", "set", *(f"m{i}" for i in range(2000))),
            ("EVAL", script, 0),
            ("SORT", "set", "BY", "none:*", "ALPHA", "LIMIT", 0, 3, "STORE", "sorted"),
            ("EVAL", script.replace("key:", "cut:"), 0),
        ],
    )
    expected = server.call("LRANGE", "sorted", 0, -1)
    server.kill()
    log = increment_of(server.folder)
    log.write_bytes(log.read_bytes()[:-5])
    server = start_sardine(*LOG, "--proto-max-bulk-len", "1mb", folder=server.folder)
    assert server.call("LRANGE", "sorted", 0, -1) == expected and server.call("DBSIZE") == 30_003
    assert b"cut:30000" in (log.parent / "cut-off-tail").read_bytes()


def test_a_write_is_answered_when_another_client_ends_the_snapshot(start_sardine):
    server = start_sardine(*LOG)
    write_all(server, [("SADD", "large", *(f"member {i * i}" for i in range(100_000)))])
    with ExactClient(server.port) as other:
        server.send(b"BGREWRITEAOF\r\nSADD large one\r\n")
        other.call("SAVE")
    assert [server.read_reply() for _ in range(2)][1] == 1


def test_save_points_and_flushall(start_sardine):
    server = start_sardine("--save", "1 2")
    write_all(server, [("SET", "a", 1), ("SET", "b", 1)])
    wait_until(lambda: server.info()["rdb_changes_since_last_save"] == "0")
    assert start_sardine(folder=server.folder).call("DBSIZE") == 2
    server.call("FLUSHALL")
    assert start_sardine(folder=server.folder).call("DBSIZE") == 0
    assert (
        call_all(server, [("MULTI",), ("BGSAVE",), ("SET", "c", 1), ("EXEC",)])[-1][0] == b"Background saving scheduled"
    )
    wait_until(lambda: server.info()["rdb_saves"] == "3")
    assert start_sardine(folder=server.folder).call("KEYS", "*") == [b"c"]


@pytest.mark.parametrize("options", [LOG, ("--save", "1 1")])
def test_a_full_disk_refuses_writes_until_there_is_room(start_sardine, options):
    server = start_sardine(*options)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (20_000, resource.RLIM_INFINITY))
    noise = random.Random(1)
    written = 0
    while (reply := server.call("RPUSH", "list", noise.randbytes(500))) == written + 1:
        written += 1
        time.sleep(0.001)
    assert reply.startswith("MISCONF") and server.call("LLEN", "list") == written > 20
    if options != LOG:
        assert server.call("SHUTDOWN") == "ERR Errors trying to SHUTDOWN. Check logs."
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    wait_until(lambda: server.call("RPUSH", "list", "last") == written + 1)
    stop_cleanly(server)
    assert start_sardine(folder=server.folder).call("LLEN", "list") == written + 1


def test_it_answers_while_loading_and_can_be_stopped(logged_folder):
    with increment_of(logged_folder).open("ab") as log:
        log.write(array(["SETRANGE", "long", 3_000_000, "x" * 100]) + array(["BITOP", "NOT", "long", "long"]) * 100_000)
    before = files_in(logged_folder)
    port = free_port()
    with subprocess.Popen(
        [programs.SARDINE, "--dir", logged_folder, "--port", str(port)], stdout=subprocess.DEVNULL
    ) as process:
        wait_until(lambda: is_listening(port))
        replies = exchange(port, b"GET first\r\nINFO persistence\r\n")
        process.terminate()
        assert process.wait(timeout=60) == 0
    assert replies.startswith(b"-LOADING ") and b"loading:1" in replies and b"loading_total_bytes:" in replies
    assert files_in(logged_folder) == before
