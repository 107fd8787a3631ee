"""Scripts and libraries, one to a line, to which Sardine and Redis must give the same replies."""

SCRIPTS = {
    "results": r"""
        return {1, -2.9, 'a\0b', true, false, {}, {{2}}, nil, 3}
        return {1e100, -1e100, 0/0, 2^53}
        return {KEYS, ARGV, #KEYS}
        return 1, 2
        return ...
        return type
        return _G
        return {ok='a\nb\0c'}
        return {1, {err='X y'}, {ok='fine'}}
        return {err='foo'}
        return {err=''}
        return {err=1, 2}
        return {{double=3.25}, {double=1/0}, {double='1'}, {double=1e21}}
        return {{map={a=1}, 1}, {set={a=true}}, {map={}}, {map={[{1}]={set={}}}}}
        return {big_number='12\r\n3'}
        return {{verbatim_string={format='m', string='x'}}, {verbatim_string={format='markdown', string=''}}}
        return {verbatim_string={string='x'}, 7}
        return setmetatable({}, {__index=function() return 1 end})
        redis.setresp(3) return {true, false}
        return {redis.status_reply('a b'), redis.status_reply(1), redis.status_reply()}
        return {redis.error_reply('foo'), redis.error_reply('-foo bar\r\n')}
        return {redis.error_reply(''), redis.error_reply(1)}
    """,
    "commands": r"""
        return {redis.call('set', KEYS[1], ARGV[1]), redis.call('GET', KEYS[1]), redis.call('get', 'none')}
        return {redis.call('rpush', 'l', 1, 0.1, 1e15, 1e100, -2, 2^53, 1/3, 1/0), redis.call('lrange', 'l', 0, -1)}
        return {redis.call('blpop', 'none', 0), redis.call('mget', 'none', KEYS[1])}
        redis.call('hset', 'h', 'f', 'v') redis.call('sadd', 's', 'm') redis.call('zadd', 'z', 1.5, 'm', 'inf', 'n')
        return {redis.call('hgetall', 'h'), redis.call('smembers', 's'), redis.call('zscore', 'z', 'm')}
        redis.setresp(3) return {redis.call('hgetall', 'h'), redis.call('smembers', 's')}
        redis.setresp(3) return redis.call('zscore', 'z', 'm')
        redis.setresp(3) return {redis.call('zrange', 'z', 0, -1, 'withscores'), type(redis.call('get', 'none'))}
        redis.setresp(3) return redis.call('info', 'cluster').verbatim_string.format
        redis.call('sadd', 'u', 'b', 'c', 'aa') return redis.call('sort', 'u', 'by', 'nothing')
        redis.call('select', 1) return redis.call('incr', 'other')
        return redis.call('get', 'other')
        return redis.call('time')[2] == redis.call('time')[2]
        return redis.call('incr', 'l')
        return redis.pcall('incr', 'l')
        return redis.pcall('incr', 'l').err
        return {redis.pcall(), redis.pcall({}), redis.pcall('get', true)}
        return redis.call('get')
        return redis.call('nope')
        return redis.call('config', 'nope')
        return redis.call('multi')
        return redis.call('eval', 'return 1', 0)
        return {pcall(redis.call, 'nope')}
        return {xpcall(function() redis.call('nope') end, function(e) return e.err end)}
        return {redis.sha1hex(''), redis.sha1hex(12), redis.replicate_commands(), redis.breakpoint(), redis.debug(1)}
        return {redis.REPL_ALL, redis.REPL_AOF, redis.REPL_REPLICA, redis.REPL_NONE, redis.LOG_WARNING}
        return redis.acl_check_cmd('get', 'a')
        redis.acl_check_cmd('nope')
        redis.acl_check_cmd()
        redis.sha1hex()
        redis.setresp()
        redis.setresp(4)
        redis.set_repl()
        redis.set_repl(4)
        redis.log(1)
        redis.log('a', 'b')
        redis.log(4, 'b')
    """,
    "errors": r"""
        error('x')
        error('x', 0)
        error({err='CODE text'})
        error({err=5})
        error()
        error(true)
        assert(false)
        assert(nil, 'why')
        local a = {} NEWLINE NEWLINE return a.b.c
        local function f() NEWLINE return redis.call('nope') NEWLINE end NEWLINE f()
        return 1 + {}
        return 1 +
        return 'a
        return 1LL
        NEWLINE return 0x2ull
        return 1.5i
        return loadstring('return error("x")')()
        local no, why = loadstring('return +') return why
        local pieces = {'return ', '4', '2'} return load(function() return table.remove(pieces, 1) end)()
        load('return 1')
        coroutine.wrap(type)
        coroutine.wrap(function() redis.call('nope') end)()
        local function f() return 1 + f() end return (pcall(f))
    """,
    "language": r"""
        return {'\.\-\x41\z \u{41}', "\65\t\"\\", [[\.]], [==[]]\.]==], '1LL'} -- 1LL '
        --[[ 1LL NEWLINE ]] local a1LL = 0xe return a1LL + 1e1
        return redis.call('echo', ('(' .. ")")) .. redis.call('echo', (function() return redis.call('ping') end)().ok)
        return {math.mod(7, 4), string.gfind('ab', '.')(), table.getn({1, 2})}
        return {('a'):rep(2), tostring(2^63), 10 / 3 .. ''}
        math.randomseed(10) return {tostring(math.random()), math.random(100), math.random(-5, 500)}
        math.random(0)
        math.random(2, 1)
        math.random(1, 2, 3)
        local t = {3, 1} table.insert(t, 2) table.insert(t, 1, 9) table.sort(t) return t
        table.insert({}, 1, 2, 3)
        return {string.gsub('abc', '%w', {a='x'})}
        return {string.format('%5d %.2f %s %q %x', 3, 1/3, 'a', 'b"', 255)}
        local f = coroutine.wrap(function(a) return coroutine.yield(redis.call('echo', a)) end) return {f('x'), f('y')}
        local c = coroutine.create(function() error('x') end) return {coroutine.status(c), coroutine.resume(c)}
        return {bit.tohex(255), bit.tohex(255, -4), bit.tohex(1, 99), bit.bxor(5, '3'), bit.lshift(1, 31), bit.bswap(1)}
        local n = 0 for name in pairs(bit) do n = n + 1 end return {n, type(rawget(_G, 'cjson')), rawget(_G, 'nope')}
    """,
    "sandbox": r"""
        a = 1
        KEYS = 1
        redis.call = 1
        string.rep = 1
        cjson.encode = 1
        rawset(_G, 'a', 1)
        rawset(redis, 'call', 1)
        table.insert(math, 1)
        setmetatable(_G, {})
        setmetatable(struct, nil)
        getmetatable(_G).__index = {}
        getmetatable('').__index = {}
        getmetatable('').__index.rep = 1
        rawget(_G, 'string').rep = 1
        for name, library in pairs(_G) do if name == 'table' then library.sort = 1 end end
        loadstring('a = 1')()
        coroutine.wrap(function() loadstring('return io')() end)
        KEYS[1] = 'mine' return {KEYS, redis.nope}
        return _G[1]
        return io
        return require
        return package
        return debug
        return jit
        return ffi
        return print
        return dofile
        return loadfile
        return module
        return (loadstring('\27LJ\2\0'))
        return (loadstring('#[[\nreturn 1LL --]]'))
    """,
    "shebangs": r"""
        #!lua
        #!luax NEWLINE
        #!lua " NEWLINE
        #!lua other=1 NEWLINE
        #!lua flags=no-writes,foo NEWLINE
        #!lua flags=no-writes, NEWLINE
        #!lua flags= NEWLINE return redis.call('incr', 'n')
        #!lua flags=no-cluster,allow-cross-slot-keys flags=allow-oom NEWLINE error('x')
        #!lua flags=no-writes NEWLINE return redis.call('get', 'n')
        #!lua flags=no-writes NEWLINE return redis.call('incr', 'n')
    """,
    "cjson": r"""
        return cjson.encode({1, 'a/"\\\0\127\n\200', true, cjson.null, {}, {a={0.1, 1e15, 1/3, -0.0}}, {[1.5]=1}})
        return {cjson.encode({[3]=1}), cjson.encode(nil), cjson.encode({[0]=1})}
        return cjson.encode({[11]=1})
        return cjson.encode({[true]=1})
        return cjson.encode(type)
        return cjson.encode(0/0)
        cjson.encode()
        local t = {} t[1] = t return cjson.encode(t)
        return cjson.encode(cjson.decode(' [1e2, -0.5, "\\u00e9\\u20ac\\ud83d\\ude00\\u0000\\/\\b", {"a":null}, []]'))
        return {tostring(cjson.decode('0x10')), tostring(cjson.decode('-Infinity'))}
        return {cjson.decode('+1'), cjson.decode(7)}
        return cjson.decode(string.rep('[', 1001))
        return cjson.decode('a\0')
        local c = cjson.new() c.encode_sparse_array(true, 1, 2) return {c.encode({[3]=1}), c.encode_sparse_array()}
        local c = cjson.new() return {c.encode_number_precision(3), c.encode(math.pi), cjson.encode(math.pi)}
        local c = cjson.new() return {c.encode_invalid_numbers('null'), c.encode(1/0), c.encode_invalid_numbers('on')}
        local c = cjson.new() c.encode_invalid_numbers(true) return c.encode({1/0, -1/0})
        local c = cjson.new() c.decode_invalid_numbers(false) c.decode('[01]')
        local c = cjson.new() c.decode_invalid_numbers(false) c.decode('nan')
        local c = cjson.new() c.decode_max_depth(1) c.decode('[ {}]')
        cjson.encode_max_depth(0)
        cjson.encode_keep_buffer(true, true)
        cjson.encode_keep_buffer('null')
    """,
    "cmsgpack": r"""
        return cmsgpack.pack(0, 127, 128, 255, 256, 65535, 65536, 2^32 - 1, 2^32, 2^62, 2^63, 0.5, 0.1, 1/0)
        return cmsgpack.pack(-1, -32, -33, -128, -129, -32768, -32769, -2^31, -2^31 - 1, -2^63)
        local r = {0, 31, 32, 255, 256, 65536} for i = 1, #r do r[i] = cmsgpack.pack(('x'):rep(r[i])) end return r
        local r, t = {}, {} for i = 1, 16 do t[i] = i r[i] = cmsgpack.pack(t) end return r
        return cmsgpack.pack({}, {a={true, false}}, {[2]=1}, {[true]=1}, nil, type)
        local t = {} t[1] = t return cmsgpack.pack(t)
        cmsgpack.pack()
        return {cmsgpack.unpack(cmsgpack.pack(1, -200, 2^40, 'a', {1, {2}}, true))}
        local s = cmsgpack.pack(1, 'ab', 3) return {{cmsgpack.unpack_one(s, 1)}, {cmsgpack.unpack_one(s)}}
        local s = cmsgpack.pack(1, 2, 3) return {{cmsgpack.unpack_limit(s, 5, 1)}, {cmsgpack.unpack_limit(s, 0)}}
        cmsgpack.unpack_one('a', 2)
        cmsgpack.unpack('\221\127\255\255\255')
        cmsgpack.unpack('\196\0')
        cmsgpack.unpack('\129\192\1')
    """,
    "struct": r"""
        return struct.pack('>bBhH<lLTi3I x', -1, 255, -2, 258, -3, 2^63, 4, -5, 6)
        return struct.pack('!4 b i !2 b d > f c2 c0 s', 1, 2, 3, 0.1, 0.5, 'abc', 'de', 'f')
        return {struct.unpack('>bHi3<Bc0s', '\255\1\2\255\255\254\2abcd\0')}
        return {tostring(struct.unpack('>d', struct.pack('>xd', 0.1), 2)), struct.unpack('i12', struct.pack('i12', 7))}
        return {struct.size('!bic3d'), struct.size('')}
        struct.size('s')
        struct.size('c0')
        struct.pack('q', 1)
        struct.pack('i33', 1)
        struct.pack('!3')
        struct.pack('c99999999999')
        struct.pack('c2', 'a')
        struct.pack('i')
        struct.unpack('i', 'abc')
        struct.unpack('b', 'a', 0)
        struct.unpack('b', 'a', 9)
        struct.unpack('s', 'a')
        struct.unpack('c0', 'a')
        struct.unpack('bc0', '\255a')
    """,
}

LIBRARIES = r"""
    return 1
    #!lua name=a
    #!lua NEWLINE
    #!lua name=a" NEWLINE
    #!js name=a NEWLINE
    #!lua name=a-b NEWLINE
    #!lua name=a name=b NEWLINE
    #!lua name=a b NEWLINE
    #!LUA NAME=a NEWLINE return +
    #!lua name=a NEWLINE return {redis.log, redis.LOG_DEBUG, redis.REDIS_VERSION}
    #!lua name=a NEWLINE return string
    #!lua name=a NEWLINE redis.call('ping')
    #!lua name=a NEWLINE a = 1
    #!lua name=a NEWLINE redis.log = 1
    #!lua name=a NEWLINE redis.register_function()
    #!lua name=a NEWLINE redis.register_function('f')
    #!lua name=a NEWLINE redis.register_function('f', 1)
    #!lua name=a NEWLINE redis.register_function({}, function() end)
    #!lua name=a NEWLINE redis.register_function('a b', function() end)
    #!lua name=a NEWLINE redis.register_function{1}
    #!lua name=a NEWLINE redis.register_function{[true]=1}
    #!lua name=a NEWLINE redis.register_function{function_name='f'}
    #!lua name=a NEWLINE redis.register_function{callback=function() end}
    #!lua name=a NEWLINE redis.register_function{description={}}
    #!lua name=a NEWLINE redis.register_function{flags=1}
    #!lua name=a NEWLINE redis.register_function{flags={'nope'}}
    #!lua name=a NEWLINE for i = 1, 2 do redis.register_function('f', function() end) end
    #!lua name=a NEWLINE redis.register_function('Twice', function() end)
    #!lua name=a NEWLINE redis.register_function('other', function() end)
    #!lua name=b NEWLINE redis.register_function('tWICE', function() end)
"""


def lines(text):
    return [line.strip().replace("NEWLINE", "\n") for line in text.strip().splitlines()]
