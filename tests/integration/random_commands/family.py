"""How a family describes its commands, and when two replies to one count as the same."""

import operator
from typing import Callable, NamedTuple


class Command:
    """`agree(ours, theirs)` compares replies that are not errors. `exact_words` keeps the command from being spoilt."""

    def __init__(self, *words, agree=operator.eq, exact_words=False):
        self.words = words
        self.agree = agree
        self.exact_words = exact_words

    def __repr__(self):
        return " ".join(f"{word!r:.100}" for word in self.words)


class Generator(NamedTuple):
    make: Callable
    weight: float
    since: tuple


class Family:
    """`readers` maps a name that TYPE gives to a function from a key to the Command that returns its whole value."""

    def __init__(self, **readers):
        self.readers = readers
        self.generators = []

    def generator(self, weight, since=()):
        """Registers a function that takes a Draw and yields Commands. `since` is the oldest Redis to compare with."""

        def register(make):
            self.generators.append(Generator(make, weight, since))
            return make

        return register


def unordered(ours, theirs, group=1):
    """The same elements in any order. With a `group` of 2 they are pairs."""

    def groups(reply):
        return sorted(repr(reply.value[at : at + group]) for at in range(0, len(reply.value), group))

    return ours.kind == theirs.kind and groups(ours) == groups(theirs)


def whole_scan(ours, theirs, group=1):
    """For a scan whose COUNT is large enough to finish in one call."""
    return ours.value[0] == theirs.value[0] and unordered(ours.value[1], theirs.value[1], group)


def both_or_neither(ours, theirs):
    """For a reply that the server picks at random."""
    return ours.kind == theirs.kind and (ours.value is None) == (theirs.value is None)
