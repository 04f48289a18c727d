# Adding a shard under load.
model: redis-cluster
redis: {shards: 4, client: go-redis, reshard: {at: 5s}}
workload: {rate: 5000/s, keys: 200000}
run: {duration: 1min}
