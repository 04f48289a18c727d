# A link that drops packets now and then.
model: redis-cluster
redis: {shards: 3, cluster-node-timeout: 3s}
network: {zones: 3}
faults:
  link: {kind: loss, target: zone, every: 30d, for: 10min, loss: 10%}
  host: {kind: crash, target: node, every: 1y, for: 10min}
