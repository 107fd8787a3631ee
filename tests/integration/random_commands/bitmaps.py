from .family import Command, Family

family = Family()


def bit_offset(draw):
    return draw.offset() * 8 + draw.randrange(8) if draw.chance(0.98) else draw.one_of(-1, 2**32)


def bit_range(draw):
    unit = draw.one_of([], ["BYTE"], ["bit"])
    scale = 8 if unit == ["bit"] else 1
    first = draw.index(scale)
    return [first, first + draw.randrange(12) if draw.chance(0.3) else draw.index(scale), *unit]


@family.generator(6)
def single_bits(draw):
    key, offset = draw.key(), bit_offset(draw)
    yield Command("SETBIT", key, offset, draw.randrange(2))
    yield Command("GETBIT", key, draw.one_of(offset, bit_offset(draw)))


@family.generator(4)
def bitcount(draw):
    yield Command("BITCOUNT", draw.key(), *(bit_range(draw) if draw.chance(0.8) else []))


@family.generator(5)
def bitpos(draw):
    yield Command("BITPOS", draw.key(), draw.randrange(2), *bit_range(draw)[: draw.one_of(0, 1, 3, 3)])


@family.generator(3)
def bitop(draw):
    operator, target = draw.one_of("AND", "or", "XOR", "NOT"), draw.key()
    yield Command("BITOP", operator, target, *draw.several(draw.key, 1 if operator == "NOT" else 3))
    yield Command("GET", target)


def field_operation(draw, near):
    bits = draw.one_of(1, 5, 8, 32, 63, 64, draw.randint(0, 65))
    offset = near + draw.randrange(70)
    field = (f"{draw.one_of('i', 'u')}{bits}", draw.one_of(offset, f"#{offset // max(bits, 1)}"))
    # Redis's own check overflows when SET gives a narrow field nearly the lowest integer, and saturates upwards.
    content = max(draw.integer(), -(2**62))
    overflow = ("OVERFLOW", draw.one_of("WRAP", "sat", "FAIL"))
    return draw.one_of(("GET", *field), ("SET", *field, content), ("INCRBY", *field, draw.integer()), overflow)


@family.generator(5)
def bitfield(draw):
    near = draw.offset() * 8
    operations = draw.several(lambda: field_operation(draw, near))
    name = "BITFIELD" if draw.chance(0.8) else "BITFIELD_RO"
    saturates = ("OVERFLOW", "sat") in operations
    yield Command(name, draw.key(), *(word for words in operations for word in words), exact_words=saturates)
