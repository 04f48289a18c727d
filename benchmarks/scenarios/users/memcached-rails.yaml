# Dalli, with entries that expire.
model: memcached
memcached: {mirrors: 1, nodes: 8, client: dalli, ttl: 1h}
workload: {rate: 10000/s, keys: 1000000, clients: 30, popularity: {zipf: 1.0}}
origin: {latency: 20ms}
slo: {latency: 200ms, target: 99.9%}
faults:
  net: {kind: blackhole, target: node, every: 90d, for: 2min}
