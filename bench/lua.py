#!/usr/bin/env python3
"""Server CPU per EVALSHA under redis-benchmark with 50 clients, for Sardine and the installed peers."""

from __future__ import annotations

import argparse
import contextlib
import statistics
import subprocess

from harness import programs
from harness.server import NO_PERSISTENCE, Server

SCRIPTS = {
    "constant": "return 1",
    "limiter": """
        local count = redis.call('incr', KEYS[1])
        if count == 1 then redis.call('expire', KEYS[1], ARGV[1]) end
        return count""",
    "json": """
        local job = cjson.decode(redis.call('get', KEYS[1]) or '{"id":7,"name":"mail","tags":["a","b"],"tries":0}')
        job.tries = job.tries + 1
        return redis.call('set', KEYS[1], cjson.encode(job))""",
    "loop": "local sum = 0 for i = 1, 1000 do sum = sum + i % 7 end return sum",
}


def cpu_ns_per_call(server: Server, script: str, requests: int, pipeline: int) -> float:
    server.call("FLUSHALL")
    name = server.call("SCRIPT", "LOAD", script)
    assert isinstance(name, bytes), name
    load = ["-p", server.port, "-c", 50, "-n", requests, "-P", pipeline, "-r", 10_000]
    command = ["redis-benchmark", "-q", *map(str, load), "evalsha", name.decode(), "1", "key:__rand_int__", "600"]
    start = server.cpu_seconds()
    subprocess.run(command, check=True, capture_output=True)
    return (server.cpu_seconds() - start) * 1e9 / requests


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=40_000)
    parser.add_argument("--rounds", type=int, default=3, help="the servers take turns, and the median is shown")
    args = parser.parse_args()

    with contextlib.ExitStack() as stack:
        contestants = programs.contestants().items()
        servers = {name: stack.enter_context(Server(program, *NO_PERSISTENCE)) for name, program in contestants}
        print(f"{'script':10}{'pipeline':>9}", *(f"{name + ' ns':>12}" for name in servers))
        ratios = []
        for name, script in SCRIPTS.items():
            for pipeline in (1, 16):
                rounds = [
                    [cpu_ns_per_call(server, script, args.requests, pipeline) for server in servers.values()]
                    for _ in range(args.rounds)
                ]
                ours, *theirs = (statistics.median(costs) for costs in zip(*rounds))
                ratios.append(ours / min(theirs))
                costs = (f"{cost:12.0f}" for cost in (ours, *theirs))
                print(f"{name:10}{pipeline:9}", *costs, f"{ratios[-1]:6.2f}x", flush=True)
        print(f"geometric mean: {statistics.geometric_mean(ratios):.2f}x the faster peer")


if __name__ == "__main__":
    main()
