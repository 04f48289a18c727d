"""Builds, measures, and prints each figure beside its target as a Markdown table.
Exits 1 if a target is missed. Use a quiet machine."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from .groups import GROUPS, QUICK_GROUPS
from .measure import ROOT, Bench

MISSED, ENVIRONMENT_FAILED, INTERRUPTED = 1, 3, 130


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    quick = [group.__name__ for group in QUICK_GROUPS]
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=quick, help=f"default: {' '.join(quick)}")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    return parser.parse_args()


def build(folder: Path) -> None:
    subprocess.run([ROOT / "scripts/setup", "bench"], check=True)
    for target in "cachequake", "queue_bench":
        subprocess.run([ROOT / "scripts/build", folder, target], check=True)


def print_table(bench: Bench, groups: list[str]) -> bool:
    print("| What | Measured | Target | |\n|---|--:|--:|---|")
    all_met = True
    for group in groups:
        for figure in GROUPS[group](bench):
            print(figure.row(), flush=True)
            all_met &= figure.is_met()
    return all_met


def main() -> int:
    options = parse_options()
    folder = options.build.resolve()
    try:
        build(folder)
        with tempfile.TemporaryDirectory() as scratch:
            return 0 if print_table(Bench(folder, Path(scratch)), options.only) else MISSED
    except KeyboardInterrupt:
        return INTERRUPTED
    except subprocess.CalledProcessError as error:
        print(f"bench: {error.cmd[0]} failed\n{error.stderr or ''}", file=sys.stderr, end="")
        return ENVIRONMENT_FAILED
