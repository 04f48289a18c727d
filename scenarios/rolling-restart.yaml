# What does restarting every node in turn cost, and what if nodes come back with a new ID,
# as pods without a volume do?
name: rolling-restart
description: Downtime of a rolling restart without manual failovers
model: redis-cluster
redis:
  shards: 3
  replicas: 1
  cluster-node-timeout: 15s
  dataset: 2GB          # Assumed, for each shard.
  rejoin-after: 10s     # Assumed: a controller adds a node with a new ID back as a replica.
network:
  zones: 3
  rtt: {dist: lognormal, median: 200us, p99: 1ms}            # Assumed; measure yours with ping.
  cross-zone-rtt: {dist: lognormal, median: 1ms, p99: 3ms}   # Assumed.
  clock-skew: 5ms                                            # Assumed: hosts run NTP.
faults:
  restart: {kind: crash, target: node, count: 6, at: 1s, stagger: 3min}
sweep:
  faults.restart.for: [5s, 45s]   # Back before the timeout, or well after it.
  faults.restart.returns: [with-data, new-identity]
  redis.version: [redis-7.0, valkey-9]
run:
  duration: 20min
  replications: 100
  metrics: [downtime_s, unrecovered_share]
