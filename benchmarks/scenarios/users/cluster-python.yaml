# A Django site with nightly restarts.
model: redis-cluster
redis: {shards: 3, client: redis-py, appendonly: yes}
workload: {rate: 500/s, clients: 8}
faults:
  deploy: {kind: rollout, target: node, period: 1d, for: 20s}
  vm: {kind: crash, target: node, every: 1y, for: 10min}
