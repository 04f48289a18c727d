"""What a fork, a save, a load and a flush cost a real server, in CPU time, by keys and by bytes."""

import os
import socket
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from .servers import HOST, REPLY_TIMEOUT_S, Server, ServerError, running_server
from .trials import POLL_S, SLOTS

# Keys, and the bytes of each value.
DATASETS = (
    (6000000, 16),
    (2000000, 200),
    (1000000, 16),
    (500000, 200),
    (200000, 1000),
    (10000, 20000),
)
PIPELINE_BYTES = 200000
LONGEST_STEP_S = 300


def wait_until(what: str, holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + LONGEST_STEP_S
    while not holds():
        if time.monotonic() > deadline:
            raise ServerError(f"waited {LONGEST_STEP_S} s for {what}")
        time.sleep(POLL_S)


def fill(server: Server, keys: int, value_bytes: int) -> None:
    batch = max(1, PIPELINE_BYTES // (value_bytes + 40))
    form = b"*3\r\n$3\r\nSET\r\n$12\r\nkey:%08d\r\n$%d\r\n%s\r\n"
    with socket.create_connection((HOST, server.port), REPLY_TIMEOUT_S) as connection:
        with connection.makefile("rb") as replies:
            for first in range(0, keys, batch):
                numbers = range(first, min(keys, first + batch))
                sets = (form % (key, value_bytes, os.urandom(value_bytes)) for key in numbers)
                connection.sendall(b"".join(sets))
                replies.read(len(b"+OK\r\n") * len(numbers))


def main_thread_ms(server: Server) -> float:
    return int(Path(f"/proc/{server.process.pid}/schedstat").read_text().split()[0]) / 1e6


def command_ms(server: Server, command: str) -> float:
    before_ms = main_thread_ms(server)
    server.call(command, LONGEST_STEP_S)
    return main_thread_ms(server) - before_ms


def measure(server: Server, keys: int, value_bytes: int) -> list[float]:
    wait_until("the server to start", server.has_loaded)
    server.call(f"CLUSTER ADDSLOTSRANGE 0 {SLOTS - 1}")
    wait_until("the slots", lambda: "cluster_state:ok" in server.call("CLUSTER INFO"))
    fill(server, keys, value_bytes)
    megabytes = int(server.info()["used_memory"]) / 1e6
    fork_ms = command_ms(server, "BGSAVE")
    wait_until("the save", lambda: server.info()["rdb_bgsave_in_progress"] == "0")
    save_s = sum(float(server.info()[f"used_cpu_{mode}_children"]) for mode in ("sys", "user"))
    server.kill()
    server.start()
    wait_until("the load", server.has_loaded)
    load_ms = main_thread_ms(server)
    return [megabytes, fork_ms, 1000 * save_s, load_ms, command_ms(server, "FLUSHALL SYNC")]


def cost_table(binary: str) -> Iterator[str]:
    yield "| Keys | Value (B) | Memory (MB) | Fork (ms) | Save (ms) | Load (ms) | Flush (ms) |"
    yield "|---|---|---|---|---|---|---|"
    for keys, value_bytes in DATASETS:
        with tempfile.TemporaryDirectory(prefix="cachequake-") as folder:
            with running_server(binary, Path(folder), {}) as server:
                figures = [keys, value_bytes, *measure(server, keys, value_bytes)]
        yield "| " + " | ".join(f"{figure:,.0f}" for figure in figures) + " |"
