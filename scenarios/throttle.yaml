# Can a throttle end the collapse that follows a cold start?
#
# The only node restarts empty. Every read then goes to an origin that can serve a quarter of them,
# and its loads time out before they can fill the cache. All figures are assumptions.
name: throttle
description: Can a throttle end the collapse that follows a cold start?
model: memcached
memcached:
  mirrors: 1
origin:
  capacity: 250/s
  timeout: 1s
workload:
  rate: 1000/s
  keys: 10000
  popularity: {zipf: 0.7}
  mix: {get: 99%, set: 1%}
faults:
  restart: {kind: crash, target: node, at: 10s, for: 5s}
sweep:
  case:
    no throttle: {}
    half the load:
      workload.rate-changes:
        throttle: {at: 30s, rate: 500/s}
        release: {at: 90s, rate: 1000/s, over: 60s}
    a tenth of the load:
      workload.rate-changes:
        throttle: {at: 30s, rate: 100/s}
        release: {at: 90s, rate: 1000/s, over: 60s}
run:
  duration: 4min
  replications: 6
  metrics: [request_error_rate, miss_rate]
