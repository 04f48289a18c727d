# Are errors proportional to load?
#
# No error rate is assumed here. A request fails only if the node's queue makes it miss the client's
# timeout. The node can serve 10,000 requests a second; that and the timeout are assumptions.
name: overload
description: Are errors proportional to load?
model: memcached
memcached:
  mirrors: 1
  nodes: 1
  service-time: {dist: exponential, mean: 100us}
  client: {timeout: 1.2ms}
network:
  rtt: 200us
workload:
  keys: 1000
  mix: {get: 80%, set: 20%}
sweep:
  workload.rate: [1000/s, 2000/s, 3000/s, 4000/s, 5000/s, 6000/s, 7000/s]
run:
  duration: 30s
  replications: 8
  metrics: [node_error_rate]
