"""One trial: build a fresh cluster, take a primary away, and time its replacement from the logs."""

import csv
import itertools
import random
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from .servers import HOST, Server, ServerError, Settings, running_server

SLOTS = 16384
POLL_S = 0.2
FAULT_SIGNALS = {"crash": signal.SIGKILL, "pause": signal.SIGSTOP}

Row = dict[str, str]


class Cancelled(Exception):
    """The run is over, so the trial gave up."""


@dataclass(frozen=True)
class Setup:
    shards: int
    replicas: int
    node_timeout_ms: int
    fault: str


class Trial:
    """Every wait has a deadline, and ends at once when `stop` is set."""

    def __init__(self, binary: str, setup: Setup, idle_s: float, stop: threading.Event) -> None:
        self.binary = binary
        self.idle_s = idle_s
        self.setup = setup
        self.stop = stop
        self.timeout_s = setup.node_timeout_ms / 1000
        self.servers: list[Server] = []
        self.worst_lag_s = 0.0
        self.fault_time = 0.0

    def run(self) -> Row:
        with tempfile.TemporaryDirectory(prefix="cachequake-") as folder, ExitStack() as started:
            count = self.setup.shards * (1 + self.setup.replicas)
            settings = self.server_settings() | {"cluster-node-timeout": self.setup.node_timeout_ms}
            for _ in range(count):
                self.sleep(random.uniform(0, 2 / count))  # Gives each its own timer phase.
                server = running_server(self.binary, Path(folder), settings)
                self.servers.append(started.enter_context(server))
            self.form_cluster()
            self.settle()
            setup = {name: str(value) for name, value in asdict(self.setup).items()}
            row = {"server": self.version()} | setup | self.fail_primary()
        if row["server"].startswith("valkey") and "first_pfail_ms" in row:
            row["first_pfail_ms"] = ""  # Its primaries do not log PFAIL, so the first is unknown.
        return row

    def rows(self) -> list[Row]:
        return [self.run()]

    def strike(self, victim: Server) -> None:
        victim.process.send_signal(FAULT_SIGNALS[self.setup.fault])

    def server_settings(self) -> Settings:
        return {}

    def sleep(self, duration_s: float) -> None:
        due = time.monotonic() + duration_s
        if self.stop.wait(duration_s):
            raise Cancelled
        self.worst_lag_s = max(self.worst_lag_s, time.monotonic() - due)

    def wait_until(self, what: str, holds: Callable[[], bool]) -> None:
        limit_s = 30 + 12 * self.timeout_s  # Room for two lost elections.
        deadline = time.monotonic() + limit_s
        while not holds():
            if time.monotonic() > deadline:
                raise ServerError(f"waited {limit_s:.0f} s for {what}")
            self.sleep(POLL_S)

    def version(self) -> str:
        fields = self.servers[0].info()
        product = "valkey" if "valkey_version" in fields else "redis"
        return f"{product}-{fields[f'{product}_version']}"

    def form_cluster(self) -> None:
        shards = self.setup.shards
        primaries, replicas = self.servers[:shards], self.servers[shards:]
        self.wait_until("the servers to start", lambda: all(map(Server.is_listening, self.servers)))
        for index, primary in enumerate(primaries):
            first, end = SLOTS * index // shards, SLOTS * (index + 1) // shards
            primary.call(f"CLUSTER ADDSLOTSRANGE {first} {end - 1}")
            primary.call(f"CLUSTER SET-CONFIG-EPOCH {index + 1}")
        for one, other in itertools.combinations(self.servers, 2):
            one.call(f"CLUSTER MEET {HOST} {other.port} {other.bus_port}")
        self.wait_until("the nodes to meet", partial(self.is_healthy, replicas=0))
        for replica, primary in zip(replicas, itertools.cycle(primaries)):
            replica.call(f"CLUSTER REPLICATE {primary.call('CLUSTER MYID')}")
        self.wait_until("all to learn the roles", partial(self.is_healthy, len(replicas)))
        self.wait_until(
            "the replicas to sync",
            lambda: all(
                "link_status:up" in replica.call("INFO replication") for replica in replicas
            ),
        )
        for primary in primaries:
            primary.call("PUBLISH offset advance")  # Valkey delays a replica whose offset is 0.

    def is_healthy(self, replicas: int) -> bool:
        views = [server.call("CLUSTER NODES") for server in self.servers]
        return all(
            view.count(" connected") == len(self.servers)
            and view.count("slave") == replicas
            and "handshake" not in view
            and "fail" not in view
            for view in views
        ) and all("cluster_state:ok" in server.call("CLUSTER INFO") for server in self.servers)

    def settle(self) -> None:
        """Lets the pings lose the rhythm of the start, then waits for a random moment."""
        self.sleep(max(self.idle_s, 2 * self.timeout_s))
        self.wait_until(
            "a healthy cluster", partial(self.is_healthy, self.setup.shards * self.setup.replicas)
        )
        for server in self.servers:
            server.call("CONFIG SET loglevel debug")  # PFAIL is logged at no other level.
        self.sleep(random.uniform(0, max(2, self.timeout_s / 2)))

    def fail_primary(self) -> Row:
        victim = random.choice(
            [s for s in self.servers if "role:master" in s.call("INFO replication")]
        )
        name = victim.call("CLUSTER MYID")
        self.worst_lag_s = 0
        self.strike(victim)
        self.fault_time = time.time()

        def first_ms(phrase: str) -> str:
            times = [at for server in self.servers for at in server.logged_at(phrase)]
            later = [at - self.fault_time for at in times if at >= self.fault_time]
            return f"{1000 * min(later):.0f}" if later else ""

        self.wait_until("a promotion", lambda: bool(first_ms("Failover election won")))
        return {
            "first_pfail_ms": first_ms(f"NODE {name} possibly failing"),
            "fail_ms": first_ms(f"Marking node {name}"),
            "promoted_ms": first_ms("Failover election won"),
            "host_lag_max_ms": f"{1000 * self.worst_lag_s:.0f}",
        }


def gather(
    new_trial: Callable[[Setup, threading.Event], Trial],
    setups: list[Setup],
    clusters: int,
    path: Path,
) -> None:
    """Runs a trial of each setup, `clusters` at a time, saving each row as soon as it is known."""
    stop = threading.Event()
    with ThreadPoolExecutor(clusters) as pool, path.open("w", newline="", buffering=1) as file:
        try:
            writer = csv.writer(file, lineterminator="\n")
            trials = [pool.submit(new_trial(setup, stop).rows) for setup in setups]
            for done, trial in enumerate(as_completed(trials), 1):
                rows = trial.result()
                if done == 1:
                    writer.writerow(rows[0].keys())
                for row in rows:
                    writer.writerow(row.values())
                    words = " ".join(row.values())
                    print(f"trial {done} of {len(setups)}: {words}", file=sys.stderr)
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
