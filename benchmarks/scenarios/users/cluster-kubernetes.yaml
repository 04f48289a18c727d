# Pods that move at each drain.
model: redis-cluster
redis: {version: redis-7.2, shards: 9, dataset: 3GB, client: go-redis, machines: 6}
network: {zones: 3}
workload: {rate: 15000/s, clients: 30}
faults:
  drain: {kind: rollout, target: node, period: 14d, for: 45s, returns: new-address, handover: yes, wait-for: synced}
  machine: {kind: crash, target: machine, every: 2y, for: 8min}
