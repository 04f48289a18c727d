# Five sentinels over three zones.
model: redis-sentinel
redis: {replicas: 2, dataset: 15GB, min-replicas-to-write: 1}
sentinel: {sentinels: 5, quorum: 3, down-after-milliseconds: 10000}
network: {zones: 3}
slo: {target: 99.99%}
faults:
  zone: {kind: partition, target: zone, every: 2y, for: {dist: lognormal, median: 30min, p99: 6h}}
  host: {kind: crash, target: node, every: 650d, for: 30min}
  watcher: {kind: crash, target: sentinel, every: 650d, for: 30min}
