# What does each request to a 6-node cluster cost?
name: requests
model: redis-cluster
redis:
  shards: 3
  replicas: 1
  client: {preset: jedis}
workload: {rate: 1000000/s, clients: 10, keys: 100000}
run: {duration: 20s, replications: 1}
