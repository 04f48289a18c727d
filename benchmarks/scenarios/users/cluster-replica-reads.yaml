# Reads from the nearest copy, in one bad hour.
model: redis-cluster
redis: {shards: 6, replicas: 2, client: {preset: go-redis, read-from: nearest}}
network: {zones: 3, cross-zone-rtt: 1ms}
workload: {rate: 8000/s, clients: 9}
faults:
  zone: {kind: blackhole, target: zone, at: 1min, for: 5min}
run: {duration: 10min}
