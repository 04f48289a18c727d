# How many mirrored operations does a CPU second simulate?
name: mirrored
model: memcached
memcached: {mirrors: 2, nodes: 8, placement: slots, error-rate: 1/1000}
network: {rtt: 200us}
workload:
  rate: 100000/s
  keys: 200000
  mix: {get: 80%, set: 20%}
run: {duration: 25s, replications: 4}
