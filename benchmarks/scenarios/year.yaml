# What does it cost to tune the timeout of a cluster that stalls often and crashes rarely?
name: year
model: redis-cluster
redis: {version: redis-7.0, shards: 3, replicas: 1, cluster-node-timeout: 15000}
network:
  rtt: {dist: lognormal, median: 300us, p99: 2ms}
faults:
  stall: {kind: pause, target: primary, every: 6h, for: {dist: lognormal, median: 300ms, p99: 4s}}
  host-loss: {kind: crash, target: node, every: 180d, for: 5min}
tune: {range: [1s, 60s], max-false-failovers: 1/y}
run: {precision: 5%, metrics: [false_failovers_per_year, downtime_s_per_year]}
