# What does an upgrade of pods without volumes cost, and how much of that is the procedure's fault?
name: upgrade
description: An upgrade from Redis 7.2 to Valkey 9, done carelessly and carefully
model: redis-cluster
redis:
  version: redis-7.2
  upgrade: {version: valkey-9}
  shards: 3
  replicas: 1
  dataset: 8GB   # Assumed, for each shard. A full sync then takes minutes.
  save: ""
  client: redis-py
workload: {rate: 3000/s, mix: {get: 90%, set: 10%}}
faults:
  upgrade: {kind: rollout, target: node, at: 10s, for: 45s, returns: empty}
sweep:
  faults.upgrade.handover: [no, yes]
  faults.upgrade.wait-for: [running, synced]
run:
  duration: 25min
  replications: 20
  metrics: [downtime_s, lost_writes, rollout_ms]
