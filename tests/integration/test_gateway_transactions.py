"""Transactions, scripts and commands on several keys are atomic through the gateway."""

import hashlib
import itertools
import re

import pytest
import redis
from contents import call_all, write_all
from exact_client import ExactClient
from random_commands import FAMILIES, bitmaps, expiry, hashes, keys, strings, transactions
from random_commands.draw import Draw
from random_commands.family import Command
from random_commands.scripts import with_scripts
from sockets import wait_until
from test_against_redis import COMMANDS, SEED, Comparison, random_commands
from test_gateway import is_for_the_gateway, keys_of_one_tag
from test_gateway_cluster import other_than, slot_of
from test_gateway_safety import WIDE, together, while_writing

PACK = ["--pack", "u:*", "--pack", "cache:*", "--pack", "*[0-7]"]
ADMINISTRATIVE = ["PFDEBUG", "PFSELFTEST"]
ON_ALL_KEYS = "KEYS SCAN DBSIZE RANDOMKEY FLUSHDB FLUSHALL".split()


def is_packed(key):
    return re.fullmatch(rb"u:.*|cache:.*|.*[0-7]", key if isinstance(key, bytes) else key.encode(), re.S)


@pytest.fixture
def backend(start_peer):
    return start_peer("debian")


@pytest.fixture(params=["packs all", "packs some"])
def two_gateways(request, start_gateway, backend):
    options = ["--pack", "p:*"] if request.param == "packs some" else []
    return start_gateway(backend, *options), start_gateway(backend, *options)


def servable(commands):
    """Leaves out what the manual says that the gateway refuses."""
    is_queued = False
    for command in commands:
        words = [str(word).upper() for word in command.words]
        if words[0] == "MULTI" and len(words) == 1:
            is_queued = True
        elif words[0] == "EXEC" or words == ["DISCARD"]:
            is_queued = False
        has_patterns = words[0].startswith("SORT") and any("*" in word for word in words[2:])
        is_refused = has_patterns or words[0] in ADMINISTRATIVE or (is_queued and words[0] in ON_ALL_KEYS)
        if is_for_the_gateway(command) and not is_refused:
            yield command, is_queued


@pytest.mark.parametrize("protocol", [2, 3])
@pytest.mark.parametrize("is_mixed", [False, True])
def test_random_commands_through_two_gateways(start_peer, start_gateway, reference, is_mixed, protocol):
    backend = start_peer("ref" if reference.version >= (7, 2) else "debian")
    gateways = [start_gateway(backend, *(PACK if is_mixed else [])) for _ in range(2)]
    draw = Draw(f"{SEED} two gateways {is_mixed} {protocol}")
    families = (
        FAMILIES if is_mixed else [each.family for each in (strings, bitmaps, hashes, keys, expiry, transactions)]
    )
    drawn = with_scripts(draw, random_commands(draw, families, reference.version), is_packed)
    commands = itertools.islice(servable(drawn), COMMANDS // 3)
    with ExactClient(gateways[0].port, protocol) as one, ExactClient(gateways[1].port, protocol) as other:
        with ExactClient(reference.port, protocol) as theirs:
            comparisons = [Comparison(one, theirs), Comparison(other, theirs)]
            while batch := list(itertools.islice(commands, draw.randint(1, 200))):
                while batch[-1][1] and (more := next(commands, None)):
                    batch.append(more)
                draw.choice(comparisons).run(
                    [*(command for command, _ in batch), Command("DISCARD"), Command("UNWATCH")]
                )
            assert all(comparison.compare_database(0) > 0 for comparison in comparisons)
    if is_mixed:
        plain = [key for key in backend.call("KEYS", "*") if not key.startswith(b"sardine:{")]
        kinds = {backend.call("TYPE", key) for key in plain if is_packed(key)}
        assert kinds and not kinds & {b"string", b"hash"}


TRANSFER = """
local moved = math.min(tonumber(ARGV[1]), tonumber(redis.call('HGET', KEYS[1], 'f0')))
redis.call('HINCRBY', KEYS[1], 'f0', 0 - moved)
return redis.call('HINCRBY', KEYS[2], 'f0', moved)
"""


@pytest.mark.parametrize("fields", [["f0", 0], WIDE], ids=["small", "large"])
def test_racing_transfers_keep_the_total(two_gateways, fields):
    accounts = ["p:a", "p:b", "p:c", "other"]
    write_all(two_gateways[0], (("HSET", name, *fields, "f0", 100) for name in accounts))
    clients = [redis.Redis("127.0.0.1", gateway.port) for gateway in two_gateways * 3]

    def by_script(client, source, target):
        client.eval(TRANSFER, 2, source, target, 7)

    def by_transaction(client, source, target):
        client.pipeline().hincrby(source, "f0", -3).hincrby(target, "f0", 3).execute()

    def by_watch(client, source, target):
        def move(pipe):
            balances = [int(pipe.hget(name, "f0")) for name in (source, target)]
            pipe.multi()
            pipe.hset(source, "f0", balances[0] - 5).hset(target, "f0", balances[1] + 5)

        client.transaction(move, source, target)

    def work(client, move):
        for source, target in itertools.islice(itertools.cycle(itertools.permutations(accounts, 2)), 48):
            move(client, source, target)
            audit = client.pipeline()
            for name in accounts:
                audit.hget(name, "f0")
            assert sum(map(int, audit.execute())) == 400

    moves = [by_script, by_transaction, by_watch] * 2
    together(*(lambda client=client, move=move: work(client, move) for client, move in zip(clients, moves)))


def test_commands_on_several_keys_are_seen_whole(two_gateways):
    writer, reader = two_gateways
    names = ["p:1", "p:long" * 30, "p:x", *(f"p:{i * 1000}" for i in range(1, 9))]

    def look():
        assert len(set(reader.call("MGET", *names))) == 1
        assert reader.call("EXISTS", *names) in (0, len(names))

    writes = [("MSET", *(word for name in names for word in (name, f"{n}" * (n % 400)))) for n in range(300)]
    while_writing(writer, [[write, ("DEL", *names)][: 1 + n % 2] for n, write in enumerate(writes)], look)


@pytest.mark.parametrize(
    "setup, change",
    [
        ([("SET", "p:k", 1)], [("SET", "p:k", 1)]),
        ([("SET", "p:k", 1)], [("INCR", "p:k"), ("DECR", "p:k")]),
        ([], [("SET", "p:k", 1), ("DEL", "p:k")]),
        ([("HSET", "p:k", *WIDE)], [("HINCRBY", "p:k", "f7", 1)]),
        ([("HSET", "p:k", *WIDE)], [("EVAL", "return redis.call('hset', KEYS[1], 'f7', 1)", 1, "p:k")]),
        ([("SET", "p:k", "x" * 300_000)], [("SETBIT", "p:k", 5, 1)]),
        ([("SET", "p:k", 1)], [("RENAME", "p:k", "other"), ("RENAME", "other", "p:k")]),
        ([("SET", "p:k", 1)], [("FLUSHDB",)]),
    ],
)
def test_watch_sees_another_gateways_write(two_gateways, setup, change):
    watcher, other = two_gateways
    write_all(other, setup)
    transaction = [("MULTI",), ("SET", "p:done", 1), ("EXEC",)]
    watcher.call("WATCH", "p:k")
    write_all(other, [("EXISTS", "p:k", "other"), ("SET", "p:l", 1)])
    assert call_all(watcher, transaction)[2] == [b"OK"]
    watcher.call("WATCH", "p:k")
    write_all(other, change)
    assert call_all(watcher, transaction)[2] is None


def test_watch_sees_expiry(two_gateways):
    watcher, other = two_gateways
    write_all(watcher, [("SET", "p:k", 1, "PX", 1000), ("WATCH", "p:k")])
    wait_until(lambda: other.call("GET", "p:k") is None)
    assert call_all(watcher, [("MULTI",), ("PING",), ("EXEC",)])[2] is None


def test_a_loaded_script_is_known_to_every_gateway(two_gateways):
    one, other = two_gateways
    source = "return redis.call('incr', KEYS[1])"
    digest = hashlib.sha1(source.encode()).hexdigest()
    assert other.call("EVALSHA", digest, 1, "p:n").startswith("NOSCRIPT")
    assert one.call("SCRIPT", "LOAD", source) == digest.encode()
    assert call_all(other, [("EVALSHA", digest, 1, "p:n"), ("EVALSHA", digest.upper(), 1, "other")]) == [1, 1]
    assert call_all(other, [("SCRIPT", "EXISTS", digest), ("SCRIPT", "FLUSH"), ("SCRIPT", "EXISTS", digest)])[::2] == [
        [1],
        [0],
    ]


def test_a_script_may_make_up_its_keys(two_gateways):
    script = "for i = 1, 2000 do redis.call('incrby', 'p:' .. i, i) end return redis.call('get', 'p:7')"
    assert [gateway.call("EVAL", script, 0) for gateway in two_gateways] == [b"7", b"14"]
    assert "cannot call KEYS" in two_gateways[0].call("EVAL", "return redis.call('keys', '*')", 0)


def test_an_endless_script_is_stopped_and_changes_nothing(start_gateway, backend):
    gateway = start_gateway(backend)
    assert "too long" in gateway.call("EVAL", "redis.call('set', KEYS[1], 1) while true do end", 1, "a")
    assert gateway.call("EXISTS", "a") == 0


def test_a_full_backend_refuses_a_transaction_whole(two_gateways, backend):
    gateway = two_gateways[0]
    gateway.call("SET", "p:a", 1)
    backend.call("CONFIG", "SET", "maxmemory", 1)
    assert call_all(gateway, [("MULTI",), ("SET", "p:b", 1), ("DEL", "p:a"), ("EXEC",)])[3].startswith("OOM")
    assert gateway.call("EVAL", "redis.call('set', KEYS[2], 1) redis.call('del', KEYS[1])", 2, "p:a", "p:b").startswith(
        "OOM"
    )
    assert gateway.call("MGET", "p:a", "p:b") == [b"1", None]


def test_transactions_in_an_open_layout(start_gateway, backend):
    gateway = start_gateway(backend, "--layout", "segment:100")
    transaction = [("MULTI",), ("HINCRBY", "row:1", "n", 2), ("INCR", "count:1"), ("EXEC",)]
    assert [call_all(gateway, transaction)[3] for _ in range(2)] == [[2, 1], [4, 2]]
    assert "no TTLs" in call_all(gateway, [("MULTI",), ("INCR", "count:1"), ("EXPIRE", "row:1", 9), ("EXEC",)])[3]
    assert gateway.call("MGET", "row:1", "count:1") == [b'{"n":"4"}', b"2"]


def test_a_cluster_refuses_whole_what_it_cannot_do_at_once(start_cluster, start_gateway):
    cluster = start_cluster("debian")
    gateway = start_gateway(cluster.primaries[0], "--pack", "p:*")

    def transact(*commands):
        return call_all(gateway, [("MULTI",), *commands, ("EXEC",)])[-1]

    assert transact(("INCR", "p:100"), ("INCR", "p:101")) == [1, 1]
    assert transact(("INCR", "{a}1"), ("RPUSH", "{a}2", 1)) == [1, 1]
    assert transact(("RPUSH", "p:{a}", 1), ("RPUSH", "{a}2", 1)) == [1, 2]
    for other in ("INCR", "p:x"), ("INCR", "{p:100}"), ("RPUSH", "p:102", 1), ("PUBLISH", "news", 1):
        assert transact(("INCR", "p:100"), other).startswith("CROSSSLOT")
    assert transact(("INCR", "a"), ("INCR", "b")).startswith("CROSSSLOT")
    both = "redis.call('incr', KEYS[1]) return redis.call('incr', KEYS[2] or ARGV[1])"
    for arguments in (2, "p:100", "p:x"), (2, "p:100", "a"), (1, "p:100", "p:x"):
        assert gateway.call("EVAL", both, *arguments).startswith("CROSSSLOT")
    assert gateway.call("EVAL", both, 2, "p:100", "p:101") == 2
    assert gateway.call("MGET", "p:100", "p:x", "a", "b", "{a}1", "p:{a}") == [b"2", None, None, None, b"1", None]
    assert gateway.call("LPUSH", "p:100", 1).startswith("WRONGTYPE") and gateway.call("EXISTS", "p:102") == 0


def test_a_transaction_waits_for_its_slot_and_holds_nobody_else(start_cluster, start_gateway):
    cluster = start_cluster("debian")
    gateway = start_gateway(cluster.primaries[0])
    one, two = keys_of_one_tag(2)
    gateway.call("MSET", one, 1, two, 1)
    slot, source = slot_of(cluster, 0)
    move = slot, source, other_than(cluster, source)
    cluster.open_slot(*move)
    with ExactClient(gateway.port) as waiter:

        def move_meanwhile():
            wait_until(lambda: "errorstat_ASK" in source.fields("INFO", "errorstats"))
            assert call_all(gateway, [("GET", one), *(("INCR", f"u:{i}00") for i in range(1, 20))]) == [b"1"] + [1] * 19
            while cluster.move_keys(*move, count=100):
                pass
            cluster.close_slot(*move)

        replies, _ = together(
            lambda: waiter.pipeline([("MULTI",), ("INCR", one), ("INCR", two), ("EXEC",)]), move_meanwhile
        )
    assert [reply.value for reply in replies[3].value] == [2, 2]
