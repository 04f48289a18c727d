# How few memcached machines keep errors under one in 100 billion operations?
# Run it with `cachequake tune`.
name: tune-machines
description: The fewest machines that fail under one operation in 100 billion
model: memcached
memcached:   # Today's layout, to compare with.
  mirrors: 2
  nodes: 8
  error-rate: 1/1000   # Assumed: of one node under the whole load.
cost: {node: 1}        # So the cost is the number of machines.
tune:
  vary:
    memcached.mirrors: [1, 2, 3]
    memcached.nodes: {min: 1, max: 200}
  limits:
    key_error_rate: {max: 1e-11}
  minimize: cost
