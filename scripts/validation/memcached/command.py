"""Makes real memcached servers on loopback flap behind real clients, counts errors and stale
reads, simulates the same trials, and prints the one beside the other. Intervals are 95%."""

import argparse
import csv
import shutil
import signal
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from multiprocessing import Pool
from pathlib import Path

from ..comparison import FEWEST_TRIALS, simulate
from ..estimates import mean_of
from ..trials import Row
from .clients import CLIENTS, Programs
from .nodes import FAULTS
from .trial import COLUMNS, COUNTS, DURATION_S, run_trial, scenario

ROOT = Path(__file__).resolve().parents[3]
MOST_SIDE_BY_SIDE = 32

# Each metric as a share: the counts above the line, and the one below.
METRICS = {
    "key_error_rate": (["errors"], "operations"),
    "unavailability": (["errors", "late"], "operations"),
    "stale_read_rate": (["stale_reads"], "reads"),
    "miss_rate": (["misses"], "reads"),
}


def parse_options(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "validate memcached",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--clients", nargs="+", choices=CLIENTS, help="if absent, all that are installed")
    add("--faults", nargs="+", choices=FAULTS, default=list(FAULTS), help="what a node suffers")
    add("--trials", type=int, default=6, help=f"of {DURATION_S} s, for each client and fault")
    add("--side-by-side", type=int, default=6, help="trials that run at once")
    add("--replot", type=Path, metavar="CSV", help="use these trials, and start no server")
    add("--server", default="memcached", help="a memcached binary")
    add("--simulator", type=Path, default=ROOT / "build/cachequake", help="the cachequake binary")
    add("--library", type=Path, default=ROOT / "build/packaging/libcachequake.so", help="its library")
    add("--spymemcached", type=Path, default=Path("/usr/share/java/spymemcached.jar"), help="its jar")
    add("--output", type=Path, default=ROOT / "results/validation", help="folder for the trials")
    options = parser.parse_args(arguments)
    if options.trials < FEWEST_TRIALS:
        parser.error(f"an interval needs --trials of at least {FEWEST_TRIALS}")
    if not 0 < options.side_by_side <= MOST_SIDE_BY_SIDE:
        parser.error(f"--side-by-side must be from 1 to {MOST_SIDE_BY_SIDE}")
    return options


def choose_clients(options: argparse.Namespace, programs: Programs) -> Iterator[str]:
    for name in options.clients or CLIENTS:
        if CLIENTS[name].is_present(programs):
            yield name
        elif options.clients:
            raise OSError(f"cannot try {name}: {CLIENTS[name].remedy}")
        else:
            print(f"Left out {name}: {CLIENTS[name].remedy}", file=sys.stderr)


def end_on_terminate() -> None:
    """A trial's process stops its servers when the pool ends it, and leaves Ctrl-C to the pool."""
    for ending in signal.SIGINT, signal.SIGHUP:
        signal.signal(ending, lambda *_: None)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())


def measure(options: argparse.Namespace) -> Path:
    if not shutil.which(options.server):
        raise OSError(f"cannot run {options.server}: install it, or give --server")
    programs = Programs(options.server, options.library.resolve(), options.spymemcached)
    cases = [(name, fault) for name in choose_clients(options, programs) for fault in options.faults]
    if not cases:
        raise OSError("no client is installed")
    options.output.mkdir(parents=True, exist_ok=True)
    path = Path(options.output, "memcached-trials.csv")
    print(f"Saving {len(cases) * options.trials} trials to {path}", file=sys.stderr)
    trials = [(programs, name, fault) for name, fault in cases * options.trials]
    # Each has a process, since its many threads would keep another's waiting for the interpreter.
    with path.open("w", newline="", buffering=1) as file, Pool(options.side_by_side, end_on_terminate) as pool:
        writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(pool.imap_unordered(run_trial, trials))
    return path


def is_trial(row: Row) -> bool:
    return (
        row["client"] in CLIENTS
        and row["fault"] in FAULTS
        and len(row["servers"].split()) > 1
        and all(row[count].isdecimal() for count in COUNTS)
        and int(row["operations"]) >= int(row["reads"]) > 0
    )


def read_groups(path: Path) -> list[list[Row]]:
    """The trials of each client and fault that has enough of them."""
    groups = defaultdict(list)
    with path.open(newline="", encoding="utf-8-sig") as file:
        reader = csv.DictReader(file, restval="")
        if not set(reader.fieldnames or ()) >= set(COLUMNS):
            raise ValueError(f"line 1: not the columns of a trial file: {','.join(COLUMNS)}")
        for row in reader:
            if is_trial(row):
                groups[list(CLIENTS).index(row["client"]), row["fault"]].append(row)
            elif any(row.values()):
                raise ValueError(f"line {reader.line_num}: not a trial; remove it")
    enough = [rows for _, rows in sorted(groups.items()) if len(rows) >= FEWEST_TRIALS]
    if not enough:
        raise ValueError(f"no {FEWEST_TRIALS} trials share their client and fault; gather more")
    return enough


def compare(simulator: Path, rows: list[Row]) -> Iterator[str]:
    """Ports decide where keys go, so each trial is paired with a simulation of its own."""
    estimates = [simulate(simulator, scenario(row)) for row in rows]
    for metric, (above, below) in METRICS.items():
        measured = [100 * sum(int(row[count]) for count in above) / int(row[below]) for row in rows]
        simulated = [100 * each[metric]["value"] for each in estimates]
        gap = mean_of([model - real for model, real in zip(simulated, measured)])
        real = mean_of(measured).value
        error = f"{gap.value / real:+.0%}" if real > 0 else ""
        cells = [rows[0]["client"], rows[0]["fault"], str(len(rows)), metric, f"{real:.2f}"]
        yield f"| {' | '.join(cells)} | {real + gap.value:.2f} | {gap.text('+.2f')} | {error} |"


def validate(arguments: list[str], refuse: Callable[[str], int]) -> int:
    options = parse_options(arguments)
    if not shutil.which(options.simulator.resolve()):
        raise OSError(f"cannot run {options.simulator}: build it, or give --simulator")
    path = options.replot or measure(options)
    try:
        groups = read_groups(path)
    except (ValueError, csv.Error, FileNotFoundError) as error:
        return refuse(f"{path}: {error}")
    print("| Client | Fault | Trials | Metric | Measured, % | Simulated, % | Difference | Error |")
    print("|---" * 8 + "|")
    for rows in groups:
        print(*compare(options.simulator.resolve(), rows), sep="\n", flush=True)
    return 0
