# What is the cheapest Redis layout that gives 99.99%, when hosts crash and zones go dark?
# Run it with `cachequake tune`. The prices and the faults are assumptions; put in your own.
name: tune-layout
description: The cheapest layout for 60 GB that reaches 99.99%, with zone outages
model: redis-cluster
redis:   # Today's layout, to compare with.
  shards: 3
  replicas: 1
  total-dataset: 60GB   # It stays the same, however many shards share it.
network:
  zones: 2
  rtt: {dist: lognormal, median: 200us, p99: 1ms}
  cross-zone-rtt: {dist: lognormal, median: 1ms, p99: 3ms}
faults:
  host: {kind: crash, target: node, every: 180d, for: 30min}
  zone: {kind: partition, target: zone, every: 2y, for: 2h}   # Each zone, that is.
cost: {node: 40, gb: 4}
tune:
  vary:
    redis.shards: {min: 3, max: 8}
    redis.replicas: [0, 1, 2]
    network.zones: [2, 3, 5]
    redis.cluster-require-full-coverage: [yes, no]
  limits:
    availability: {min: 99.99%}
  minimize: cost
run:
  precision: 10%
