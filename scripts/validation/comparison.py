"""Reads a file of real trials, and simulates each group of like trials."""

import csv
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .estimates import Estimate, difference, mean_of, relative_error, share_of
from .experiments import EXPERIMENTS, Experiment, Scenario
from .trials import Row

CLUSTER_COLUMNS = ("server", "shards", "replicas", "node_timeout_ms")
FEWEST_TRIALS = 3
SIMULATION_LIMIT_S = 600


@dataclass(frozen=True)
class Comparison:
    """One metric of one group of trials."""

    group: str
    metric: str
    sample: list[float]
    measured: Estimate
    simulated: Estimate
    deciles: tuple[float, float] | None  # The simulated p10 and p90, if trials are single times.

    def is_relative(self) -> bool:
        """A ratio says nothing near zero, so there the error is a difference."""
        is_share = self.metric in ("false_failovers", "unrecovered_share")
        return not is_share and min(self.measured.low, self.simulated.low) > 0

    def error(self) -> Estimate:
        return (relative_error if self.is_relative() else difference)(self.simulated, self.measured)


def read_trials(path: Path) -> tuple[Experiment, list[list[Row]]]:
    """The experiment whose columns the file has, and its groups in order."""
    with path.open(newline="", encoding="utf-8") as file:
        reader = csv.DictReader(file, restval="")
        rows, header = list(reader), set(reader.fieldnames or ())
    matching = [each for each in EXPERIMENTS if header >= {*CLUSTER_COLUMNS, *each.columns()}]
    if not matching:
        raise ValueError("line 1: not the columns of a trial file; see docs/methods/validation.md")
    groups = defaultdict(list)
    for row in rows:
        # Padding sorts numbers by value.
        key = [
            row["server"],
            *(row[name].rjust(12) for name in CLUSTER_COLUMNS[1:] + matching[0].varied),
        ]
        groups[tuple(key)].append(row)
    return matching[0], [groups[key] for key in sorted(groups)]


def simulate(binary: Path, scenario: Scenario) -> dict[str, Any]:
    """The simulator's estimates, by metric."""
    with tempfile.TemporaryDirectory(prefix="cachequake-") as folder:
        path = Path(folder, "validate.yaml")
        path.write_text(json.dumps(scenario))
        options = ["--format", "json", "--no-plot", "--db", str(path.with_suffix(".sqlite"))]
        done = subprocess.run(
            [binary, "run", path, *options],
            capture_output=True,
            check=True,
            text=True,
            timeout=SIMULATION_LIMIT_S,
        )
    return {estimate["metric"]: estimate for estimate in json.loads(done.stdout)["estimates"]}


def group_name(experiment: Experiment, row: Row) -> str:
    varied = [
        f"{name}={row[name]}" if row[name][:1].isdigit() else row[name]
        for name in experiment.varied
    ]
    return " ".join(
        [
            row["server"],
            f"{row['shards']}x{row['replicas']}",
            f"T={row['node_timeout_ms']}",
            *varied,
        ]
    )


def compare(binary: Path, experiment: Experiment, rows: list[Row]) -> Iterator[Comparison]:
    if len(rows) < FEWEST_TRIALS:
        print(f"Left out, with too few trials: {group_name(experiment, rows[0])}", file=sys.stderr)
        return
    estimates = simulate(binary, experiment.scenario(rows[0]))
    for measure in experiment.measures:
        sample = measure.sample(rows)
        if len(sample) >= FEWEST_TRIALS:
            found = estimates[measure.metric]
            yield Comparison(
                group_name(experiment, rows[0]),
                measure.metric,
                sample,
                share_of(sample) if measure.is_share else mean_of(sample),
                Estimate(found["value"], found["ci_low"], found["ci_high"]),
                (found["p10"], found["p90"]) if "p10" in found and measure.is_one_time() else None,
            )
