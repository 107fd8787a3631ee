"""sardine load, on tables that could be misread, and its options for what is in the target already."""

import gzip
import json

import pytest
from contents import write_all
from load_tools import load, rows_in
from transfer_tools import all_contents

FRUIT = {b"device:1": {b"id": b"1", b"name": b"fig"}, b"device:2": {b"id": b"2", b"name": "poiré".encode()}}
TEXT = "id,name\n1,fig\n2,poiré\n"
OBJECTS = [{"id": 1, "name": "fig"}, {"id": 2, "name": "poiré"}]


def gzipped(text):
    """The time is fixed because the bytes are part of a test's id, on which pytest's workers must agree."""
    return gzip.compress(text.encode(), mtime=0)


@pytest.mark.parametrize(
    "text, name, options",
    [
        (TEXT.replace("\n", "\n--,----\n", 1), "dashes.csv", []),
        (",id,name\n0,1,fig\n7,2,poiré\n", "pandas.csv", []),
        ('"","id","name"\n"1",1,"fig"\n"2",2,"poiré"\n', "r.csv", []),
        (gzipped(TEXT), "rows.csv.gz", []),
        (gzipped(TEXT[:9]) + gzipped(TEXT[9:]), "joined.csv.gz", []),
        (json.dumps(OBJECTS, indent=2) + "\n", "array.json", []),
        ("\ufeff" + json.dumps(OBJECTS, ensure_ascii=False), "array.txt", ["--format", "json"]),
        (gzipped("\n".join(map(json.dumps, OBJECTS))), "rows.jsonl.gz", []),
        (TEXT.replace(",", "\t").encode("utf-16"), "unicode.txt", ["--encoding", "utf-16"]),
        (("\ufeff" + TEXT).encode("utf-16-le"), "marked.txt", ["--encoding", "UTF-16LE"]),
        (TEXT.replace(",", ";").encode("cp1252"), "western.csv", ["--encoding", "windows-1252"]),
        (TEXT + "Total,\n", "totals.csv", ["--totals", "skip"]),
        (TEXT + "\nid,price\n1,9.99\n", "first.csv", ["--table", "1"]),
        ("id,price\n1,9.99\n\nFruit\n" + TEXT, "second.csv", ["--table", "2"]),
        ('id,name,note\n1,fig,NA\n2,poiré,\n', "nulls.csv", ["--null", "NA", "--null", ""]),
    ],
)
def test_other_ways_to_save_a_table(sardine, table, text, name, options):
    load(table(text, name), sardine, *options)
    assert rows_in(sardine) == FRUIT


STRAY = 'id\tname\n1\t"tall\n2\tplain\n3\t12"\n'
COPIED = "id\tname\n1\t\\N\n2\tup\\ndown \\\\ \\t\n3\tas in\\\nMySQL\\\t\\\\N\n"


@pytest.mark.parametrize(
    "text, cause, option, names",
    [
        (STRAY, "line 2: quotes join", "--dialect plain", ['"tall', "plain", '12"']),
        (STRAY, "to line 4", "--dialect quoted", ["tall\n2\tplain\n3\t12"]),
        ('id\tname\n1\t"Big" Al\n', "line 2: text follows", "--dialect plain", ['"Big" Al']),
        (COPIED, "line 2: a backslash", "--dialect escaped", [None, "up\ndown \\ \t", "as in\nMySQL\t\\N"]),
        ("id|name\n1|C:\\new\n", "line 2: a backslash", "--dialect plain", ["C:\\new"]),
        ('id,name\n1,\\N\n2,"\\N"\n', "line 2: \\N", "--null '\\N'", [None, "\\N"]),
        ("id,name,n\n1,fig,1\nTotal,,1\n", "line 3: this looks like a row of totals", "--totals keep", ["fig", ""]),
        ("id,name,n\n1,fig,1\nSubtotal,,1\n2,a,1\n", "line 3", "--totals skip", ["fig", "a"]),
        ("id,name,n\n1,fig,1\nYhteensä,,1\n,,\n", "line 3", "--totals skip", ["fig"]),
        ("id,name,n\n1,fig,1\n,Total:,1\n", "line 3", "--totals skip", ["fig"]),
        ("id,name\nfig,1\nTOTAL,1\n", "line 3", "--totals skip", ["1"]),
        ("id,name\n1,fig\n\nid,price\n1,9\n", "line 4: another table", "--table 1", ["fig"]),
        ("id,name\n1,fig\nid,price\n1,9\n", "line 3: another table", "--table 1", ["fig"]),
        ("id,name\n1,fig\n,\nsku,price\n", "line 4: another table", "--table all", ["fig", "price"]),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_option_that_settles_it(sardine, table, text, cause, option, names):
    said = load(table(text), sardine, status=1)
    assert cause in said and option in said and sardine.call("DBSIZE") == 0
    load(table(text), sardine, *option.replace("'", "").split())
    stored = [row.get(b"name") for _, row in sorted(rows_in(sardine).items())]
    assert stored == [None if name is None else name.encode() for name in names]


@pytest.mark.parametrize(
    "text",
    [
        "id,name\n1,a\n2,b\nx9,c\n",
        "id,name\nmean,1\nsum,2\nmax,3\n",
        "id\tname\n1\tC:\\Users\\new\n2\t-\n3\t\"a\\nb\"\n",
        'id,name\n1,"a\nb,c"\n\n2,C:\\new\n3,Total\n',
        "id,name\n-,-\nid,b\nc,id\n",
    ],
)
def test_rows_that_only_resemble_those_are_loaded(sardine, table, text):
    assert "3 rows in" in load(table(text), sardine)


@pytest.mark.parametrize(
    "text, name, options, message",
    [
        (b"PK\x03\x04\x14\0\x06\0", "rows.xlsx", [], "is a workbook"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "rows.csv", [], "is a workbook"),
        (gzipped(TEXT)[:-6], "rows.csv.gz", [], "damaged or cut short"),
        (TEXT.encode("cp1252"), "rows.csv", [], "line 3: it is not UTF-8 text, or has a zero byte. Name its encoding"),
        (TEXT, "rows.csv", ["--encoding", "ascii"], "line 3: it is not ascii text"),
        (TEXT.encode("utf-16")[:-1], "rows.csv", ["--encoding", "utf-16"], "line 3: it is not utf-16 text"),
        (TEXT, "rows.csv", ["--encoding", "klingon"], "no encoding klingon"),
        (TEXT, "rows.csv", ["--table", "2"], "no later table"),
        (",id\nMazda,1\n", "rows.csv", [], "column 1 has a value, but no name"),
        ('[{"id": 1},\n{"id": 2}', "rows.json", [], "line 2: the array is never closed"),
        ('[{"id": 1}\n{"id": 2}]', "rows.json", [], "line 2: a comma is missing"),
        ('[{"id": 1},\n2]', "rows.json", [], "line 2: each element must be one JSON object"),
        ('[{"id": 1}]\n[{"id": 2}]', "rows.json", [], "line 2: something follows"),
        ('[{"id": 1}]', "rows.json", ["--null", ""], "not for JSON"),
    ],
)
def test_what_cannot_be_read_is_named(sardine, table, text, name, options, message):
    assert message in load(table(text, name), sardine, *options, status=1)
    assert sardine.call("DBSIZE") == 0


def test_a_long_array_on_one_line(sardine, table):
    objects = [{"id": i, "text": 'brace } quote " slash \\' * (i % 9), "more": {"a": [{}]}} for i in range(20_000)]
    load(table(json.dumps(objects).encode("utf-16"), "rows.json"), sardine, "--encoding", "utf-16")
    assert sardine.call("DBSIZE") == 20_000
    assert sardine.call("HGET", "device:17", "text") == objects[17]["text"].encode()
    assert "0 rows" in load(table(" [\n] ", "rows.json"), sardine)


def numbered(ids):
    return "id,name\n" + "".join(f"{i},name {i}\n" for i in ids)


@pytest.mark.parametrize("name, layout", [("sardine", "default"), ("debian", "default"), ("debian", "segment:100")])
def test_pruning(start_peer, start_gateway, table, name, layout):
    target, options = start_peer(name), ["--layout", layout]
    load(table(numbered(range(3000))), target, *options)
    reader = target if name == "sardine" else start_gateway(target, *options)
    others = [("HSET", "device:1:5", "a", 1), ("HSET", "user:1", "a", 1)]
    write_all(reader, others + [("SET", "device:count", 1)] * (layout == "default"))
    before = reader.call("DBSIZE")
    options.append("--prune")

    assert "has 3 cells" in load(table(numbered(range(2900)) + "1,2,3\n"), target, *options, status=1)
    assert "1501 of the 3000" in load(table(numbered(range(1499))), target, *options, status=1)
    assert "3000 of the 3000" in load(table(numbered(range(5000, 9000))), target, *options, "--dry-run", status=1)
    assert "would be removed, since their rows have left the table: 1000" in load(
        table(numbered(range(2000))), target, *options, "--dry-run"
    )
    assert reader.call("DBSIZE") == before
    assert "left the table: 1500" in load(table(numbered(range(0, 3000, 2))), target, *options)
    assert (reader.call("DBSIZE"), reader.call("EXISTS", "device:1", "device:2")) == (before - 1500, 1)
    load(table(numbered([])), target, *options, "--force")
    assert reader.call("DBSIZE") == before - 3000


@pytest.mark.parametrize("name", ["sardine", "debian"])
def test_a_dry_run_writes_nothing(start_peer, table, name):
    target = start_peer(name)
    said = load(table(TEXT + "1,\x1b[2J\n"), target, "--dry-run", "--prune")
    assert '"device:2"\n  "id": "2"\n  "name": "poiré"\n' in said and "\x1b" not in said
    assert "3 rows would be loaded" in said and "1 repeated key" in said
    assert "line 9002" in load(table(numbered(range(9000)) + "oops\n"), target, "--dry-run", status=1)
    assert target.info()["rdb_changes_since_last_save"] == "0"


def test_into_a_cluster_of_sardines(start_cluster, table):
    cluster = start_cluster("sardine")
    load(table(numbered(range(500))), cluster.primaries[1], "--ttl", "1000")
    load(table(numbered(range(400))), cluster.primaries[0], "--prune")
    stored = all_contents(cluster)
    assert len(stored) == 400 and stored[0, b"device:7"] == (b"hash", -1, {b"id": (b"7", -1), b"name": (b"name 7", -1)})
