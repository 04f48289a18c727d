# How many nines does an ordinary Redis Cluster give, which faults cost the most, and how often
# does a month miss the target?
# `cachequake tune` tries the remedies at the end of this file. To compare others, add a sweep:
#   --set 'sweep.case={today: {}, five zones: {network.zones: 5, redis.shards: 5}}'
name: nines
description: Availability of three shards in three zones, by cause
model: redis-cluster
redis:
  version: redis-7.0
  shards: 3
  replicas: 1
  cluster-node-timeout: 15s
  dataset: 4GB   # Assumed, for each shard.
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
  host-loss: {kind: crash, target: node, every: 650d, for: 10min, returns: empty}
  zone-loss:   # Assumed: each zone is cut off once in three years, most often for under an hour.
    kind: blackhole
    target: zone
    every: 3y
    for: {dist: lognormal, median: 30min, p99: 6h}
run:
  precision: 3%
  metrics: [unavailability, slo_miss_share]
tune:
  vary:
    redis.replicas: [1, 2]
    redis.restore-primaries-after: [null, 1h]
