"""Thirty scenarios as different users would write them, through each command."""

import json
import statistics
import subprocess
from collections.abc import Iterator

from .measure import ROOT, Bench, Figure

LIMIT_S = 30
LARGE = {"cluster-three-hundred", "memcached-mcrouter"}  # Over 100 nodes, so they have no target.


def users(bench: Bench) -> Iterator[Figure]:
    """A run that is stopped at the limit, or refused, counts as missed."""
    runs_s: list[float] = []
    slowest: dict[str, tuple[float, str]] = {}
    for path in sorted((ROOT / "benchmarks/scenarios/users").glob("*.yaml")):
        target_s = None if path.stem in LARGE else LIMIT_S
        try:
            run = bench.study(path, f"run.max-time={LIMIT_S}s", jobs=2)
        except subprocess.CalledProcessError:
            runs_s.append(float("inf"))
            yield Figure(f"`run`, `{path.stem}`: refused", float("inf"), " s", at_most=target_s)
            continue
        runs_s.append(run.wall_s)
        partial = any(row.get("partial") for row in json.loads(run.output)["estimates"])
        yield Figure(f"`run`, `{path.stem}`{': stopped' * partial}", run.wall_s, " s", at_most=target_s)
        costs = {"check": bench.command("check", path), "report": bench.report()}
        if path.stem.startswith(("cluster", "sentinel")):
            costs["explain"] = bench.command("explain", bench.database)
        for command, cost in costs.items():
            slowest[command] = max(slowest.get(command, (0, "")), (cost.wall_s, path.stem))
    yield Figure("`run`, the median", statistics.median(runs_s), " s", at_most=2)
    for command, (wall_s, name) in sorted(slowest.items()):
        yield Figure(f"`{command}`, the slowest: `{name}`", wall_s, " s")
