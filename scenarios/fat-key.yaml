# How large can a hash be before moving it causes timeouts, and then a failover?
name: fat-key
description: Blocking, errors and failovers while one large hash moves to another node
model: redis-cluster
redis:
  version: redis-8
  shards: 3
  replicas: 1
  cluster-node-timeout: 2s
  client: jedis         # Gives each attempt 2 s.
  reshard: {at: 2s, slots: 60, big-key: {type: hash}}
network:
  rtt: 200us            # Assumed.
workload: {rate: 30000/s, clients: 10}
sweep:
  case:
    1M fields: {redis.reshard.big-key.elements: 1000000}
    1.5M: {redis.reshard.big-key.elements: 1500000}
    2M: {redis.reshard.big-key.elements: 2000000}
    3M: {redis.reshard.big-key.elements: 3000000}
    3M atomically: {redis.reshard.big-key.elements: 3000000, redis.reshard.method: atomic}
run:
  duration: 15s
  replications: 300
  metrics: [reshard_block_ms, failovers, request_error_rate]
