model: memcached
memcached: {mirrors: 2, client: libmemcached, resize: {a: {at: 1s, nodes: 3}}}
workload: {rate: 10/s}
run: {duration: 9s, precision: 1%}
--set sweep.memcached.nodes=[1, 2]
--set run.replications=2
--set network.rtt={dist: uniform, min: 1ms, max: 2ms}
--set memcached.client.timeout=1s
--set memcached.mirrors=null
