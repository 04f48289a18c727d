# A hundred nodes on bare metal.
model: redis-cluster
redis: {version: redis-8, shards: 50, dataset: 25GB}
network: {zones: 5}
faults:
  disk: {kind: crash, target: node, every: 3y, for: 6h, returns: empty}
  stall: {kind: pause, target: node, every: 7d, for: {dist: lognormal, median: 200ms, p99: 3s}}
