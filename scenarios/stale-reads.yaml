# Is wrong data read only when both mirrors fail together?
#
# Each case adds one thing to the one before. Rates, round trips and clocks are assumptions;
# replace them with your own. `explain` tells the story of a stale read of each cause.
name: stale-reads
description: Is wrong data read only when both mirrors fail together?
model: memcached
memcached:
  mirrors: 2
  nodes: 2
  error-rate: 1/1000
network:
  zones: 2
  rtt: 200us
workload:
  rate: 20000/s
  clients: 20
  keys: 100000
  mix: {get: 80%, set: 15%, delete: 5%}
sweep:
  case:
    errors alone: {}
    clocks within 100 ms:
      network.clock-skew: 100ms
    varying round trips:
      network.clock-skew: 100ms
      network.rtt: &varying {dist: lognormal, median: 200us, p99: 1ms}
    a slow refill:
      network.clock-skew: 100ms
      network.rtt: *varying
      origin.latency: {dist: lognormal, median: 5ms, p99: 50ms}
run:
  precision: 10%
  metrics: [stale_read_rate, key_error_rate]
