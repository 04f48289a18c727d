# What does one rare fault on six nodes cost, when most metrics are next to zero?
name: one-zone
model: redis-cluster
faults:
  zone: {kind: blackhole, target: zone, every: 5y, for: 1h}
