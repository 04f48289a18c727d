"""Sends Poisson requests through redis-py, for clients.py, in whichever Python has that library.

Arguments: host, port, requests a second, seconds. Prints the library's version once connected,
and at the end a JSON list of [Unix start, seconds taken, met an error, failed] for each request.
"""

import importlib
import json
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

# The preset's values, which are the library's defaults only from version 8.
RETRIES = 10
TIMEOUT_S = 5
MOST_THREADS = 500

redis = importlib.import_module("redis")
current = threading.local()


def connect(host: str, port: int) -> Any:
    client = redis.RedisCluster(
        host,
        port,
        retry=redis.retry.Retry(redis.backoff.NoBackoff(), RETRIES),
        socket_timeout=TIMEOUT_S,
        socket_connect_timeout=TIMEOUT_S,
    )
    attempt = client._execute_command  # Nothing public tells of an error that a retry mended.

    def watched_attempt(*arguments: Any, **options: Any) -> Any:
        try:
            return attempt(*arguments, **options)
        except redis.RedisError:
            current.troubled = True
            raise

    client._execute_command = watched_attempt
    return client


def request(client: Any, began: float) -> tuple[float, float, bool, bool]:
    current.troubled = failed = False
    try:
        client.get(f"key:{random.getrandbits(32)}")
    except (redis.RedisError, redis.RedisClusterException):
        failed = True
    return began, time.time() - began, current.troubled or failed, failed


def main(host: str, port: str, rate_per_s: str, window_s: str) -> None:
    client = connect(host, int(port))
    print(redis.__version__, flush=True)
    due, requests = time.time(), []
    end = due + float(window_s)
    with ThreadPoolExecutor(MOST_THREADS) as pool:
        while (due := due + random.expovariate(float(rate_per_s))) < end:
            time.sleep(max(0, due - time.time()))
            requests.append(pool.submit(request, client, due))
    json.dump([each.result() for each in requests], sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
