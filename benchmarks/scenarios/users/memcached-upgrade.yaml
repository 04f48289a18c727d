# A weekly restart of every server.
model: memcached
memcached: {mirrors: 2, nodes: 10, client: pymemcache}
workload: {rate: 20000/s, keys: 100000, clients: 10}
faults:
  upgrade: {kind: rollout, target: node, period: 7d, for: 30s, stagger: 2min}
