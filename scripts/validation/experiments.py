"""What each kind of trial file measured, and the scenario that repeats it in the simulator."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

from . import durability, operations, sentinel
from .trials import Row

Scenario = dict[str, object]

REPLICATIONS = 4000
LOOPBACK = {"rtt": "100us", "mtu": 65536}


@dataclass(frozen=True)
class Measure:
    """In one trial, `metric` was the sum of `columns`, times `scale`."""

    metric: str
    columns: tuple[str, ...]
    scale: float = 1
    is_share: bool = False

    def is_one_time(self) -> bool:
        """Whether a trial gives one duration, as opposed to a mean of several."""
        return len(self.columns) == 1

    def sample(self, rows: list[Row]) -> list[float]:
        known = [row for row in rows if all(row[column] for column in self.columns)]
        return [self.scale * sum(float(row[column]) for column in self.columns) for row in known]


@dataclass(frozen=True)
class Experiment:
    """Trials that agree on the cluster and on `varied` form a group, simulated as one scenario."""

    varied: tuple[str, ...]
    measures: tuple[Measure, ...]
    sections: Callable[[Row], Scenario]

    def columns(self) -> set[str]:
        return {*self.varied, *(column for measure in self.measures for column in measure.columns)}

    def scenario(self, row: Row) -> Scenario:
        redis: Scenario = {
            "version": model_version(row["server"]),
            "shards": int(row["shards"]),
            "replicas": int(row["replicas"]),
            "cluster-node-timeout": int(row["node_timeout_ms"]),
            "repl-diskless-sync-delay": 0,
        }
        common = {"name": "validate", "model": "redis-cluster", "redis": redis, "network": LOOPBACK}
        if "sentinels" in self.varied:
            del redis["shards"]
            common["model"] = "redis-sentinel"
            common["sentinel"] = {
                "sentinels": int(row["sentinels"]),
                "down-after-milliseconds": redis.pop("cluster-node-timeout"),
                "failover-timeout": sentinel.FAILOVER_TIMEOUT_MS,
            }
        sections = self.sections(row)
        return common | sections | {"redis": redis | cast(Scenario, sections.get("redis", {}))}


def model_version(server: str) -> str:
    """The modelled version nearest to a server such as "redis-7.0.15"."""
    product, _, number = server.partition("-")
    major, minor = map(int, number.split(".")[:2])
    if product == "valkey":
        if major >= 8:
            return f"valkey-{min(major, 9)}.{0 if (major, minor) in ((8, 0), (9, 0)) else 1}"
    elif major >= 8:
        return "redis-8"
    if (major, minor) >= (7, 4):
        return "redis-7.4"
    return "redis-7.2" if (major, minor) >= (7, 2) else "redis-7.0"


def outage(row: Row, fault: Scenario) -> Scenario:
    duration_ms = 30000 + 12 * int(row["node_timeout_ms"])
    return {
        "faults": {"outage": {"target": "primary", "at": "1s"} | fault},
        "run": {"duration": f"{duration_ms}ms", "replications": REPLICATIONS},
    }


def watch(duration_s: float) -> Scenario:
    return {"run": {"duration": f"{duration_s}s", "replications": 200}}


def packet_loss(row: Row) -> Scenario:
    return watch(float(row["window_s"])) | {"network": LOOPBACK | {"loss": f"{row['loss_pct']}%"}}


def client_outage(row: Row) -> Scenario:
    return outage(row, {"kind": row["fault"], "at": "1ms"}) | {
        "redis": {"client": json.loads(row["client"]) if "{" in row["client"] else row["client"]},
        "workload": {"rate": f"{row['rate_per_s']}/s", "clients": 1, "mix": {"get": "100%"}},
        "run": {"duration": f"{row['window_s']}s", "replications": 1000},
    }


def writes(row: Row, shard_rate_per_s: int) -> Scenario:
    return {"rate": f"{shard_rate_per_s * int(row['shards'])}/s", "mix": {"set": "100%"}}


def restart(row: Row) -> Scenario:
    crash = {"at": f"{durability.WRITE_FOR_S}s", "for": f"{durability.DOWN_FOR_S}s"}
    return {
        "redis": durability.PERSISTENCE[row["fault"]],
        "workload": writes(row, durability.SMALL_WRITES_PER_S),
        "faults": {"restart": {"kind": "crash", "target": "node-0"} | crash},
        "run": {"duration": f"{durability.WRITE_FOR_S + 10}s", "replications": 1000},
    }


def overflow(row: Row) -> Scenario:
    instant = {f"{step}-per-gb": "0s" for step in ("fork", "transfer", "flush", "load")}
    wipe = {"target": f"node-{row['shards']}", "at": "1s", "for": "1ms", "returns": "empty"}
    death = {"target": "node-0", "at": f"{1 + durability.SYNC_WINDOW_S}s"}
    return {
        "redis": {
            **instant,
            "dataset": "1GB",
            "save-per-gb": f"{durability.SYNC_S}s",
            "save": "",
            "write-rate": f"{durability.LARGE_WRITES_PER_S}/s",
            "requests": {"write-size": durability.LARGE_WRITE_BYTES},
            "client-output-buffer-limit": durability.BUFFER_LIMITS[row["fault"]],
        },
        "faults": {"wipe": {"kind": "crash"} | wipe, "death": {"kind": "crash"} | death},
        "run": {"duration": "5min", "replications": 200},
    }


def rollout(row: Row) -> Scenario:
    down_ms = operations.DOWN_FOR_TIMEOUTS * int(row["node_timeout_ms"])
    steps = {"for": f"{down_ms}ms", "handover": row["fault"] == "handover", "wait-for": "synced"}
    sigterm = "failover" if row["fault"] == "sigterm-failover" else "default"
    return {
        "redis": {"save": "", "shutdown-on-sigterm": sigterm},
        "faults": {"restart": {"kind": "rollout", "target": "node", "at": "1s"} | steps},
        "run": {"duration": "1h", "replications": 400},
    }


def move(row: Row) -> Scenario:
    down_ms = operations.DOWN_FOR_TIMEOUTS * int(row["node_timeout_ms"])
    movers: Scenario = {"target": "node", "share": "100%"} if row["fault"] == "all-move" else {}
    return outage(row, {"kind": "crash", "for": f"{down_ms}ms", "returns": "new-address"} | movers)


def sentinel_failover(row: Row) -> Scenario:
    at_s = 1 + 2 * sentinel.STALL_S
    kind = "crash" if row["fault"] == "tilt" else row["fault"]
    faults: Scenario = {"outage": {"kind": kind, "target": "primary", "at": f"{at_s}s"}}
    if row["fault"] == "tilt":
        stall = {"share": "100%", "at": "1s", "for": f"{sentinel.STALL_S}s"}
        faults["stall"] = {"kind": "pause", "target": "sentinel"} | stall
    duration_ms = 1000 * (at_s + sentinel.WINDOW_S) + int(row["node_timeout_ms"])
    return {"faults": faults, "run": {"duration": f"{duration_ms}ms", "replications": 1000}}


def sentinel_loss(row: Row) -> Scenario:
    cut: Scenario = {"kind": "partition", "clients": "inside", "for": f"{sentinel.CUT_S}s"}
    others: dict[str, Scenario] = {
        "manual-failover": {"kind": "failover"},
        "empty-restart": {"kind": "crash", "for": f"{sentinel.DOWN_S}s"},
    }
    fault = others.get(row["fault"], cut) | {"at": f"{sentinel.WRITE_FIRST_S}s"}
    return {
        "redis": {
            "save": "",
            "client": "sentinel-asking",
            "min-replicas-to-write": int(row["fault"] == "partition-guarded"),
            "min-replicas-max-lag": sentinel.MAX_LAG_S,
        },
        "workload": writes(row, sentinel.WRITES_PER_S),
        "faults": {"outage": fault | {"target": "primary"}},
        "run": {"duration": "60s", "replications": 400},
    }


SENTINEL_FAILOVER = Experiment(
    ("sentinels", "fault"),
    (
        Measure("sdown_ms", ("sdown_ms",)),
        Measure("odown_ms", ("odown_ms",)),
        Measure("promotion_ms", ("promoted_ms",)),
        Measure("recovery_ms", ("all_switched_ms",)),
        Measure("unrecovered_share", ("unrecovered",), is_share=True),
    ),
    sentinel_failover,
)
SENTINEL_LOSS = Experiment(
    ("sentinels", "fault"), (Measure("lost_writes", ("lost_writes",)),), sentinel_loss
)
ROLLOUT = Experiment(
    ("fault",),
    tuple(Measure(name, (name,)) for name in ("rollout_ms", "downtime_s", "failovers")),
    rollout,
)
MOVE = Experiment(
    ("fault", "moved"),
    (
        Measure("unrecovered_share", ("unrecovered",), is_share=True),
        Measure("failovers", ("failovers",)),
    ),
    move,
)
RESTART = Experiment(("fault",), (Measure("lost_writes", ("lost_writes",)),), restart)
OVERFLOW = Experiment(
    ("fault",), (Measure("unrecovered_share", ("unrecovered",), is_share=True),), overflow
)
CLIENT = Experiment(
    ("client", "fault", "rate_per_s", "window_s"),
    (
        Measure("client_outage_ms", ("client_outage_ms",)),
        Measure("request_error_rate", ("error_rate",)),
        Measure("unavailability", ("unavailability",)),
    ),
    client_outage,
)
FAILOVER = Experiment(
    ("fault",),
    (
        Measure("pfail_ms", ("first_pfail_ms",)),
        Measure("fail_ms", ("fail_ms",)),
        Measure("promotion_ms", ("promoted_ms",)),
    ),
    lambda row: outage(row, {"kind": row["fault"]}),
)
DOUBLE_FAILOVER = Experiment(
    ("fault",),
    (Measure("promotion_ms", ("first_promoted_ms", "both_promoted_ms"), scale=0.5),),
    lambda row: outage(row, {"kind": row["fault"], "count": 2}),
)
STALL = Experiment(
    ("pause_ms",),
    (Measure("false_failovers", ("failover",), is_share=True),),
    lambda row: outage(row, {"kind": "pause", "for": f"{row['pause_ms']}ms"}),
)
IDLE_BUS = Experiment(
    (),
    (
        Measure(
            "bus_messages_per_node_s", ("pings_sent_per_node_per_s", "pongs_sent_per_node_per_s")
        ),
        Measure("bus_bytes_per_node_s", ("bytes_sent_per_node_per_s",)),
    ),
    lambda _: watch(60),
)
PACKET_LOSS = Experiment(
    ("loss_pct", "window_s"), (Measure("pfails", ("pfail_count",)),), packet_loss
)

# A file is of the first kind whose columns it has.
EXPERIMENTS = (
    SENTINEL_FAILOVER,
    SENTINEL_LOSS,
    ROLLOUT,
    MOVE,
    RESTART,
    OVERFLOW,
    CLIENT,
    FAILOVER,
    DOUBLE_FAILOVER,
    STALL,
    IDLE_BUS,
    PACKET_LOSS,
)
