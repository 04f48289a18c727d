"""Trials of what a restarted primary keeps, and of a full sync against its buffer limit."""

import random
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .servers import HOST, REPLY_TIMEOUT_S, Server, ServerError, Settings
from .trials import Row, Trial

TAG = "{b}"  # Its slot, 3300, is the first shard's in a cluster of up to 4.
BURST_S = 0.02

SAVE_AFTER_S = 4
PERSISTENCE: dict[str, Settings] = {
    "no-persistence": {"save": ""},
    "snapshots": {"save": f"{SAVE_AFTER_S} 1"},
    "append-only": {"save": "", "appendonly": "yes"},
}
SMALL_WRITES_PER_S = 500
WRITE_FOR_S = 10
DOWN_FOR_S = 1

BUFFER_LIMITS = {
    "hard-10mb": "replica 10mb 0 0",
    "hard-20mb": "replica 20mb 0 0",
    "hard-48mb": "replica 48mb 0 0",
    "soft-10mb-2s": "replica 0 10mb 2",
}
LARGE_WRITES_PER_S = 100
LARGE_WRITE_BYTES = 50000
SLOW_KEYS = 200
SYNC_S = 6
SYNC_WINDOW_S = 16
OVERFLOW_PHRASE = "output buffer limits"


class Writer:
    """SETs at a steady rate, on a thread of its own, until the server dies or the block ends."""

    def __init__(self, server: Server, rate_per_s: int, key: Callable[[int], str], size: int):
        self.acknowledged = 0
        self.server, self.rate_per_s, self.key, self.value = server, rate_per_s, key, "v" * size
        self.done = threading.Event()

    def write(self) -> None:
        began = time.monotonic()
        with socket.create_connection((HOST, self.server.port), REPLY_TIMEOUT_S) as connection:
            with connection.makefile("rb") as replies:
                while not self.done.wait(BURST_S):
                    while self.acknowledged < (time.monotonic() - began) * self.rate_per_s:
                        command = f"SET {TAG}{self.key(self.acknowledged)} {self.value}\r\n"
                        try:
                            connection.sendall(command.encode())
                            if not replies.readline().startswith(b"+OK"):
                                return
                        except OSError:
                            return
                        self.acknowledged += 1

    @contextmanager
    def running(self) -> Iterator["Writer"]:
        thread = threading.Thread(target=self.write)
        thread.start()
        try:
            yield self
        finally:
            self.done.set()
            thread.join()


class ShardTrial(Trial):
    """A trial on the first shard, whose every write names a key with TAG."""

    def shard(self) -> tuple[Server, Server]:
        return self.servers[0], self.servers[self.setup.shards]


class RestartTrial(ShardTrial):
    """Kills a primary that takes writes, and restarts it before any node suspects it."""

    def server_settings(self) -> Settings:
        return PERSISTENCE[self.setup.fault]

    def fail_primary(self) -> Row:
        primary, replica = self.shard()
        # The first write sets the phase of the snapshots, so the crash must come at any other.
        phase_s = random.uniform(0, SAVE_AFTER_S + 1) if self.setup.fault == "snapshots" else 0
        with Writer(primary, SMALL_WRITES_PER_S, str, 1).running() as writer:
            self.sleep(WRITE_FOR_S + phase_s)
            primary.kill()
        self.sleep(DOWN_FOR_S)
        primary.start()
        self.wait_until("the restart", primary.has_loaded)
        self.wait_until("a resync", lambda: primary.info()["connected_slaves"] == "1")
        self.wait_until("the replica", lambda: replica.info()["master_link_status"] == "up")
        kept, copied = int(primary.call("DBSIZE")), int(replica.call("DBSIZE"))
        return {
            "lost_writes": str(max(writer.acknowledged - kept, 0)),
            "lost_by_replica": str(max(writer.acknowledged - copied, 0)),
            "full_syncs": primary.info()["sync_full"],
        }


class OverflowTrial(ShardTrial):
    """Freezes a replica until it is dropped, and restarts it empty. Its sync is slowed to SYNC_S.
    Later the primary dies, and the shard recovers only if that sync has finished."""

    def server_settings(self) -> Settings:
        return {"client-output-buffer-limit": BUFFER_LIMITS[self.setup.fault]}

    def fail_primary(self) -> Row:
        primary, replica = self.shard()
        for key in range(SLOW_KEYS):
            primary.call(f"SET {TAG}{key} v")
        primary.call(f"CONFIG SET rdb-key-save-delay {SYNC_S * 10**6 // SLOW_KEYS}")
        with Writer(primary, LARGE_WRITES_PER_S, lambda _: "0", LARGE_WRITE_BYTES).running():
            self.sleep(1 + random.random())
            replica.process.send_signal(signal.SIGSTOP)
            frozen_at = time.time()
            self.wait_until("an overflow", lambda: bool(primary.logged_at(OVERFLOW_PHRASE)))
            replica.kill()
            replica.snapshot.unlink(missing_ok=True)
            replica.start()
            self.sleep(SYNC_WINDOW_S)
            primary.kill()
        dropped_at, *cuts = primary.logged_at(OVERFLOW_PHRASE)
        forks = [at for at in primary.logged_at("Starting BGSAVE for SYNC") if at > dropped_at]
        if not forks:
            raise ServerError("the replica asked for no full sync")
        self.wait_until("FAIL", lambda: "master,fail " in replica.call("CLUSTER NODES"))
        self.sleep(3)  # An election takes a second.
        return {
            "frozen_cut_ms": f"{1000 * (dropped_at - frozen_at):.0f}",
            "sync_cut_ms": f"{1000 * (cuts[0] - forks[0]):.0f}" if cuts else "",
            "unrecovered": str(int(replica.info()["role"] != "master")),
        }
