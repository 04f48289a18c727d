# A pool behind twemproxy that flaps.
model: memcached
memcached: {mirrors: 1, nodes: 20, client: twemproxy}
workload: {rate: 50000/s, keys: 500000, clients: 4}
faults:
  flap: {kind: blackhole, target: node, every: 7d, for: {dist: lognormal, median: 10s, p99: 2min}}
