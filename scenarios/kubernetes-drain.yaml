# Is the weekly drain of our Kubernetes nodes safe, and what does a preStop hook that hands over save?
name: kubernetes-drain
description: A year of weekly drains, with and without a handover and a readiness probe
model: redis-cluster
redis:
  shards: 3
  replicas: 1
  machines: 6
  dataset: 1GB   # Assumed, for each shard.
network:
  zones: 3
  rtt: {dist: lognormal, median: 200us, p99: 1ms}            # Assumed; measure yours with ping.
  cross-zone-rtt: {dist: lognormal, median: 1ms, p99: 3ms}   # Assumed.
faults:
  # Each pod keeps its volume, and takes an assumed 40 s to be scheduled and started again.
  drain: {kind: rollout, target: machine, period: 7d, for: 40s, returns: new-address}
  outage: {kind: crash, target: machine, every: 1y, for: 10min, returns: new-address}   # Assumed.
sweep:
  faults.drain.handover: [no, yes]
  faults.drain.wait-for: [running, synced]
run:
  metrics: [downtime_s_per_year, rollout_ms]
