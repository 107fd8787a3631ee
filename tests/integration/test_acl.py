"""Users: their rules, what they can reach, and the files that they are kept in."""

import hashlib
import itertools
import random

import pytest
from conftest import require, stop_cleanly
from exact_client import ExactClient
from harness import programs
from harness.server import ErrorReply, Server
from listener import Listener, plain
from random_commands import FAMILIES
from random_commands.draw import Draw
from sockets import exchange, wait_until
from test_against_redis import SEED, random_commands
from test_config import failure

RULES = """on off ON nopass resetpass reset clearselectors skip-sanitize-payload sanitize-payload >a >b <a #12 !zz what
    allkeys resetkeys resetkeys ~* ~u:* ~u:9? ~s:* %R~u:* %W~u:* %R~* %w~* %RW~s:* %X~a %~a
    allchannels resetchannels &* &news &n* allcommands nocommands +@all -@all +@nope +nope -get|a +client|nope
    +get -get +SET -set +sort +select|1 -select +select| +client -client +client|id -client|id +client|id|a -publish"""
RULES = [*RULES.split(), "~a b", "", "#" + hashlib.sha256(b"a").hexdigest(), "!" + hashlib.sha256(b"b").hexdigest()]
OTHER_REQUESTS = """select 1, select 2, client id, client getname, config get a, auth a, object freq u:1,
    publish news a, publish other a, spublish new a, subscribe news new, psubscribe n*, psubscribe ne*,
    unsubscribe other, ssubscribe other"""


def random_rules(draw, categories):
    def rule():
        return draw.choice(RULES) if draw.chance(0.7) else draw.choice("++-") + "@" + draw.choice(categories)

    rules = draw.several(rule, 3)
    if draw.chance(0.2):
        rules = ["(" + " ".join(rules) + draw.one_of(")", " )", ")", "")]
        return rules[0].split(" ") if draw.chance(0.5) else rules
    return rules


def is_malformed(server, request):
    reply = server.call(*request)
    return isinstance(reply, ErrorReply) and reply.startswith("ERR")


def test_random_rules_mean_what_they_do_in_redis(sardine, reference):
    require(reference.version >= (7, 2), "Redis 7.2")
    assert sardine.call("ACL", "CAT") == reference.call("ACL", "CAT")
    categories = [name.decode() for name in reference.call("ACL", "CAT")]
    draw = Draw(SEED)
    requests = (each.words for each in random_commands(draw, FAMILIES, reference.version))
    # In Redis, not even a star matches an empty key.
    requests = (words for words in requests if b"" not in words and "" not in words)
    # Nor does it check the key of a PFMERGE that has no sources.
    requests = (words for words in requests if words[0] != "PFMERGE" or len(words) > 2)
    others = [line.split() for line in OTHER_REQUESTS.split(",")]
    verdicts = set()
    with ExactClient(sardine.port, 3) as ours, ExactClient(reference.port, 3) as theirs:
        for _ in range(1000):
            rules = random_rules(draw, categories)
            commands = [("ACL", "SETUSER", "u", *rules), ("ACL", "GETUSER", "u"), ("ACL", "LIST")]
            commands += [("ACL", "DRYRUN", "u", *words) for words in itertools.islice(requests, 8)]
            commands += [("ACL", "DRYRUN", "u", *words) for words in draw.sample(others, 3)]
            for command, our_reply, their_reply in zip(commands, ours.pipeline(commands), theirs.pipeline(commands)):
                # The two may find different keys in a request that is too malformed to run.
                if our_reply != their_reply and command[1] == "DRYRUN" and is_malformed(sardine, command[3:]):
                    continue
                assert our_reply == their_reply, (f"{command!r:.300}", reference.call("ACL", "LIST"))
                verdicts.add(their_reply.value.split(b" ")[-1] if isinstance(their_reply.value, bytes) else None)
    assert {b"OK", b"command", b"key", b"channel"} <= verdicts


@pytest.fixture
def tenant(sardine):
    """Logged in as a user who may run anything, but only on keys that start with "own:"."""
    sardine.call("MSET", "secret", "hunter2", "own:a", 1)
    sardine.call("ACL", "SETUSER", "tenant", "on", ">pw", "+@all", "~own:*", "&own:*")
    with Listener(sardine.port) as client:
        assert client.says("AUTH tenant pw", "GET own:a") == [b"OK", b"1"]
        yield client


@pytest.mark.parametrize("call", ["'GET', 'secret'", "'COPY', 'secret', 'own:b'", "'SORT', 'own:list', 'GET', '*'"])
def test_a_script_cannot_reach_other_keys(sardine, tenant, call):
    library = f"#!lua name=lib\nredis.register_function('f', function() return redis.call({call}) end)"
    assert sardine.call("FUNCTION", "LOAD", library) == b"lib"
    for reply in tenant.hear(("EVAL", f"return redis.call({call})", 0), ("FCALL", "f", 0)):
        assert reply.kind == "-" and b"ACL" in reply.value
    assert tenant.says("EXISTS own:b") == [0]


def test_a_script_can_ask_what_its_caller_may_do(tenant):
    script = "return redis.acl_check_cmd('GET', ARGV[1]) and 'yes' or 'no'"
    assert [tenant.call("EVAL", script, 0, key).value for key in ("own:a", "secret")] == [b"yes", b"no"]


def test_sort_cannot_reach_other_keys(sardine, tenant):
    tenant.says("RPUSH own:list secret")
    for request in ("SORT own:list BY nosort GET *", "SORT_RO own:list ALPHA BY *", "SORT own:list GET * STORE own:b"):
        assert tenant.says(request)[0].endswith(b"denied due to insufficient ACL permissions.")
    assert tenant.says("SORT own:list ALPHA STORE own:b STORE secret")[0].startswith(b"NOPERM")
    sardine.call("ACL", "SETUSER", "tenant", "%R~*")
    assert tenant.says("SORT own:list BY nosort GET *") == [[b"hunter2"]]


def test_memory_patterns_needs_every_key(sardine, tenant):
    assert tenant.says("MEMORY PATTERNS")[0].startswith(b"NOPERM")
    sardine.call("ACL", "SETUSER", "tenant", "%R~*")
    assert len(tenant.says("MEMORY PATTERNS")[0]) > 0


def test_a_blocked_command_is_checked_again(sardine, tenant):
    tenant.send(("BLPOP", "own:list", 0))
    wait_until(lambda: sardine.info()["blocked_clients"] == "1")
    sardine.call("ACL", "SETUSER", "tenant", "resetkeys")
    sardine.call("RPUSH", "own:list", "x")
    assert plain(tenant.read()) == b"NOPERM No permissions to access a key"
    assert sardine.call("LLEN", "own:list") == 1


def test_a_queued_command_is_checked_again(sardine, tenant):
    tenant.pipeline([("MULTI",), ("GET", "own:a"), ("GET", "own:b")])
    sardine.call("ACL", "SETUSER", "tenant", "resetkeys", "~own:b")
    refused, allowed = plain(tenant.call("EXEC"))
    assert refused.startswith(b"NOPERM ACLs rules changed") and allowed is None


def test_a_user_who_removes_itself_keeps_nothing(tenant):
    replies = tenant.pipeline([("MULTI",), ("ACL", "DELUSER", "tenant"), ("GET", "own:a"), ("EXEC",)])
    assert plain(replies[-1])[1].startswith(b"NOPERM") and tenant.is_closed()


@pytest.mark.parametrize(
    "change", ["ACL SETUSER tenant resetchannels", "ACL DELUSER tenant", "CLIENT KILL USER tenant"]
)
def test_a_subscriber_who_loses_the_right_is_closed(sardine, tenant, change):
    tenant.says("SUBSCRIBE own:news")
    sardine.call("ACL", "SETUSER", "tenant", "&more")
    assert tenant.says() == []
    sardine.call(*change.split())
    sardine.call("PUBLISH", "own:news", "late")
    assert tenant.is_closed()


def test_the_log_is_as_in_redis(sardine, reference):
    require(reference.version >= (7, 2), "Redis 7.2")

    def entries(server):
        server.call("ACL", "SETUSER", "u", "on", "nopass", "+get", "+publish", "+multi")
        exchange(server.port, b"auth x y\nauth u p\nget a\nget b\nget a\nping\npublish c d\nmulti\nget a\n")
        log = [dict(zip(entry[::2], entry[1::2])) for entry in server.call("ACL", "LOG")]
        counters = {name: value for name, value in server.info().items() if name.startswith("acl_")}
        fields = (b"count", b"reason", b"context", b"object", b"username", b"entry-id")
        return [(list(entry), [entry[field] for field in fields]) for entry in log], counters

    assert entries(sardine) == entries(reference)


def test_requirepass_is_the_default_users_password(sardine):
    sardine.call("CONFIG", "SET", "requirepass", "one")
    assert sardine.call("ACL", "GETUSER", "default")[3] == [hashlib.sha256(b"one").hexdigest().encode()]
    sardine.call("ACL", "SETUSER", "default", ">two")
    sardine.call("CONFIG", "SET", "timeout", 100)
    replies = exchange(sardine.port, b"ping\nauth two\nping\nreset\nping\n").split(b"\r\n")
    assert [reply[:7] for reply in replies] == [b"-NOAUTH", b"+OK", b"+PONG", b"+RESET", b"-NOAUTH", b""]


@pytest.fixture
def acl_file(tmp_path):
    return tmp_path / "users.acl"


@pytest.mark.parametrize(
    "text",
    [
        "user ann on >p\"w ~a* (+get ~b*)\nuser bob\n",
        "\ufeffuser ann on >p\"w ~a* (+get ~b*)\r\nuser bob\r\n",
        "# staff\n\n  user ann\ton  >p\"w ~a* ( +get ~b* ) \n \n  # nobody\nUSER bob",
    ],
)
def test_an_acl_file_from_any_editor(start_sardine, acl_file, text):
    acl_file.write_bytes(text.encode())
    server = start_sardine("--aclfile", str(acl_file))
    digest = hashlib.sha256(b'p"w').hexdigest().encode()
    assert server.call("ACL", "LIST")[:2] == [
        b"user ann on sanitize-payload #%b ~a* resetchannels -@all (~b* resetchannels -@all +get)" % digest,
        b"user bob off sanitize-payload resetchannels -@all",
    ]


@pytest.mark.parametrize(
    "line, reason",
    [
        ("ann on >hunter2", "a line must start with 'user' and a name"),
        ("user bob on >my hunter2", "rule 3: Syntax error"),
        ("user bob on >hunter2 +gte", "rule 3 ('+gte'): Unknown command"),
        ("user bob on >hunter2 # the boss", "rule 3: a comment must have a line to itself"),
        ("user bob (+get", "Unmatched parenthesis"),
        ("user ann >hunter2", "Duplicate user 'ann'"),
    ],
)
def test_a_bad_acl_file_names_its_line_and_changes_nothing(start_sardine, acl_file, line, reason):
    acl_file.write_text("user old on\n")
    server = start_sardine("--aclfile", str(acl_file))
    acl_file.write_text(f"user ann\r\n\n{line}\n")
    for message in (server.call("ACL", "LOAD"), failure("--aclfile", str(acl_file))):
        assert f"{acl_file}, line 3: {reason}" in message and "hunter2" not in message
    assert server.call("ACL", "USERS") == [b"default", b"old"]


def test_saved_users_load_again_here_and_in_redis(start_sardine, reference, acl_file):
    require(reference.version >= (7, 2), "Redis 7.2")
    acl_file.touch(mode=0o640)
    server = start_sardine("--aclfile", str(acl_file))
    draw = Draw(2)
    for _ in range(300):
        server.call("ACL", "SETUSER", f"u{draw.randrange(20)}", *random_rules(draw, ["read", "hash", "slow"]))
    users = server.call("ACL", "LIST")
    assert server.call("ACL", "SAVE") == server.call("ACL", "LOAD") == b"OK"
    assert server.call("ACL", "LIST") == users and len(users) == 21 and acl_file.stat().st_mode & 0o777 == 0o640
    for line in acl_file.read_text().splitlines():
        reference.call("ACL", "SETUSER", *line.split()[1:])
    assert reference.call("ACL", "LIST") == users


def test_an_acl_file_without_the_default_user_leaves_requirepass_in_force(start_sardine, acl_file):
    acl_file.write_text("user ann on nopass +ping\n")
    server = start_sardine("--aclfile", str(acl_file))
    server.call("CONFIG", "SET", "requirepass", "pw")
    assert server.call("ACL", "LOAD") == b"OK"
    assert exchange(server.port, b"ping\nauth pw\n") == b"-NOAUTH Authentication required.\r\n+OK\r\n"


def test_an_acl_file_that_locks_nobody_out_is_warned_of(start_sardine, acl_file, tmp_path):
    acl_file.write_text("user ann on >pw\n")
    start_sardine("--aclfile", str(acl_file), "--logfile", str(tmp_path / "log"))
    assert "lets the default user do anything" in (tmp_path / "log").read_text()


def test_users_come_from_one_place(acl_file):
    acl_file.touch()
    assert "cannot be used together with 'aclfile'" in failure("--aclfile", str(acl_file), "--user", "ann")
    assert "Duplicate user 'ann'" in failure("--user", "ann", "--user", "ann")
    assert "No such file" in failure("--aclfile", f"{acl_file}.missing")


def test_genpass(sardine):
    assert [len(sardine.call("ACL", "GENPASS", *bits)) for bits in ([], [1], [4096])] == [64, 1, 1024]
    assert set(sardine.call("ACL", "GENPASS", 4096)) == set(b"0123456789abcdef")


def test_renamed_commands(start_sardine):
    secret = random.Random(1).randbytes(20).hex()
    server = start_sardine("--rename-command", "config", secret, "--rename-command", "FLUSHALL", "")
    for request in (["CONFIG", "GET", "timeout"], ["FLUSHALL"], [""]):
        reply = server.call(*request)
        assert isinstance(reply, ErrorReply) and reply.startswith("ERR unknown command")
    assert server.call(secret.upper(), "SET", "slowlog-log-slower-than", 0) == b"OK"
    assert server.call("SLOWLOG", "GET")[0][3][0] == b"config"
    assert b"flushall" not in server.call("COMMAND", "LIST")
    assert isinstance(server.call("EVAL", "return redis.call('FLUSHALL')", 0), ErrorReply)
    assert "there is no such command" in failure("--rename-command", "nope", "x")
    assert "another command has that name" in failure("--rename-command", "get", "set")


def test_the_log_of_writes_loads_whatever_is_renamed(tmp_path):
    def start(*renames):
        options = [word for pair in renames for word in ("--rename-command", *pair)]
        return Server(programs.SARDINE, "--save", "", *options, folder=str(tmp_path))

    with start(("rpush", "add")) as server:
        assert server.call("add", "list", "a") == 1
        stop_cleanly(server)
    with start(("rpush", "")) as server:
        assert server.call("LRANGE", "list", 0, -1) == [b"a"]
