# Three servers behind PHP.
model: memcached
memcached: {mirrors: 1, nodes: 3, client: libmemcached}
workload: {rate: 2000/s, keys: 200000, popularity: {zipf: 0.9}}
faults:
  reboot: {kind: crash, target: node, every: 60d, for: 3min}
