"""How often `tune` picks the best design, on spaces small enough to run whole."""

import json
import statistics
from collections.abc import Iterator
from typing import Any

from .inputs import YEAR
from .measure import Bench, Figure

SEEDS = 20
PRECISION = 0.05
TIMEOUT = "redis.cluster-node-timeout"
DESIGNS: dict[str, list[Any]] = {
    TIMEOUT: [int(round(2000 * 1.12**step, -2)) for step in range(25)],
    "redis.shards": [3, 4],
    "redis.cluster-require-full-coverage": [True, False],
}
CURVE: dict[str, list[Any]] = {TIMEOUT: [int(round(3000 * 1.04**step, -1)) for step in range(75)]}
OBJECTIVE, LIMITED, LIMIT = "unavailability", "false_failovers_per_year", 1


def selection(bench: Bench) -> Iterator[Figure]:
    yield from search_space(bench, DESIGNS, "designs")
    yield from search_space(bench, CURVE, "timeouts")


def search_space(bench: Bench, space: dict[str, list[Any]], what: str) -> Iterator[Figure]:
    """The whole space is run on a seed that no search uses."""

    def design_of(point: dict[str, Any]) -> tuple[Any, ...]:
        return tuple(point[path] for path in space)

    precision = f"run.precision={PRECISION}"
    metrics = f"run.metrics=[{OBJECTIVE}, {LIMITED}]"
    whole = bench.study(YEAR, f"sweep={json.dumps(space)}", metrics, precision, "run.seed=1000")
    truth = {(design_of(row["point"]), row["metric"]): row for row in json.loads(whole.output)["estimates"]}
    designs = {design for design, _ in truth}
    best = min(truth[design, OBJECTIVE]["value"] for design in designs if truth[design, LIMITED]["ci_high"] <= LIMIT)

    question = json.dumps({"vary": space, "limits": {LIMITED: {"max": LIMIT}}})
    searches = [bench.study(YEAR, f"tune={question}", precision, f"run.seed={seed + 1}", command="tune") for seed in range(SEEDS)]
    picks = [json.loads(search.output)["recommendation"] for search in searches]
    right = sum(
        truth[design, LIMITED]["ci_low"] <= LIMIT and truth[design, OBJECTIVE]["value"] <= (1 + PRECISION) * best
        for design in (design_of(pick) for pick in picks if pick)
    )
    yield Figure(f"`tune` over {len(designs)} {what}: seeds of {SEEDS} within 5% of the best", right, "", at_least=19)
    share = statistics.mean(search.cpu_s for search in searches) / whole.cpu_s
    yield Figure("Its CPU time against running them all", 100 * share, "%", at_most=20)
