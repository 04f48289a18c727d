# Does the application notice when a fourth primary joins and takes a quarter of the slots?
name: reshard
description: Errors, latency and each node's load while a node is added
model: redis-cluster
redis:
  version: redis-8
  shards: 3
  replicas: 1
  client: jedis         # It follows ASK and MOVED, but passes TRYAGAIN to its caller.
  requests:
    service-time: {dist: exponential, mean: 20us}   # Assumed.
    keys-per-tag: 20
    multi-key-share: 20%
  reshard: {at: 2s}
network:
  rtt: 200us            # Assumed.
workload: {rate: 15000/s, clients: 10, keys: 400000}
run:
  duration: 45s
  replications: 20
  metrics: [reshard_ms, reshard_unfinished_share, request_error_rate, latency_ms, hops_per_request]
