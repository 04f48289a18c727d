# Which cluster-node-timeout suits a cluster whose primaries stall now and then?
# Run it with `cachequake tune`. `cachequake init` writes such a file from your own measurements.
name: tune-timeout
description: The timeout with the best availability, at no more than one false failover a year
model: redis-cluster
redis:
  version: redis-7.0
  shards: 3
  replicas: 1
  dataset: 4GB   # Assumed, for each shard.
  cluster-node-timeout: 15s   # Today's, to compare with.
network:
  zones: 3
  rtt: {dist: lognormal, median: 200us, p99: 1ms}            # Assumed; measure yours with ping.
  cross-zone-rtt: {dist: lognormal, median: 1ms, p99: 3ms}   # Assumed.
  clock-skew: 5ms                                            # Assumed: hosts run NTP.
faults:
  stall:   # Assumed: slow commands, forks and swapping.
    kind: pause
    target: primary
    every: 12h
    for: {dist: lognormal, median: 200ms, p99: 3s}
  # Google reported live-migration blackouts of 50 ms at the median and 300 ms at p99 (2018).
  migration:
    kind: pause
    target: node
    every: 30d   # Assumed.
    for: {dist: lognormal, median: 50ms, p99: 300ms}
  # Google reported about 0.56 failures a machine in a new cluster's first year (2008).
  host-loss: {kind: crash, target: node, every: 650d, for: 10min}   # The 10 minutes are assumed.
tune:
  range: [1s, 60s]
  max-false-failovers: 1/y
run:
  precision: 5%
  metrics: [false_failovers_per_year, unavailability]
