"""These fall among the other families' commands, and so make transactions of them."""

from .family import Command, Family

family = Family()


@family.generator(1)
def begin(draw):
    yield Command("MULTI")


@family.generator(6)
def end(draw):
    yield Command("EXEC" if draw.chance(0.9) else "DISCARD")


@family.generator(1)
def watch(draw):
    yield Command("WATCH", *draw.several(draw.key, 3))
    if draw.chance(0.1):
        yield Command("UNWATCH")


@family.generator(1)
def watch_one_write(draw):
    """Shows whether a write that may change nothing counts as a change."""
    key = draw.key()
    yield Command("WATCH", key)
    yield draw.one_of(
        Command("SETBIT", key, draw.randrange(16), 0),
        Command("BITFIELD", key, "SET", "u2", draw.randrange(16), 0),
        Command("SETRANGE", key, 0, ""),
        Command("APPEND", key, ""),
        Command("GETEX", key, "PERSIST"),
        Command("RENAME", key, key),
        Command("BITOP", "OR", key, "missing"),
        Command("DEL", key),
    )
    yield Command("MULTI")
    yield Command("EXEC")
