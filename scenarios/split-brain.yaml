# A primary is cut off together with its clients, and replaced. How many of the writes that it
# acknowledged are lost, and what limits them?
name: split-brain
description: Acknowledged writes lost in a partition, by timeout and safeguard
model: redis-cluster
redis:
  shards: 3
  replicas: 1
network:
  rtt: 200us            # Assumed.
workload:
  rate: 3000/s          # 1,000 a second for each shard.
  mix: {set: 100%}
faults:
  partition: {kind: partition, target: primary, clients: inside, at: 1s, for: 1min}
sweep:
  case:
    defaults: {}
    min-replicas-to-write 1: {redis.min-replicas-to-write: 1}
    the same with max-lag 2: {redis.min-replicas-to-write: 1, redis.min-replicas-max-lag: 2}
    WAIT 1: {redis.requests.wait-replicas: 1}
  redis.cluster-node-timeout: [2s, 5s, 15s, 30s]
run:
  duration: 90s
  replications: 40
  metrics: [lost_writes]
