# How long do sentinels take to replace a primary whose host has died, and how does the timeout set that?
name: sentinel-failover
description: Time from a primary's loss to its replacement under Sentinel, by phase
model: redis-sentinel
redis:
  version: redis-7.0
  replicas: 2
sentinel:
  sentinels: 3
  quorum: 2
network:
  zones: 3
  rtt: {dist: lognormal, median: 200us, p99: 1ms}            # Assumed; measure yours with ping.
  cross-zone-rtt: {dist: lognormal, median: 1ms, p99: 3ms}   # Assumed.
  clock-skew: 5ms                                            # Assumed: hosts run NTP.
faults:
  outage: {kind: blackhole, target: primary, at: 1s}
sweep:
  sentinel.down-after-milliseconds: [1s, 2s, 3s, 4s, 5s]   # The default is 30s.
run:
  duration: 10min   # Long enough for a second election, which comes 6 minutes after a split vote.
  replications: 500
  metrics: [sdown_ms, odown_ms, promotion_ms, recovery_ms, unrecovered_share]
