# Does mirroring turn 1/1000 per node into 1/(10^6 n^2) per key?
#
# The world is kept ideal on purpose, as the argument assumes: errors are independent and in
# proportion to load, load is even, clocks are perfect, and requests never overtake each other.
name: mirror-law
description: Does mirroring turn 1/1000 per node into 1/(10⁶·n²) per key?
model: memcached
memcached:
  mirrors: 2
  placement: slots
  error-rate: 1/1000 # of one node under the whole load; a node's own is this times its share
network:
  zones: 2
  rtt: 200us
workload:
  rate: 100000/s
  keys: 200000
  popularity: uniform
  mix: {get: 80%, set: 20%}
sweep:
  memcached.nodes: [1, 2, 4, 8, 16, 32, 64]
run:
  precision: 1%
  metrics: [key_error_rate, stale_read_rate]
