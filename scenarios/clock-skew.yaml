# How good must clocks be for timestamps to pick the right mirror?
#
# With skewed clocks one failure is enough: the mirror that missed a write holds the newer stamp.
# The key popularity and the rates are assumptions.
name: clock-skew
description: How good must clocks be for timestamps to pick the right mirror?
model: memcached
memcached:
  mirrors: 2
  nodes: 8
  error-rate: 1/1000
network:
  zones: 2
  rtt: 200us
workload:
  rate: 20000/s
  clients: 20
  keys: 10000
  mix: {get: 80%, set: 20%}
sweep:
  network.clock-skew: [100us, 1ms, 10ms, 100ms, 1s, 10s]
run:
  precision: 5%
  metrics: [stale_read_rate]
