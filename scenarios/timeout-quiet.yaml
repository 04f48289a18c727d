# On a quiet network and hosts that hardly stall, does a timeout under 15 s cause false failovers?
name: timeout-quiet
description: False failovers and downtime by timeout, on well-behaved hosts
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
  # Google reported live-migration blackouts of 50 ms at the median and 300 ms at p99 (2018).
  migration:
    kind: pause
    target: node
    every: 30d   # Assumed.
    for: {dist: lognormal, median: 50ms, p99: 300ms}
  # Google reported about 0.56 failures a machine in a new cluster's first year (2008).
  host-loss: {kind: crash, target: node, every: 650d, for: 10min}   # The 10 minutes are assumed.
sweep:
  redis.cluster-node-timeout: [1s, 2s, 5s, 10s, 15s, 30s]
run:
  precision: 10%
  max-batches: 128
  metrics: [false_failovers_per_year, downtime_s_per_year]
