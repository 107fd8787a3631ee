from functools import partial

from .family import Command, Family, both_or_neither, unordered, whole_scan
from .times import deadline_option, same_time, time_in

unordered_pairs = partial(unordered, group=2)
family = Family(hash=lambda key: Command("HGETALL", key, agree=unordered_pairs))

COLUMNS = ["id", "os", "seen", "price", "note", "", "\0\xff"]
SETTERS = {"HEXPIRE": "EX", "HPEXPIRE": "PX", "HEXPIREAT": "EXAT", "HPEXPIREAT": "PXAT"}
GETTERS = {"HTTL": "EX", "HPTTL": "PX", "HEXPIRETIME": "EXAT", "HPEXPIRETIME": "PXAT"}
FIELD_EXPIRY = (8, 0)


def key(draw):
    return draw.key() if draw.chance(0.3) else f"row:{draw.randrange(draw.one_of(4, 60))}"


def field(draw):
    if draw.chance(0.75):
        return draw.choice(COLUMNS)
    return draw.one_of(draw.randrange(40), f"f:{draw.randrange(40)}", draw.value())


def pairs(draw):
    return [word for _ in range(draw.randint(1, 5)) for word in (field(draw), draw.value())]


def field_list(draw):
    names = draw.several(lambda: field(draw))
    return "FIELDS", len(names), *names


def same_length(ours, theirs):
    return ours.kind == theirs.kind and len(ours.value) == len(theirs.value)


@family.generator(10)
def write(draw):
    yield Command(draw.one_of("HSET", "HSET", "HMSET"), key(draw), *pairs(draw))


@family.generator(6)
def write_row(draw):
    values = [draw.randrange(10**5), draw.one_of("ios", "web"), draw.shaped(), draw.integer(), "a note " * 5]
    row = list(zip(COLUMNS, values))
    if draw.chance(0.3):
        row = draw.sample(row, draw.randint(1, len(row)))
    yield Command("HSET", key(draw), *(word for pair in row for word in pair))


@family.generator(0.4)
def write_many(draw):
    form, shape = draw.one_of("{}", "f:{}"), draw.shape()
    count = draw.one_of(30, 505, 520)
    yield Command("HSET", key(draw), *(word for i in range(count) for word in (form.format(i), shape())))


@family.generator(0.3)
def move_the_limit(draw):
    yield Command("CONFIG", "SET", "hash-max-listpack-entries", draw.one_of(0, 4, 512, 512, 512), exact_words=True)


@family.generator(10)
def change_one(draw):
    name = field(draw)
    yield draw.one_of(
        Command("HSETNX", key(draw), name, draw.value()),
        Command("HINCRBY", key(draw), name, draw.integer()),
        Command("HINCRBYFLOAT", key(draw), name, draw.one_of(0.25, -3, "1e3", "inf")),
        Command("HDEL", key(draw), *draw.several(lambda: field(draw))),
    )


@family.generator(14)
def read(draw):
    yield draw.one_of(
        Command(draw.one_of("HGET", "HEXISTS", "HSTRLEN"), key(draw), field(draw)),
        Command("HMGET", key(draw), *draw.several(lambda: field(draw), 9)),
        Command("HLEN", key(draw)),
        Command(draw.one_of("HKEYS", "HVALS"), key(draw), agree=unordered),
        Command("HGETALL", key(draw), agree=unordered_pairs),
    )


@family.generator(3)
def sample_and_scan(draw):
    count, with_values = draw.randint(-9, 40), draw.options("WITHVALUES")
    scan = ("HSCAN", key(draw), 0, "COUNT", 10_000, *draw.options(("MATCH", draw.pattern())))
    yield draw.one_of(
        Command("HRANDFIELD", key(draw), agree=both_or_neither, exact_words=True),
        Command("HRANDFIELD", key(draw), count, *with_values, agree=same_length, exact_words=True),
        Command(*scan, agree=partial(whole_scan, group=2), exact_words=True),
    )


@family.generator(2)
def move_whole(draw):
    source, target = key(draw), key(draw)
    yield Command(*draw.one_of(("COPY", source, target, "REPLACE"), ("RENAME", source, target), ("DEL", source)))


@family.generator(12, since=FIELD_EXPIRY)
def expire_fields(draw):
    name = draw.choice(list(SETTERS))
    conditions = draw.options("NX", "XX", "GT", "LT", probability=0.15)
    yield Command(name, key(draw), time_in(draw, SETTERS[name]), *conditions, *field_list(draw))


@family.generator(12, since=FIELD_EXPIRY)
def read_deadlines(draw):
    name = draw.choice(list(GETTERS))
    each = same_time(GETTERS[name])

    def agree(ours, theirs):
        return same_length(ours, theirs) and all(map(each, ours.value, theirs.value))

    yield Command(name, key(draw), *field_list(draw), agree=agree)


@family.generator(12, since=FIELD_EXPIRY)
def combined(draw):
    written = pairs(draw)
    set_options = draw.options("FNX", "FXX", "KEEPTTL", deadline_option(draw), probability=0.2)
    yield draw.one_of(
        Command(draw.one_of("HPERSIST", "HGETDEL"), key(draw), *field_list(draw)),
        Command("HGETEX", key(draw), *draw.options("PERSIST", deadline_option(draw)), *field_list(draw)),
        Command("HSETEX", key(draw), *set_options, "FIELDS", len(written) // 2, *written),
    )
