# On the same twelve machines, how does mirroring compare with the alternatives?
#
# Nodes go silent and crash far more often here than in life, so that a few minutes show the
# differences. All the figures are assumptions; put in your own.
name: strategies
description: On the same twelve machines, how does mirroring compare with the alternatives?
model: memcached
memcached:
  mirrors: 2
  nodes: 6
  placement: ketama
  service-time: {dist: exponential, mean: 20us}
  client: {timeout: 100ms, failure-limit: 2, eject-for: 5s}
origin:
  latency: {dist: lognormal, median: 2ms, p99: 10ms}
network:
  zones: 3
  rtt: {dist: lognormal, median: 200us, p99: 1ms}
workload:
  rate: 1000/s
  clients: 6
  keys: 5000
  popularity: {zipf: 0.63}
  mix: {get: 80%, set: 15%, delete: 5%}
faults:
  silence: {kind: blackhole, target: node, every: 3min, for: {dist: exponential, mean: 6s}}
  crash: {kind: crash, target: node, every: 10min, for: 5s}
sweep:
  case:
    fail fast: {memcached.mirrors: 1, memcached.nodes: 12}
    rehash: {memcached.mirrors: 1, memcached.nodes: 12, memcached.on-failure: rehash}
    gutter: {memcached.mirrors: 1, memcached.nodes: 11, memcached.on-failure: gutter}
    leases: {memcached.mirrors: 1, memcached.nodes: 12, memcached.leases: yes}
    flush on rejoin: {memcached.mirrors: 1, memcached.nodes: 12, memcached.flush-on-rejoin: yes}
    mirrored: {}
    mirrored, in turn: {memcached.reads: in-turn}
    mirrored, repair: {memcached.read-repair: yes, memcached.tombstones: yes}
    three mirrors: {memcached.mirrors: 3, memcached.nodes: 4}
    replicating pair: {memcached.replication-lag: {dist: exponential, mean: 5ms}}
run:
  duration: 2min
  replications: 16
  metrics:
    [stale_read_rate, stale_age_ms, miss_rate, key_error_rate, latency_ms, requests_per_operation, origin_peak_per_s]
