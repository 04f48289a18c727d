# A zone that is slow for hours.
model: redis-cluster
redis: {shards: 6, client: jedis}
network: {zones: 3}
workload: {rate: 5000/s, clients: 10}
slo: {latency: 100ms}
faults:
  slow: {kind: delay, target: zone, every: 90d, for: 2h, delay: {dist: lognormal, median: 20ms, p99: 200ms}}
