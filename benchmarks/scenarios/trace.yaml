# How fast is a trace read and replayed? scripts/bench writes one, and sets workload.trace.
name: trace
model: memcached
memcached: {mirrors: 2, nodes: 8, placement: slots, error-rate: 1/1000}
network: {rtt: 200us}
workload: {clients: 40}
run: {duration: 100s, replications: 1}
