# Three hundred nodes, and crashes alone.
model: redis-cluster
redis: {version: valkey-9, shards: 100, replicas: 2}
network: {zones: 3}
faults:
  host: {kind: crash, target: node, every: 2y, for: 15min}
