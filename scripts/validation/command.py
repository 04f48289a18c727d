"""Kills and freezes primaries of real clusters on loopback, simulates the same trials, and
prints and plots the one beside the other. Intervals are 95%. For memcached and its clients, see
`validate memcached --help`."""

import argparse
import csv
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

from .bus_cost import bus_cost_table
from .clients import FAULTS, ClientTrial, Library, Timing
from .comparison import FEWEST_TRIALS, compare, read_trials
from .costs import cost_table
from .durability import BUFFER_LIMITS, PERSISTENCE, OverflowTrial, RestartTrial
from .memcached import command as memcached
from .operations import MOVES, ROLLOUTS, MoveTrial, RolloutTrial
from .report import draw, summary, table
from .sentinel import FAILURES, LOSSES, SentinelLossTrial, SentinelTrial
from .servers import ServerError
from .trials import FAULT_SIGNALS, Setup, Trial, gather

ROOT = Path(__file__).resolve().parents[2]
MOST_SERVERS = 200
BAD_INPUT, ENVIRONMENT_FAILED, INTERRUPTED = 2, 3, 130

# Each case's kind of trial, its faults, and its node timeouts. A restart must beat the timeout.
CASES: dict[str, tuple[type[Trial], list[str], list[int]]] = {
    "failover": (Trial, list(FAULT_SIGNALS), [1000, 4000]),
    "clients": (ClientTrial, FAULTS, [3000]),
    "restart": (RestartTrial, list(PERSISTENCE), [5000]),
    "overflow": (OverflowTrial, list(BUFFER_LIMITS), [5000]),
    "rollout": (RolloutTrial, list(ROLLOUTS[:2]), [2000]),
    "shutdown-failover": (RolloutTrial, list(ROLLOUTS[2:]), [2000]),
    "address": (MoveTrial, list(MOVES), [2000]),
    "sentinel": (SentinelTrial, list(FAILURES), [1000, 4000]),
    "sentinel-partition": (SentinelLossTrial, list(LOSSES), [4000]),
}
TABLES = {"costs": cost_table, "bus-cost": bus_cost_table}


def layout(text: str) -> tuple[int, int]:
    shards, replicas = map(int, text.split("x"))
    if shards < 1 or replicas < 1:
        raise argparse.ArgumentTypeError("a failover needs at least a shard with 1 replica: 3x1")
    return shards, replicas


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--case", choices=[*CASES, *TABLES], default="failover", help="what to measure")
    add("--server", default="redis-server", help="a Redis 7 or later, or Valkey, binary")
    add(
        "--layouts",
        nargs="+",
        type=layout,
        metavar="SxR",
        help="shards x replicas of each; if absent, 3x1, or 1x2 under Sentinel",
    )
    add(
        "--timeouts",
        nargs="+",
        type=int,
        metavar="MS",
        help="cluster-node-timeout or down-after-milliseconds; if absent, the case's own",
    )
    add("--sentinels", type=int, choices=range(1, 8), default=3, help="for the sentinel cases")
    add("--trials", type=int, default=12, help="for each layout, timeout and fault")
    add("--idle", type=float, default=5, metavar="S", help="the least wait before the fault")
    add("--clusters", type=int, default=8, help="running side by side")
    add(
        "--probe",
        nargs=2,
        action="append",
        default=[],
        metavar=("CLIENT", "COMMAND"),
        help="for --case clients: a value of redis.client, and the probe that runs its library",
    )
    add("--run-in", type=float, default=60, metavar="S", help="in which the probes start")
    add("--window", type=float, default=30, metavar="S", help="for which their requests count")
    add("--replot", type=Path, metavar="CSV", help="use these trials, and start no server")
    add("--simulator", type=Path, default=ROOT / "build/cachequake", help="the cachequake binary")
    add(
        "--output",
        type=Path,
        default=ROOT / "results/validation",
        help="folder for the trials and the figure",
    )
    options = parser.parse_args()
    options.timeouts = options.timeouts or CASES.get(options.case, CASES["failover"])[2]
    sentinels = options.sentinels if options.case.startswith("sentinel") else 0
    options.layouts = options.layouts or [(1, 2) if sentinels else (3, 1)]
    if any(shards > 1 if sentinels else shards < 3 for shards, _ in options.layouts):
        parser.error("a cluster's failover needs at least 3 shards, and Sentinel has 1")
    if options.case == "sentinel-partition" and any(not 2e3 <= t <= 8e3 for t in options.timeouts):
        parser.error("the cut must outlast the timeout, and the restart beat it; give 2000 to 8000")
    largest = sentinels + max(shards * (1 + replicas) for shards, replicas in options.layouts)
    if options.case != "failover" and options.replot:
        parser.error("--replot chooses its own case; leave out --case")
    if (options.case == "clients") != bool(options.probe):
        parser.error("--case clients and --probe need each other")
    if not (0 <= options.run_in <= 3600 and 5 <= options.window <= 3600):
        parser.error("--run-in must be from 0 to 3600 s, and --window from 5 to 3600 s")
    takes_any_layout = options.case in ("failover", "clients") or sentinels
    if not takes_any_layout and any(s > 4 or r > 1 for s, r in options.layouts):
        parser.error("this case needs --layouts 3x1 or 4x1")
    if options.case == "restart" and min(options.timeouts) < 4000:
        parser.error("a restart must beat the timeout; give --timeouts of at least 4000")
    if options.trials < FEWEST_TRIALS:
        parser.error(f"an interval needs --trials of at least {FEWEST_TRIALS}")
    if not all(500 <= timeout <= 120000 for timeout in options.timeouts):
        parser.error("--timeouts must be from 500 to 120000 ms")
    if not 0 < options.clusters * largest <= MOST_SERVERS:
        parser.error(f"--clusters times the nodes of a layout must be from 1 to {MOST_SERVERS}")
    return options


def check_programs(options: argparse.Namespace) -> None:
    """Fails now, not after minutes of trials."""
    remedies = {
        options.simulator.resolve(): "build it, or give --simulator",
        "gnuplot": "install it",
    }
    if not options.replot:
        remedies[options.server] = "install it, or give --server"
    if options.probe or options.case == "sentinel-partition":
        remedies |= {"ip": "install iproute2", "nft": "install nftables"}
    for _, command in options.probe:
        remedies["".join(shlex.split(command)[:1])] = "give --probe a command that exists"
    for program, remedy in remedies.items():
        if not shutil.which(program):
            raise OSError(f"cannot run {program}: {remedy}")


def measure(options: argparse.Namespace) -> Path:
    kind, faults, _ = CASES[options.case]
    setups = [
        Setup(shards, replicas, timeout, fault)
        for shards, replicas in options.layouts
        for timeout in options.timeouts
        for fault in faults
    ]
    path = Path(options.output, "trials.csv")
    print(f"Saving trials to {path}", file=sys.stderr)

    def new_trial(setup: Setup, stop: threading.Event) -> Trial:
        if options.probe:
            libraries = [Library(*pair) for pair in options.probe]
            timing = Timing(options.run_in, options.window)
            return ClientTrial(libraries, timing, options.server, setup, stop)
        if issubclass(kind, SentinelTrial):
            return kind(options.sentinels, options.server, setup, options.idle, stop)
        return kind(options.server, setup, options.idle, stop)

    gather(new_trial, setups * options.trials, options.clusters, path)
    return path


def validate(options: argparse.Namespace) -> int:
    check_programs(options)
    if options.case in TABLES:
        for line in TABLES[options.case](options.server):
            print(line, flush=True)
        return 0
    options.output.mkdir(parents=True, exist_ok=True)
    path = options.replot or measure(options)
    try:
        experiment, groups = read_trials(path)
        comparisons = [
            each
            for rows in groups
            for each in compare(options.simulator.resolve(), experiment, rows)
        ]
        if not comparisons:
            raise ValueError(f"no {FEWEST_TRIALS} trials share their settings; gather more")
    except FileNotFoundError:
        return complain(
            BAD_INPUT, f"{path}: no such file; --replot takes the trials.csv of an earlier run"
        )
    except (ValueError, csv.Error) as error:
        return complain(BAD_INPUT, f"{path}: {error}")
    print(*table(comparisons), "", *summary(comparisons), sep="\n")
    draw(comparisons, options.output / "validation.svg")
    return 0


def complain(status: int, message: str) -> int:
    print(f"validate: {message}", file=sys.stderr)
    return status


def main() -> int:
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        if sys.argv[1:2] == ["memcached"]:
            return memcached.validate(sys.argv[2:], lambda message: complain(BAD_INPUT, message))
        return validate(parse_options())
    except KeyboardInterrupt:
        return complain(INTERRUPTED, "interrupted")
    except subprocess.CalledProcessError as error:
        return complain(ENVIRONMENT_FAILED, f"{error.cmd[0]} failed: {error.stderr.strip()}")
    except (ServerError, OSError, subprocess.TimeoutExpired) as error:
        return complain(ENVIRONMENT_FAILED, str(error))
