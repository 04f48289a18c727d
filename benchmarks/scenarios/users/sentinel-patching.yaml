# Monthly patching of the servers.
model: redis-sentinel
redis: {version: valkey-9, replicas: 2, dataset: 2GB, client: sentinel-following}
sentinel: {sentinels: 3, quorum: 2, down-after-milliseconds: 5000}
workload: {rate: 1000/s, clients: 6}
faults:
  patch: {kind: rollout, target: node, period: 30d, for: 3min, handover: yes, wait-for: synced}
