# What does it cost to study 60 nodes as Jedis sees them?
name: sixty-nodes
model: redis-cluster
redis: {shards: 30, dataset: 4GB, client: jedis}
network: {zones: 3}
workload: {rate: 50000/s, clients: 20}
faults:
  host: {kind: crash, target: node, every: 180d, for: 10min}
  stall: {kind: pause, target: node, every: 12h, for: {dist: lognormal, median: 200ms, p99: 3s}}
  zone: {kind: blackhole, target: zone, every: 5y, for: 1h}
