# What does it cost to study 100 nodes, of which one or two are nearly always away?
name: always-one-down
model: redis-cluster
redis: {shards: 50}
faults:
  host: {kind: crash, target: node, every: 30d, for: 12h}
