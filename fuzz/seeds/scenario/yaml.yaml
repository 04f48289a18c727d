model: redis-cluster
redis: {shards: 3, client: jedis, reshard: {at: 1s}}
workload: {rate: 10/s}
faults:
  a: &base {kind: pause, target: node, at: 1s, for: {dist: pareto, min: 1s, alpha: 2}}
  b: {<<: *base, at: 2s}
sweep:
  case: {one: {redis.replicas: 2}, two: }
  network.zones: [1, 2]
run: {duration: 9s}
expect: {recovery_ms: {min: 1, max: 20s}}
