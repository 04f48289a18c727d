"""A failover as real client libraries go through it, side by side on one cluster.

Each library runs in a *probe*: a program that takes the nodes' addresses as its last arguments,
and prints "ready". For each key on its input it starts a GET without waiting for earlier ones, and
when that ends it prints the key and "ok" or "failed". All timing is done here.
"""

import ctypes
import os
import random
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import IO

from .servers import HOST, Server, ServerError
from .trials import FAULT_SIGNALS, POLL_S, Row, Setup, Trial

FAULTS = [*FAULT_SIGNALS, "blackhole"]
RATE_PER_S = 30  # Some libraries spend milliseconds on each refresh, and refresh on each error.
LATE_S = 1  # The default slo.latency.
TROUBLED_S = 0.25  # A probe cannot see retries, so a request this slow is taken to have met one.
LULL_S = 2  # At this rate, the simulator ends an outage after so long without trouble.
CLONE_NEWNET = 0x40000000


@dataclass(frozen=True)
class Library:
    client: str  # The value of redis.client that is meant to behave like it.
    command: str


@dataclass(frozen=True)
class Timing:
    run_in_s: float  # Probes start at random in this span, so that their timers have any phase.
    window_s: float


@dataclass
class Request:
    began: float
    ended: float = float("inf")
    succeeded: bool = False


def outage_of(fault_time: float, bad: list[float], troubled: list[float]) -> float:
    """From the starts of requests. Slow ones far from any bad one are this machine's own stalls."""
    if not bad:
        return 0
    near = [began for began in troubled if min(bad) - LATE_S <= began <= max(bad) + LATE_S]
    return max(near) - (fault_time if min(near) < fault_time + LULL_S else min(near))


class Probe:
    """Sends Poisson requests from when the library is ready until it is stopped."""

    def __init__(self, library: Library, process: "subprocess.Popen[bytes]", log: IO[bytes]):
        self.library = library
        self.process = process
        self.log = log
        self.requests: dict[bytes, Request] = {}
        self.has_served = False
        self.stopped = threading.Event()

    def listen(self) -> None:
        assert self.process.stdout
        for line in self.process.stdout:
            key, _, outcome = line.strip().partition(b" ")
            if key == b"ready":
                threading.Thread(target=self.send, daemon=True).start()
            elif request := self.requests.get(key):
                request.ended, request.succeeded = time.time(), outcome == b"ok"
                self.has_served |= request.succeeded

    def send(self) -> None:
        assert self.process.stdin
        due = time.time()
        while not self.stopped.wait((due := due + random.expovariate(RATE_PER_S)) - time.time()):
            key = b"key:%d" % random.getrandbits(60)
            self.requests[key] = Request(time.time())
            try:
                self.process.stdin.write(key + b"\n")
            except (OSError, ValueError):
                return  # check_running tells why.

    def check_running(self) -> None:
        if self.process.poll() is not None:
            self.log.seek(0)
            said = self.log.read().decode(errors="replace").strip()[-300:]
            raise ServerError(f"the probe for {self.library.client} exited: {said}")

    def is_serving(self) -> bool:
        self.check_running()
        return self.has_served

    def summarise(self, fault_time: float, window_s: float) -> Row:
        """A request that is still waiting has failed."""
        self.check_running()
        sent = [r for r in list(self.requests.values()) if 0 <= r.began - fault_time < window_s]

        def worse_than(limit_s: float) -> list[float]:
            return [r.began for r in sent if not r.succeeded or r.ended - r.began > limit_s]

        outage_s = outage_of(fault_time, worse_than(LATE_S), worse_than(TROUBLED_S))
        return {
            "client": self.library.client,
            "rate_per_s": str(RATE_PER_S),
            "window_s": f"{window_s:g}",
            "client_outage_ms": f"{1000 * outage_s:.0f}" if outage_s else "",
            "error_rate": f"{len(worse_than(window_s + 1)) / len(sent):.4f}",
            "unavailability": f"{len(worse_than(LATE_S)) / len(sent):.4f}",
        }


@contextmanager
def running_probe(library: Library, servers: list[Server]) -> Iterator[Probe]:
    command = [*shlex.split(library.command), *(f"{HOST}:{server.port}" for server in servers)]
    pipe = subprocess.PIPE
    with tempfile.TemporaryFile() as log, subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=log, bufsize=0, start_new_session=True
    ) as process:
        probe = Probe(library, process, log)
        listener = threading.Thread(target=probe.listen)
        listener.start()
        try:
            yield probe
        finally:
            probe.stopped.set()
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            listener.join()


def run_tool(*command: str) -> None:
    subprocess.run(command, capture_output=True, check=True, text=True, timeout=60)


def enter_private_network() -> None:
    """Moves this thread, and all that it starts, to a new loopback that it may filter."""
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNET):
        raise OSError(
            f"cannot make a network namespace ({os.strerror(ctypes.get_errno())}); "
            "run this under `unshare --map-root-user`"
        )
    run_tool("ip", "link", "set", "lo", "up")


class ClientTrial(Trial):
    def __init__(
        self,
        libraries: list[Library],
        timing: Timing,
        binary: str,
        setup: Setup,
        stop: threading.Event,
    ) -> None:
        super().__init__(binary, setup, 0, stop)
        self.libraries = libraries
        self.timing = timing
        self.summaries: list[Row] = []

    def rows(self) -> list[Row]:
        enter_private_network()
        row = self.run()
        return [row | summary for summary in self.summaries]

    def strike(self, victim: Server) -> None:
        """A silent host is a frozen process, which sends nothing, behind ports that drop all."""
        if self.setup.fault != "blackhole":
            super().strike(victim)
            return
        ports = f"{{ {victim.port}, {victim.bus_port} }}"
        rules = f"type filter hook input priority 0; tcp dport {ports} drop; tcp sport {ports} drop"
        run_tool("nft", f"table ip trial {{ chain input {{ {rules}; }}; }}")
        victim.process.send_signal(signal.SIGSTOP)

    def fail_primary(self) -> Row:
        with ExitStack() as started:
            probes, began = [], time.time()
            starts_s = sorted(random.uniform(0, self.timing.run_in_s) for _ in self.libraries)
            for start_s, library in zip(starts_s, random.sample(self.libraries, len(starts_s))):
                self.sleep(max(0, began + start_s - time.time()))
                probes.append(started.enter_context(running_probe(library, self.servers)))
            self.wait_until("the probes", lambda: all(map(Probe.is_serving, probes)))
            self.sleep(max(1, began + self.timing.run_in_s + 1 - time.time()))
            row = super().fail_primary()
            while (left_s := self.fault_time + self.timing.window_s + TROUBLED_S - time.time()) > 0:
                self.sleep(min(left_s, POLL_S))  # In steps, so that any lag is seen.
            self.summaries = [p.summarise(self.fault_time, self.timing.window_s) for p in probes]
        return {
            "promoted_ms": row["promoted_ms"],
            "host_lag_max_ms": f"{1000 * self.worst_lag_s:.0f}",
        }
