# How many nines does a pool of memcached give under the faults of nines.yaml, which of them cost
# the most, and how often does a month miss the target?
# To see what a mirror in the second zone is worth, add --set 'sweep.memcached.mirrors=[1, 2]'.
name: nines-memcached
description: Availability of three nodes in one zone, by cause
model: memcached
memcached: {mirrors: 1, nodes: 3}
network:
  zones: 2
  rtt: {dist: lognormal, median: 200us, p99: 1ms}            # Assumed; measure yours with ping.
  cross-zone-rtt: {dist: lognormal, median: 1ms, p99: 3ms}   # Assumed.
workload: {rate: 1000/s, keys: 10000}   # Assumed.
slo: {latency: 1s, target: 99.99%, window: 30d}
faults:
  stall:   # Assumed: a busy or swapping host.
    kind: pause
    target: node
    every: 12h
    for: {dist: lognormal, median: 200ms, p99: 3s}
  # Assumed: a process is killed twice a year, as for lack of memory, and restarts empty.
  process-crash: {kind: crash, target: node, every: 180d, for: 5s}
  # Google reported about 0.56 failures a machine in a new cluster's first year (2008).
  # The 10 minutes until it is back are assumed.
  host-loss: {kind: crash, target: node, every: 650d, for: 10min}
  zone-loss:   # Assumed: each zone is cut off once in three years, most often for under an hour.
    kind: blackhole
    target: zone
    every: 3y
    for: {dist: lognormal, median: 30min, p99: 6h}
run:
  precision: 25%
  metrics: [unavailability, slo_miss_share]
