# A small company's first cluster.
model: redis-cluster
redis: {shards: 3, dataset: 2GB}
faults:
  vm: {kind: crash, target: node, every: 1y, for: 15min}
