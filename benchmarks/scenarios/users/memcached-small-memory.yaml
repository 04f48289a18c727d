# A cache that evicts, with rare crashes.
model: memcached
memcached: {mirrors: 1, nodes: 4, memory: 16MB, item-size: 1k}
workload: {rate: 5000/s, keys: 200000, popularity: {zipf: 0.9}}
faults:
  host: {kind: crash, target: node, every: 180d, for: 10min}
