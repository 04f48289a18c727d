# What does it cost to study a year of weekly rollouts of 30 nodes, beside everyday faults?
name: weekly-rollout
model: redis-cluster
redis: {shards: 15}
faults:
  rollout: {kind: rollout, target: node, period: 7d, for: 30s, wait-for: synced}
  crash: {kind: crash, target: node, every: 90d, for: 2min}
  stall: {kind: pause, target: node, every: 12h, for: {dist: lognormal, median: 200ms, p99: 3s}}
run: {metrics: [downtime_s_per_year, unavailability]}
