# Two replicas, strict writes and a monthly objective.
model: redis-cluster
redis: {shards: 5, replicas: 2, dataset: 20GB, min-replicas-to-write: 1, appendonly: yes}
network: {zones: 3, cross-zone-rtt: 2ms}
slo: {target: 99.999%}
faults:
  host: {kind: crash, target: node, every: 2y, for: 4h}
  zone: {kind: partition, target: zone, every: 4y, for: {dist: lognormal, median: 20min, p99: 5h}}
