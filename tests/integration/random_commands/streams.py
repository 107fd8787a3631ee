"""Ids are given, or follow one in the far future, so that both servers pick the same."""

from exact_client import Reply

from .draw import INT64_MAX
from .family import Command, Family
from .times import SKEW_MS

HOUR_MS = 3_600_000
FUTURE_MS = 10**15
MAX = 2**64 - 1
ODD_IDS = ["-", "+", "$", ">", "0", "0-0", "0-*", "007-01", "1-", "-1", "1-2-3", "(", "(-", 2**64, MAX, f"{MAX}-{MAX}"]
TIMES = {b"idle", b"inactive", b"seen-time", b"active-time"}


def close_in_time(ours, theirs):
    return ours == theirs or (min(ours.value, theirs.value) >= 0 and abs(ours.value - theirs.value) <= SKEW_MS)


def same_pending(ours, theirs):
    """For lists of pending entries, each of which ends with a time and a count."""

    def same(our, their):
        return our[:-2] + our[-1:] == their[:-2] + their[-1:] and close_in_time(our[-2], their[-2])

    if ours.kind != "*" or len(ours.value) != len(theirs.value) or any(each.kind != "*" for each in ours.value):
        return ours == theirs
    return all(same(our.value, their.value) for our, their in zip(ours.value, theirs.value))


def same_info(ours, theirs, name=None):
    """For XINFO's maps and lists of maps."""
    if ours == theirs or name in (b"radix-tree-keys", b"radix-tree-nodes"):
        return True
    if name in TIMES:
        return close_in_time(ours, theirs)
    if name == b"pending":
        return same_pending(ours, theirs)
    if ours.kind != theirs.kind or ours.kind not in "*%" or len(ours.value) != len(theirs.value):
        return False
    names = [each.value for each in (Reply("_", None), *ours.value)]
    return all(map(same_info, ours.value, theirs.value, names))


family = Family(stream=lambda key: Command("XINFO", "STREAM", key, "FULL", "COUNT", 0, agree=same_info))


def stream_key(draw):
    return f"stream:{draw.randrange(4)}" if draw.chance(0.93) else draw.key()


def group(draw):
    return draw.one_of("workers", "workers", "workers", "streams", b"\xff\r\n")


def consumer(draw):
    return draw.one_of("ann", "ann", "bob", "", "c" * 300)


def new_id(draw, key):
    issued = draw.memory[key]
    ms, seq = issued[-1] if issued else (draw.one_of(0, 1_700_000_000_000), 0)
    gap = draw.one_of(0, 0, 0, 1, 1, draw.randrange(200), 2 ** draw.randrange(36))
    seq = draw.one_of(0, 0, 0, draw.randrange(5000)) if gap else seq + draw.one_of(1, 1, 1, 2, 300)
    issued.append((ms + gap, seq))
    return f"{ms + gap}-{seq}"


def old_id(draw, key):
    issued = draw.memory[key] or [(0, 1)]
    ms, seq = draw.choice(issued[-draw.one_of(3, 10, 40, 400) :])
    return f"{ms}-{seq + draw.chance(0.1)}"


def some_id(draw, key):
    if draw.chance(0.1):
        return draw.choice(ODD_IDS)
    return old_id(draw, key).split("-")[0] if draw.chance(0.15) else old_id(draw, key)


def read_position(word):
    """Redis 7.4 gave "+" a meaning there."""
    return "-" if word == "+" else word


def bound(draw, key, end):
    return end if draw.chance(0.4) else draw.one_of("", "", "(") + str(some_id(draw, key))


def fields(draw):
    if draw.chance(0.7):
        return ["kind", draw.one_of("click", "view"), "user", draw.integer(), "what", draw.shaped()]
    name = draw.one_of(lambda: draw.one_of("kind", "user", ""), draw.value)
    return [word for _ in range(draw.one_of(1, 1, 2, 5, 30)) for word in (name(), draw.value())]


def count(draw):
    return draw.one_of(1, 1, 2, 3, 10, draw.randrange(200), 0, -1, INT64_MAX)


def trim(draw, key, *signs):
    """Redis 7.2 can crash on a MINID where entries have been deleted."""
    by_id = str(key).startswith("capped") and draw.chance(0.5)
    threshold = ("MINID", some_id(draw, key)) if by_id else ("MAXLEN", draw.one_of(0, 5, 60, 300, 300))
    return threshold[0], *draw.choice(signs), threshold[1]


@family.generator(6)
def add(draw):
    key = stream_key(draw)
    for _ in range(draw.one_of(1, 1, 1, 1, 3, 40)):
        options = draw.options("NOMKSTREAM", trim(draw, key, [], ["="]), probability=0.02)
        given = draw.choices([new_id(draw, key), new_id(draw, key).split("-")[0] + "-*", old_id(draw, key)], [8, 2, 1])
        yield Command("XADD", key, *options, *given, *fields(draw))


@family.generator(0.3, since=(7, 2))
def add_at_the_limits(draw):
    key = "stream:late"
    yield Command("DEL", key, exact_words=True)
    first = draw.one_of(f"{FUTURE_MS}-{MAX - 1}", f"{MAX}-{MAX - 2}", f"{MAX - 1}-0", f"{2**63}-5")
    yield Command("XADD", key, first, *fields(draw), exact_words=True)
    for _ in range(4):
        yield Command("XADD", key, draw.one_of("*", "*", f"{FUTURE_MS}-*", *ODD_IDS), "a", 1, exact_words=True)
    yield Command("XREAD", "STREAMS", key, read_position(draw.one_of(first, *ODD_IDS)))
    yield Command("XREVRANGE", key, bound(draw, key, "+"), bound(draw, key, "-"))


@family.generator(1, since=(7, 2))
def capped(draw):
    """Shows where nodes end. Nothing deletes from these streams, since Redis's nodes remember what was deleted."""
    key = f"capped:{draw.randrange(2)}"
    for _ in range(draw.one_of(1, 5, 60)):
        yield Command("XADD", key, new_id(draw, key), *fields(draw))
    options = [*trim(draw, key, ["~"], ["~"], ["~"], []), *draw.options(("LIMIT", count(draw)))]
    yield draw.one_of(Command("XTRIM", key, *options), Command("XADD", key, *options, new_id(draw, key), "a", 1))
    yield Command("XLEN", key)


@family.generator(0.1)
def change_node_size(draw):
    directive = draw.one_of(("stream-node-max-entries", 1, 3, 20, 100), ("stream-node-max-bytes", 1, 300, 4096, 4096))
    yield Command("CONFIG", "SET", directive[0], draw.choice(directive[1:]), exact_words=True)


@family.generator(2)
def remove(draw):
    key = stream_key(draw)
    if draw.chance(0.75):
        yield Command("XDEL", key, *draw.several(lambda: some_id(draw, key), 3))
    else:
        yield Command("XTRIM", key, *trim(draw, key, [], ["="]))


@family.generator(3)
def read_range(draw):
    key = stream_key(draw)
    ends = [bound(draw, key, "-"), bound(draw, key, "+")]
    options = draw.options(("COUNT", count(draw)), probability=0.7)
    yield draw.one_of(
        Command("XRANGE", key, *ends, *options), Command("XREVRANGE", key, *ends[::-1], *options), Command("XLEN", key)
    )


def read(draw, *words, position):
    keys = draw.several(lambda: stream_key(draw), draw.one_of(1, 1, 3))
    options = draw.options(("COUNT", count(draw)), probability=0.8)
    ids = [position if draw.chance(0.6) else some_id(draw, key) for key in keys]
    streams = ["STREAMS", *keys, *map(read_position, ids)]
    if draw.chance(0.9):
        yield Command(*words, *options, *streams)
    else:
        yield Command("MULTI", exact_words=True)
        yield Command(*words, *options, "BLOCK", draw.one_of(0, 5, -1, "0.5", INT64_MAX), *streams)
        yield Command("EXEC")


@family.generator(1.5, since=(7, 2))
def read_alone(draw):
    yield from read(draw, "XREAD", position=draw.one_of("$", 0))


@family.generator(5, since=(7, 2))
def read_in_group(draw):
    words = ["XREADGROUP", "GROUP", group(draw), consumer(draw), *draw.options("NOACK", probability=0.1)]
    yield from read(draw, *words, position=draw.one_of(">", ">", ">", 0))


@family.generator(2.5, since=(7, 2))
def manage_groups(draw):
    key = stream_key(draw)
    # Redis 7.2 keeps a count of reads that is above the count of entries, and later versions do not.
    place = [draw.one_of("$", 0, some_id(draw, key)), *draw.options(("ENTRIESREAD", draw.one_of(-2, -1, 0)))]
    action, *rest = draw.choices(
        [
            ["CREATE", *place, *draw.options("MKSTREAM")],
            ["SETID", *place],
            ["DESTROY"],
            ["CREATECONSUMER", consumer(draw)],
            ["DELCONSUMER", consumer(draw)],
        ],
        [10, 3, 0.5, 1, 1],
    )[0]
    yield Command("XGROUP", action, key, group(draw), *rest, exact_words=draw.chance(0.9))


@family.generator(2, since=(7, 2))
def acknowledge(draw):
    key = stream_key(draw)
    yield Command("XACK", key, group(draw), *draw.several(lambda: some_id(draw, key), draw.one_of(2, 12)))


def min_idle(draw):
    """Only an entry that a claim has made old can have waited an hour."""
    return draw.one_of(0, 0, -1, HOUR_MS)


@family.generator(2, since=(7, 2))
def pending(draw):
    key = stream_key(draw)
    idle = draw.options(("IDLE", min_idle(draw)))
    listing = [*idle, bound(draw, key, "-"), bound(draw, key, "+"), count(draw), *[consumer(draw)] * draw.chance(0.4)]
    words = [key, group(draw), *listing * draw.chance(0.75)]
    yield Command("XPENDING", *words, agree=same_pending, exact_words=bool(idle))


@family.generator(3, since=(7, 2))
def claim(draw):
    key = stream_key(draw)
    start = [key, group(draw), consumer(draw), min_idle(draw)]
    if draw.chance(0.4):
        first = draw.one_of("-", "0-0", "(" + old_id(draw, key), old_id(draw, key))
        yield Command("XAUTOCLAIM", *start, first, *draw.options(("COUNT", count(draw)), "JUSTID", probability=0.6))
        return
    options = draw.options(
        ("IDLE", draw.one_of(2 * HOUR_MS, -5, INT64_MAX)),
        ("TIME", draw.one_of(0, 10**12, -1, FUTURE_MS)),
        ("RETRYCOUNT", draw.one_of(0, 7, -1, 2**40)),
        ("LASTID", old_id(draw, key)),
        "FORCE",
        "JUSTID",
    )
    yield Command("XCLAIM", *start, *draw.several(lambda: old_id(draw, key), 8), *options)


@family.generator(3, since=(7, 2))
def describe(draw):
    key = stream_key(draw)
    full = ["FULL", *draw.options(("COUNT", count(draw)), probability=0.6)] * draw.chance(0.4)
    words = draw.one_of(["STREAM", key, *full], ["GROUPS", key], ["GROUPS", key], ["CONSUMERS", key, group(draw)])
    yield Command("XINFO", *words, agree=same_info)


@family.generator(0.4, since=(7, 2))
def set_id(draw):
    key = stream_key(draw)
    options = draw.options(("ENTRIESADDED", count(draw) % 5000 - 1), ("MAXDELETEDID", old_id(draw, key)))
    yield Command("XSETID", key, draw.one_of(new_id(draw, key), old_id(draw, key)), *options)


@family.generator(0.3)
def as_a_whole(draw):
    key = stream_key(draw)
    yield draw.one_of(Command("COPY", key, draw.key(), "REPLACE"), Command("RENAME", key, draw.key()))


@family.generator(0.4, since=(7, 2))
def watch_a_group(draw):
    """Changes to groups do not count for WATCH."""
    yield Command("WATCH", *(f"stream:{index}" for index in range(4)))
    yield from draw.one_of(manage_groups, acknowledge, claim, set_id, remove, read_in_group)(draw)
    yield Command("MULTI", exact_words=True)
    yield Command("EXEC")
