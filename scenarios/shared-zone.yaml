# What is left of mirroring when the mirrors share a zone?
#
# The outages are assumptions: each zone is lost twice a year, and each node crashes about
# every six months.
name: shared-zone
description: What is left of mirroring when the mirrors share a zone?
model: memcached
memcached:
  nodes: 4
network:
  rtt: 200us
  cross-zone-rtt: 1ms
workload:
  rate: 20000/s
  keys: 100000
  mix: {get: 80%, set: 20%}
faults:
  zone-loss: {kind: blackhole, target: zone, every: 180d, for: {dist: lognormal, median: 20min, p99: 4h}}
  crash: {kind: crash, target: node, every: 180d, for: 5min}
sweep:
  case:
    no mirror: {memcached.mirrors: 1, network.zones: 1}
    two mirrors, one zone: {memcached.mirrors: 2, network.zones: 1}
    two mirrors, two zones: {memcached.mirrors: 2, network.zones: 2}
run:
  precision: 10%
  metrics: [key_error_rate]
