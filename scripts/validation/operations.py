"""Trials of planned work: a rolling restart, and nodes that come back at new addresses."""

import itertools
import random
import signal
import time
from functools import partial

from .servers import Server, ServerError, Settings
from .trials import Row, Trial

# How each step stops a primary.
ROLLOUTS = ("sigterm", "handover", "sigterm-failover")
MOVES = ("one-moves", "all-move")
DOWN_FOR_TIMEOUTS = 3
PROBE_S = 1
MOVE_WINDOW_TIMEOUTS = 6


def is_replica(server: Server) -> bool:
    return server.info()["role"] != "master"


def is_ok(server: Server) -> bool:
    return "cluster_state:ok" in server.call("CLUSTER INFO")


def is_synced(server: Server) -> bool:
    if not server.has_loaded() or not is_ok(server):
        return False
    return server.info().get("master_link_status", "up") == "up"


class RolloutTrial(Trial):
    """Restarts each node in turn, replicas first, for long enough that a primary is replaced.
    Downtime is read from the logs: the share of the primaries that are gone or refuse requests."""

    def server_settings(self) -> Settings:
        fails_over = self.setup.fault == "sigterm-failover"
        return {"shutdown-on-sigterm": "failover"} if fails_over else {}

    def fail_primary(self) -> Row:
        shards = self.setup.shards
        self.fault_time = time.time()
        for server in self.servers[shards:]:
            self.restart(server)
        for index, server in enumerate(self.servers[:shards]):
            if self.setup.fault == "handover":
                self.servers[shards + index].call("CLUSTER FAILOVER")
                self.wait_until("a handover", partial(is_replica, server))
            self.restart(server)
        ended = time.time()
        return {
            "rollout_ms": f"{1000 * (ended - self.fault_time):.0f}",
            "failovers": str(sum(len(s.logged_at("Failover election won")) for s in self.servers)),
            "downtime_s": f"{sum(map(self.unserved_s, range(shards))) / shards:.3f}",
        }

    def restart(self, server: Server) -> None:
        server.process.send_signal(signal.SIGTERM)
        server.process.wait(self.timeout_s + 30)
        self.sleep(DOWN_FOR_TIMEOUTS * self.timeout_s)
        server.start()
        self.sleep(random.uniform(0, PROBE_S))
        for _ in range(60):
            if is_synced(server):
                return
            self.sleep(PROBE_S)
        raise ServerError("a restarted node did not sync")

    def unserved_s(self, shard: int) -> float:
        """The first primary serves until it exits or is replaced, and then its replica does."""
        first, second = self.servers[shard], self.servers[self.setup.shards + shard]
        promoted = min(second.logged_at("Failover election won"), default=time.time())
        gone = min(promoted, *first.logged_at("is now ready to exit"))
        before_s = refusing_s(first, self.fault_time, gone)
        return before_s + promoted - gone + refusing_s(second, promoted, time.time())


def refusing_s(server: Server, start: float, end: float) -> float:
    """How much of a span the server spent in the cluster state `fail`."""
    mended = server.logged_at("Cluster state changed: ok")
    return sum(
        max(0, min([end, *(at for at in mended if at >= failed)]) - max(start, failed))
        for failed in server.logged_at("Cluster state changed: fail")
    )


class MoveTrial(Trial):
    """Kills one primary or all nodes, and starts them again at other loopback addresses."""

    def fail_primary(self) -> Row:
        movers = self.servers if self.setup.fault == "all-move" else self.servers[:1]
        for server in movers:
            server.kill()
        self.sleep(DOWN_FOR_TIMEOUTS * self.timeout_s)
        for server, number in zip(movers, itertools.count(2)):
            server.move_to(f"127.0.0.{number}")
            server.start()
        self.wait_until("the restart", lambda: all(map(Server.has_loaded, movers)))
        self.sleep(MOVE_WINDOW_TIMEOUTS * self.timeout_s)
        replicas = self.setup.shards * self.setup.replicas
        return {
            "moved": str(len(movers)),
            "unrecovered": str(int(not self.is_healthy(replicas))),
            "failovers": str(sum(len(s.logged_at("Failover election won")) for s in self.servers)),
        }
