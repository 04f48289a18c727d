# Sentinel over a poor network.
model: redis-sentinel
redis: {replicas: 1}
sentinel: {sentinels: 3, quorum: 2, down-after-milliseconds: 2000}
network: {loss: 0.5%, rtt: {dist: lognormal, median: 2ms, p99: 30ms}}
faults:
  vm: {kind: crash, target: node, every: 1y, for: 10min}
