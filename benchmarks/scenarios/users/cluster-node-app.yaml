# A Node.js service on Valkey.
model: redis-cluster
redis: {version: valkey-9, shards: 4, client: ioredis, dataset: 1GB}
network: {zones: 2}
workload: {rate: 3000/s, clients: 12, mix: {get: 95%, set: 5%}}
faults:
  spot: {kind: blackhole, target: node, every: 60d, for: 5min}
