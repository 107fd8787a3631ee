import json
import random
import re
from itertools import chain, product

import pytest
from conftest import plain_build
from contents import call_all, write_all
from sockets import wait_until

WORDS = "alpha bravo charlie delta echo foxtrot golf hotel india juliett kilo lima mike november oscar papa".split()
CHINESE_WORDS = [chr(0x4E00 + 7 * i) + chr(0x6000 + 11 * i) for i in range(300)]


def document(rng):
    return json.dumps({"title": " ".join(rng.choices(WORDS, k=8)), "tags": rng.sample(WORDS, 3), "public": True})


def verse(rng):
    """With only a handful of words, the size would depend on which long tokens training happened on."""
    return "，".join("".join(rng.choices(CHINESE_WORDS, k=4)) for _ in range(5))


def article(rng):
    return "\n".join(document(rng) for _ in range(20))


def form_letter(rng):
    return random.Random(rng.randrange(3)).randbytes(900).hex() + document(rng)


def load(server, make, count=8000, as_rows=False):
    """Returns the stored share of the logical bytes, once learning has settled and every value has been read back."""
    rng = random.Random(1)
    values = [make(rng) for _ in range(count)]
    verb, middle = ("HSET", ["body"]) if as_rows else ("SET", [])
    write_all(server, [[verb, f"doc:{i}", *middle, value] for i, value in enumerate(values)])
    wait_until(lambda: server.info()["recode_pending"] == "0")
    for i, value in enumerate(values):
        expected = value if isinstance(value, bytes) else value.encode()
        assert server.call("HGET" if as_rows else "GET", f"doc:{i}", *middle) == expected
    return stored_share(server)


def coding_of(server, pattern):
    lines = [dict(zip(line[::2], line[1::2])) for line in server.call("MEMORY", "PATTERNS")]
    return next(line[b"coding"] for line in lines if line[b"pattern"] == pattern.encode())


def stored_share(server):
    info = server.info()
    return int(info["compression_stored_bytes"]) / int(info["compression_logical_bytes"])


@pytest.mark.parametrize("as_rows", [False, True])
def test_models_follow_the_data_and_go_with_it(start_sardine, as_rows):
    server = start_sardine()
    assert load(server, document, as_rows=as_rows) < 0.2
    drifted = load(server, verse, as_rows=as_rows)
    assert drifted < 1.15 * load(start_sardine(), verse, as_rows=as_rows) < 0.4
    wait_until(lambda: server.info()["models"] == "1")
    server.call("FLUSHALL")
    wait_until(lambda: server.info()["models"] == "0")
    assert server.info()["compression_logical_bytes"] == "0"


@pytest.mark.parametrize("make", [article, form_letter])
def test_long_values_earn_a_model(start_sardine, make):
    server = start_sardine()
    assert load(server, make, count=2000) < 0.7 * load(start_sardine(), make, count=2)
    assert server.info()["models"] != "0"


@pytest.mark.parametrize("size", [100, 3000, 30_000])
def test_incompressible_values_are_left_alone(sardine, size):
    assert 1 < load(sardine, lambda rng: rng.randbytes(size), count=1_000_000 // size) < 1.02
    assert sardine.info()["models"] == "0"


def test_too_little_data_earns_no_model(sardine):
    load(sardine, document, count=50)
    assert sardine.info()["models"] == "0"


@pytest.mark.parametrize("make, count", [(verse, 3000), (lambda rng: "".join(verse(rng) for _ in range(20)), 200)])
@pytest.mark.parametrize("as_rows", [False, True])
def test_compression_can_be_turned_off(start_sardine, make, count, as_rows):
    assert load(start_sardine("--compression", "no"), make, count, as_rows) > 0.95


def test_an_appended_log_is_compressed_once_it_rests(sardine):
    rng = random.Random(1)
    lines = [document(rng) for _ in range(5000)]
    write_all(sardine, [["APPEND", "log", line] for line in lines])
    wait_until(lambda: stored_share(sardine) < 0.3)
    text = "".join(lines).encode()
    assert sardine.call("GETRANGE", "log", 300_000, 320_000) == text[300_000:320_001]
    assert sardine.call("SETRANGE", "log", 8190, "patch") == len(text)
    assert sardine.call("GET", "log") == text[:8190] + b"patch" + text[8195:]


@pytest.mark.parametrize(
    "make_others, rows, most_for_others",
    [
        (lambda rng: {f"item:{rng.getrandbits(20)}": 1 for _ in range(20)}, 2000, 20 * 6),
        (lambda rng: {"thumbnail": rng.randbytes(300)}, 3000, 305),
        (lambda rng: {"other-" + "".join(name): 1 for name in product("ghijkl", repeat=3)}, 1000, 84 * 2 + 132 * 5),
    ],
    ids=["ids", "blob", "wide"],
)
def test_rows_get_columns_whatever_else_they_hold(sardine, make_others, rows, most_for_others):
    rng = random.Random(1)
    hashes = [{**{name: rng.choice(WORDS) for name in WORDS}, **make_others(rng)} for _ in range(rows)]
    write_all(sardine, [["HSET", f"row:{i}", *chain(*fields.items())] for i, fields in enumerate(hashes)])
    wait_until(lambda: sardine.info()["recode_pending"] == "0")
    assert int(sardine.info()["compression_stored_bytes"]) / rows <= len(WORDS) + 1 + most_for_others


def test_names_that_are_data_make_no_columns_and_many_kinds_few_models(sardine):
    rng = random.Random(1)
    write_all(sardine, [["HSET", f"cart:{i}", f"item:{rng.getrandbits(40)}", i] for i in range(20_000)])
    wait_until(lambda: sardine.info()["recode_pending"] == "0")
    assert b"item" not in coding_of(sardine, "cart:*").replace(b"item:<", b"")
    models_before = int(sardine.info()["models"])
    write_all(sardine, [["SET", "".join(rng.choices("abcdefgh", k=9)) + ":1", document(rng)] for _ in range(20_000)])
    wait_until(lambda: sardine.info()["recode_pending"] == "0" and stored_share(sardine) < 0.3)
    wait_until(lambda: int(sardine.info()["models"]) <= models_before + 2)


def order(name, rng):
    return json.dumps({"id": name, "total": rng.randrange(4096), "link": f"https://shop.example/orders/{name}"})


def settle(server):
    wait_until(lambda: server.info()["recode_pending"] == "0")


def write_orders(server, count=3000):
    """Returns strings and rows that repeat their keys, and rows whose fields repeat one another."""
    rng = random.Random(1)
    values = {}
    for _ in range(count):
        name, city = rng.randbytes(12).hex(), "".join(rng.choices("abcdefghij", k=9))
        values[f"order:{name}"] = order(name, rng).encode()
        row = {"id": name, "city": city, "paid": rng.choice("yyyn"), "page": f"/{city}/{name}"}
        values[f"row:{name}"] = [text.encode() for text in chain(*row.items())]
    write_all(server, [["SET", k, v] if isinstance(v, bytes) else ["HSET", k, *v] for k, v in values.items()])
    settle(server)
    return values


def read_back(server, values):
    replies = call_all(server, [["GET" if isinstance(v, bytes) else "HGETALL", k] for k, v in values.items()])
    return dict(zip(values, replies))


def test_repeats_of_the_key_and_of_other_fields_cost_nothing(sardine):
    values = write_orders(sardine)
    assert int(sardine.info()["compression_stored_bytes"]) / 3000 < 3 + 9
    outline = rb'{"id": "<key 0b>", "total": <number 1\db>, "link": "https://shop.example/orders/<repeat 0b>"}'
    assert re.fullmatch(outline, coding_of(sardine, "order:*"))
    assert re.fullmatch(rb"id=<key 0b> city=<random \d+b> paid=<enum> page=/<repeat 0b>/<key 0b>",
                        coding_of(sardine, "row:*"))
    assert read_back(sardine, values) == values


def test_a_value_that_repeats_its_key_survives_a_change_of_key(start_sardine):
    server = start_sardine("--appendonly", "yes", "--enable-debug-command", "yes")
    values = write_orders(server)
    replica = start_sardine("--replicaof", "127.0.0.1", str(server.port), "--enable-debug-command", "yes")
    for i, key in enumerate(list(values)[:600]):
        new = [key[:-1] + "x", f"other:{i}", "", key + "y" * 600][i // 2 % 4]
        values[new] = values[key]
        if i % 3 == 0:
            assert server.call("RENAME", key, new) == b"OK"
            del values[key]
        elif i % 3 == 1:
            assert call_all(server, [["COPY", key, new, "DB", 1], ["DEL", new], ["SELECT", 1], ["MOVE", new, 0],
                                     ["SELECT", 0]])[3] == 1
        else:
            assert server.call("RESTORE", new, 0, server.call("DUMP", key), "REPLACE") == b"OK"
    assert read_back(server, values) == values
    wait_until(lambda: read_back(replica, values) == values)
    assert replica.call("DEBUG", "DIGEST") == server.call("DEBUG", "DIGEST")
    assert server.call("DEBUG", "RELOAD") == b"OK" and read_back(server, values) == values


def test_a_field_keeps_its_value_when_the_one_that_it_repeats_changes(sardine):
    rows = {key: dict(zip(v[::2], v[1::2])) for key, v in write_orders(sardine).items() if key.startswith("row")}
    rng = random.Random(2)
    for key in rng.choices(list(rows)[:300], k=2500):
        row, name = rows[key], rng.choice([b"id", b"city", b"city", b"paid", b"page", b"extra"])
        edit = rng.randrange(8)
        if edit == 0 and len(row) > 1:
            assert sardine.call("HDEL", key, name) == (row.pop(name, None) is not None)
        elif edit == 1:
            sardine.call("HEXPIRE", key, 1000, "FIELDS", 1, name)
        elif edit == 2 and len(row) > 1 and row.pop(name, None) is not None:
            assert sardine.call("HPEXPIREAT", key, 1, "FIELDS", 1, name) == [2]
        else:
            row[name] = rng.choice([b"y", b"", b"abcabcabc", b"/%b/" % row.get(b"city", b""), b"long" * 3000])
            sardine.call("HSET", key, name, row[name], *[name, row[name]] * (edit % 2))
        assert sardine.call("HGETALL", key) == list(chain(*row.items()))
    settle(sardine)
    expected = {key: list(chain(*row.items())) for key, row in rows.items()}
    assert read_back(sardine, expected) == expected


@pytest.mark.parametrize("write", ["RPUSH k {}", "SADD k {}", "ZADD k 1 {}", "HSET k # {}", "XADD k * body {}"])
def test_elements_get_grammars_too(sardine, write):
    rng = random.Random(1)
    words = [{"{}": order(rng.randbytes(8).hex(), rng), "#": i} for i in range(5000)]
    write_all(sardine, [[given.get(word, word) for word in write.split()] for given in words])
    settle(sardine)
    assert int(sardine.info()["compression_stored_bytes"]) / 5000 < 13
    assert b'"total": <number' in coding_of(sardine, "k")


@plain_build
def test_a_thousand_kinds_do_not_crowd_each_other_out(sardine):
    rng = random.Random(1)
    formats = {}
    while len(formats) < 1000:
        kind, *names = ("".join(rng.choices("ghijklmnopqrstuvwxyz", k=12)) for _ in range(13))
        formats[kind] = "".join(f"<{name}>%d</{name}>" for name in names)
    for i in range(200):
        write_all(sardine, [["SET", f"{k}:{i}", text % tuple(rng.randbytes(12))] for k, text in formats.items()])
    settle(sardine)
    # A value has 360 bytes of text and 12 of information, and each kind has too few to pay for much of a model.
    info = sardine.info()
    assert (int(info["compression_stored_bytes"]) + int(info["model_bytes"])) / 200_000 < 60
    assert int(info["compression_stored_bytes"]) / 200_000 < 30


def test_a_value_that_repeats_itself_is_not_left_to_a_grammar(sardine):
    assert load(sardine, lambda rng: " ".join(["".join(rng.choices("abcdefghij", k=8))] * 400), count=2000) < 0.03
