# Sentinel or Cluster? This has the faults, the timeout and the 12 GB of the scenario `nines`, which is a
# cluster of three shards on six machines. Here one primary holds it all, on three machines. To compare them:
#   cachequake run scenarios/nines.yaml --db both.sqlite
#   cachequake run scenarios/sentinel-or-cluster.yaml --db both.sqlite
#   cachequake report both.sqlite --study 1 --study 2
name: sentinel-or-cluster
description: Availability of a primary under Sentinel in three zones, by cause
model: redis-sentinel
redis:
  version: redis-7.0
  replicas: 2
  dataset: 12GB   # Assumed.
sentinel:
  sentinels: 3
  placement: beside
  down-after-milliseconds: 15s
network:
  zones: 3
  rtt: {dist: lognormal, median: 200us, p99: 1ms}            # Assumed; measure yours with ping.
  cross-zone-rtt: {dist: lognormal, median: 1ms, p99: 3ms}   # Assumed.
  clock-skew: 5ms                                            # Assumed: hosts run NTP.
slo: {latency: 1s, target: 99.99%, window: 30d}
faults:
  stall:   # Assumed: slow commands, forks and swapping.
    kind: pause
    target: primary
    every: 12h
    for: {dist: lognormal, median: 200ms, p99: 3s}
  # Assumed: a process is killed twice a year, as for lack of memory, and restarts from its disk.
  process-crash: {kind: crash, target: node, every: 180d, for: 5s, returns: saved}
  # Google reported about 0.56 failures a machine in a new cluster's first year (2008).
  # The 10 minutes until it is back, without its data, are assumed.
  host-loss: {kind: crash, target: machine, every: 650d, for: 10min, returns: empty}
  zone-loss:   # Assumed: each zone is cut off once in three years, most often for under an hour.
    kind: blackhole
    target: zone
    every: 3y
    for: {dist: lognormal, median: 30min, p99: 6h}
run:
  precision: 5%
  metrics: [unavailability]
