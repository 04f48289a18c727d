# A third of the primaries crash at once. Their replicas compete for the same votes:
# how long until the last is promoted, and does the version matter?
name: mass-failure
description: Recovery when 10 of 30 primaries crash together, by version
model: redis-cluster
redis:
  shards: 30
  replicas: 1
  cluster-node-timeout: 15s
  fsync: 1ms   # Assumed. The slower the disk, the likelier that two replicas pick one epoch.
network:
  zones: 3
  rtt: {dist: lognormal, median: 200us, p99: 1ms}            # Assumed; measure yours with ping.
  cross-zone-rtt: {dist: lognormal, median: 1ms, p99: 3ms}   # Assumed.
  clock-skew: 5ms                                            # Assumed: hosts run NTP.
faults:
  rack-loss: {kind: crash, target: primary, share: 1/3, at: 1s}
sweep:
  redis.version: [redis-7.0, redis-7.2, redis-8, valkey-8, valkey-9]
run:
  duration: 5min
  replications: 100
  metrics: [last_promotion_ms, elections, unrecovered_share]
