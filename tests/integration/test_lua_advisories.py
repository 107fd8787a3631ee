"""The published advisories against Redis's Lua, each by the behaviour that closes it."""

import time

import pytest
from harness.server import ErrorReply
from sockets import connect
from test_replication import assert_same, follow
from test_scripting import start_busy

MANY_PARAMETERS = "local names = {} for i = 1, 190 do names[i] = 'p' .. i end"

# Each script, with its result or a part of its error.
CASES = {
    "CVE-2014-5461 few arguments for many parameters": (
        f"""{MANY_PARAMETERS}
        local f = loadstring('return function(' .. table.concat(names, ',') .. ', ...) return p190 end')()
        return coroutine.wrap(f)() == nil""",
        1,
    ),
    "CVE-2015-4335 bytecode": ("return loadstring(string.dump(function() return 1 end)) == nil", 1),
    "CVE-2015-4335 bytecode in pieces": (
        """local code = string.dump(function() return 1 end)
        return load(function() local piece = code code = nil return piece end) == nil""",
        1,
    ),
    "CVE-2015-8080 a huge size in struct": ("return struct.pack('>I2147483648', 10)", "integral size overflow"),
    "CVE-2018-11218 many values in cmsgpack": (
        "local t = {} for i = 1, 7000 do t[i] = i end return #cmsgpack.pack(unpack(t))",
        20_618,
    ),
    "CVE-2018-11218 many results of cmsgpack": ("return cmsgpack.unpack(string.rep('\\1', 1e5))", "too many"),
    "CVE-2018-11219 an offset in struct": ("return struct.unpack('bc0', '\\255', -2^31)", "offset"),
    "CVE-2018-11219 a length in struct": ("return struct.unpack('Lc0', ('\\255'):rep(8))", "too short"),
    "CVE-2020-14147 a wrapping size in struct": ("return struct.size('c4294967297')", "integral size overflow"),
    "CVE-2021-32626 many keys and results": (
        "local t = {} for i = 1, 7000 do t[i] = 'k' end return #redis.call('mget', unpack(t))",
        7000,
    ),
    "CVE-2022-0543 package": ("return package", "nonexistent global variable 'package'"),
    "CVE-2022-24735 changing what other scripts call": ("redis.call = type", "readonly table"),
    "CVE-2022-24735 changing the globals' metatable": ("setmetatable(_G, {})", "readonly table"),
    "CVE-2022-24736 changing how errors are reported": ("rawset(_G, '__redis__err__handler', 1)", "readonly table"),
    "CVE-2022-24834 a huge text in cjson": (
        "local s = ('\\0'):rep(2^20) local t = {} for i = 1, 700 do t[i] = s end cjson.encode(t)",
        "OOM",
    ),
    "CVE-2022-24834 a huge text in cmsgpack": (
        "local s = ('x'):rep(2^20) local t = {} for i = 1, 4200 do t[i] = s end cmsgpack.pack(t)",
        "OOM",
    ),
    "CVE-2024-31449 the lowest width in bit.tohex": ("return bit.tohex(65535, -2147483648)", b"0000FFFF"),
    "CVE-2024-46981 a collector left in mid-cycle": (
        """collectgarbage('setpause', 0) collectgarbage('setstepmul', 1)
        for i = 1, 5000 do local t = {tostring(i)} collectgarbage('step') end collectgarbage('stop') return 1""",
        1,
    ),
    "CVE-2025-46817 the widest unpack": ("return unpack({1}, -2^31, 2^31 - 1)", "too many results"),
    "CVE-2025-46817 an unpack at the end of the range": ("return select('#', unpack({}, 2^31 - 2, 2^31 - 1))", 2),
    "CVE-2025-46818 the metatable of strings": ("getmetatable('').__index = {}", "readonly table"),
    "CVE-2025-46818 the metatables of other types": ("return getmetatable(1) == getmetatable(type)", 1),
    "CVE-2025-46818 getfenv": ("return getfenv", "nonexistent global"),
    "CVE-2025-46818 setfenv": ("return setfenv", "nonexistent global"),
    "CVE-2025-46818 newproxy": ("return newproxy", "nonexistent global"),
    "CVE-2025-46819 a long bracket": (
        "local _, why = loadstring('return [' .. ('='):rep(2^26) .. '[') error(why)",
        "source is longer",
    ),
    "CVE-2025-49844 collecting while compiling": (
        """collectgarbage('setpause', 0) collectgarbage('setstepmul', 1e6)
        for i = 1, 300 do
          local pieces = {'error("', tostring(i), '")'}
          local f = load(function() collectgarbage() return table.remove(pieces, 1) end, '=name' .. i)
          collectgarbage()
          assert(select(2, pcall(f)) == 'name' .. i .. ':1: ' .. i)
        end
        return 1""",
        1,
    ),
    "CVE-2025-67733 a line break in an error": (r"error(redis.error_reply('ERR a\r\n+OK'))", "a  +OK"),
    "CVE-2025-67733 a line break in a reply": (r"return {err='ERR a\r\n+OK'}", "a  +OK"),
}


@pytest.mark.parametrize("name", CASES)
def test_an_advisory_is_closed(start_sardine, name):
    server = start_sardine("--lua-memory-limit", "400mb")
    script, expected = CASES[name]
    reply = server.call("EVAL", script, 0)
    if isinstance(expected, str):
        assert isinstance(reply, ErrorReply) and expected in reply
    else:
        assert reply == expected
    assert server.call("SCRIPT", "FLUSH") == b"OK" and server.call("EVAL", "return ('a'):upper()", 0) == b"A"


def test_cve_2021_32626_a_reply_of_any_depth(sardine):
    sardine.send(b'EVAL "local t = {} t[1] = t return t" 0\r\n')
    while (line := sardine.read_line()) == b"*1\r\n":
        pass
    assert line.startswith(b"-ERR reached lua stack limit") and sardine.call("PING") == b"PONG"


def test_cve_2021_32672_there_is_no_debugger(sardine):
    assert sardine.call("SCRIPT", "DEBUG", "NO") == b"OK"
    assert sardine.call("SCRIPT", "DEBUG", "SYNC") == "ERR Sardine has no script debugger"


def test_cve_2026_23631_a_sync_waits_for_a_running_function(start_sardine):
    primary, replica = start_sardine("--repl-diskless-sync-delay", "1"), start_sardine("--replica-read-only", "no")
    primary.call("SET", "key", 1)
    spin = "#!lua name=a\nredis.register_function('spin', function() while true do local t = {} end end)"
    replica.call("FUNCTION", "LOAD", spin)
    follow(replica, primary, wait=False)
    with connect(replica.port) as client, start_busy(replica, client, "FCALL", "spin", 0) as replies:
        time.sleep(2.5)
        assert replica.call("FUNCTION", "KILL") == b"OK"
        assert replies.read(10) == b"$4\r\nlast\r\n" and replies.readline().startswith(b"-ERR Script killed")
    assert_same(replica, primary)
    assert replica.call("FUNCTION", "LIST") == []


@pytest.mark.parametrize(
    "script, message",
    [
        ("return " + "(" * 10_000 + "1" + ")" * 10_000, "too many syntax levels"),
        ("return " + "{" * 10_000, "too many syntax levels"),
        ("local " + ",".join(f"a{i}" for i in range(300)), "local variables"),
        ("return ('a'):rep(1e6):find(('a?'):rep(1e6))", "pattern too complex"),
        ("--" + "x" * (65 << 20), "source is longer"),
    ],
    ids=["parentheses", "tables", "locals", "pattern", "size"],
)
def test_a_script_that_is_too_large_or_too_deep_is_an_error(sardine, script, message):
    assert message in sardine.call("EVAL", script, 0)
    assert sardine.call("EVAL", "return 1", 0) == 1
