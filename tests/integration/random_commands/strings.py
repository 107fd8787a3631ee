from .draw import INT64_MAX
from .family import Command, Family
from .times import deadline_option, time_in

family = Family(string=lambda key: Command("GET", key))


@family.generator(12)
def set_with_options(draw):
    options = ["NX", "XX", "GET", "KEEPTTL", deadline_option(draw), deadline_option(draw)]
    yield Command("SET", draw.key(), draw.value(), *draw.options(*options, probability=0.2))


@family.generator(6)
def write(draw):
    yield Command(draw.one_of("SETNX", "GETSET", "APPEND", "APPEND"), draw.key(), draw.value())


@family.generator(2)
def write_with_deadline(draw):
    name, form = draw.one_of(("SETEX", "EX"), ("PSETEX", "PX"))
    yield Command(name, draw.key(), time_in(draw, form), draw.value())


@family.generator(10)
def read(draw):
    yield Command(draw.one_of("GET", "GET", "GET", "STRLEN", "GETDEL"), draw.key())


@family.generator(2)
def getex(draw):
    yield Command("GETEX", draw.key(), *draw.options("PERSIST", deadline_option(draw), deadline_option(draw)))


@family.generator(3)
def several_keys(draw):
    keys = draw.several(draw.key)
    yield Command(draw.one_of("MSET", "MSETNX"), *(word for key in keys for word in (key, draw.value())))
    yield Command("MGET", *keys, draw.key())


@family.generator(1)
def neighbours_alike(draw):
    shape = draw.shape()
    yield Command("MSET", *(word for key in draw.neighbours(draw.randint(2, 60)) for word in (key, shape())))
    yield Command("MGET", *draw.neighbours(30))


@family.generator(5)
def getrange(draw):
    yield Command(draw.one_of("GETRANGE", "SUBSTR"), draw.key(), draw.index(), draw.index())


@family.generator(4)
def setrange(draw):
    offset = draw.offset() if draw.chance(0.95) else draw.one_of(-1, 2**29, INT64_MAX)
    yield Command("SETRANGE", draw.key(), offset, draw.value())


@family.generator(6)
def count(draw):
    key = draw.key()
    if draw.chance(0.5):
        yield Command("SET", key, draw.integer(), "KEEPTTL")
    yield Command(draw.one_of("INCR", "DECR"), key)
    yield Command(draw.one_of("INCRBY", "DECRBY"), key, draw.integer())


@family.generator(2)
def incrbyfloat(draw):
    odd = draw.one_of("inf", "-inf", "nan", "1e4932", "1e-30", "-.5", "5e3", "1e99999")
    yield Command("INCRBYFLOAT", draw.key(), draw.one_of(draw.integer(), round(draw.uniform(-99, 99), 3), odd))


# On keys of its own, since long strings would take seconds.
@family.generator(1)
def lcs(draw):
    texts = ["".join(draw.choices("abc", k=draw.randrange(30))) for _ in range(2)]
    yield Command("MSET", "lcs:a", texts[0], "lcs:b", texts[1])
    options = draw.options("LEN", "IDX", "WITHMATCHLEN", ("MINMATCHLEN", draw.randint(-1, 3)), probability=0.4)
    yield Command("LCS", "lcs:a", "lcs:b" if draw.chance(0.9) else "lcs:none", *options)
