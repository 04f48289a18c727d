# A mirror in each of two zones.
model: memcached
memcached: {mirrors: 2, nodes: 12}
network: {zones: 2, cross-zone-rtt: 1ms}
workload: {rate: 80000/s, keys: 2000000}
slo: {target: 99.999%}
faults:
  host: {kind: crash, target: node, every: 1y, for: 30min}
  zone: {kind: blackhole, target: zone, every: 3y, for: 1h}
