# Can the database bear one lost server?
model: memcached
memcached: {mirrors: 1, nodes: 6, leases: yes}
workload: {rate: 20000/s, keys: 300000, popularity: {zipf: 0.8}}
origin: {latency: 5ms, capacity: 3000/s, timeout: 1s}
faults:
  restart: {kind: crash, target: node, at: 10s, for: 5s}
run: {duration: 2min}
