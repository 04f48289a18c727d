# What does it cost to study 30 pods without volumes?
name: pods
model: redis-cluster
redis: {shards: 15, rejoin-after: 30s}
network: {zones: 3}
faults:
  pod: {kind: crash, target: node, every: 30d, for: 1min, returns: new-identity}
  stall: {kind: pause, target: node, every: 12h, for: {dist: lognormal, median: 200ms, p99: 3s}}
