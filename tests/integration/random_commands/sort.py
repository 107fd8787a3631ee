from .family import Command, Family

family = Family()

NAMES = [*range(-3, 12), "1.5", "1e2", "-0", " 4", "", "inf", "007"]
NOT_NUMBERS = ["a", "ab", "B", b"\xff", "4 ", "1e999", "nan"]
PATTERNS = ["w:*", "h:*->f", "h:*->g", "h:*", "w:*->", "w:*->f", "*", "w:**"]


def name(draw):
    return draw.choice(NAMES if draw.chance(0.97) else NOT_NUMBERS)


@family.generator(1)
def write_weight(draw):
    element, weight = name(draw), name(draw)
    yield draw.one_of(Command("SET", f"w:{element}", weight), Command("HSET", f"h:{element}", "f", weight))


def fill(draw, key, kind):
    names = draw.several(lambda: name(draw), 12) + list(range(draw.one_of(0, 0, 0, 600)))
    draw.shuffle(names)
    if kind == "ZADD":
        names = [word for each in names for word in (draw.randrange(5), each)]
    return Command(kind, key, *names, exact_words=True)


@family.generator(1.5, since=(7, 2))
def sort(draw):
    key, kind = f"sorted:{draw.randrange(3)}", draw.one_of("RPUSH", "SADD", "ZADD")
    yield Command("DEL", key, exact_words=True)
    yield fill(draw, key, kind)

    destination = draw.one_of(key, "list:0", draw.key())
    store = [("STORE", destination)] * draw.chance(0.3)
    limit = ("LIMIT", draw.randint(-2, 8), draw.randint(-2, 8))
    gets = [("GET", draw.one_of("#", "none", *PATTERNS)) for _ in range(2)]
    by = [("BY", draw.choice(PATTERNS))]
    # Redis leaves the order open in a set that is not sorted, and among elements whose BY texts are equal.
    orders = [["ALPHA", limit], [*by, limit]]
    if kind != "SADD" or store:
        orders.append([("BY", "nosort"), limit])
    if kind == "RPUSH":
        orders.append([*by, "ALPHA"])
    words = draw.options("ASC", "DESC", *gets, *draw.choice(orders), probability=0.6)
    words += draw.options(*store, probability=1)
    # Once any command has met a number out of range, Redis 7.2's SORT refuses weights until another is read well.
    yield Command("ZADD", "missing", "XX", "0.5", "member", exact_words=True)
    yield Command(draw.one_of("SORT", "SORT", "SORT_RO"), key, *words, exact_words=True)
    if store:
        yield Command("LRANGE", destination, 0, -1)


@family.generator(0.3, since=(7, 2))
def malformed(draw):
    # Redis's GETKEYS takes a destination that is named like an option for that option, so none is.
    parts = [["store", "x"], ["STORE", "y"], ["by"], ["get"], ["limit"], [1], [1], ["x"]]
    words = [word for part in draw.several(lambda: draw.choice(parts), 4) for word in part]
    yield Command("COMMAND", "GETKEYSANDFLAGS", draw.one_of("SORT", "SORT_RO"), "k", *words, exact_words=True)
    yield Command("SORT_RO", "missing", *words)
