# A primary without persistence crashes, and is restarted at once. Does its replica save the data?
name: empty-restart
description: Writes lost when a primary comes back empty, by how soon it does
model: redis-cluster
redis:
  shards: 3
  replicas: 1
  save: ""
network:
  rtt: 200us            # Assumed.
workload:
  rate: 3000/s          # Each shard holds 30,000 writes when the fault strikes.
  mix: {set: 100%}
faults:
  restart: {kind: crash, target: primary, at: 30s}
sweep:
  redis.cluster-node-timeout: [5s, 15s]
  faults.restart.for: [1s, 4s, 6s, 7s, 8s, 10s, 15s, 18s, 20s, 22s, 25s]
run:
  duration: 80s
  replications: 60
  metrics: [lost_writes]
