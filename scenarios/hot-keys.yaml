# Does the error curve survive hot keys?
#
# The hottest key stays on one node however many there are. The skews are the quartiles of
# Twitter's published cache clusters (github.com/twitter/cache-trace, March 2020).
name: hot-keys
description: Does the error curve survive hot keys?
model: memcached
memcached:
  mirrors: 2
  error-rate: 1/1000
network:
  zones: 2
  rtt: 200us
workload:
  rate: 20000/s
  keys: 100000
  mix: {get: 80%, set: 20%}
sweep:
  workload.popularity.zipf: [0.63, 1.21, 1.51]
  memcached.nodes: [1, 2, 4, 8, 16, 32, 64]
run:
  precision: 2%
  metrics: [key_error_rate]
