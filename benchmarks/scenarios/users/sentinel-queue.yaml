# A job queue with a short down-after.
model: redis-sentinel
redis: {replicas: 1, dataset: 6GB, client: sentinel-asking, appendonly: yes}
sentinel: {sentinels: 3, quorum: 2, down-after-milliseconds: 3000}
workload: {rate: 2000/s, clients: 20, mix: {get: 50%, set: 50%}}
faults:
  stall: {kind: pause, target: primary, every: 6h, for: {dist: lognormal, median: 200ms, p99: 3s}}
  vm: {kind: crash, target: node, every: 1y, for: 10min}
