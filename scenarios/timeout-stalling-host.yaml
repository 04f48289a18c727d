# One host stalls often, and for seconds. Does a short timeout cause one failover after another?
name: timeout-stalling-host
description: False failovers and downtime by timeout, with one bad host or with all alike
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
  stall:   # Assumed: a host that swaps.
    kind: pause
    every: 1d
    for: {dist: lognormal, median: 1s, p99: 15s}
  # Google reported about 0.56 failures a machine in a new cluster's first year (2008).
  host-loss: {kind: crash, target: node, every: 650d, for: 10min}   # The 10 minutes are assumed.
sweep:
  faults.stall.target: [node-0, node]   # One host, or every host.
  redis.cluster-node-timeout: [2s, 5s, 15s, 30s]
run:
  precision: 15%
  max-batches: 24
  metrics: [false_failovers_per_year, downtime_s_per_year]
