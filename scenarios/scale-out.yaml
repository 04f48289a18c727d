# What does it cost to add a node, and can clients that place keys differently share a pool?
#
# Each mirror grows from four nodes to five, and the clients get the new list over ten seconds.
# The rates are assumptions.
name: scale-out
description: What does it cost to add a node, and can unlike clients share a pool?
model: memcached
memcached:
  mirrors: 2
  nodes: 4
  resize:
    grow: {at: 10s, nodes: 5, rollout: 10s}
network:
  zones: 2
  rtt: 200us
workload:
  rate: 4000/s
  clients: 10
  keys: 10000
  mix: {get: 90%, set: 10%}
sweep:
  case:
    modula: {memcached.placement: modula}
    ketama: {memcached.placement: ketama}
    rendezvous: {memcached.placement: rendezvous}
    ketama beside modula: {memcached.client-placements: [ketama, modula]}
run:
  duration: 60s
  replications: 5
  metrics: [miss_rate, stale_read_rate]
