"""Scripts that run the other families' commands, for comparing a gateway with Redis."""

import hashlib

from .family import Command

RUN_ONE = "return redis.pcall(unpack(ARGV))"
MOVE_STRING = """
local value = redis.pcall('GET', KEYS[1])
if type(value) ~= 'string' then return 0 end
redis.call('SET', KEYS[2], value)
return redis.call('DEL', KEYS[1]) + redis.call('STRLEN', KEYS[2])
"""
COUNT_IN_HASH = """
local count = redis.pcall('HINCRBY', KEYS[1], 'count', 1)
if type(count) == 'number' and count % 3 == 0 then return {count, redis.call('TYPE', KEYS[2]).ok} end
return type(count)
"""
COUNT_UNDECLARED = "local n = 0 for _, key in ipairs(ARGV) do n = n + redis.call('EXISTS', key) end return n"
# Their replies do not depend on the time, on chance or on the order of a hash's fields.
EXACT = {"GET", "INCR", "INCRBY", "APPEND", "STRLEN", "GETSET", "HSET", "HGET", "HDEL", "HLEN", "LPUSH", "LLEN", "SADD"}


def with_scripts(draw, commands, packs):
    """Adds scripts among the commands. `packs` says whether a script may use a key without declaring it."""
    for source in MOVE_STRING, COUNT_IN_HASH:
        yield Command("SCRIPT", "LOAD", source)
    for command in commands:
        if command.words[0] in EXACT and len(command.words) > 1 and draw.chance(0.15):
            command = Command("EVAL", RUN_ONE, 1, command.words[1], *command.words)
        yield command
        if draw.chance(0.03):
            digest = hashlib.sha1(draw.one_of(MOVE_STRING, COUNT_IN_HASH).encode()).hexdigest()
            yield Command("EVALSHA", digest, 2, draw.key(), draw.key())
        if draw.chance(0.005):
            yield Command("EVAL", COUNT_UNDECLARED, 0, *filter(packs, draw.several(draw.key)))
