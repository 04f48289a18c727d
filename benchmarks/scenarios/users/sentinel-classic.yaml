# The layout of the Sentinel manual.
model: redis-sentinel
redis: {replicas: 2}
sentinel: {sentinels: 3, quorum: 2}
faults:
  vm: {kind: crash, target: node, every: 1y, for: 15min}
