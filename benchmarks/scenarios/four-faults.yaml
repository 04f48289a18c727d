# What does the availability of six nodes in three zones cost, with four everyday faults?
name: four-faults
model: redis-cluster
redis: {dataset: 30GB}
network: {zones: 3, cross-zone-rtt: 1ms}
faults:
  stall: {kind: pause, target: node, every: 1d, for: {dist: lognormal, median: 200ms, p99: 3s}}
  oom: {kind: crash, target: node, every: 90d, for: 30s}
  host: {kind: blackhole, target: node, every: 1y, for: 10min}
  zone: {kind: blackhole, target: zone, every: 3y, for: 1h}
