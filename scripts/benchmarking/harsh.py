"""Inputs that defeat a shortcut, or cost much by their nature. They have no targets."""

from collections.abc import Iterator

from .inputs import FAILOVERS, GOSSIP, MIRRORED, YEAR
from .measure import Bench, Figure

STEADY = "workload={rate: 10000/s, keys: 100000, clients: 10}", "run={precision: 10%}"
EJECTIONS = "memcached.client=pymemcache", "faults.crash={kind: crash, target: node, every: 30d, for: 5min}"
OVERLAPS = "faults.stall.every=1min", "faults.host-loss.every=20min", "faults.host-loss.for=2min"
ZONES = "network.zones=3", "faults.zone={kind: blackhole, target: zone, every: 2y, for: 30min}"
NEW_IDS = "faults.host-loss.returns=new-identity", "redis.rejoin-after=1min"
BUSY_BUS = "redis.shards=500", "redis.cluster-node-timeout=3s", "run.duration=10s"
MASS_FAILURE = "redis.shards=500", "network.zones=3", "faults.outage.target=zone", "run.replications=1"
SHORT_TIMEOUT = "redis.cluster-node-timeout=1s"

# What, the command, the scenario, and its settings.
CASES = [
    ("memcached to ±10%: 5% loss", "run", MIRRORED, (*STEADY, "network.loss=5%")),
    ("memcached to ±10%: leases", "run", MIRRORED, (*STEADY, "memcached.leases=yes")),
    ("memcached to ±10%: Zipf 1.2", "run", MIRRORED, (*STEADY, "workload.popularity={zipf: 1.2}")),
    ("memcached to ±10%: pymemcache, monthly crashes", "run", MIRRORED, (*STEADY, *EJECTIONS)),
    ("Redis to ±5%: 5% loss", "run", YEAR, ("network.loss=5%",)),
    ("Redis to ±5%: 20% loss", "run", YEAR, ("network.loss=20%",)),
    ("Redis to ±5%: a 1 s timeout, faults that mostly overlap", "run", YEAR, (*OVERLAPS, SHORT_TIMEOUT)),
    ("Redis to ±5%: a 1 s timeout, 100 nodes", "run", YEAR, (SHORT_TIMEOUT, "redis.shards=50")),
    ("Redis to ±10%: nodes return with new IDs", "run", YEAR, (*NEW_IDS, "run.precision=10%")),
    ("Redis: 10 s of 1,000 nodes at a 3 s timeout", "run", GOSSIP, BUSY_BUS),
    ("Redis: one zone of 1,000 nodes crashes", "run", FAILOVERS, MASS_FAILURE),
    ("`tune`: zone outages", "tune", YEAR, (*ZONES, "tune.max-false-failovers=3/y")),
    ("`tune`: crashes of 12 hours, 50 GB a shard", "tune", YEAR, ("faults.host-loss.for=12h", "redis.dataset=50GB")),
]


def harsh(bench: Bench) -> Iterator[Figure]:
    for what, command, scenario, settings in CASES:
        cost = bench.study(scenario, *settings, command=command, jobs=2)
        yield Figure(f"{what} ({cost.peak_mb:,.0f} MB)", cost.cpu_s, " CPU s")
