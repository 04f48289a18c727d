# Without a mirror, what does a node that drops out and comes back do, under each real client?
#
# Nodes go silent for a few seconds and return with their data. They do so far more often here
# than in life (an assumption), so that five minutes show what a bad day would.
name: flapping
description: What does a node that drops out and comes back do to an unmirrored cache?
model: memcached
memcached:
  mirrors: 1
  nodes: 4
  client: {timeout: 500ms}
network:
  rtt: 200us
workload:
  rate: 500/s
  clients: 4
  keys: 5000
  mix: {get: 80%, set: 15%, delete: 5%}
faults:
  flap: {kind: blackhole, target: node, every: 4min, for: {dist: lognormal, median: 8s, p99: 40s}}
sweep:
  case:
    libmemcached: {memcached.client.preset: libmemcached}
    pymemcache: {memcached.client.preset: pymemcache}
    spymemcached: {memcached.client.preset: spymemcached}
    twemproxy: {memcached.client.preset: twemproxy}
    twemproxy ejecting: {memcached.client.preset: twemproxy, memcached.on-failure: rehash}
    never taking back:
      memcached.client.preset: twemproxy
      memcached.client.takes-back: no
      memcached.on-failure: rehash
run:
  duration: 5min
  replications: 20
  metrics: [stale_read_rate, key_error_rate, miss_rate]
