"""The scenarios and files that the benchmarks read."""

import random
from pathlib import Path

MIRRORED = "benchmarks/scenarios/mirrored.yaml"
GOSSIP = "benchmarks/scenarios/gossip.yaml"
FAILOVERS = "benchmarks/scenarios/failovers.yaml"
REQUESTS = "benchmarks/scenarios/requests.yaml"
TRACE = "benchmarks/scenarios/trace.yaml"
YEAR = "benchmarks/scenarios/year.yaml"
RANDOM_ROUND_TRIP = "network.rtt={dist: lognormal, median: 200us, p99: 1ms}"


def write_trace(path: Path, seconds: int, rate_per_s: int) -> None:
    """Twitter's format. A million keys, with popularity falling as 1/n, repeat every ten seconds."""
    draw = random.Random(1).random
    period = [
        "".join(
            f"@,user:profile:{int(1e6 ** draw()):08},21,300,{row % 40},{'get' if draw() < 0.8 else 'set'},0\n"
            for row in range(rate_per_s)
        )
        for _ in range(10)
    ]
    with path.open("w") as trace:
        for second in range(seconds):
            trace.write(period[second % len(period)].replace("@", str(second)))


def write_pings(path: Path, count: int) -> None:
    draw = random.Random(1).lognormvariate
    reply = "64 bytes from 192.0.2.1: icmp_seq={} ttl=64 time={:.3f} ms\n"
    replies = (reply.format(number % 65536, draw(-1, 0.5)) for number in range(1, count + 1))
    path.write_text("PING 192.0.2.1 (192.0.2.1) 56(84) bytes of data.\n" + "".join(replies))
