# What do 1,000 failovers of a 6-node cluster cost?
name: failovers
model: redis-cluster
redis:
  version: redis-7.0
  shards: 3
  replicas: 1
  cluster-node-timeout: 15000
  repl-diskless-sync-delay: 0
network: {rtt: 100us}
faults:
  outage: {kind: crash, target: primary, at: 1s}
run: {duration: 60s, replications: 1000}
