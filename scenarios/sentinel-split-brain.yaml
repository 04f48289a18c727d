# A primary is cut off together with its clients, and the sentinels replace it. Nothing tells it so,
# and it takes writes until they can reach it again. How many are lost, and what limits them?
name: sentinel-split-brain
description: Acknowledged writes lost in a partition under Sentinel, by its length and safeguard
model: redis-sentinel
redis:
  replicas: 2
  client: sentinel-asking
sentinel:
  sentinels: 3
  down-after-milliseconds: 5s
network:
  rtt: 200us            # Assumed.
workload:
  rate: 1000/s
  mix: {set: 100%}
faults:
  partition: {kind: partition, target: primary, clients: inside, at: 1s, for: 1min}
sweep:
  case:
    defaults: {}
    min-replicas-to-write 1: {redis.min-replicas-to-write: 1}
    the same with max-lag 2: {redis.min-replicas-to-write: 1, redis.min-replicas-max-lag: 2}
    WAIT 1: {redis.requests.wait-replicas: 1}
  faults.partition.for: [3s, 10s, 20s, 40s, 60s]
run:
  duration: 100s
  replications: 30
  metrics: [lost_writes]
