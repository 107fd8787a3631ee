from .draw import INT64_MAX, INT64_MIN, LOOKALIKE_NUMBERS
from .family import Command, Family

family = Family(list=lambda key: Command("LRANGE", key, 0, -1))

REPEATED = ["a", "b", "", 0, 7, -7, INT64_MAX, INT64_MIN, b"\0\xff\r\n", "x" * 31, "x" * 32, "y" * 300, "z" * 9000]
TIMEOUTS = ["0.001", ".01", "1e-3", -1, "-0.5", "-inf", "inf", "nan", "", "1 ", 10**16]


def list_key(draw):
    return f"list:{draw.randrange(8)}" if draw.chance(0.85) else draw.key()


def element(draw):
    return draw.choice(REPEATED) if draw.chance(0.5) else draw.value()


def many_elements(draw):
    """Enough of one kind to fill a few segments."""
    start = draw.integer()
    spread = 2 ** draw.randrange(64)
    make = draw.one_of(
        lambda: start + draw.randrange(spread),
        lambda: draw.one_of(*REPEATED[:9], *LOOKALIKE_NUMBERS),
        lambda: draw.randbytes(draw.randrange(70)),
        draw.shape(),
    )
    return draw.several(make, draw.one_of(30, 100, 700))


def index(draw):
    if draw.chance(0.04):
        return draw.one_of(INT64_MAX, INT64_MIN)
    reach = draw.one_of(2, 10, 100, 1000)
    return draw.randint(-reach, reach)


def count(draw):
    return draw.one_of(0, 1, 2, 5, draw.randrange(50), draw.randrange(500), index(draw))


def end(draw):
    return draw.one_of("LEFT", "right")


@family.generator(8)
def push(draw):
    elements = many_elements(draw) if draw.chance(0.15) else draw.several(lambda: element(draw), 3)
    yield Command(draw.one_of("LPUSH", "RPUSH", "LPUSH", "RPUSH", "LPUSHX", "RPUSHX"), list_key(draw), *elements)


@family.generator(5)
def pop(draw):
    yield Command(draw.one_of("LPOP", "RPOP"), list_key(draw), *[count(draw)] * draw.chance(0.4))


def multi_pop_words(draw, keys):
    return [len(keys), *keys, end(draw), *draw.options(("COUNT", count(draw)), probability=0.5)]


@family.generator(1)
def pop_from_several(draw):
    yield Command("LMPOP", *multi_pop_words(draw, draw.several(lambda: list_key(draw), 3)))


def move_keys(draw):
    source = list_key(draw)
    return source, source if draw.chance(0.3) else list_key(draw)


@family.generator(3)
def move(draw):
    keys = move_keys(draw)
    yield draw.one_of(Command("LMOVE", *keys, end(draw), end(draw)), Command("RPOPLPUSH", *keys))


@family.generator(1.5, since=(7, 2))
def blocking(draw):
    """Inside a transaction or after a push, so that nothing waits."""
    source, other = move_keys(draw)
    timeout = draw.choice(TIMEOUTS[:3] if draw.chance(0.8) else TIMEOUTS)
    words = draw.one_of(
        [draw.one_of("BLPOP", "BRPOP"), other, source, timeout],
        ["BLMPOP", timeout, *multi_pop_words(draw, [other, source])],
        ["BLMOVE", source, other, end(draw), end(draw), timeout],
        ["BRPOPLPUSH", source, other, timeout],
    )
    if draw.chance(0.5):
        yield Command("MULTI", exact_words=True)
        yield Command(*words)
        yield Command("EXEC")
    else:
        yield Command("RPUSH", source, element(draw), exact_words=True)
        yield Command(*words, exact_words=True)


@family.generator(5)
def read(draw):
    key = list_key(draw)
    yield draw.one_of(
        Command("LLEN", key), Command("LINDEX", key, index(draw)), Command("LRANGE", key, index(draw), index(draw))
    )


@family.generator(2, since=(7, 2))
def position(draw):
    rank = draw.one_of(1, -1, 2, -2, index(draw))
    options = draw.options(("RANK", rank), ("COUNT", count(draw)), ("MAXLEN", count(draw)), probability=0.5)
    yield Command("LPOS", list_key(draw), element(draw), *options)


@family.generator(4)
def edit_middle(draw):
    key = list_key(draw)
    # In a short list, Redis 7.2's LSET ignores all but the low 32 bits of the index.
    place = max(-(2**31), min(index(draw), 2**31 - 1)) if draw.chance(0.97) else "1.0"
    yield draw.one_of(
        Command("LSET", key, place, element(draw), exact_words=True),
        Command("LINSERT", key, draw.one_of("BEFORE", "after"), draw.choice(REPEATED), element(draw)),
    )


@family.generator(2, since=(7, 2))
def remove(draw):
    yield Command("LREM", list_key(draw), draw.one_of(0, index(draw)), element(draw))


@family.generator(1)
def trim(draw):
    ends = draw.one_of((count(draw), -1 - draw.randrange(50)), (index(draw), index(draw)))
    yield Command("LTRIM", list_key(draw), *ends)


@family.generator(0.5)
def as_a_whole(draw):
    yield draw.one_of(
        Command("COPY", *move_keys(draw), "REPLACE"),
        Command("RENAME", *move_keys(draw)),
        Command("EXPIRE", list_key(draw), 100_000),
    )


@family.generator(0.1)
def change_segment_size(draw):
    directive = draw.one_of("list-max-listpack-size", "list-max-ziplist-size")
    yield Command("CONFIG", "SET", directive, draw.one_of(-5, -2, -2, -1, 0, 1, 2, 5, 128), exact_words=True)
