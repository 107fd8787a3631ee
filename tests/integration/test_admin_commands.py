"""Scripts of connection, server and transaction commands, to which Sardine and Redis must send the same bytes."""

import re
import shlex
from pathlib import Path

import pytest
from contents import call_all, every_encoding, write_all
from exact_client import ExactClient
from sockets import exchange

SCRIPTS = {
    "connection": """
        ping; ping a; ping a b; echo "a b"; echo; nope; nope a b; client; client nope; client id x
        select 1; set a 1; select 0; get a; select 15; select 16; select -1; select x; select 99999999999
        select 1; client setname me; multi; reset; exec; get a; client getname; quit now; ping""",
    "client": """
        client getname; client setname a; client getname; client setname "a b"; client setname "\\xff"
        client setname ""; client getname; client setinfo LIB-NAME a; client setinfo lib-ver "a\\n"; client setinfo x y
        client list x; client list type x; client list type pubsub; client list id x; client list id 0; client list id
        client kill x; client kill id 0; client kill id 99; client kill type x; client kill type master; client kill a b
        client kill user x; client kill skipme x; client kill id 1 x; client kill addr x laddr y
        client pause x; client pause -1; client pause 1 x; client pause 1 all x; client pause 9223372036854775807
        client pause 0 write; client unpause; client no-evict on; client no-evict x; client no-touch OFF""",
    "reply": """
        client reply x; client reply off; incr a; nope; client reply skip; incr a; client reply on; get a
        client reply skip; incr a; get a; client reply skip; client reply skip; incr a; get a
        client reply skip; client reply on; get a; client reply skip; nope; get a; client reply off; reset; get a""",
    "config": """
        config get; config get nope; config get TIMEOUT timeout time*t; config get include; config get user
        config set a; config set a b c; config set nope 1; config set hz 1 HZ 2; config set timeout x
        config set TIMEOUT -1; config set databases 1; config set dir .; config set dbfilename a; config set save ""
        config set loglevel x; config set loglevel WARNING; config get loglevel; config set protected-mode x
        config set proto-max-bulk-len 1; config set proto-max-bulk-len x; config set proto-max-bulk-len 2mb
        config get proto-max-bulk-len; config set maxmemory 0 appendonly no notify-keyspace-events ""
        config set list-max-ziplist-size -1; config get list-max-listpack-size; config resetstat
        config set client-output-buffer-limit "replica 1mb 2k 3"; config get client-output-buffer-limit
        config set client-output-buffer-limit "normal 1 1"; config set client-output-buffer-limit "x 1 1 1"
        config set client-output-buffer-limit "normal 1 1 1 pubsub 1 x 1"; config get client-output-buffer-limit""",
    "databases": """
        mset a 1 b 2; select 1; set c 3 ex 1000; dbsize; swapdb 0 1; dbsize; get a; swapdb 1 1; select 0; persist c
        swapdb x 1; swapdb 1 x; swapdb 0 16; swapdb -1 0; swapdb 99 x; flushdb x; flushall sync async
        flushdb async; dbsize; select 1; dbsize; select 2; flushall sync; select 1; dbsize; flushdb; flushall
        shutdown x; shutdown save nosave; shutdown abort; shutdown abort now; info nope""",
    "object": f"""
        mset i 123456 e text r {"x" * 45}; object encoding i; object encoding e; object encoding r; object encoding no
        object refcount e; object refcount no; object idletime no; object freq e; object freq no; object x; object
        memory usage no; memory usage e x; memory usage e samples -1; memory usage e samples x; memory usage""",
    "command": """
        command getkeys get a; command getkeys mset a 1 b 2; command getkeys object encoding a; command getkeys get
        command getkeys ping; command getkeys nope a; command getkeys object x; command getkeys get a b
        command getkeysandflags rename a b; command getkeysandflags del a b; command info nope get|x
        command info GET config|get echo watch; command docs nope; command list x; command list filterby x y
        command list filterby pattern FLUSHA*; command list filterby aclcat x; command list filterby module x""",
    "multi": """
        exec; discard; multi; exec; multi; multi; watch a; set a x; incr a; get a; select 1; get a; exec; get a
        multi; set b 1; nope; exec; get b; multi; get; exec; multi; shutdown; exec; multi; set b 1; discard; get b
        multi; set b 1; exec x; exec; get b; multi; unwatch; hello 3; get b; exec; multi; quit; exec""",
    "watch": """
        watch a a; set a 1; multi; ping; exec; multi; ping; exec; watch a; get a; del b; set a 2 nx; multi; exec
        watch a; set a 1; multi; exec; watch a; expire a 1000; multi; exec; watch a; del a; unwatch; multi; exec
        watch a; set a 1; multi; discard; multi; exec; watch a; select 1; set a 1; multi; exec; select 0
        watch b; rename a b; multi; exec; watch b; multi; incr b; exec; watch b; set b 1; reset; multi; exec""",
    "watch and flush": """
        watch a; flushall; multi; exec; set a 1; watch a; flushall; multi; exec; set a 1; watch a; flushdb; multi; exec
        set a 1; watch a; select 1; flushdb; multi; exec; select 0
        watch a; swapdb 0 1; multi; exec; watch a; swapdb 0 1; multi; exec; watch b; swapdb 0 1; multi; exec
        watch a; swapdb 2 3; multi; exec; watch a; swapdb 0 1; swapdb 0 1; multi; exec""",
}

# These go one at a time, since within a pipeline Redis 7.2 sends no reply at all to a wrong password.
LOGINS = {
    "hello": """
        hello; hello 3; get a; hello; hello 2; get a; hello 1; hello 4; hello x; hello 3 x; hello 3 auth a
        hello 3 auth a b; get a; hello 3 auth default x setname me; client getname; hello 2 setname "a b"; get a""",
    "auth": """
        auth a; auth default a; auth a b; auth a b c; config set requirepass secret; ping; reset
        ping; nope; get; multi; exec; hello; hello 3; hello 3 setname me; hello 3 auth default x
        auth secre; auth secrets; auth ""; auth "secret\0"; auth Default secret; ping
        auth secret; ping; auth x; ping; reset; hello 3 auth default secret; config get requirepass""",
}


def transcript(server, protocol, script):
    requests = [f"hello {protocol}", *re.split("[;\n]", script), "reset", "quit", ""]
    replies = exchange(server.port, "\r\n".join(requests).encode())
    return re.sub(rb"\$\d\r\n7\.2\.\d+\r\n", b"VERSION\r\n", re.sub(rb"id\r\n:\d+", b"ID", replies)).split(b"\r\n")


def conversation(server, protocol, script):
    with ExactClient(server.port, protocol) as client:
        replies = [client.call(*shlex.split(line)) for line in re.split("[;\n]", script.strip())]
    return [re.sub(r"7\.2\.\d+|b'id'.*?value=\d+", "", repr(reply)) for reply in replies]


@pytest.mark.parametrize("protocol", [2, 3])
@pytest.mark.parametrize("name", SCRIPTS | LOGINS)
def test_same_replies_as_redis(sardine, reference, name, protocol):
    if reference.version < (7, 2):
        pytest.skip("some of these replies changed in Redis 7.2")
    play, script = (transcript, SCRIPTS[name]) if name in SCRIPTS else (conversation, LOGINS[name])
    expected = play(reference, protocol, script)
    assert len(expected) > script.count(";")
    assert play(sardine, protocol, script) == expected


def test_digests_are_those_of_redis(start_peer):
    servers = [start_peer(name, "--enable-debug-command", "local") for name in ("sardine", "ref")]
    keys = ["string:1", "list:many", "set:long", "hash:small", "zset:small", "stream:many", "bitmap", "missing"]
    for server in servers:
        assert server.call("DEBUG", "DIGEST") == b"0" * 40
        write_all(server, every_encoding(field_deadlines=False))
    for request in (["DIGEST-VALUE", *keys], ["DIGEST"]):
        assert servers[0].call("DEBUG", *request) == servers[1].call("DEBUG", *request)


def test_a_background_save_can_be_cancelled(sardine):
    assert "not in progress" in sardine.call("BGSAVE", "CANCEL")
    write_all(sardine, (("SET", f"key:{i}:x", i) for i in range(20_000)))
    assert call_all(sardine, [["BGSAVE"], ["BGSAVE", "CANCEL"]])[1] == b"Background saving cancelled"
    assert list(Path(sardine.folder).glob("*.rdb")) == []
