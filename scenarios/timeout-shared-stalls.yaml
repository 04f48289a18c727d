# What if stalls hit several nodes at once, as when they share a hypervisor or a backup schedule?
name: timeout-shared-stalls
description: False failovers and downtime by timeout, by how many nodes stall together
model: redis-cluster
redis:
  version: redis-7.0
  shards: 3
  replicas: 1
  dataset: 4GB   # Assumed, for each shard.
network:
  zones: 3
  rtt: {dist: lognormal, median: 200us, p99: 1ms}            # Assumed; measure yours with ping.
  cross-zone-rtt: {dist: lognormal, median: 1ms, p99: 3ms}   # Assumed.
  clock-skew: 5ms                                            # Assumed: hosts run NTP.
faults:
  stall:   # Assumed. Each node stalls equally often, whatever the count.
    kind: pause
    target: node
    every: 7d
    for: {dist: lognormal, median: 1s, p99: 15s}
  # Google reported about 0.56 failures a machine in a new cluster's first year (2008).
  host-loss: {kind: crash, target: node, every: 650d, for: 10min}   # The 10 minutes are assumed.
sweep:
  faults.stall.count: [1, 3, 6]
  redis.cluster-node-timeout: [2s, 5s, 15s, 30s]
run:
  precision: 10%
  max-batches: 128
  metrics: [false_failovers_per_year, downtime_s_per_year]
