import struct

from .draw import INT64_MAX, INT64_MIN
from .family import Command, Family, both_or_neither
from .lists import TIMEOUTS
from .sets import count, member, members, same_length, scan_words, set_key

ODD_SCORES = ["inf", "+inf", "-inf", "-0", "1e308", "-1e308", "5e-324", "0.1", "1e-7", 2**53 + 1, INT64_MAX, "0x10"]
ODD_LIMITS = ["", "(", " 1", "1 ", "nan", "1e999", "((1", b"2\0x"]


def same_scores(ours, theirs):
    """Redis keeps the sign of zero only in a large set."""

    def meaning(reply):
        if isinstance(reply.value, tuple):
            return reply.kind, [meaning(each) for each in reply.value]
        return reply._replace(value=b"0") if reply.value == b"-0" else reply

    return meaning(ours) == meaning(theirs)


def same_scan(ours, theirs):
    """For a large set, Redis prints 17 digits here."""

    def pairs(reply):
        words = [each.value for each in reply.value[1].value]
        return sorted(zip(words[::2], map(float, words[1::2])))

    return ours.value[0] == theirs.value[0] and pairs(ours) == pairs(theirs)


def scored(*words, **options):
    return Command(*words, agree=same_scores, **options)


family = Family(zset=lambda key: scored("ZRANGE", key, 0, -1, "WITHSCORES"))


def generator(weight):
    """Redis 7.0 prints scores differently."""
    return family.generator(weight, since=(7, 2))


def sorted_key(draw):
    return f"zset:{draw.randrange(8)}" if draw.chance(0.9) else draw.key()


def score(draw):
    return draw.choices(
        [
            lambda: draw.randint(-5, 20),
            lambda: draw.randrange(-(10**4), 10**4) / 100,
            lambda: draw.choice(ODD_SCORES),
            lambda: struct.unpack("d", draw.randbytes(8))[0] if draw.chance(0.2) else draw.getrandbits(41),
        ],
        [8, 4, 1, 1],
    )[0]()


def rank(draw):
    reach = draw.one_of(2, 10, 100, 1000)
    return draw.randint(-reach, reach) if draw.chance(0.96) else draw.one_of(INT64_MAX, INT64_MIN)


def score_limit(draw):
    return draw.one_of("", "(") + str(score(draw)) if draw.chance(0.95) else draw.choice(ODD_LIMITS)


def text_limit(draw):
    if draw.chance(0.25):
        return draw.one_of("-", "+", "-", "+", "", "a", "+a", b"-\0a")
    text = member(draw)
    return draw.one_of(b"[", b"(") + (text if isinstance(text, bytes) else str(text).encode())


def range_options(draw, *others):
    return draw.options(("LIMIT", count(draw), count(draw)), *others, probability=0.4)


@generator(8)
def add(draw):
    one_score = score(draw)
    scores = draw.one_of(lambda: score(draw), lambda: score(draw), lambda: one_score, lambda: draw.randrange(1000))
    options = draw.options("NX", "XX", "GT", "LT", "CH", probability=0.12)
    yield scored("ZADD", sorted_key(draw), *options, *(word for each in members(draw) for word in (scores(), each)))


@generator(3)
def increment(draw):
    options = draw.options("NX", "XX", "GT", "LT", probability=0.2)
    key, pair = sorted_key(draw), (score(draw), member(draw))
    yield draw.one_of(scored("ZINCRBY", key, *pair), scored("ZADD", key, *options, "INCR", *pair))


@generator(3)
def remove(draw):
    key = sorted_key(draw)
    yield draw.one_of(
        *[Command("ZREM", key, *members(draw))] * 3,
        Command("ZREMRANGEBYRANK", key, rank(draw), rank(draw)),
        Command("ZREMRANGEBYSCORE", key, score_limit(draw), score_limit(draw)),
    )


@generator(5)
def read(draw):
    key = sorted_key(draw)
    yield draw.one_of(
        Command("ZCARD", key),
        scored("ZSCORE", key, member(draw)),
        scored("ZMSCORE", key, *members(draw)),
        scored(draw.one_of("ZRANK", "ZREVRANK"), key, member(draw), *draw.options("WITHSCORE")),
        Command("ZCOUNT", key, score_limit(draw), score_limit(draw)),
        Command("ZSCAN", key, *scan_words(draw), agree=same_scan, exact_words=True),
    )


@generator(5)
def ranges(draw):
    key = sorted_key(draw)
    ranks, scores = (rank(draw), rank(draw)), (score_limit(draw), score_limit(draw))
    either = draw.one_of([*ranks, *draw.options("REV")], [*scores, "BYSCORE", *range_options(draw, "REV")])
    yield draw.one_of(
        scored("ZRANGE", key, *either, *draw.options("WITHSCORES")),
        scored("ZREVRANGE", key, *ranks, *draw.options("WITHSCORES", ("LIMIT", 1, draw.one_of(-1, 1)))),
        scored(draw.one_of("ZRANGEBYSCORE", "ZREVRANGEBYSCORE"), key, *scores, *range_options(draw, "WITHSCORES")),
        Command("ZRANGESTORE", draw.one_of(key, sorted_key(draw)), key, *either),
    )


@generator(4)
def text_ranges(draw):
    """They are defined only where all scores are equal, so these keys are for nothing else."""
    key, ends = f"texts:{draw.randrange(3)}", (text_limit(draw), text_limit(draw))
    words = draw.one_of(
        *[["ZADD", key, *(word for each in members(draw) for word in (3, each))]] * 3,
        [draw.one_of("ZLEXCOUNT", "ZLEXCOUNT", "ZREMRANGEBYLEX"), key, *ends],
        [draw.one_of("ZRANGEBYLEX", "ZREVRANGEBYLEX"), key, *ends, *range_options(draw)],
        ["ZRANGE", key, *ends, "BYLEX", *range_options(draw, "REV", "WITHSCORES")],
        ["ZRANGESTORE", draw.one_of(key, sorted_key(draw)), key, *ends, "BYLEX", *range_options(draw, "REV")],
    )
    yield Command(*words, exact_words=True)


def multi_pop_words(draw, keys):
    return [len(keys), *keys, draw.one_of("MIN", "max"), *draw.options(("COUNT", count(draw)), probability=0.5)]


@generator(2)
def pop(draw):
    yield draw.one_of(
        scored(draw.one_of("ZPOPMIN", "ZPOPMAX"), sorted_key(draw), *[count(draw)] * draw.chance(0.4)),
        scored("ZMPOP", *multi_pop_words(draw, draw.several(lambda: sorted_key(draw), 3))),
    )


@generator(1)
def blocking_pop(draw):
    """Inside a transaction or after an addition, so that nothing waits."""
    keys = draw.several(lambda: sorted_key(draw), 2)
    timeout = draw.choice(TIMEOUTS[:3] if draw.chance(0.8) else TIMEOUTS)
    words = draw.one_of(
        [draw.one_of("BZPOPMIN", "BZPOPMAX"), *keys, timeout], ["BZMPOP", timeout, *multi_pop_words(draw, keys)]
    )
    if draw.chance(0.5):
        yield from (Command("MULTI", exact_words=True), scored(*words), Command("EXEC"))
    else:
        yield from (Command("ZADD", keys[-1], 1, member(draw), exact_words=True), scored(*words, exact_words=True))


@generator(1)
def draw_members(draw):
    key = sorted_key(draw)
    yield draw.one_of(
        Command("ZRANDMEMBER", key, agree=both_or_neither, exact_words=True),
        Command("ZRANDMEMBER", key, count(draw), *draw.options("WITHSCORES", "x"), agree=same_length, exact_words=True),
    )


@generator(3)
def combine(draw):
    name = draw.one_of("ZUNION", "ZINTER", "ZDIFF")
    keys = draw.several(lambda: draw.one_of(sorted_key, sorted_key, set_key)(draw), 3)
    options = draw.options(
        ("WEIGHTS", *(score(draw) for _ in keys)),
        ("AGGREGATE", draw.one_of("SUM", "min", "MAX")),
        probability=0.05 if name == "ZDIFF" else 0.4,
    )
    yield draw.one_of(
        scored(name, len(keys), *keys, *options, *draw.options("WITHSCORES", probability=0.7)),
        Command(name + "STORE", draw.one_of(keys[0], sorted_key(draw)), len(keys), *keys, *options),
        Command("ZINTERCARD", len(keys), *keys, *draw.options(("LIMIT", count(draw)), probability=0.5)),
    )


@generator(0.5)
def as_a_whole(draw):
    key = sorted_key(draw)
    yield draw.one_of(Command("COPY", sorted_key(draw), key, "REPLACE"), Command("EXPIRE", key, 10**5))


@generator(0.1)
def change_limit(draw):
    name = draw.one_of("zset-max-listpack-entries", "zset-max-ziplist-entries")
    yield Command("CONFIG", "SET", name, draw.one_of(0, 1, 8, 128, 128, 1000), exact_words=True)
