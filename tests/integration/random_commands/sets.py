from .draw import INT64_MAX, INT64_MIN, LOOKALIKE_NUMBERS
from .family import Command, Family, both_or_neither, unordered, whole_scan

family = Family(set=lambda key: Command("SMEMBERS", key, agree=unordered))

ODD_MEMBERS = [*LOOKALIKE_NUMBERS, INT64_MAX, INT64_MIN, b"\0", b"a\0b", b"\xff\r\n", "x" * 159, "y" * 300, "z" * 9000]


def set_key(draw):
    return f"set:{draw.randrange(8)}" if draw.chance(0.9) else draw.key()


def member(draw):
    """Mostly one of a few hundred, so that sets overlap."""
    kinds = [lambda: draw.randint(-20, 300), lambda: f"m:{draw.randrange(200)}", lambda: draw.choice(ODD_MEMBERS)]
    return draw.choices([*kinds, draw.value], [5, 4, 1, 1])[0]()


def members(draw):
    """A few, or enough of one kind to change a set's form."""
    if draw.chance(0.85):
        return draw.several(lambda: member(draw))
    spread = 2 ** draw.randrange(8, 64)
    make = draw.one_of(lambda: draw.randint(-spread, spread), lambda: member(draw), draw.shape())
    return draw.several(make, draw.one_of(30, 200, 900))


def count(draw):
    return draw.one_of(0, 1, 2, 5, draw.randrange(50), draw.randrange(700), -draw.randrange(50), "x")


def same_length(ours, theirs):
    return ours.kind == theirs.kind and len(ours.value) == len(theirs.value)


def scan_words(draw):
    return [0, *draw.options(("MATCH", draw.pattern())), "COUNT", draw.one_of(10**6, 10**6, 10**6, 0)]


@family.generator(7)
def add(draw):
    yield Command("SADD", set_key(draw), *members(draw))


@family.generator(2)
def add_integers(draw):
    integers = draw.several(lambda: draw.randrange(900), draw.one_of(1, 1, 400))
    yield Command("SADD", f"set:{draw.randrange(2)}", *integers)


@family.generator(4)
def remove(draw):
    yield Command("SREM", set_key(draw), *members(draw))


@family.generator(2)
def move(draw):
    yield Command("SMOVE", set_key(draw), set_key(draw), member(draw))


@family.generator(4)
def read(draw):
    key = set_key(draw)
    yield draw.one_of(
        Command("SCARD", key),
        Command("SISMEMBER", key, member(draw)),
        Command("SMISMEMBER", key, *members(draw)),
        Command("SMEMBERS", key, agree=unordered),
        Command("SSCAN", key, *scan_words(draw), agree=whole_scan, exact_words=True),
    )


@family.generator(1)
def draw_members(draw):
    key = set_key(draw)
    yield draw.one_of(
        Command("SRANDMEMBER", key, agree=both_or_neither, exact_words=True),
        Command("SRANDMEMBER", key, count(draw), *["x"] * draw.chance(0.1), agree=same_length, exact_words=True),
        Command("SRANDMEMBER", key, 10**6, agree=unordered, exact_words=True),
    )


@family.generator(1)
def pop(draw):
    """From a copy, since each server takes other members."""
    key = set_key(draw)
    yield Command("COPY", key, "popped", exact_words=True)
    yield Command("SPOP", "popped", agree=both_or_neither, exact_words=True)
    yield Command("SPOP", "popped", count(draw), agree=same_length, exact_words=True)
    yield Command("SINTERCARD", 2, "popped", key, exact_words=True)
    yield Command("DEL", "popped", exact_words=True)
    if draw.chance(0.3):
        yield Command("SPOP", key, 10**6, agree=unordered, exact_words=True)


@family.generator(3)
def combine(draw):
    name = draw.one_of("SUNION", "SINTER", "SDIFF")
    keys = draw.several(lambda: set_key(draw), 3)
    yield draw.one_of(
        Command(name, *keys, agree=unordered),
        Command(name + "STORE", draw.one_of(keys[0], keys[-1], set_key(draw)), *keys),
        Command("SINTERCARD", len(keys), *keys, *draw.options(("LIMIT", count(draw)), probability=0.5)),
    )


@family.generator(0.7)
def as_a_whole(draw):
    key = set_key(draw)
    yield draw.one_of(
        Command("COPY", set_key(draw), key, "REPLACE"), Command("DEL", key), Command("EXPIRE", key, 10**5)
    )


@family.generator(0.1, since=(7, 2))
def change_limits(draw):
    name = draw.one_of("set-max-intset-entries", "set-max-listpack-entries")
    yield Command("CONFIG", "SET", name, draw.one_of(0, 1, 8, 128, 512, 2000), exact_words=True)
