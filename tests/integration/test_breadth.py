"""Every command is timed by bench/breadth.py, or is listed as exempt."""

from random import Random

from harness.rarer_scenes import RARER_SCENES, UNTIMED
from harness.scenes import SCENES

LONGEST_ROUND_OF_TURNS = 6


def test_every_command_is_timed_or_exempt(sardine):
    commands = {name.decode() for name in sardine.call("COMMAND", "LIST") if b"|" not in name}
    cases = [case for scene in (*SCENES.values(), *RARER_SCENES.values()) for case in scene.cases]
    timed = {case.request(i, Random(0))[0].lower() for case in cases for i in range(LONGEST_ROUND_OF_TURNS)}
    assert commands - timed == set(UNTIMED)
