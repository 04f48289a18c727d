# A shop's sessions, through Lettuce.
model: redis-cluster
redis: {shards: 6, dataset: 8GB, client: lettuce-6, cluster-node-timeout: 5s}
network: {zones: 3}
workload: {rate: 20000/s, clients: 40}
slo: {latency: 250ms, target: 99.95%}
faults:
  vm: {kind: crash, target: node, every: 400d, for: 10min}
  gc: {kind: pause, target: node, every: 1d, for: {dist: lognormal, median: 100ms, p99: 2s}}
