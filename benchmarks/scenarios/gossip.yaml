# How much faster than real time does a quiet cluster run?
name: gossip
model: redis-cluster
redis: {version: redis-7.0, shards: 3, replicas: 1, cluster-node-timeout: 15000}
network: {rtt: 100us}
run: {duration: 60s, replications: 1}
