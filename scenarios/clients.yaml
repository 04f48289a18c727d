# With each library's defaults, how long do requests go on failing after a primary crashes?
name: clients
description: The outage that each client library sees in the same failover
model: redis-cluster
redis:
  shards: 3
  replicas: 1
  cluster-node-timeout: 5s
network:
  rtt: 200us            # Assumed.
workload: {rate: 30000/s, clients: 10}
faults:
  outage: {kind: crash, target: primary, at: 5s}   # Try blackhole: a silent host closes nothing.
sweep:
  redis.client: [ideal, naive, lettuce-6, lettuce-7, jedis, ioredis, go-redis, redis-py]
run:
  duration: 90s
  replications: 100
  metrics: [client_outage_ms, client_unrecovered_share, request_error_rate, hops_per_request]
