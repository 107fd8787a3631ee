"""What Redis 8.8 adds to the core types. The keys are these generators' own, so no older command is compared."""

from . import streams
from .family import Command, Family
from .sorted_sets import same_scores
from .times import deadline_option, same_time

family = Family(stream=lambda key: Command("XRANGE", key, "-", "+"))

# The digests of "1" and of "".
DIGESTS = ["65cd25028f98f158", "65CD25028F98F158", "2d06800538d394c2", "0" * 16, "z" * 16]
REFERENCE_OPTIONS = ("KEEPREF", "DELREF", "ACKED")


def string_key(draw):
    return f"text:{draw.randrange(5)}" if draw.chance(0.97) else "log:0"


def text(draw):
    return draw.one_of(1, 1, "", "a", -7, "2.5", draw.value())


def conditions(draw):
    values = [(name, text(draw)) for name in ("IFEQ", "IFNE")]
    return values + [(name, draw.choice(DIGESTS)) for name in ("IFDEQ", "IFDNE")]


@family.generator(6)
def conditional_writes(draw):
    key = string_key(draw)
    options = draw.options(*conditions(draw), "NX", "XX", "GET", "KEEPTTL", deadline_option(draw), probability=0.15)
    yield draw.one_of(
        # Redis replies twice to a GET with a digest of the wrong length.
        Command("SET", key, text(draw), *options, exact_words=True),
        Command("SET", key, text(draw), *draw.choice(conditions(draw))),
        Command("DELEX", key, *draw.options(*conditions(draw))),
    )
    yield Command(draw.one_of("GET", "DIGEST"), key)


@family.generator(1)
def several_strings(draw):
    pairs = draw.several(lambda: (string_key(draw), text(draw)), 3)
    options = draw.options("NX", "XX", "KEEPTTL", deadline_option(draw), probability=0.2)
    yield Command("MSETEX", len(pairs), *(word for pair in pairs for word in pair), *options)


@family.generator(5)
def bounded_increment(draw):
    key = string_key(draw)
    number = draw.one_of(draw.integer, draw.integer, lambda: draw.randrange(-40, 40) / 4)
    amounts = [("BYINT", number()), ("BYFLOAT", number()), ("LBOUND", number()), ("UBOUND", number()), "SATURATE"]
    expiry = draw.options(deadline_option(draw), "PERSIST", "ENX", probability=0.15)
    yield Command("INCREX", key, *draw.options(*amounts), *expiry)
    yield Command("PEXPIRETIME", key, agree=same_time("PXAT"))


@family.generator(2)
def bitop(draw):
    operator, target = draw.one_of("DIFF", "diff1", "ANDOR", "ONE"), string_key(draw)
    yield Command("BITOP", operator, target, *draw.several(lambda: string_key(draw), 4))
    yield Command("GET", target)


@family.generator(2)
def count_members(draw):
    keys = [f"scores:{draw.randrange(4)}" for _ in range(draw.randint(1, 3))]
    yield Command("ZADD", keys[0], draw.randrange(9), draw.randrange(9), exact_words=True)
    weights = draw.options(("WEIGHTS", *(draw.one_of(1, 2, -1, 0.5, 0) for _ in keys)))
    words = [len(keys), *keys, *weights, "AGGREGATE", "COUNT"]
    yield draw.one_of(
        Command(draw.one_of("ZUNION", "ZINTER"), *words, "WITHSCORES", agree=same_scores),
        Command(draw.one_of("ZUNIONSTORE", "ZINTERSTORE"), "scores:0", *words),
    )


def log_key(draw):
    return f"log:{draw.randrange(3)}" if draw.chance(0.98) else draw.one_of("missing", "text:0")


def group(draw):
    return draw.one_of("mail", "mail", "audit")


def ids(draw, key):
    listed = draw.several(lambda: streams.old_id(draw, key), 4)
    return "IDS", len(listed), *listed


def trim(draw, key):
    return draw.one_of(("MAXLEN", draw.one_of(3, 20, 60)), ("MINID", streams.old_id(draw, key)))


@family.generator(8)
def add(draw):
    key = log_key(draw)
    options = draw.options(*REFERENCE_OPTIONS, trim(draw, key), probability=0.1)
    yield Command("XADD", key, *options, streams.new_id(draw, key), 9, draw.one_of("keepref", "b"), exact_words=True)


@family.generator(1)
def manage_groups(draw):
    key = log_key(draw)
    action = draw.choices([("CREATE", 0, "MKSTREAM"), ("DESTROY",), ("DELCONSUMER", "ann")], [10, 1, 1])[0]
    yield Command("XGROUP", action[0], key, group(draw), *action[1:], exact_words=True)


def same_delivery(ours, theirs):
    """With CLAIM, the third of an entry's four parts is a time."""
    if ours.kind != theirs.kind or not isinstance(ours.value, tuple) or not isinstance(theirs.value, tuple):
        return ours == theirs
    parts = [list(reply.value) for reply in (ours, theirs)]
    if [part.kind for part in ours.value] == [part.kind for part in theirs.value] == list("$*::"):
        return streams.close_in_time(parts[0].pop(2), parts[1].pop(2)) and parts[0] == parts[1]
    return len(parts[0]) == len(parts[1]) and all(map(same_delivery, *parts))


@family.generator(5)
def deliver(draw):
    key, reader = log_key(draw), ["GROUP", group(draw), draw.one_of("ann", "bob")]
    # Only entries that have been given back have waited this long. Among others, the order goes by the clock.
    options = draw.options(("COUNT", draw.randint(1, 4)), ("CLAIM", streams.HOUR_MS), probability=0.6)
    words = [*reader, *options, *draw.options("NOACK", probability=0.1), "STREAMS", key, draw.one_of(">", ">", ">", 0)]
    yield Command("XREADGROUP", *words, agree=same_delivery, exact_words=True)


@family.generator(6)
def acknowledge_and_delete(draw):
    key = log_key(draw)
    references = draw.options(*REFERENCE_OPTIONS)
    retries = draw.options(("RETRYCOUNT", draw.one_of(0, 7, -1)), "FORCE")
    yield draw.one_of(
        Command("XDELEX", key, *references, *ids(draw, key)),
        Command("XACKDEL", key, group(draw), *references, *ids(draw, key)),
        Command("XNACK", key, group(draw), draw.one_of("SILENT", "fail", "FATAL"), *ids(draw, key), *retries),
        Command("XTRIM", key, *trim(draw, key), *references, exact_words=True),
    )


@family.generator(4)
def look(draw):
    key = log_key(draw)
    yield draw.one_of(
        Command("XPENDING", key, group(draw), "-", "+", 100, agree=streams.same_pending, exact_words=True),
        Command("XPENDING", key, group(draw), exact_words=True),
        Command("XRANGE", key, "-", "+", exact_words=True),
        Command("XREAD", "STREAMS", key, "+", exact_words=True),
    )


@family.generator(3)
def add_once(draw):
    """The stream's last id is in the far future, so that both servers pick the same next one."""
    key, producer = f"orders:{draw.randrange(2)}", draw.one_of("shop", "app", "")
    yield Command("XADD", key, f"{streams.FUTURE_MS}-1", "first", 1, exact_words=True)
    identity = draw.one_of(("IDMP", producer, draw.randrange(8)), ("IDMPAUTO", producer))
    fields = draw.one_of(("a", 1, "b", 2), ("b", 2, "a", 1), ("a", draw.randrange(4)))
    window = draw.options(("IDMP-DURATION", draw.one_of(900, 86400, 0)), ("IDMP-MAXSIZE", draw.one_of(1, 3, 100, 0)))
    entry = f"{streams.FUTURE_MS}-{draw.randrange(30)}"
    yield draw.choices(
        [
            Command("XADD", key, *identity, "*", *fields, exact_words=True),
            Command("XIDMPRECORD", key, producer, draw.randrange(8), entry),
            Command("XCFGSET", key, *window, exact_words=True),
        ],
        [12, 2, 1],
    )[0]
