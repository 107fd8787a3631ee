"""EVAL, SCRIPT, FUNCTION and FCALL."""

import json
import random
import shlex

import pytest
from exact_client import ExactClient
from harness.server import ErrorReply, array
from lua_cases import LIBRARIES, SCRIPTS, lines
from lua_expressions import random_scripts
from sockets import connect, wait_until
from test_against_redis import COMMANDS, SEED

COUNTER = """#!lua name=counter
local calls = 0
redis.register_function{function_name='Add', description='Adds.', callback=function(keys, args)
  calls = calls + 1
  return {calls, redis.call('incrby', keys[1], args[1]), string.upper('ok')}
end}"""
READER = """#!lua name=reader
redis.register_function{function_name='run', flags={'allow-stale', 'no-writes'}, callback=function(keys, args)
  return redis.call(unpack(args))
end}"""
OVER_LIMIT = "OOM script used more memory than 'lua-memory-limit' allows."


@pytest.fixture
def agree(sardine, reference):
    """Checks that commands get the same replies from both servers."""
    if reference.version < (7, 2):
        pytest.skip("the errors of scripts changed in Redis 7.2")

    def check(commands, protocol=2):
        with ExactClient(sardine.port, protocol) as ours, ExactClient(reference.port, protocol) as theirs:
            replies = zip(commands, ours.pipeline(commands), theirs.pipeline(commands))
            differences = [f"{command}\n  {got}\n  {expected}" for command, got, expected in replies if got != expected]
            assert not differences, "\n".join(differences[:10])

    return check


def commands(text, **words):
    return [[words.get(word, word) for word in shlex.split(line)] for line in lines(text.replace(";", "\n"))]


@pytest.mark.parametrize("protocol", [2, 3])
@pytest.mark.parametrize("topic", SCRIPTS)
def test_scripts_reply_as_in_redis(agree, topic, protocol):
    agree([("EVAL", script, 1, "key", "first", "") for script in lines(SCRIPTS[topic])], protocol)


def test_random_expressions_give_what_they_do_in_redis(agree):
    agree([("EVAL", script, 0) for script in random_scripts(SEED, COMMANDS)])


def test_later_names_for_scripts(sardine):
    assert sardine.call("EVAL", "return server.call('echo', server.sha1hex(''):sub(1, 4))", 0) == b"da39"
    spin = "local start = os.clock() while os.clock() - start < 0.01 do end return 1"
    assert sardine.call("EVAL", spin, 0) == 1
    assert sardine.call("EVAL", "return redis.call('xread', 'block', 0, 'streams', 's', '$')", 0) is None
    assert sardine.call("EVAL", "return redis.call('waitaof', 0, 1, 0)", 0) == [0, 0]
    assert sardine.call("SCRIPT", "SHOW", sardine.call("SCRIPT", "LOAD", spin)) == spin.encode()


def test_libraries_load_as_in_redis(agree):
    agree([("FUNCTION", "LOAD", library) for library in lines(LIBRARIES)] + [("FUNCTION", "STATS")])


def test_script_commands(agree):
    sha = "e0e1f9fabfc9d4800c877a703b823ac0578ff8db"
    text = """
        evalsha SHA 0; script load 'return 1'; evalsha SHA 0; evalsha_ro UPPER 0; script exists a SHA
        evalsha a x; evalsha SHA x; eval a -1; eval a 1; script load +; script kill
        script flush x; script flush async; script exists SHA; eval 'return 1' 0; script exists SHA
        eval_ro "return redis.call('publish', 'news', 1)" 0
        eval_ro SET 0; eval_ro DECLARED 0; multi; eval SET 0; eval 'error(1)' 0; get a; exec
        command getkeys eval x 2 a b c; command getkeys eval x 0; command getkeys fcall_ro x 1 a
    """
    agree(commands(text, SHA=sha, UPPER=sha.upper(), SET="return redis.call('set', 'a', 1)", DECLARED="#!lua\n"))


@pytest.mark.parametrize("protocol", [2, 3])
def test_function_commands(agree, protocol):
    text = """
        function load COUNTER; function load COUNTER; function load x COUNTER; function list withcode
        fcall add 1 n 5; fcall ADD 1 n 5; fcall add 1 n x; fcall_ro add 1 n 5; fcall add x; fcall add 1; fcall nope x
        function load replace COUNTER; fcall add 1 n 5; function load READER; function list libraryname R*
        fcall_ro run 0 get n; fcall run 0 del n; function stats; function kill; script flush; flushall; fcall run 0 ping
        function list x; function list libraryname; function list withcode withcode; function flush x
        function flush sync x; function delete Counter; function delete counter; fcall add 1 n 5; function flush
        function list; function stats
    """
    agree(commands(text, COUNTER=COUNTER, READER=READER), protocol)


def test_scripts_when_memory_is_full(agree):
    write = "return redis.call('set', 'a', 1)"
    scripts = [write, "return redis.call('get', 'a')", f"redis.call('del', 'a') {write}", "#!lua\nreturn 1"]
    scripts += [f"#!lua flags=allow-oom\n{write}", "#!lua flags=no-writes\nreturn 1"]
    agree(
        commands("function load COUNTER; config set maxmemory 1", COUNTER=COUNTER)
        + [("EVAL", script, 0) for script in scripts]
        + commands("fcall add 1 n 1; function load READER", READER=READER)
    )


def test_damaged_input_is_decoded_as_in_redis(agree):
    noise = random.Random(1)

    def damaged(data, alphabet):
        data = bytearray(data)
        for _ in range(noise.randrange(3)):
            at = noise.randrange(len(data))
            data[at:at + noise.randrange(2)] = noise.choices(alphabet, k=noise.randrange(2))
        return bytes(data)

    text = json.dumps([{"k": [1.5, -2e30, None]}, "a\né\U0001f600", True, []]).encode()
    packed = b"\x94\x81\xa1k\xcb?\xf8\0\0\0\0\0\0\xd1\xff\x01\xd9\x02ab\xdc\0\x02\xc3\xce\0\1\0\0\xca?\0\0\0"
    decode_json = "local ok, v = pcall(cjson.decode, ARGV[1]) return ok and select(2, pcall(cjson.encode, v)) or v"
    decode_packed = "local r = {pcall(cmsgpack.unpack, ARGV[1])} return r[1] and {unpack(r, 2)} or r[2]"
    agree([("EVAL", decode_json, 0, damaged(text, b'{}[]:,"\\u0-+.edn \0')) for _ in range(2000)])
    agree([("EVAL", decode_packed, 0, damaged(packed, range(256))) for _ in range(2000)])


def test_a_script_has_its_callers_permissions(agree):
    requests = ("'get', 'mine'", "'get', 'other'", "'del', 'mine'")
    scripts = [f"return redis.{function}({words})" for words in requests for function in ("call", "acl_check_cmd")]
    scripts += ["return redis.call('sort', 'mine', 'by', 'o*')", "return redis.call('publish', 'news', 1)"]
    agree(
        commands("set other secret; function load READER", READER=READER)
        + commands("acl setuser ann on nopass ~mine +@scripting +@read +sort +publish; auth ann x")
        + [("EVAL", script, 0) for script in scripts]
        + commands("fcall run 0 get other; fcall run 0 get mine; eval 'return 1' 1 other")
    )


def test_tables_encode_in_the_order_of_redis(agree):
    build = "local t = {} for _, k in ipairs(ARGV) do t[tonumber(k) or k] = 1 end"
    script = build + " return {cjson.encode(t), cmsgpack.pack(t), {map=t}, {set=t}}"
    agree([("EVAL", script, 0, *keys.split()) for keys in ("b 10 a 9 ab", "ab 9 a b 10")])


def test_the_sandbox_holds_only_what_is_listed(sardine):
    names = sardine.call("EVAL", "local r = {} for name in pairs(_G) do r[#r + 1] = name end return r", 0)
    assert sorted(names) == b"""ARGV KEYS _G _VERSION assert bit cjson cmsgpack collectgarbage coroutine error gcinfo
        getmetatable ipairs load loadstring math next os pairs pcall rawequal rawget rawset redis select server
        setmetatable string struct table tonumber tostring type unpack xpcall""".split()
    assert sardine.call("EVAL", "local r = {} for name in pairs(os) do r[#r + 1] = name end return r", 0) == [b"clock"]
    sardine.call("EVAL", "local _, copy = pairs(string) copy.rep = nil", 0)
    assert sardine.call("EVAL", "return string.rep('a', 2)", 0) == b"aa"


def test_an_error_stays_on_one_line(sardine):
    assert sardine.call("EVAL", r"error('a\r\n+OK', 0)", 0).startswith("ERR a  +OK script: ")
    assert sardine.call("EVAL", "error({})", 0).startswith("ERR unknown error script: ")


@pytest.mark.parametrize(
    "script",
    [
        "local function f() string.gsub('a', 'a', f) end f()",
        "local function f() table.sort({1, 2}, f) end f()",
        "local function f() coroutine.wrap(f)() end f()",
        "local function f() error(select(2, coroutine.resume(coroutine.create(f))), 0) end f()",
        "local function f() error(select(2, pcall(f)), 0) end f()",
        "local function f() load(f) end f()",
        "local t = setmetatable({}, {__tostring=function(t) return (tostring(t)) end}) tostring(t)",
        "cmsgpack.unpack(string.rep('\\145', 1e6))",
        "cjson.decode_max_depth(1e9) cjson.decode(string.rep('[', 1e6))",
        "cjson.encode_max_depth(1e9) local t = {} t.t = t cjson.encode(t)",
    ],
)
def test_endless_recursion_is_an_error(sardine, script):
    reply = sardine.call("EVAL", script, 0)
    assert isinstance(reply, ErrorReply) and ("stack overflow" in reply or "nest" in reply)
    assert sardine.call("EVAL", "return 1", 0) == 1


@pytest.mark.parametrize(
    "script",
    [
        "local t = {} for i = 1, 1e9 do t[i] = {} end",
        "local t while true do t = {t} end",
        "local s = 'x' while true do s = s .. s end",
        "while true do pcall(string.rep, 'x', 1e9) end",
        "local t while true do t = {t, coroutine.wrap(function() coroutine.yield(('x'):rep(99)) end)} t[2]() end",
        "local t = {} for i = 1, 60 do t = {t, t} end cjson.encode(t)",
        "local t = ('x'):rep(1e4) for i = 1, 15 do t = {t, t} end cmsgpack.pack(t)",
        "cjson.decode('[' .. string.rep('[[]],', 5e5) .. '1]')",
        "load(function() return ('x'):rep(1e4) end)",
    ],
)
def test_the_memory_limit_ends_a_script(start_sardine, script):
    server = start_sardine("--lua-memory-limit", "4mb")
    assert server.call("EVAL", script, 0).startswith(OVER_LIMIT)
    assert server.call("EVAL", "return #string.rep('x', 1e5)", 0) == 100_000
    assert int(server.info()["used_memory_lua"]) < 1_000_000


def test_the_memory_limit_follows_maxmemory_and_leaves_out_garbage(sardine):
    keep = "local t = {} for i = 1, ARGV[1] do t[i % ARGV[2]] = string.rep('x', 1e6) .. i end return 1"
    assert sardine.call("EVAL", keep, 0, 30, 30) == 1
    sardine.call("CONFIG", "SET", "maxmemory", "80mb")
    assert sardine.call("EVAL", keep, 0, 30, 30).startswith(OVER_LIMIT)
    assert sardine.call("EVAL", keep, 0, 200, 10) == 1
    doubling = "local t = ARGV for i = 1, 60 do t = {t, t} end return t"
    assert "reply is over" in sardine.call("EVAL", doubling, 0, "x" * 999)


def test_the_cache_drops_only_what_eval_brought(start_sardine):
    server = start_sardine("--lua-memory-limit", "4mb")
    assert server.info()["used_memory_vm_total"] == "0"
    loaded = server.call("SCRIPT", "LOAD", "return 'loaded'")
    own_name = [f"return redis.sha1hex(ARGV[1]) -- {remark}" for remark in ("used", "unused")]
    used, unused = (server.call("EVAL", script, 0, script) for script in own_name)
    for number in range(1500):
        assert server.call("EVAL", f"return {number}", 0) == number
        assert len(server.call("EVALSHA", used, 0)) == 40
    assert server.call("SCRIPT", "EXISTS", loaded, used, unused) == [1, 1, 0]
    assert server.info()["number_of_cached_scripts"] == "1001"

    large = [f"return #'{number}{'x' * 100_000}'" for number in range(10, 60)]
    assert [server.call("EVAL", script, 0) for script in large] == [100_002] * 50
    assert server.call("SCRIPT", "LOAD", large[0]).isalnum()
    assert [server.call("SCRIPT", "LOAD", script) for script in large][-1].startswith("OOM loaded code")
    assert server.call("EVALSHA", loaded, 0) == b"loaded"


def test_a_library_that_never_finishes_loading_is_refused(sardine):
    assert sardine.call("FUNCTION", "LOAD", COUNTER) == b"counter"
    assert sardine.call("FUNCTION", "LOAD", "REPLACE", "#!lua name=counter\nwhile true do end").endswith("LOAD timeout")
    assert sardine.call("FCALL", "add", 1, "n", 2) == [1, 2, b"OK"]


def start_busy(server, client, *command):
    server.call("CONFIG", "SET", "busy-reply-threshold", 1)
    client.sendall(array(["ECHO", "last"]) + array(command) + array(["ECHO", "next"]))
    wait_until(lambda: isinstance(server.call("PING"), ErrorReply))
    return client.makefile("rb")


@pytest.mark.parametrize(
    "script",
    [
        "while true do end",
        "while true do pcall(function() while true do redis.call('ping') end end) end",
        "local function spin() while true do end end while true do xpcall(spin, spin) end",
        "local function spin() while true do end end xpcall(error, spin)",
        "while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
        "return pcall(function() while true do end end)",
    ],
)
def test_a_busy_script_can_be_killed(sardine, script):
    with connect(sardine.port) as client, start_busy(sardine, client, "EVAL", script, 0) as replies:
        assert sardine.call("GET", "a").startswith("BUSY Redis is busy running a script. You can only call SCRIPT KILL")
        assert sardine.call("FUNCTION", "KILL").startswith("BUSY")
        assert sardine.call("SCRIPT", "KILL") == b"OK"
        assert replies.read(10) == b"$4\r\nlast\r\n"
        assert replies.readline().startswith(b"-ERR Script killed by user with SCRIPT KILL...")
        assert replies.read(10) == b"$4\r\nnext\r\n"
    assert sardine.call("EVAL", "for i = 1, 1e4 do end return 1", 0) == 1


def test_a_busy_function_is_described_and_killed(sardine):
    sardine.call("FUNCTION", "LOAD", "#!lua name=a\nredis.register_function('spin', function() while true do end end)")
    with connect(sardine.port) as client, start_busy(sardine, client, "fcall", "spin", 1, "k") as replies:
        running = sardine.call("FUNCTION", "STATS")[1]
        assert running[:4] == [b"name", b"spin", b"command", [b"fcall", b"spin", b"1", b"k"]]
        assert "only call FUNCTION KILL" in sardine.call("SCRIPT", "KILL")
        assert sardine.call("FUNCTION", "KILL") == b"OK"
        assert replies.read(10) == b"$4\r\nlast\r\n"
        assert replies.readline().startswith(b"-ERR Script killed")


def test_a_script_that_has_written_ends_only_with_the_server(sardine):
    script = "redis.call('set', 'a', 1) while true do end"
    with connect(sardine.port) as client, start_busy(sardine, client, "EVAL", script, 0):
        assert sardine.call("SCRIPT", "KILL").startswith("UNKILLABLE")
        sardine.send(array(["SHUTDOWN", "NOSAVE"]))
        assert sardine.process.wait(timeout=60) == 0


def test_blocks_may_move_between_a_scripts_commands(start_sardine):
    script = """
        for round = 1, 3 do
          for i = 1, 2000 do redis.call('append', 'k' .. i, i) redis.call('hset', KEYS[1], i, round) end
          for i = 1, 2000, 3 do redis.call('del', 'k' .. i) end
        end
        return {redis.call('dbsize'), redis.call('get', 'k2000'), redis.call('hget', KEYS[1], 7)}
    """
    assert start_sardine("--stress-store", "yes").call("EVAL", script, 1, "h") == [1334, b"200020002000", b"3"]
