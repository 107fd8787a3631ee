"""What only streams have in dumps and logs. test_dumps.py and test_log.py send them there and back with the rest."""

import struct
import time
from pathlib import Path

import pytest
from contents import FAR_MS, call_all, contents, differences, pairs, write_all
from sockets import exchange
from test_dumps import checksum, dump, dump_of, text
from test_log import LOG, wait_for_snapshots

HISTORY = """XADD s 1-1 a 1; XADD s 1-2 a 2; XADD s 5-0 b 3 c 4; XADD s 6-0 a 5; XADD s MAXLEN ~ 9 LIMIT 5 7-0 a 6
XGROUP CREATE s g 0; XGROUP CREATE s unread 6-0; XREADGROUP GROUP g ann COUNT 2 STREAMS s >
XREADGROUP GROUP g bob NOACK COUNT 1 STREAMS s >; XAUTOCLAIM s g cat 0 1-2; XDEL s 1-1"""


def write_history(server):
    write_all(server, map(str.split, HISTORY.replace("\n", ";").split(";")))
    time.sleep(0.01)
    assert server.call("XAUTOCLAIM", "s", "g", "ann", 0, "9-9") == [b"0-0", [], []]


def consumer_times(server):
    groups = map(pairs, pairs(server.call("XINFO", "STREAM", "s", "FULL"))[b"groups"])
    return [(each[b"seen-time"], each[b"active-time"]) for group in groups for each in map(pairs, group[b"consumers"])]


@pytest.mark.parametrize("version", [10, 12])
def test_consumers_keep_their_times(start_sardine, start_peer, version):
    server = start_sardine()
    write_history(server)
    if version == 12:
        server.call("HSETEX", "hash", "PXAT", FAR_MS, "FIELDS", 1, "field", 1)
    times = consumer_times(server)
    assert times[0][0] > times[0][1] > 0 and times[1][1] == -1
    assert dump_of(server).read_bytes().startswith(b"REDIS%04d" % version)
    assert consumer_times(start_sardine(folder=server.folder)) == times
    expected = times if version == 12 else [(seen, seen) for seen, _ in times]
    assert consumer_times(start_peer("redis", folder=server.folder)) == expected


@pytest.mark.parametrize("writer", ["redis", "valkey"])
def test_a_peers_consumers_keep_their_times(start_sardine, start_peer, writer):
    peer = start_peer(writer)
    write_history(peer)
    assert consumer_times(start_sardine(folder=dump_of(peer).parent)) == consumer_times(peer)


@pytest.mark.parametrize("reader", ["sardine", "debian", "redis", "valkey"])
@pytest.mark.parametrize("rewritten", [False, True])
def test_the_log_gives_the_same_groups(start_sardine, start_peer, reader, rewritten):
    server = start_sardine(*LOG)
    write_history(server)
    if rewritten:
        server.call("BGREWRITEAOF")
        wait_for_snapshots(server)
    expected, times = contents(server), consumer_times(server)
    server.kill()
    replayed = start_peer(reader, *LOG, folder=server.folder)
    assert differences(contents(replayed), expected) == []
    assert [pairs(group)[b"entries-read"] for group in replayed.call("XINFO", "GROUPS", "s")] == [3, None]
    if reader == "sardine":
        assert [active for _, active in consumer_times(replayed)] == [active for _, active in times]


def test_a_peers_effects_replay(start_sardine, start_peer, peer_name):
    peer = start_peer(peer_name, *LOG, "--appendfsync", "always")
    write_history(peer)
    assert differences(contents(start_sardine(*LOG, folder=peer.folder)), contents(peer)) == []


def test_texts_of_the_size_that_the_peers_disagree_on(sardine, start_peer, peer_name):
    peer, oldest = start_peer(peer_name), start_peer("debian", "--sanitize-dump-payload", "yes")
    peer.call("XADD", "s", "1-1", "a", "z" * 16378, "b", "z" * 2_097_146)
    for source, target in (peer, sardine), (sardine, oldest):
        assert target.call("RESTORE", "s", 0, source.call("DUMP", "s")) == b"OK"
        assert differences(contents(target), contents(peer)) == []


def test_a_stream_from_redis_5(start_sardine, start_peer, tmp_path):
    def small(*elements):
        return b"".join(bytes([each, 1]) if isinstance(each, int) else b"\x81" + each + b"\x02" for each in elements)

    elements = [2, 1, 1, b"f", 0, *(3, 0, 0, b"x", 4), *(2, 1, 0, b"y", 4), *(0, 2, 0, 1, b"g", b"z", 6)]
    listpack = struct.pack("<IH", len(small(*elements)) + 7, len(elements)) + small(*elements) + b"\xff"
    pending, when = struct.pack(">QQ", 2, 0), struct.pack("<q", 1234)
    group = text(b"g") + b"\x02\x00\x01" + pending + when + b"\x05\x01" + text(b"c") + when + b"\x01" + pending
    stream = b"\x01" + text(struct.pack(">QQ", 1, 0)) + text(listpack) + b"\x02\x03\x00\x01" + group
    (tmp_path / "dump.rdb").write_bytes(dump(b"\x0f" + text(b"s") + stream, version=b"REDIS0009"))
    ours, theirs = start_sardine(folder=tmp_path), start_peer("debian", folder=tmp_path)
    assert ours.call("XLEN", "s") == 2 and differences(contents(ours), contents(theirs)) == []
    assert ours.call("XINFO", "GROUPS", "s") == theirs.call("XINFO", "GROUPS", "s")


@pytest.mark.parametrize(
    "command, question",
    [
        ("XADD s IDMP producer job * a 1", "XADD s IDMP producer job * a 2"),
        ("XADD s IDMPAUTO producer * a 1 b 22", "XADD s IDMPAUTO producer * b 22 a 1"),
        ("XNACK s g FATAL IDS 1 1-2", "XPENDING s g IDLE 999999999 - + 10"),
    ],
)
def test_newer_state_goes_there_and_back(start_sardine, start_peer, newer_reference, command, question):
    write_history(newer_reference)
    write_all(newer_reference, [command.split()])
    sardine = start_sardine(folder=dump_of(newer_reference).parent)
    assert dump_of(sardine).read_bytes()[:9] == b"REDIS0014"
    back = start_peer("redis", folder=sardine.folder)
    assert differences(contents(sardine), contents(newer_reference)) == []
    assert differences(contents(back), contents(newer_reference)) == []
    answers = [server.call(*question.split()) for server in (newer_reference, sardine, back)]
    assert answers[0] and answers == [answers[0]] * 3


def test_a_damaged_payload_is_refused_or_makes_a_whole_stream(start_sardine, reference):
    server = start_sardine("--stress-store", "yes")
    reference.call("CONFIG", "SET", "rdbcompression", "no", "stream-node-max-entries", 3)
    write_history(reference)
    body = reference.call("DUMP", "s")[:-8]
    outcomes = []
    for at in range(len(body) - 2):
        for flip in (0x01, 0x02, 0x85):
            damaged = body[:at] + bytes([body[at] ^ flip]) + body[at + 1 :]
            outcomes.append(server.call("RESTORE", "s", 0, damaged + checksum(damaged), "REPLACE"))
            if outcomes[-1] == b"OK":
                loaded = contents(server)
                assert server.call("RESTORE", "s", 0, server.call("DUMP", "s"), "REPLACE") == b"OK"
                assert differences(contents(server), loaded) == []
    assert set(outcomes) == {b"OK", "ERR Bad data format"}


def test_a_snapshot_has_a_long_stream_as_it_was(start_sardine):
    server = start_sardine()
    exchange(server.port, b"".join(b"xadd s * job %d\n" % i for i in range(60_000)))
    server.call("XGROUP", "CREATE", "s", "g", 0)
    write_all(server, (("XREADGROUP", "GROUP", "g", i % 3, "COUNT", 1024, "STREAMS", "s", ">") for i in range(20)))
    expected = contents(server)
    changes = ["BGSAVE", "XREADGROUP GROUP g late COUNT 1 STREAMS s >", "XGROUP DELCONSUMER s g 1", "XTRIM s MAXLEN 5"]
    assert call_all(server, map(str.split, changes))[-1] == 59_995
    wait_for_snapshots(server)
    assert (Path(server.folder) / "dump.rdb").exists()
    assert differences(contents(start_sardine(folder=server.folder)), expected) == []
