"""One trial: an application reads through the cache while a node flaps, and versions tell which
reads are stale. `scenario` says the same to the simulator."""

import random
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

from ..servers import ServerError
from ..trials import Row
from .callers import Caller
from .clients import CLIENTS, Client, Programs, names_of
from .nodes import FAULTS, Node

RATE_PER_S, KEYS, KEY_PATTERN = 150, 300, "<n>:item"
MIX = {"get": 0.8, "set": 0.15, "delete": 0.05}
LATE_S = 0.15
LONGEST_STALL_S, MOST_TRIES = 0.1, 5
DURATION_S, OUTAGE_S = 45, 5
# When each outage begins. The second mirror of a pair has one that overlaps by a second, and so
# leaves no fresh copy to read.
ONSETS_S = [(4, 18, 32), (8, 22, 36)]

COUNTS = ("operations", "reads", "errors", "late", "misses", "stale_reads")
COLUMNS = ("client", "fault", "servers", *COUNTS)


def outages(client: Client) -> list[tuple[int, int]]:
    """The node and the onset of each."""
    flapping = 2 if client.memcached["mirrors"] == 2 else 1
    return [(node, onset) for node in range(flapping) for onset in ONSETS_S[node]]


def scenario(row: Row) -> dict[str, object]:
    client, servers = CLIENTS[row["client"]], row["servers"].split()
    return {
        "model": "memcached",
        "memcached": client.memcached | {"servers": servers},
        "workload": {
            "rate": f"{RATE_PER_S}/s",
            "clients": 1 if client.is_shared else client.callers(),
            "keys": KEYS,
            "key-pattern": KEY_PATTERN,
            "mix": MIX,
        },
        "faults": {
            f"outage-{node}-{onset}": FAULTS[row["fault"]]
            | {"target": servers[node], "at": f"{onset}s", "for": f"{OUTAGE_S}s"}
            for node, onset in outages(client)
        },
        "slo": {"latency": f"{LATE_S}s"},
        "run": {"duration": f"{DURATION_S}s", "replications": 16},
    }


def key_name(key: int) -> bytes:
    return KEY_PATTERN.replace("<n>", str(key)).encode()


class Application:
    """Its origin holds each key's version, which is also the value."""

    def __init__(self) -> None:
        self.stop = threading.Event()
        self.lock = threading.Lock()
        self.origin = [0] * KEYS
        self.finished = [0] * KEYS  # The newest version whose write has returned.
        self.has_stalled = False
        self.start = time.monotonic()

    def wait_until(self, at_s: float) -> bool:
        """False if the trial is cut short. A late wake-up shows that this machine has stalled."""
        wait_s = self.start + at_s - time.monotonic()
        is_over = self.stop.wait(wait_s)
        self.has_stalled |= wait_s > 0 and time.monotonic() > self.start + at_s + LONGEST_STALL_S
        return not is_over

    def read(self, caller: Caller, key: int, counts: Counter[str]) -> None:
        due = self.finished[key]
        counts.update(("reads", "misses"))
        if (value := caller.get(key_name(key))) is not None:
            counts.update(misses=-1, stale_reads=int(value) < due)

    def write(self, caller: Caller, key: int, deletes: bool) -> None:
        with self.lock:
            self.origin[key] = version = self.origin[key] + 1
        try:
            caller.write(key_name(key), None if deletes else b"%d" % version)
        finally:
            with self.lock:
                self.finished[key] = max(self.finished[key], version)

    def work(self, caller: Caller, rate_per_s: float) -> Counter[str]:
        """One thread's operations. Those that fall due while it is blocked follow at once."""
        counts: Counter[str] = Counter()
        at_s = 0.0
        while (at_s := at_s + random.expovariate(rate_per_s)) < DURATION_S and self.wait_until(at_s):
            key, [kind] = random.randrange(KEYS), random.choices(list(MIX), list(MIX.values()))
            began, misses = time.monotonic(), counts["misses"]
            counts["operations"] += 1
            try:
                if kind == "get":
                    self.read(caller, key, counts)
                else:
                    self.write(caller, key, kind == "delete")
                counts["late"] += time.monotonic() - began > LATE_S
            except OSError:
                counts["errors"] += 1
            if counts["misses"] > misses:
                with suppress(OSError):
                    caller.write(key_name(key), b"%d" % self.origin[key])
        return counts


def try_trial(programs: Programs, name: str, fault: str) -> Row | None:
    """None if the machine stalled, which would count as the cache being slow."""
    client = CLIENTS[name]
    changes = sorted(
        (onset + lag, node, not lag) for node, onset in outages(client) for lag in (0, OUTAGE_S)
    )
    flapping = {node for _, node, _ in changes}
    with ExitStack() as lifetime:
        nodes = [
            Node(programs.memcached, fault if node in flapping else None, lifetime)
            for node in range(2 if len(flapping) == 2 else 3)
        ]
        ports = [node.port for node in nodes]
        new_caller = client.open(programs, ports, lifetime)
        callers = [lifetime.enter_context(closing(new_caller())) for _ in range(client.callers())]
        time.sleep(1)  # Some clients connect in the background.
        for key in range(KEYS):
            callers[key % len(callers)].write(key_name(key), b"0")

        application = Application()
        threads = ThreadPoolExecutor(len(callers))
        lifetime.callback(threads.shutdown)
        lifetime.callback(application.stop.set)
        work = [threads.submit(application.work, each, RATE_PER_S / len(callers)) for each in callers]
        for at_s, node, is_failing in changes:
            application.wait_until(at_s)
            nodes[node].set_failing(is_failing)
        counts = sum((each.result() for each in work), Counter[str]())
    row = {"client": name, "fault": fault, "servers": " ".join(names_of(ports))}
    row |= {count: str(counts[count]) for count in COUNTS}
    return None if application.has_stalled else row


def run_trial(trial: tuple[Programs, str, str]) -> Row:
    for _ in range(MOST_TRIES):
        if row := try_trial(*trial):
            return row
        print(f"Repeating a trial of {trial[1]}, in which this machine stalled", file=sys.stderr)
    raise ServerError("this machine is too busy for trials; lower --side-by-side")
