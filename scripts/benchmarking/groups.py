"""The benchmarks and their targets."""

import csv
import json
from collections.abc import Callable, Iterator

from .growth import growth
from .harsh import harsh
from .inputs import FAILOVERS, GOSSIP, MIRRORED, RANDOM_ROUND_TRIP, REQUESTS, TRACE, YEAR, write_trace
from .measure import ROOT, Bench, Cost, Figure, cost_of
from .selection import selection
from .users import users


def queue(bench: Bench) -> Iterator[Figure]:
    targets = {100: 2, 10_000: 2.5, 1_000_000: 2}
    output = cost_of(bench.build / "benchmarks/queue_bench").output
    for workload, pending, *rates in csv.reader(output.splitlines()):
        ours, heap = (float(rate) / 1e6 for rate in rates)
        what = f"Queue, {workload}, {int(pending):,} pending: {ours:.1f} million events/s against the heap's {heap:.1f}"
        yield Figure(what, ours / heap, "×", at_least=targets.get(int(pending)))


def memcached(bench: Bench) -> Iterator[Figure]:
    curve = bench.study("scenarios/mirror-law.yaml", "run.precision=1%")
    yield Figure("Mirror law, seven points to ±1%", curve.cpu_s, " CPU s", at_most=2)
    yield Figure("Mirror law, memory", curve.peak_mb, " MB", at_most=100)
    rate_per_s, duration_s, replications = 100_000, 25, 4
    size = [f"workload.rate={rate_per_s}/s", f"run.duration={duration_s}s", f"run.replications={replications}"]
    for round_trip, setting, target in ("fixed", "network.rtt=200us", 10), ("random", RANDOM_ROUND_TRIP, 5):
        cost = bench.study(MIRRORED, *size, setting, exact=True)
        speed = rate_per_s * duration_s * replications / 1e6 / cost.cpu_s
        what = f"Mirrored operations, `--exact`, {round_trip} round trip"
        yield Figure(what, speed, " million/s", at_least=target)
        yield Figure(f"{what}, memory", cost.peak_mb, " MB", at_most=100)


def redis(bench: Bench) -> Iterator[Figure]:
    # A large cluster gossips in waves half a timeout apart, so durations are whole waves.
    for nodes, duration_s, target in (6, 600_000, 300_000), (100, 6000, 3000), (1000, 150, 30), (2000, 60, 5):
        start, cost = (
            bench.study(GOSSIP, f"redis.shards={nodes // 2}", f"run.duration={1 + extra_s}s", exact=True)
            for extra_s in (0, duration_s)
        )
        what = f"Redis Cluster, `--exact`, {nodes:,} nodes"
        yield Figure(f"{what}, against real time", duration_s / (cost.cpu_s - start.cpu_s), "×", at_least=target)
        if nodes >= 1000:
            yield Figure(f"{what}, memory", cost.peak_mb, " MB", at_most=1000)
    yield Figure("1,000 failovers of 6 nodes", bench.study(FAILOVERS).cpu_s, " CPU s", at_most=0.3)


def requests(bench: Bench) -> Iterator[Figure]:
    short, long = (bench.study(REQUESTS, f"run.duration={duration_s}s", exact=True) for duration_s in (2, 20))
    what = "Redis Cluster, `--exact`, 6 nodes"
    yield Figure(f"{what}, requests", 20 / long.cpu_s, " million/CPU s", at_least=10)
    yield Figure(f"{what}, memory for ten times as long", long.peak_mb / short.peak_mb, "×", at_most=1.1)


def trace(bench: Bench) -> Iterator[Figure]:
    seconds, rate_per_s, path = 100, 100_000, bench.scratch / "trace.csv"
    write_trace(path, seconds, rate_per_s)
    settings = f"workload.trace={json.dumps(str(path))}", f"run.duration={seconds}s"
    speed = bench.facts(TRACE, *settings).get("trace_requests", 0) / 1e6 / bench.study(TRACE, *settings).cpu_s
    yield Figure("A trace read and replayed on mirrored memcached", speed, " million/s", at_least=5)


def scale(bench: Bench) -> Iterator[Figure]:
    size = ["workload.keys=10000000", "memcached.nodes=64", "workload.rate=1000000/s", "run.duration=20s"]
    size.append("run.replications=2")
    for what, settings in ("", size), (", with expiry", [*size, "memcached.ttl=1h"]):
        cost = bench.study(MIRRORED, *settings, exact=True, jobs=None)
        yield Figure(f"10 million keys on 2 × 64 nodes, `--exact`{what}, memory", cost.peak_mb, " MB", at_most=1000)
    forced = bench.study(MIRRORED, *size, "memcached.ttl=1h", exact=True, jobs=2)
    yield Figure("The same with `--jobs 2`, where the default takes one", forced.peak_mb, " MB")
    one, two = (bench.study(FAILOVERS, "run.replications=40000", jobs=jobs) for jobs in (1, 2))
    yield Figure("Two cores against one, by the wall clock", one.wall_s / two.wall_s, "×", at_least=1.8)


def cost_of_precision(cost: Cost, metric: str) -> float:
    """The CPU time multiplied by the square of the interval's width."""
    estimate = next(each for each in json.loads(cost.output)["estimates"] if each["metric"] == metric)
    return float(cost.cpu_s * (estimate["ci_high"] - estimate["ci_low"]) ** 2)


def tune(bench: Bench) -> Iterator[Figure]:
    yield Figure("`tune`, 6 nodes", bench.study(YEAR, command="tune").cpu_s, " CPU s", at_most=2)
    yield Figure("`tune`, 100 nodes", bench.study(YEAR, "redis.shards=50", command="tune").cpu_s, " CPU s", at_most=60)
    quick = bench.study(YEAR, "run.precision=0.1%", "run.max-batches=200")
    exact = bench.study(YEAR, "run={duration: 2d, replications: 32}", exact=True)
    gain = cost_of_precision(exact, "downtime_s_per_year") / cost_of_precision(quick, "downtime_s_per_year")
    yield Figure("Yearly downtime, default mode against `--exact`, in variance × CPU time", gain, "×", at_least=1000)


def rare_faults(bench: Bench) -> Iterator[Figure]:
    """Whole answers, with the default metrics and precision."""
    targets_s = {"one-zone": 1, "four-faults": 3, "small-pool": 3, "pods": 15, "sixty-nodes": 30, "always-one-down": 60}
    targets_s["weekly-rollout"] = 15
    for name, target_s in targets_s.items():
        cost = bench.study(f"benchmarks/scenarios/{name}.yaml")
        yield Figure(f"Rare faults, `{name}`", cost.cpu_s, " CPU s", at_most=target_s)


def large_tune(bench: Bench) -> Iterator[Figure]:
    cost = bench.study(YEAR, "redis.shards=500", "run.precision=20%", command="tune", jobs=2)
    yield Figure("`tune`, 1,000 nodes to ±20%, on two cores", cost.wall_s, " s", at_most=60)


def designs(bench: Bench) -> Iterator[Figure]:
    for name in ("tune-layout", "tune-client", "tune-machines"):
        cost = bench.study(f"scenarios/{name}.yaml", command="tune", jobs=2)
        yield Figure(f"`tune`, the example `{name}`, on two cores", cost.wall_s, " s", at_most=30)


def examples(bench: Bench) -> Iterator[Figure]:
    """Each shipped scenario through each command, figures included. The slowest of each is given."""
    slowest: dict[str, tuple[float, str]] = {}
    for path in sorted((ROOT / "scenarios").glob("*.yaml")):
        model = "memcached" if "model: memcached" in path.read_text() else "Redis"
        bench.database.unlink(missing_ok=True)
        costs = {
            "`check`": bench.command("check", path),
            f"`run`, {model}": bench.command("run", path, f"--db={bench.database}", "--jobs=2"),
            "`plot`": bench.command("plot", bench.database),
            "`report`": bench.report(),
        }
        for what, cost in costs.items():
            slowest[what] = max(slowest.get(what, (0, "")), (cost.wall_s, path.stem))
    targets_s = {"`run`, memcached": 10, "`report`": 2}
    for what, (wall_s, name) in sorted(slowest.items()):
        yield Figure(f"The slowest example on two cores, {what}: `{name}`", wall_s, " s", at_most=targets_s.get(what))


QUICK_GROUPS = queue, memcached, redis, requests, trace, scale, tune, rare_faults
GROUPS: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    group.__name__: group for group in (*QUICK_GROUPS, growth, examples, harsh, designs, selection, large_tune, users)
}
