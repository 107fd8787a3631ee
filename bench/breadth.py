#!/usr/bin/env python3
"""Server CPU for a request, for every family of commands on small and large values, worst ratio to a peer first."""

from __future__ import annotations

import argparse
import math
import socket
import threading
import time
from collections.abc import Callable
from random import Random

from harness import programs
from harness.rarer_scenes import RARER_SCENES
from harness.scenes import SCENES, Scene
from harness.server import NO_PERSISTENCE, Server, array

Clock = Callable[[Server], float]
END = b"the-end-of-this-pipeline"


def cpu_seconds_for(server: Server, requests: bytes, clock: Clock) -> float:
    """Streams the requests on a connection of their own, and drains the replies unread."""
    with socket.create_connection(("127.0.0.1", server.port), timeout=300) as link:
        start, tail = clock(server), b""
        sender = threading.Thread(target=link.sendall, args=(requests + array(["ECHO", END]),))
        sender.start()
        while not tail.endswith(END + b"\r\n"):
            if not (received := link.recv(1 << 20)):
                raise SystemExit("the server closed the connection")
            tail = tail[-64:] + received[-64:]
        sender.join()
    while True:  # Work that was put off counts too.
        before, spent = server.cpu_seconds(), clock(server) - start
        time.sleep(0.05)
        if server.cpu_seconds() - before < 0.005:
            return spent


def time_scene(scene: Scene, commands: list[str], rounds: int, clock: Clock) -> dict[str, list[float]]:
    """For each case, each server's least nanoseconds a request. They are infinite if it refused any."""
    rng = Random(1)
    load = b"".join(map(array, scene.load(rng)))
    work = [b"".join(array(case.request(i, rng)) for i in range(case.times)) for case in scene.cases]
    best = {case.name: [math.inf] * len(commands) for case in scene.cases}
    for _ in range(rounds):
        for index, command in enumerate(commands):
            with Server(command, *NO_PERSISTENCE) as server:
                cpu_seconds_for(server, load, clock)
                server.settle()
                for case, requests in zip(scene.cases, work):
                    errors = server.info()["total_error_replies"]
                    ns = cpu_seconds_for(server, requests, clock) * 1e9 / case.times
                    if "error" in case.name or server.info()["total_error_replies"] == errors:
                        best[case.name][index] = min(best[case.name][index], ns)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server", action="append", metavar="NAME=COMMAND", help="in place of the usual servers")
    parser.add_argument("--rarer", action="store_true", help="time the rarer commands in place of the common ones")
    parser.add_argument("--only", action="append", choices=list(SCENES))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--command-thread", action="store_true", help="count the main thread alone")
    args = parser.parse_args()
    servers = dict(server.split("=", 1) for server in args.server) if args.server else programs.contestants()
    scenes = RARER_SCENES if args.rarer else SCENES
    clock = Server.command_thread_seconds if args.command_thread else Server.cpu_seconds

    costs: dict[str, list[float]] = {}
    for name in args.only or scenes:
        costs |= time_scene(scenes[name], list(servers.values()), args.rounds, clock)
    if refused := [name for name, (ours, *peers) in costs.items() if math.inf in (ours, min(peers))]:
        print("Refused by Sardine or by every peer:", *refused, sep="\n  ")
    ratios = {name: ours / min(peers) for name, (ours, *peers) in costs.items() if name not in refused}
    print(f"{'':50}{'ratio':>7}", *(f"{name + ' ns':>12}" for name in servers))
    for name in sorted(ratios, key=ratios.__getitem__, reverse=True):
        print(f"{name:50.49}{ratios[name]:7.2f}", *(f"{ns:12.0f}" for ns in costs[name]))
    mean = math.exp(sum(map(math.log, ratios.values())) / len(ratios))
    slower = sum(ratio > 1 for ratio in ratios.values())
    print(f"geometric mean {mean:.2f}, worst {max(ratios.values()):.2f}, {slower} of {len(ratios)} slower than a peer")


if __name__ == "__main__":
    main()
