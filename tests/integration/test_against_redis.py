"""Random commands go to Sardine and to Redis. The replies must agree, and so must all the data at the end.

SARDINE_SEED picks other commands, and SARDINE_COMMANDS says how many each test sends.
"""

import itertools
import os

import pytest
from exact_client import ExactClient, Reply
from random_commands import FAMILIES, hashes, neighbours, newer_redis, newer_valkey, transactions
from random_commands.draw import DATABASES, Draw
from random_commands.family import Command, unordered
from random_commands.times import same_time

SEED = os.environ.get("SARDINE_SEED", "1")
COMMANDS = int(os.environ.get("SARDINE_COMMANDS", 15_000))
QUEUED = Reply("+", b"QUEUED")


def is_valkeys_own(command):
    """A wrong word can happen to make an option that Sardine has and Redis lacks."""
    return command.words[0] == "HSETEX" and any(word in ("nx", "XX") for word in command.words)


def random_commands(draw, families, reference_version):
    generators = [each for family in families for each in family.generators if each.since <= reference_version]
    weights = list(itertools.accumulate(each.weight for each in generators))
    while True:
        for command in draw.choices(generators, cum_weights=weights)[0].make(draw):
            spoilt = draw.spoil(command) if draw.chance(0.04) and not command.exact_words else command
            yield command if is_valkeys_own(spoilt) else spoilt


def independent_commands(draw, families):
    """The words of random commands that may be sent in any batches: none blocks, is queued or changes a setting."""
    left_out = "MULTI CONFIG SELECT BLPOP BRPOP BLMPOP BLMOVE BRPOPLPUSH BZPOPMIN BZPOPMAX BZMPOP".split()
    drawn = (command.words for command in random_commands(draw, families, (7, 2)))
    return (words for words in drawn if words[0] not in left_out and "BLOCK" not in words)


class Comparison:
    def __init__(self, sardine, redis):
        self._clients = (sardine, redis)
        self._queued = []

    def run(self, commands):
        """Returns Redis's replies."""
        ours, theirs = (client.pipeline([command.words for command in commands]) for client in self._clients)
        for command, our_reply, their_reply in zip(commands, ours, theirs):
            self._check(command, our_reply, their_reply)
            if their_reply == QUEUED:
                self._queued.append(command)
            elif command.words[0] == "MULTI" and their_reply.kind == "+":
                self._queued = []
        return theirs

    def _check(self, command, ours, theirs):
        if ours == theirs:
            return
        if command.words[0] == "EXEC" and ours.kind == theirs.kind == "*" and ours.value and theirs.value:
            for queued in zip(self._queued, ours.value, theirs.value, strict=True):
                self._check(*queued)
        elif "-" in (ours.kind, theirs.kind) or QUEUED in (ours, theirs) or not command.agree(ours, theirs):
            pytest.fail(f"{command}\nSardine: {ours!r:.600}\nRedis:   {theirs!r:.600}", pytrace=False)

    def compare_database(self, index, families=()):
        """Returns how many keys it holds."""
        readers = {name.encode(): read for family in (*FAMILIES, *families) for name, read in family.readers.items()}
        listing = self.run([Command("SELECT", index), Command("KEYS", "*", agree=unordered)])[1]
        keys = [key.value for key in listing.value]
        types = self.run([Command("TYPE", key) for key in keys])
        self.run([readers[kind.value](key) for key, kind in zip(keys, types)])
        self.run([Command("PEXPIRETIME", key, agree=same_time("PXAT")) for key in keys])
        return len(keys)


def compare(start_sardine, reference, families, stress, protocol):
    sardine = start_sardine("--stress-store", stress)
    draw = Draw(f"{SEED} {stress} {protocol}")
    commands = itertools.islice(random_commands(draw, families, reference.version), COMMANDS)
    with ExactClient(sardine.port, protocol) as ours, ExactClient(reference.port, protocol) as theirs:
        comparison = Comparison(ours, theirs)
        while batch := list(itertools.islice(commands, draw.randint(1, 300))):
            comparison.run(batch)
        comparison.run([Command("DISCARD")])
        assert sum(comparison.compare_database(index, families) for index in range(DATABASES)) > 0


@pytest.mark.parametrize("protocol", [2, 3])
@pytest.mark.parametrize("stress", ["no", "yes"])
def test_random_commands(start_sardine, reference, stress, protocol):
    compare(start_sardine, reference, FAMILIES, stress, protocol)


@pytest.mark.parametrize("stress, protocol", [("no", 2), ("yes", 3)])
def test_random_commands_with_field_expiry(start_sardine, newer_reference, stress, protocol):
    compare(start_sardine, newer_reference, [hashes.family, transactions.family], stress, protocol)


@pytest.mark.parametrize("stress, protocol", [("no", 2), ("yes", 3)])
def test_random_commands_of_newer_redis(start_sardine, newer_reference, stress, protocol):
    compare(start_sardine, newer_reference, [newer_redis.family], stress, protocol)


@pytest.mark.parametrize("stress, protocol", [("no", 2), ("yes", 3)])
def test_random_commands_on_neighbours(start_sardine, newer_reference, stress, protocol):
    compare(start_sardine, newer_reference, [neighbours.family], stress, protocol)


def test_random_commands_of_newer_valkey(start_sardine, start_peer):
    valkey = start_peer("valkey")
    valkey.version = (9, 1)
    compare(start_sardine, valkey, [newer_valkey.family], "no", 2)
