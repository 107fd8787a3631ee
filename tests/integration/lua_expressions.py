"""Seeded random Lua expressions, about the places where dialects of Lua differ."""

import random
import re

NUMBERS = "0 1 -1 2 3 7 0.5 -0.5 1.5 2.5 0.1 1e15 1e100 2^31 2^32 2^53 2^63 -2^31 255 0x10 1/0 -1/0".split()
TEXTS = ["''", "'a'", "'10'", "' 0x1F '", "'1e2'", "'a,b,,c'", r"'\0\255'", "'%d'", "'Oak Elm'", "'inf'"]
OTHERS = ["nil", "true", "false", "cjson.null"]

# In these, N stands for a number, S for a string, T for a table and V for any value.
FORMS = {
    "N": """
        (N + N); (N - N); (N * N); (N / N); (N % N); (N ^ 2); (- N); (S + N); #T; #S; tonumber(S); tonumber(S, 16)
        math.floor(N); math.ceil(N); math.fmod(N, N); math.max(N, N); math.min(N, N); math.abs(N); math.sqrt(N)
        math.log(#S, N); math.modf(N); bit.tobit(N); bit.band(N, N); bit.bor(N, N); bit.bxor(N, N); bit.bnot(N)
        bit.lshift(N, N); bit.rshift(N, N); bit.arshift(N, N); bit.rol(N, N); table.maxn(T); table.getn(T)
        select('#', unpack(T)); (function(...) return arg.n end)(V, V); (function(...) return #arg end)(unpack(T))
        string.find(S, S, 1, true); string.byte(S, N); (struct.unpack('>i2', struct.pack('>i2', N)))""",
    "S": """
        (S .. S); (S .. N); tostring(N); tostring(cjson.null); type(V); string.format('%d', N); string.format('%q', S)
        string.format('%.0f', N); string.format('%5.1f|%g|%x', N, N, N); string.format('%s', V ~= nil and S)
        string.sub(S, N, N); string.rep(S, 2, S); string.upper(S); string.reverse(S); (string.gsub(S, '%w*', S))
        string.match(S, '^(.-),'); table.concat(T, ','); cjson.encode(V); cmsgpack.pack(V); bit.tohex(N)
        (function(t) local r = '' for k in pairs(t) do r = r .. tostring(k) end return r end)(T)
        redis.call('echo', N); redis.sha1hex(S)""",
    "T": """
        {}; {V}; {V, V, V}; {V, nil, V}; {nil, nil, V}; {V, V, nil, V, nil}; {[1]=V, [2]=V, [4]=V}; {unpack(T)}
        {oak=V, elm=V, ash=V, fir=V}; {V, [-5]=V, [S]=V}; {[N]=V, [N]=V}; {unpack(T, 2, 4)}; {select(-1, V, V)}
        cjson.decode(cjson.encode(T)); cmsgpack.unpack(cmsgpack.pack(T)); (function(...) return arg end)(V, V)
        (function(t) table.insert(t, V) return t end)(T); (function(t) table.remove(t, 1) return t end)(T)
        (function(t) t[#t + 2] = 1 t[1] = nil return t end)(T); (function(t) table.sort(t) return t end)({N, N, N})""",
    "V": "N; N; S; S; T; (N == N); (S < S); (V and V); (V or V); (not V); (next(T)); rawequal(V, V)",
}
LEAVES = {"N": NUMBERS, "S": TEXTS, "T": ["{}", "{1, 2, 3}"], "V": NUMBERS + TEXTS + OTHERS}


def expression(draw, kind, depth):
    if depth == 0 or draw.random() < 0.15:
        return f"({draw.choice(LEAVES[kind])})"
    form = draw.choice([form.strip() for form in re.split(r"[;\n]", FORMS[kind].strip())])
    return re.sub(r"\b[NSTV]\b", lambda hole: expression(draw, hole[0], depth - 1), form)


def random_scripts(seed, count):
    draw = random.Random(seed)
    return [f"return {{{expression(draw, draw.choice('NSST'), draw.randint(1, 4))}}}" for _ in range(count)]
