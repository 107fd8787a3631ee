"""What scripts write, and the libraries of functions, in logs, dumps and payloads."""

from pathlib import Path

import pytest
from harness.server import ErrorReply, array
from sockets import connect
from test_dumps import STRING, dump, text
from test_log import LOG, increment_of, wait_for_snapshots
from test_scripting import COUNTER, READER, start_busy


def libraries(server):
    return sorted(server.call("FUNCTION", "LIST", "WITHCODE"))


def load_libraries(server):
    assert [server.call("FUNCTION", "LOAD", source) for source in (COUNTER, READER)] == [b"counter", b"reader"]
    return libraries(server)


def library(name, function):
    return f"#!lua name={name}\nredis.register_function('{function}', function() return '{name}' end)"


@pytest.mark.parametrize("way", ["from the peer", "to the peer"])
def test_libraries_travel_in_dumps_and_payloads(start_peer, peer_name, way):
    writer_name, reader_name = (peer_name, "sardine") if way == "from the peer" else ("sardine", peer_name)
    writer = start_peer(writer_name)
    expected = load_libraries(writer)
    payload = writer.call("FUNCTION", "DUMP")
    assert writer.call("SAVE") == b"OK"
    writer.kill()
    reader = start_peer(reader_name, folder=writer.folder)
    assert libraries(reader) == expected
    assert reader.call("FCALL", "add", 1, "n", 5) == [1, 5, b"OK"]
    reader.call("FUNCTION", "FLUSH")
    assert reader.call("FUNCTION", "RESTORE", payload) == b"OK"
    assert libraries(reader) == expected


@pytest.mark.parametrize("reader", ["sardine", "debian"])
@pytest.mark.parametrize("rewrite", [False, True])
def test_libraries_survive_in_the_log(start_sardine, start_peer, reader, rewrite):
    server = start_sardine(*LOG)
    server.call("FUNCTION", "LOAD", library("flushed", "f"))
    server.call("FUNCTION", "FLUSH")
    load_libraries(server)
    payload = server.call("FUNCTION", "DUMP")
    server.call("FUNCTION", "LOAD", library("deleted", "f"))
    if rewrite:
        server.call("BGREWRITEAOF")
        wait_for_snapshots(server)
    server.call("FUNCTION", "DELETE", "deleted")
    server.call("FUNCTION", "DELETE", "reader")
    assert server.call("FUNCTION", "RESTORE", payload, "REPLACE") == b"OK"
    assert isinstance(server.call("FUNCTION", "LOAD", library("refused", "add")), ErrorReply)
    server.call("FCALL", "add", 1, "n", 5)
    expected = libraries(server)
    server.kill()
    again = start_peer(reader, *LOG, folder=server.folder)
    assert len(expected) == 2 and libraries(again) == expected
    assert again.call("FCALL_RO", "run", 0, "GET", "n") == b"5"


@pytest.mark.parametrize("place", ["dump", "log"])
def test_a_stored_library_that_does_not_compile_is_kept(start_sardine, tmp_path, place):
    source = b"#!lua name=old\nredis.register_function('skip', function() goto done ::done:: end)"
    if place == "dump":
        (tmp_path / "dump.rdb").write_bytes(dump(b"\xf5" + text(source), STRING))
    else:
        (tmp_path / "appendonly.aof").write_bytes(array(["FUNCTION", "LOAD", source]) + array(["SET", "key", "value"]))
    for _ in range(2):
        server = start_sardine(*LOG, "--logfile", str(tmp_path / "log"), folder=tmp_path)
        assert server.call("GET", "key") == b"value" and libraries(server)[0][-1] == source
        assert "The library old did not load" in server.call("FCALL", "skip", 0)
        server.kill()
    assert "near 'done'" in (tmp_path / "log").read_text()


def test_a_restore_adds_all_or_nothing(sardine):
    expected = load_libraries(sardine)
    payload = sardine.call("FUNCTION", "DUMP")
    assert sardine.call("FUNCTION", "RESTORE", payload) == "ERR Library counter already exists"
    sardine.call("FUNCTION", "FLUSH")
    sardine.call("FUNCTION", "LOAD", library("rival", "RUN"))
    sardine.call("SET", "key", "value")
    of_a_key = sardine.call("DUMP", "key")
    assert sardine.call("FUNCTION", "RESTORE", payload, "REPLACE") == "ERR Function run already exists"
    assert sardine.call("FUNCTION", "RESTORE", payload[1:], "FLUSH") == "ERR DUMP payload version or checksum are wrong"
    assert sardine.call("FUNCTION", "RESTORE", of_a_key, "FLUSH") == "ERR given type is not a function"
    assert (len(libraries(sardine)), sardine.call("FCALL", "run", 0)) == (1, b"rival")
    assert sardine.call("FUNCTION", "RESTORE", payload, "FLUSH") == b"OK"
    assert libraries(sardine) == expected


def test_the_log_gets_a_scripts_effects_as_one_transaction(start_sardine):
    server = start_sardine(*LOG)
    script = """
        redis.call('sadd', 's', 'm') redis.call('get', 'none') redis.call('spop', 's')
        redis.set_repl(redis.REPL_REPLICA) redis.call('set', 'unlogged', 1) redis.set_repl(redis.REPL_AOF)
        redis.call('select', 1) redis.call('set', 'a', 1) redis.set_repl(redis.REPL_NONE) error('too late')
    """
    assert "too late" in server.call("EVAL", script, 0)
    assert server.call("EVAL", "return redis.call('incr', 'b')", 0) == 1
    effects = "select 0; multi; sadd s m; srem s m; select 1; set a 1; exec; select 0; incr b"
    logged = increment_of(server.folder).read_bytes().lower().rstrip(b"\0")
    assert logged == b"".join(array(effect.split()) for effect in effects.split(";"))


def test_an_old_log_of_scripts_is_replayed(start_sardine, tmp_path):
    sha = "6f5ade10a69975e903c6d07b10ea44c6382381a5"
    commands = [("EVAL", "return redis.call('incr',KEYS[1])", 1, "x")]
    commands += [("EVAL", f"redis.call('incr', 'y') error({number})", 0) for number in range(1100)]
    Path(tmp_path, "appendonly.aof").write_bytes(b"".join(map(array, [*commands, ("EVALSHA", sha, 1, "x")])))
    assert start_sardine(*LOG, folder=tmp_path).call("MGET", "x", "y") == [b"2", b"1100"]


def test_half_a_script_reaches_no_file(start_sardine):
    options = (*LOG, "--save", "3600 1")
    server = start_sardine(*options)
    server.call("SET", "before", 1)
    with connect(server.port) as client:
        with start_busy(server, client, "EVAL", "redis.call('set', 'half', 1) while true do end", 0):
            server.process.terminate()
            assert server.process.wait(timeout=60) == 0
    assert start_sardine(*options, folder=server.folder).call("KEYS", "*") == [b"before"]
