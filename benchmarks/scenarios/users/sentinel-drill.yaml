# One frozen primary, as its clients see it.
model: redis-sentinel
redis: {replicas: 2, client: sentinel-following}
sentinel: {sentinels: 3, quorum: 2, down-after-milliseconds: 5000}
workload: {rate: 4000/s, clients: 10}
faults:
  freeze: {kind: pause, target: primary, at: 5s, for: 40s}
run: {duration: 90s}
