# One drill: three primaries die at once.
model: redis-cluster
redis: {version: valkey-8, shards: 15, client: jedis}
workload: {rate: 30000/s, clients: 50}
faults:
  drill: {kind: crash, target: primary, count: 3, at: 10s}
run: {duration: 2min}
