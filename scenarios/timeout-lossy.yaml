# How much packet loss does it take to set off false failovers, at each timeout?
name: timeout-lossy
description: Suspicions and false failovers in ten minutes of packet loss on every link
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
sweep:
  network.loss: [5%, 20%, 40%]   # Assumed; a healthy data centre loses far under 1%.
  redis.cluster-node-timeout: [1s, 2s, 5s, 15s]
run:
  duration: 10min
  replications: 40
  metrics: [pfails, false_failovers, downtime_s]
