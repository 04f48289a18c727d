# What does it cost to study four memcached nodes behind a real client?
name: small-pool
model: memcached
memcached: {mirrors: 1, nodes: 4, client: libmemcached}
workload: {rate: 10/s, keys: 100}
faults:
  restart: {kind: crash, target: node, every: 1d, for: 10s}
  zone: {kind: crash, target: zone, every: 5y, for: 4h}
