# Which timeout and retries let a go-redis client ride out a failover, with the least extra load?
# Run it with `cachequake tune`.
name: tune-client
description: Client settings that ride out a silent primary, with the fewest sends
model: redis-cluster
redis:
  shards: 3
  replicas: 1
  cluster-node-timeout: 5s
  client: {preset: go-redis, timeout: 5s, attempts: 4, refresh-every: 60s}   # Its defaults.
network:
  rtt: 200us   # Assumed.
workload: {rate: 1000/s, clients: 10}
faults:
  outage: {kind: blackhole, target: primary, at: 2s}
tune:
  vary:
    redis.client.timeout: {min: 200ms, max: 5s}
    redis.client.attempts: {min: 1, max: 20}
    redis.client.refresh-every: [2s, 10s, 60s]
  limits:
    request_error_rate: {max: 1%}
    latency_ms: {max: 1s}
  minimize: hops_per_request
run:
  duration: 40s
  precision: 10%
