"""What Valkey 9.1 adds to the core types. The keys are these generators' own, so no older command is compared."""

from . import geo
from .family import Command, Family, unordered, whole_scan
from .times import deadline_option

family = Family()


def key(draw, kind):
    return f"{kind if draw.chance(0.97) else 'text'}:{draw.randrange(4)}"


@family.generator(4)
def conditional_writes(draw):
    name, texts = key(draw, "text"), [draw.one_of(1, 1, "", "a", draw.value()) for _ in range(2)]
    options = draw.options("GET", deadline_option(draw))
    yield draw.one_of(
        Command("SET", name, texts[0], exact_words=True),
        Command("SET", name, texts[0], "IFEQ", texts[1], *options, exact_words=True),
        Command("DELIFEQ", name, texts[0]),
    )
    yield Command("GET", name)


@family.generator(4)
def conditional_fields(draw):
    name = key(draw, "hash")
    options = [*draw.options(draw.one_of("NX", "XX"), probability=0.8), *draw.options(draw.one_of("FNX", "FXX"))]
    yield Command("HSETEX", name, *options, "FIELDS", 1, draw.randrange(4), draw.value(), exact_words=True)
    yield Command("DEL", name) if draw.chance(0.2) else Command("HLEN", name)


@family.generator(2)
def scan_without_scores(draw):
    name = key(draw, "scores")
    yield Command("ZADD", name, draw.randrange(9), draw.randrange(400), exact_words=True)
    yield Command("ZSCAN", name, 0, "NOSCORES", "COUNT", 10**6, agree=whole_scan, exact_words=True)


@family.generator(3)
def search_a_polygon(draw):
    def point():
        return draw.uniform(10, 16), draw.uniform(36, 41)

    yield Command("GEOADD", "places", *point(), geo.member(draw), exact_words=True)
    corners = [point() for _ in range(draw.randint(2, 6))]
    polygon = ["BYPOLYGON", len(corners), *(word for corner in corners for word in corner)]
    yield draw.one_of(
        Command("GEOSEARCH", "places", *polygon, agree=unordered, exact_words=True),
        Command("GEOSEARCH", "places", *polygon, "ASC", "WITHDIST", exact_words=True),
        Command("GEOSEARCHSTORE", "found", "places", *polygon, exact_words=True),
    )
