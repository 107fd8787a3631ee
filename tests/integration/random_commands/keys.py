from .family import Command, Family, both_or_neither, unordered, whole_scan

family = Family()


@family.generator(6)
def several_keys(draw):
    yield Command(draw.one_of("DEL", "UNLINK", "EXISTS", "TOUCH"), *draw.several(draw.key, 3))


@family.generator(0.7)
def delete_neighbours(draw):
    yield Command("DEL", *draw.neighbours(draw.randint(2, 60)))


@family.generator(1)
def key_type(draw):
    yield Command("TYPE", draw.key())


@family.generator(3)
def rename(draw):
    yield Command(draw.one_of("RENAME", "RENAMENX"), draw.key(), draw.key())


@family.generator(2)
def copy(draw):
    yield Command("COPY", draw.key(), draw.key(), *draw.options("REPLACE", ("DB", draw.database()), probability=0.5))


@family.generator(1)
def move(draw):
    yield Command("MOVE", draw.key(), draw.database())


@family.generator(0.5)
def switch_database(draw):
    yield Command("SELECT", draw.database()) if draw.chance(0.7) else Command("SWAPDB", draw.database(), 0)


@family.generator(0.01)
def flush(draw):
    yield Command("FLUSHDB", *draw.options("ASYNC"))


@family.generator(0.2)
def keys(draw):
    yield Command("KEYS", draw.pattern(), agree=unordered)


@family.generator(0.2)
def scan(draw):
    cursor = draw.one_of(0, 0, 0, 0, "", "-0", "x", "1 ", 2**64)
    options = draw.options(("MATCH", draw.pattern()), ("TYPE", draw.one_of("String", "hash", "none")), probability=0.6)
    count = draw.one_of(10**6, 10**6, 10**6, 10**6, 0, "x")
    yield Command("SCAN", cursor, *options, "COUNT", count, agree=whole_scan, exact_words=True)


@family.generator(0.3)
def randomkey(draw):
    yield Command("RANDOMKEY", agree=both_or_neither)
