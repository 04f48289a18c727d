"""Trials of a primary under real sentinels: how long a failover takes, and what writes it loses."""

import random
import signal
import socket
import tempfile
import threading
import time
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from .clients import enter_private_network, run_tool
from .servers import HOST, REPLY_TIMEOUT_S, Server, reserved_port, running_server
from .trials import FAULT_SIGNALS, POLL_S, Row, Setup, Trial

FAILOVER_TIMEOUT_MS = 10000
# In the last, every sentinel has stalled for long enough to enter TILT just before a crash.
FAILURES = (*FAULT_SIGNALS, "tilt")
STALL_S = 3
WINDOW_S = 60  # Beyond the timeout: room for TILT and a lost election.

LOSSES = ("partition", "partition-guarded", "manual-failover", "empty-restart")
PRIMARY_HOST = "127.0.0.2"
WRITES_PER_S = 100
WRITE_FIRST_S = 3
CUT_S = 12
DOWN_S = 1
MAX_LAG_S = 3


class SentinelTrial(Trial):
    """The setup's node timeout is down-after-milliseconds, and the quorum is a majority."""

    primary_host = HOST

    def __init__(
        self, sentinel_count: int, binary: str, setup: Setup, idle_s: float, stop: threading.Event
    ) -> None:
        super().__init__(binary, setup, idle_s, stop)
        self.sentinel_count = sentinel_count
        self.sentinels: list[Server] = []

    def run(self) -> Row:
        with tempfile.TemporaryDirectory(prefix="cachequake-") as folder, ExitStack() as started:
            self.start_servers(Path(folder), started)
            self.sentinels = [
                self.start_sentinel(Path(folder), started) for _ in range(self.sentinel_count)
            ]
            self.wait_until("the sentinels to meet", self.have_met)
            self.sleep(self.idle_s + random.uniform(0, 10))
            self.worst_lag_s = 0
            row = {name: str(value) for name, value in asdict(self.setup).items()}
            row = {"server": self.version()} | row | {"sentinels": str(self.sentinel_count)}
            row |= self.fail_primary()
        return row | {"host_lag_max_ms": f"{1000 * self.worst_lag_s:.0f}"}

    def start_servers(self, folder: Path, started: ExitStack) -> None:
        for _ in range(1 + self.setup.replicas):
            self.sleep(random.uniform(0, 1))  # Gives each its own timer phase.
            host = HOST if self.servers else self.primary_host
            settings = {"bind": host, "bind-source-addr": host, "protected-mode": "no"}
            chosen = self.server_settings() | settings | {"cluster-enabled": "no"}
            server = started.enter_context(running_server(self.binary, folder, chosen))
            server.host = host
            self.wait_until("a server to start", server.is_listening)
            if self.servers:
                server.call(f"REPLICAOF {self.primary_host} {self.servers[0].port}")
            self.servers.append(server)
        self.wait_until("the replicas to sync", lambda: self.follow(self.servers[0]))

    def start_sentinel(self, folder: Path, started: ExitStack) -> Server:
        self.sleep(random.uniform(0, 2))
        port = started.enter_context(reserved_port())
        quorum = self.sentinel_count // 2 + 1
        path = folder / f"{port}.conf"
        path.write_text(
            f"bind {HOST}\nport {port}\ndir {folder}\n"
            f"sentinel monitor trial {self.primary_host} {self.servers[0].port} {quorum}\n"
            f"sentinel down-after-milliseconds trial {self.setup.node_timeout_ms}\n"
            f"sentinel failover-timeout trial {FAILOVER_TIMEOUT_MS}\n"
        )
        sentinel = Server([self.binary, str(path), "--sentinel"], port, 0, folder)
        started.callback(sentinel.kill)
        return sentinel

    def have_met(self) -> bool:
        wanted = f"slaves={self.setup.replicas},sentinels={self.sentinel_count}"
        return all(s.is_listening() and wanted in s.call("INFO sentinel") for s in self.sentinels)

    def follow(self, primary: Server) -> bool:
        """Whether every other server replicates this one, and has its data."""
        reports = [server.info() for server in self.servers if server is not primary]
        return all(
            report.get("master_port") == str(primary.port) and report["master_link_status"] == "up"
            for report in reports
        )

    def first_times_ms(self, logs: list[Server], phrase: str) -> list[float]:
        """When each log that has the phrase since the fault first had it."""
        later = [[at for at in log.logged_at(phrase) if at >= self.fault_time] for log in logs]
        return [1000 * (times[0] - self.fault_time) for times in later if times]

    def have_switched(self) -> bool:
        return len(self.first_times_ms(self.sentinels, "+switch-master")) == len(self.sentinels)

    def fail_primary(self) -> Row:
        if self.setup.fault == "tilt":
            for number in (signal.SIGSTOP, signal.SIGCONT):
                for sentinel in self.sentinels:
                    sentinel.process.send_signal(number)
                self.sleep(STALL_S)
        self.servers[0].process.send_signal(FAULT_SIGNALS.get(self.setup.fault, signal.SIGKILL))
        self.fault_time = time.time()
        deadline = self.fault_time + WINDOW_S + self.timeout_s
        while not self.have_switched() and time.time() < deadline:
            self.sleep(POLL_S)
        times = {
            "sdown_ms": sorted(self.first_times_ms(self.sentinels, "+sdown master"))[:1],
            "odown_ms": sorted(self.first_times_ms(self.sentinels, "+odown"))[:1],
            "promoted_ms": sorted(self.first_times_ms(self.servers, "MASTER MODE enabled"))[:1],
            "all_switched_ms": sorted(self.first_times_ms(self.sentinels, "+switch-master"))[-1:],
        }
        row = {name: f"{found[0]:.0f}" if found else "" for name, found in times.items()}
        return row | {"unrecovered": str(int(not self.have_switched()))}


class SentinelLossTrial(SentinelTrial):
    """A client on the primary's own address counts up, until the server closes its connection. So
    in a partition it is cut off together with the primary."""

    primary_host = PRIMARY_HOST
    acknowledged = 0

    def run(self) -> Row:
        enter_private_network()
        return super().run()

    def server_settings(self) -> dict[str, object]:
        guarded = self.setup.fault == "partition-guarded"
        return {"min-replicas-to-write": int(guarded), "min-replicas-max-lag": MAX_LAG_S}

    def write(self, connection: socket.socket) -> None:
        began, sent = time.monotonic(), 0
        with connection, connection.makefile("rb") as replies:
            while not self.stop.wait(max(0, began + sent / WRITES_PER_S - time.monotonic())):
                try:
                    connection.sendall(b"INCR writes\r\n")
                    reply = replies.readline()
                except OSError:
                    return
                if not reply:
                    return
                sent += 1
                self.acknowledged += reply.startswith(b":")

    def disturb(self) -> None:
        primary = self.servers[0]
        if self.setup.fault == "manual-failover":
            self.sentinels[0].call("SENTINEL FAILOVER trial")
        elif self.setup.fault == "empty-restart":
            primary.kill()
            self.sleep(DOWN_S)
            primary.start()
            self.wait_until("the restart", primary.is_listening)
        else:
            cuts = [(PRIMARY_HOST, HOST), (HOST, PRIMARY_HOST)]
            rules = "; ".join(f"ip saddr {one} ip daddr {other} drop" for one, other in cuts)
            chain = f"chain input {{ type filter hook input priority 0; {rules}; }}"
            run_tool("nft", f"table ip trial {{ {chain}; }}")
            self.sleep(CUT_S)
            run_tool("nft", "delete table ip trial")

    def fail_primary(self) -> Row:
        address = (PRIMARY_HOST, self.servers[0].port)
        connection = socket.create_connection(address, REPLY_TIMEOUT_S, (PRIMARY_HOST, 0))
        writer = threading.Thread(target=self.write, args=(connection,))
        writer.start()
        self.sleep(WRITE_FIRST_S)
        self.disturb()
        self.wait_until("the old primary to drop its client", lambda: not writer.is_alive())
        self.wait_until("one primary", lambda: any(map(self.follow, self.servers)))
        count = "EVAL_RO \"return redis.call('GET', KEYS[1]) or '0'\" 1 writes"
        kept = min(int(server.call(count)) for server in self.servers)
        return {"lost_writes": str(self.acknowledged - kept)}
