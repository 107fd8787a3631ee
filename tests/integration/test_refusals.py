"""A command that is refused early runs on as if there were no keys. Nothing of that run may show."""

import pytest
from contents import call_all, contents
from harness.server import ErrorReply
from listener import Listener
from sockets import wait_until

WRONG_TYPE = """
    SET list 1 GET; APPEND list x; SETRANGE list 100000 x; INCR list; INCRBYFLOAT list 1; SETBIT list 9999999 1
    BITFIELD list SET u8 0 1; BITOP OR text list; PFADD list a; PFMERGE list; GETDEL list; GETEX list EX 1
    HSET text a 1; HINCRBY text a 1; HSETEX text EX 100 FIELDS 1 a 1; RPUSH text a; LMOVE text list LEFT LEFT
    BLPOP text list 0; SADD text a; SMOVE text set a; SUNIONSTORE list text set; ZADD text 1 a; BZPOPMIN text 0
    ZRANGESTORE list text 0 -1; GEOADD text 1 1 a; XADD text * a 1; XGROUP CREATE text g $ MKSTREAM
    XREAD BLOCK 0 STREAMS text 0; HGET text a; SINTER text set
"""
BAD_ARGUMENT = """
    SET text 1 EX x; SET new 1 EX x; SET text 1 NX XX; SET text 1 NOW; SETEX text x 1; EXPIRE text x; INCRBY new x
    LPOP list -1; LTRIM list x 0; LSET list x a; SPOP set x; ZADD new 1 a x b; HINCRBY new a x; SETRANGE text x a
    SETBIT new 1 2; MOVE text x; COPY text new DB x; RESTORE text x payload REPLACE; ZRANGE new 0 -1 NOW
"""


@pytest.mark.parametrize("lines, code", [(WRONG_TYPE, "WRONGTYPE"), (BAD_ARGUMENT, "ERR")], ids=["type", "argument"])
def test_a_refused_command_changes_and_announces_nothing(start_sardine, lines, code):
    server = start_sardine("--appendonly", "yes", "--notify-keyspace-events", "KEAnm")
    call_all(server, [["SET", "text", "hello"], ["RPUSH", "list", "a", "b"], ["SADD", "set", "a"]])
    counters = "rdb_changes_since_last_save aof_current_size keyspace_misses compression_stored_bytes".split()

    def state():
        info = server.info()
        return [info[name] for name in counters]

    data, before = contents(server), state()
    listener = Listener(server.port)
    listener.says("PSUBSCRIBE *")
    server.call("WATCH", "text", "list", "set", "new")
    for command in [part.split() for line in lines.strip().splitlines() for part in line.split(";")]:
        reply = server.call(*command)
        assert isinstance(reply, ErrorReply) and reply.startswith(code), command
    assert listener.says() == []
    wait_until(lambda: state() == before)
    assert call_all(server, [["MULTI"], ["EXEC"]]) == [b"OK", []]
    assert contents(server) == data
