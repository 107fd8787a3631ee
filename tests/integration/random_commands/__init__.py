"""Seeded random commands, for comparing Sardine with Redis.

A family of commands is a module here with a `family`, and a line in FAMILIES. See family.py for how to write one.
"""

from . import (
    bitmaps,
    expiry,
    geo,
    hashes,
    hyperloglogs,
    keys,
    lists,
    sets,
    sort,
    sorted_sets,
    streams,
    strings,
    transactions,
)

MODULES = (strings, bitmaps, hashes, lists, sets, sorted_sets, streams, hyperloglogs, geo, sort, keys, expiry)
FAMILIES = [module.family for module in (*MODULES, transactions)]
