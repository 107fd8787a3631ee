"""Stock redis-cli and redis-py, as a Cluster's users run them."""

import itertools
import subprocess
import threading

from redis.cluster import RedisCluster


def manage(*arguments, tool="redis-cli"):
    """Runs redis-cli --cluster, which must succeed, and returns what it printed."""
    command = [tool, "--cluster", *map(str, arguments), "--cluster-yes"]
    result = subprocess.run(command, input="yes\n", capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr
    return result.stdout


class Load:
    """Writes and reads through redis-py's cluster client for as long as it is entered, and then checks every write."""

    COUNTERS = 500

    def __init__(self, port):
        self._client = RedisCluster("127.0.0.1", port)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run)
        self.written = 0
        self.errors = []

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._thread.join()

    def _run(self):
        for step in itertools.count():
            if self._stopping.wait(0.001):
                return
            try:
                self._client.set(f"order:{step}", f"for customer {step}")
                assert self._client.incr(f"count:{step % self.COUNTERS}") == step // self.COUNTERS + 1
                assert self._client.get(f"order:{step // 2}") == b"for customer %d" % (step // 2)
                self.written = step + 1
            except Exception as error:
                self.errors.append(repr(error))
                return

    def check(self, port):
        assert self.errors == [] and self.written > self.COUNTERS
        pipeline = RedisCluster("127.0.0.1", port).pipeline()
        for step in range(self.written):
            pipeline.get(f"order:{step}")
        assert pipeline.execute() == [b"for customer %d" % step for step in range(self.written)]
