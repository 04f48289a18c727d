# How long does it take to replace a crashed primary, and how does the timeout set that?
name: failover
description: Time from a primary's crash to its replacement, by phase
model: redis-cluster
redis:
  version: redis-7.0
  shards: 3
  replicas: 1
network:
  zones: 3
  rtt: {dist: lognormal, median: 200us, p99: 1ms}            # Assumed; measure yours with ping.
  cross-zone-rtt: {dist: lognormal, median: 1ms, p99: 3ms}   # Assumed.
  clock-skew: 5ms                                            # Assumed: hosts run NTP.
faults:
  outage: {kind: crash, target: primary, at: 1s}
sweep:
  redis.cluster-node-timeout: [1s, 2s, 5s, 10s, 15s, 20s, 30s]
run:
  duration: 5min
  replications: 1000
  metrics: [pfail_ms, fail_ms, promotion_ms, unrecovered_share]
