"""The comparisons as a Markdown table and as a figure."""

import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from .comparison import Comparison

FIGURE_METRIC = "promotion_ms"
FIGURE_SCRIPT = Path(__file__).with_name("figure.gnuplot")


def table(comparisons: list[Comparison]) -> Iterator[str]:
    yield "| Trials | n | Metric | Measured | Simulated | Error |"
    yield "|---|---|---|---|---|---|"
    for each in comparisons:
        number = ".0f" if each.measured.value >= 100 else ".3g"
        means = f"{each.measured.text(number)} | {each.simulated.text(number)}"
        error = each.error().text("+.1%" if each.is_relative() else "+" + number)
        yield f"| {each.group} | {len(each.sample)} | {each.metric} | {means} | {error} |"


def summary(comparisons: list[Comparison]) -> Iterator[str]:
    for metric in dict.fromkeys(each.metric for each in comparisons):
        alike = [each for each in comparisons if each.metric == metric]
        errors = [each.error() for each in alike]
        agreeing = sum(error.low <= 0 <= error.high for error in errors)
        line = f"{metric}: {agreeing} of {len(alike)} error intervals hold 0"
        if all(each.is_relative() for each in alike):
            sizes = [abs(error.value) for error in errors]
            line += f"; mean size of error {statistics.fmean(sizes):.1%}, worst {max(sizes):.1%}"
        inside = [
            each.deciles[0] <= time <= each.deciles[1]
            for each in alike
            if each.deciles
            for time in each.sample
        ]
        if inside:
            line += f"; {statistics.fmean(inside):.0%} of trials within the simulated p10 to p90"
        yield line


def draw(comparisons: list[Comparison], path: Path) -> None:
    """One row for each group of trials that timed a promotion. Draws nothing if there is none."""
    trials, groups = [], []
    shown = [each for each in comparisons if each.metric == FIGURE_METRIC and each.deciles]
    for row, each in enumerate(shown):
        error = each.error()
        trials += [f"{row} {time}" for time in each.sample]
        numbers = [each.simulated.value, *(each.deciles or ()), error.value, error.low, error.high]
        label = "".join(letter for letter in each.group if letter.isalnum() or letter in " .=-")
        groups.append(" ".join(map(str, [row, f'"{label}"', *numbers])))
    if groups:
        lines = [
            "$trials << END",
            *trials,
            "END",
            "$groups << END",
            *groups,
            "END",
            FIGURE_SCRIPT.read_text(),
        ]
        done = subprocess.run(
            ["gnuplot"],
            input="\n".join(lines),
            capture_output=True,
            check=True,
            text=True,
            timeout=60,
        )
        path.write_text(done.stdout)
        print(f"\nFigure: {path}")
