# When a node restarts empty, does the database behind it cope?
#
# One node is down for five seconds. Every case has eight machines. The origin's capacity, a
# few times its usual load, and the other figures are assumptions.
name: cold-cache
description: When a node restarts empty, does the database behind it cope?
model: memcached
memcached:
  mirrors: 1
  nodes: 8
  ttl: 10min
origin:
  capacity: 600/s
  latency: {dist: lognormal, median: 2ms, p99: 20ms}
  timeout: 1s
network:
  zones: 2
  rtt: 200us
workload:
  rate: 8000/s
  clients: 8
  keys: 50000
  popularity: {zipf: 0.63}
  mix: {get: 96%, set: 3%, delete: 1%}
faults:
  restart: {kind: crash, target: m1-n1, at: 5s, for: 5s}
sweep:
  case:
    fail fast: {}
    rehash: {memcached.on-failure: rehash, memcached.placement: ketama}
    mirrored: {memcached.mirrors: 2, memcached.nodes: 4}
    mirrored with repair:
      {memcached.mirrors: 2, memcached.nodes: 4, memcached.read-repair: yes, memcached.tombstones: yes}
run:
  duration: 60s
  replications: 6
  metrics: [origin_peak_per_s, request_error_rate, miss_rate]
