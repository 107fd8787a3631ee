"""Many neighbouring keys and numbered fields at once, so that runs are packed, get odd members, and are unpacked."""

from functools import partial

from .family import Command, Family, unordered
from .times import DAY_MS, TODAY_MS, same_time

family = Family()

KEY_FORMS = ["n:{}", "n:{}:2026-12-29", "n:{}:v1.2"]
NAME_FORMS = [str, lambda number: 1_790_000_000 + 3600 * number, "item:{}".format, "{:03}".format]
LATER_MS = TODAY_MS + 400 * DAY_MS


def numbers(draw):
    """A stretch of ids, in order or not, that may be sparse."""
    first, step = draw.randrange(520), draw.one_of(1, 1, 1, 6, 30)
    stretch = [number for number in range(first, first + step * draw.one_of(1, 3, 40, 130), step) if number < 800]
    return stretch if draw.chance(0.5) else draw.sample(stretch, len(stretch))


def keys(draw):
    form = draw.choice(KEY_FORMS)
    return [form.format(number) for number in numbers(draw)]


def value_maker(draw):
    """A function from a key or a name to a value. Most of its values are alike."""
    usual = draw.one_of(
        lambda _: draw.randrange(2),
        lambda _: draw.randint(-20, 300),
        lambda _: "on",
        lambda name: f"of {name}",
        lambda _: draw.randbytes(70),
    )
    return lambda name: draw.value() if draw.chance(0.02) else usual(name)


def pairs(draw, names):
    make = value_maker(draw)
    return [word for name in names for word in (name, make(name))]


def deadline(draw):
    return LATER_MS + draw.randrange(1000 if draw.chance(0.95) else 900 * DAY_MS)


def hash_and_names(draw):
    index = draw.randrange(8)
    names = [NAME_FORMS[index % len(NAME_FORMS)](number) for number in numbers(draw)]
    return f"bucket:{index}", names + ([draw.one_of("total", draw.randrange(9), draw.shaped())] * draw.chance(0.1))


@family.generator(10)
def write(draw):
    yield Command("MSET", *pairs(draw, keys(draw)))


@family.generator(3)
def write_with_deadlines(draw):
    make = value_maker(draw)
    for key in keys(draw):
        yield Command("SET", key, make(key), "PXAT", deadline(draw), exact_words=True)


@family.generator(4)
def change_each(draw):
    change = draw.one_of(
        lambda key: ("INCRBY", key, draw.one_of(1, 1, -1, 64)),
        lambda key: ("PEXPIREAT", key, deadline(draw)),
        lambda key: ("PERSIST", key),
        lambda key: ("APPEND", key, "1"),
    )
    for key in keys(draw):
        yield Command(*change(key), exact_words=True)


@family.generator(10)
def change_one(draw):
    key, other = keys(draw)[0], keys(draw)[0]
    yield Command(*draw.one_of(("RENAME", key, other), ("COPY", key, other, "REPLACE"), ("SADD", key, 1), ("DEL", key)))


@family.generator(8)
def remove(draw):
    yield Command("DEL", *keys(draw))


@family.generator(15)
def read(draw):
    names = keys(draw)
    yield Command("MGET", *names)
    yield Command("PEXPIRETIME", names[0], agree=same_time("PXAT"))


@family.generator(10)
def write_fields(draw):
    key, names = hash_and_names(draw)
    yield Command("HSET", key, *pairs(draw, names))


@family.generator(12)
def change_fields(draw):
    key, names = hash_and_names(draw)
    other, _ = hash_and_names(draw)
    changes = ("HDEL", key, *names), ("HINCRBY", key, names[0], draw.integer()), ("COPY", key, other, "REPLACE")
    yield Command(*draw.choices([*changes, ("DEL", key)], [5, 5, 1, 2])[0])


@family.generator(12)
def read_fields(draw):
    key, names = hash_and_names(draw)
    yield Command("HMGET", key, *names)
    yield Command("HLEN", key)
    yield Command("HGETALL", key, agree=partial(unordered, group=2))


@family.generator(6, since=(8, 0))
def field_deadlines(draw):
    key, names = hash_and_names(draw)
    fields = "FIELDS", len(names), *names
    change = draw.one_of(("HPEXPIREAT", key, deadline(draw)), ("HPEXPIREAT", key, 1), ("HPERSIST", key))
    yield Command(*change, *fields, exact_words=True)
    yield Command("HPEXPIRETIME", key, *fields)
