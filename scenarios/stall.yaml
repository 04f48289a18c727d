# How long can a primary freeze (a slow command, a fork, swapping) before it is replaced?
name: stall
description: The chance that one stall of a primary ends in a failover
model: redis-cluster
redis:
  version: redis-7.0
  shards: 3
  replicas: 1
  cluster-node-timeout: 15s
network:
  zones: 3
  rtt: {dist: lognormal, median: 200us, p99: 1ms}            # Assumed; measure yours with ping.
  cross-zone-rtt: {dist: lognormal, median: 1ms, p99: 3ms}   # Assumed.
  clock-skew: 5ms                                            # Assumed: hosts run NTP.
faults:
  stall: {kind: pause, target: primary, at: 1s}
sweep:
  faults.stall.for: [14s, 15s, 16s, 17s, 18s, 19s, 20s, 21s, 22s, 23s, 24s]
run:
  duration: 5min
  replications: 1000
  metrics: [false_failovers, downtime_s]
