"""A probe (see clients.py) for redis-py, with a thread for each request that is waiting."""

import importlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

MOST_THREADS = 5000

redis = importlib.import_module("redis")


def get(client: Any, key: str) -> None:
    outcome = "ok"
    try:
        client.get(key)
    except (redis.RedisError, redis.exceptions.RedisClusterException):
        outcome = "failed"
    os.write(sys.stdout.fileno(), f"{key} {outcome}\n".encode())


def main(addresses: list[str]) -> None:
    pairs = (address.split(":") for address in addresses)
    nodes = [redis.cluster.ClusterNode(host, int(port)) for host, port in pairs]
    client = redis.RedisCluster(startup_nodes=nodes)
    print("ready", flush=True)
    with ThreadPoolExecutor(MOST_THREADS) as pool:
        for line in sys.stdin:
            pool.submit(get, client, line.strip())


if __name__ == "__main__":
    main(sys.argv[1:])
