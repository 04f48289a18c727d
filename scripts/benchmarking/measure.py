"""What a run of the program costs, and how a figure compares with its target."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Figure:
    what: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    def is_met(self) -> bool:
        return (self.at_least or 0) <= self.value <= (self.at_most or self.value)

    def amount(self, value: float) -> str:
        rounded = float(f"{value:.3g}")
        return f"{rounded:,g}{self.unit}" if rounded < 1000 else f"{rounded:,.0f}{self.unit}"

    def row(self) -> str:
        target, verdict = "none", ""
        if limit := self.at_least or self.at_most:
            target = f"{'≥' if self.at_least else '≤'} {self.amount(limit)}"
            verdict = "met" if self.is_met() else "**missed**"
        return f"| {self.what} | {self.amount(self.value)} | {target} | {verdict} |"


@dataclass
class Cost:
    cpu_s: float
    wall_s: float
    peak_mb: float
    output: str


def cost_of(*command: str | Path) -> Cost:
    """Raises CalledProcessError if the command fails."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        # A child of this process would count this one's memory as its own peak.
        timed: list[str | Path] = ["/usr/bin/time", "--format=%M", *command]
        start = time.monotonic()
        with subprocess.Popen(timed, cwd=ROOT, stdout=output, stderr=messages) as process:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        wall_s = time.monotonic() - start
        output.seek(0)
        messages.seek(0)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command, stderr=messages.read())
        peak_kib = int(messages.readlines()[-1])
        return Cost(usage.ru_utime + usage.ru_stime, wall_s, peak_kib * 1024 / 1e6, output.read())


@dataclass
class Bench:
    build: Path
    scratch: Path

    @property
    def database(self) -> Path:
        """Holds the latest study alone."""
        return self.scratch / "study.db"

    def command(self, *arguments: str | Path) -> Cost:
        return cost_of(self.build / "cachequake", *arguments)

    def report(self) -> Cost:
        return self.command("report", self.database, "--output", self.scratch / "report.html")

    def study(
        self, scenario: str | Path, *settings: str, command: str = "run", exact: bool = False, jobs: int | None = 1
    ) -> Cost:
        self.database.unlink(missing_ok=True)
        options = [f"--db={self.database}", "--no-plot", "--format=json", *["--exact"] * exact]
        options += [f"--jobs={jobs}"] if jobs else []
        options += [f"--set={setting}" for setting in settings]
        return self.command(command, scenario, *options)

    def facts(self, scenario: str, *settings: str) -> dict[str, float]:
        options = [f"--set={setting}" for setting in settings]
        return dict(json.loads(self.command("check", scenario, "--format=json", *options).output)["facts"])
