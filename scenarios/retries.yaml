# How many retries ride out a failover at the customary 15 s timeout, and what load do they add?
name: retries
description: Errors, latency and extra sends through a failover, by retry budget
model: redis-cluster
redis:
  shards: 3
  replicas: 1
  cluster-node-timeout: 15s
  client:
    preset: redis-py
    backoff: 1s         # So that the budget in seconds is about the number of attempts.
    clusterdown-backoff: 1s
network:
  rtt: 200us            # Assumed.
workload: {rate: 30000/s, clients: 10}
faults:
  outage: {kind: crash, target: primary, at: 5s}
sweep:
  redis.client.attempts: [1, 5, 10, 20, 30]
run:
  duration: 40s
  replications: 200
  metrics: [request_error_rate, hops_per_request, latency_ms]
