"""Ten times the input should cost at most about ten times the time and the memory."""

import json
from collections.abc import Callable, Iterator

from .inputs import FAILOVERS, MIRRORED, RANDOM_ROUND_TRIP, REQUESTS, TRACE, YEAR, write_pings, write_trace
from .measure import Bench, Cost, Figure

MOST_GROWTH = 13
CRASHES = "faults.crash={{kind: crash, target: node, every: {}s, for: 2s}}"

# Each takes the factor, 1 or 10.
Job = Callable[[int], Cost]


def sweep(points: int) -> str:
    return f"sweep.network.rtt={json.dumps([f'{100 + point}us' for point in range(points)])}"


def memcached_jobs(bench: Bench) -> dict[str, Job]:
    def run(*settings: str) -> Cost:
        return bench.study(MIRRORED, RANDOM_ROUND_TRIP, "run.duration=5s", *settings)

    def replay(factor: int) -> Cost:
        path = bench.scratch / "trace.csv"
        write_trace(path, 10 * factor, 100_000)
        return bench.study(TRACE, f"workload.trace={json.dumps(str(path))}", f"run.duration={10 * factor}s")

    return {
        "64 nodes on ketama": lambda factor: run(f"memcached.nodes={64 * factor}", "memcached.placement=ketama"),
        "1 million skewed keys": lambda factor: run(f"workload.keys={factor}e6", "workload.popularity={zipf: 0.99}"),
        "100 clients": lambda factor: run(f"workload.clients={100 * factor}", "memcached.client=libmemcached"),
        "100,000 requests a second": lambda factor: run(f"workload.rate={factor}e5/s"),
        "a crash of each node every 20 s": lambda factor: run(CRASHES.format(20 / factor)),
        "a trace of 1 million rows": replay,
    }


def redis_jobs(bench: Bench) -> dict[str, Job]:
    def serve(*settings: str) -> Cost:
        return bench.study(REQUESTS, RANDOM_ROUND_TRIP, "run.duration=4s", *settings, exact=True)

    def live(factor: int) -> Cost:
        stalls, crashes = f"faults.stall.every={60 / factor}min", f"faults.host-loss.every={10 / factor}d"
        return bench.study(YEAR, stalls, crashes, "run={duration: 30d, replications: 10}")

    return {
        "1 million skewed keys": lambda factor: serve(f"workload.keys={factor}e6", "workload.popularity={zipf: 0.99}"),
        "100 clients": lambda factor: serve(f"workload.clients={100 * factor}"),
        "1 million requests a second": lambda factor: serve(f"workload.rate={factor}e6/s"),
        "hourly stalls for a month": live,
        "100 sweep points": lambda factor: bench.study(FAILOVERS, sweep(100 * factor), "run.replications=20"),
    }


def command_jobs(bench: Bench) -> dict[str, Job]:
    def init(factor: int) -> Cost:
        path = bench.scratch / "ping.txt"
        write_pings(path, 100_000 * factor)
        return bench.command("init", "--rtt", path)

    def report(factor: int) -> Cost:
        bench.study(FAILOVERS, sweep(100 * factor), "run.replications=20")
        return bench.report()

    def merge(factor: int) -> Cost:
        shards = [bench.scratch / f"shard-{factor}-{number}.db" for number in range(10 * factor)]
        for number, path in enumerate(shards, 1):
            replications = f"--set=run.replications={200 * len(shards)}"
            bench.command("run", FAILOVERS, replications, f"--shard={number}/{len(shards)}", f"--db={path}")
        return bench.command("merge", bench.scratch / f"merged-{factor}.db", *shards, "--no-plot")

    return {"`init` from 100,000 pings": init, "`report` on 100 points": report, "`merge` of 10 shards": merge}


def growth(bench: Bench) -> Iterator[Figure]:
    groups = {"memcached, ": memcached_jobs, "Redis, ": redis_jobs, "": command_jobs}
    for lead, jobs in groups.items():
        for what, job in jobs(bench).items():
            small, large = job(1), job(10)
            costs = f"{small.cpu_s:.2f} to {large.cpu_s:.2f} CPU s, {small.peak_mb:.0f} to {large.peak_mb:.0f} MB"
            worse = max(large.cpu_s / small.cpu_s, large.peak_mb / small.peak_mb)
            yield Figure(f"Ten times: {lead}{what}: {costs}", worse, "×", at_most=MOST_GROWTH)
