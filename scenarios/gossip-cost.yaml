# What does gossip cost each node of a healthy cluster, and does it stay cheap up to 1,000 nodes?
name: gossip-cost
description: Cluster bus traffic of an idle cluster, by size and timeout
model: redis-cluster
redis:
  version: redis-7.0
  replicas: 1
network:
  zones: 3
  rtt: {dist: lognormal, median: 200us, p99: 1ms}            # Assumed; measure yours with ping.
  cross-zone-rtt: {dist: lognormal, median: 1ms, p99: 3ms}   # Assumed.
  clock-skew: 5ms                                            # Assumed: hosts run NTP.
sweep:
  redis.shards: [3, 10, 30, 100, 250, 500]
  redis.cluster-node-timeout: [15s, 30s]
run:
  duration: 32s   # Large clusters gossip in waves, a little over half a timeout apart.
  replications: 4
  metrics: [bus_bytes_per_node_s, bus_messages_per_node_s]
