# Hash tags let one request name several keys. How many keys can share a tag before its node is a
# hot spot?
name: hash-tags
description: CROSSSLOT errors, the busiest node's share and latency, by keys for each hash tag
model: redis-cluster
redis:
  shards: 6
  replicas: 1
  client: jedis
  requests:
    service-time: {dist: exponential, mean: 20us}   # Assumed: a node can serve 50,000 a second.
    multi-key-share: 10%                            # Assumed; each names two neighbouring keys.
network:
  rtt: 200us            # Assumed.
workload:
  rate: 45000/s         # 15% of what the six can serve, and 90% of what one can.
  keys: 120000
sweep:
  redis.requests.keys-per-tag: [1, 10, 100, 1000, 10000, 30000, 60000, 120000]
run:
  duration: 250ms
  replications: 200
  metrics: [request_error_rate, hottest_node_share, latency_ms]
