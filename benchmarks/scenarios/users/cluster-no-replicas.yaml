# Three primaries that are only a cache.
model: redis-cluster
redis: {shards: 3, replicas: 0, save: "", cluster-require-full-coverage: no}
slo: {target: 99.9%}
faults:
  oom: {kind: crash, target: node, every: 30d, for: 20s}
  vm: {kind: crash, target: node, every: 2y, for: 30min}
