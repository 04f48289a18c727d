model: redis-cluster
redis: {nodes-file: /three-nodes}
faults:
  a: {kind: partition, target: ["192.0.2.1:1"], every: 1d, for: 1s}
sweep:
  network.rtt: [1ms, {file: input, unit: ms, column: 1, tail: none}]
