"""Seeded random commands, for comparing Sardine with Redis.

A family of commands is a module here with a `family`, and a line in FAMILIES. See family.py for how to write one.
"""

from . import bitmaps, expiry, hashes, keys, lists, sets, sort, sorted_sets, strings, transactions

FAMILIES = [
    module.family for module in (strings, bitmaps, hashes, lists, sets, sorted_sets, sort, keys, expiry, transactions)
]
