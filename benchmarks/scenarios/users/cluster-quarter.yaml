# A quarter of a year, with a sweep of the timeout.
model: redis-cluster
redis: {shards: 12, dataset: 10GB}
faults:
  stall: {kind: pause, target: node, every: 1d, for: {dist: lognormal, median: 200ms, p99: 3s}}
  host: {kind: crash, target: node, every: 1y, for: 20min}
sweep: {redis.cluster-node-timeout: [3s, 15s]}
run: {duration: 90d}
