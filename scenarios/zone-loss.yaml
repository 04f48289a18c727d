# Do three primaries, each with a replica in another zone, survive the loss of a zone?
# And do they still, once an earlier failover has moved one primary?
name: zone-loss
description: Recovery from the loss of a zone, with and without an earlier failover
model: redis-cluster
redis:
  version: redis-7.0
  shards: 3
  replicas: 1
  cluster-node-timeout: 15s
  dataset: 2GB          # Assumed, for each shard.
network:
  rtt: {dist: lognormal, median: 200us, p99: 1ms}            # Assumed; measure yours with ping.
  cross-zone-rtt: {dist: lognormal, median: 1ms, p99: 3ms}   # Assumed.
  clock-skew: 5ms                                            # Assumed: hosts run NTP.
faults:
  earlier: {kind: pause, target: primary, at: 1s}
  zone-loss: {kind: blackhole, target: zone, at: 10min}
sweep:
  network.zones: [2, 3]
  faults.earlier.for: [1s, 1min]   # The first goes unnoticed; the second causes a failover.
run:
  duration: 15min
  replications: 400
  metrics: [unrecovered_share]
