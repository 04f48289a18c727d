# Three hundred servers behind mcrouter.
model: memcached
memcached: {mirrors: 3, nodes: 100, client: mcrouter, reads: first-hit}
network: {zones: 3}
workload: {rate: 1000000/s, keys: 10000000, clients: 50, mix: {get: 97%, set: 2%, delete: 1%}}
faults:
  host: {kind: crash, target: node, every: 200d, for: 20min}
