-- A `tune` by release 0.2.0, less its timelines and all but two of its metrics.
BEGIN TRANSACTION;
CREATE TABLE assumptions (
  study INTEGER NOT NULL REFERENCES studies, path TEXT NOT NULL, value TEXT, ideal TEXT);
CREATE TABLE batch_series (
  study INTEGER, point_number INTEGER, batch INTEGER, position INTEGER, name TEXT NOT NULL,
  kind INTEGER NOT NULL, span_ns INTEGER NOT NULL CHECK (span_ns > 0), bins BLOB NOT NULL,
  PRIMARY KEY (study, point_number, batch, position));
CREATE TABLE batch_sums (
  study INTEGER, point_number INTEGER, batch INTEGER, metric TEXT,
  episodes INTEGER NOT NULL, x REAL, y REAL, xx REAL, xy REAL, yy REAL, histogram BLOB,
  PRIMARY KEY (study, point_number, batch, metric)) WITHOUT ROWID;
INSERT INTO "batch_sums" VALUES(1,1,0,'downtime_s_per_year',1,5.84801270585014947283e+01,2.62840271183033280522e+00,3.41992526077847878692e+03,1.53709324548747758854e+02,6.90850081555704775837e+00,NULL);
INSERT INTO "batch_sums" VALUES(1,1,0,'false_failovers_per_year',1,0.0,2.62840271183033280522e+00,0.0,0.0,6.90850081555704775837e+00,NULL);
INSERT INTO "batch_sums" VALUES(1,1,1,'downtime_s_per_year',1,6.07272578842421211203e+01,2.62840281962863153708e+00,3.68779985013924670048e+03,1.5961569585125704407e+02,6.90850138223174070617e+00,NULL);
INSERT INTO "batch_sums" VALUES(1,1,1,'false_failovers_per_year',1,0.0,2.62840281962863153708e+00,0.0,0.0,6.90850138223174070617e+00,NULL);
INSERT INTO "batch_sums" VALUES(1,1,2,'downtime_s_per_year',1,5.86424883084191108642e+01,2.62840272921779050108e+00,3.43894143500307200166e+03,1.54136076317971173923e+02,6.90850090695953,NULL);
INSERT INTO "batch_sums" VALUES(1,1,2,'false_failovers_per_year',1,0.0,2.62840272921779050108e+00,0.0,0.0,6.90850090695953,NULL);
INSERT INTO "batch_sums" VALUES(1,1,3,'downtime_s_per_year',1,58.1070938675344,2.62840256285150930537e+00,3.37643435773045393934e+03,1.52728834441280639571e+02,6.90850003240438237384e+00,NULL);
INSERT INTO "batch_sums" VALUES(1,1,3,'false_failovers_per_year',1,0.0,2.62840256285150930537e+00,0.0,0.0,6.90850003240438237384e+00,NULL);
INSERT INTO "batch_sums" VALUES(1,2,0,'downtime_s_per_year',1,7.3647197685021410507e+01,2.62840267399817228977e+00,5.42390972685662291034e+03,1.93574491327782283178e+02,6.9085006166807421124e+00,NULL);
INSERT INTO "batch_sums" VALUES(1,2,0,'false_failovers_per_year',1,0.0,2.62840267399817228977e+00,0.0,0.0,6.9085006166807421124e+00,NULL);
INSERT INTO "batch_sums" VALUES(1,2,1,'downtime_s_per_year',1,7.43912632390948687106e+01,2.62840266351211315765e+00,5.53406004630830739184e+03,1.95530194439667695865e+02,6.90850056155757,NULL);
INSERT INTO "batch_sums" VALUES(1,2,1,'false_failovers_per_year',1,0.0,2.62840266351211315765e+00,0.0,0.0,6.90850056155757,NULL);
INSERT INTO "batch_sums" VALUES(1,2,2,'downtime_s_per_year',1,7.23117030162748335424e+01,2.62840277112037767892e+00,5.22898239311393081161e+03,1.9006428059241054029e+02,6.90850112723328,NULL);
INSERT INTO "batch_sums" VALUES(1,2,2,'false_failovers_per_year',1,0.0,2.62840277112037767892e+00,0.0,0.0,6.90850112723328,NULL);
INSERT INTO "batch_sums" VALUES(1,2,3,'downtime_s_per_year',1,7.50531592122880084625e+01,2.62840276018202301244e+00,5.63297670774505240863e+03,1.97269930833958625267e+02,6.90850106973247690689e+00,NULL);
INSERT INTO "batch_sums" VALUES(1,2,3,'false_failovers_per_year',1,0.0,2.62840276018202301244e+00,0.0,0.0,6.90850106973247690689e+00,NULL);
INSERT INTO "batch_sums" VALUES(2,1,0,'downtime_s_per_year',1,5.84801270585014947283e+01,2.62840271183033280522e+00,3.41992526077847878692e+03,1.53709324548747758854e+02,6.90850081555704775837e+00,NULL);
INSERT INTO "batch_sums" VALUES(2,1,0,'false_failovers_per_year',1,0.0,2.62840271183033280522e+00,0.0,0.0,6.90850081555704775837e+00,NULL);
INSERT INTO "batch_sums" VALUES(2,1,1,'downtime_s_per_year',1,6.07272578842421211203e+01,2.62840281962863153708e+00,3.68779985013924670048e+03,1.5961569585125704407e+02,6.90850138223174070617e+00,NULL);
INSERT INTO "batch_sums" VALUES(2,1,1,'false_failovers_per_year',1,0.0,2.62840281962863153708e+00,0.0,0.0,6.90850138223174070617e+00,NULL);
INSERT INTO "batch_sums" VALUES(2,1,2,'downtime_s_per_year',1,5.86424883084191108642e+01,2.62840272921779050108e+00,3.43894143500307200166e+03,1.54136076317971173923e+02,6.90850090695953,NULL);
INSERT INTO "batch_sums" VALUES(2,1,2,'false_failovers_per_year',1,0.0,2.62840272921779050108e+00,0.0,0.0,6.90850090695953,NULL);
INSERT INTO "batch_sums" VALUES(2,1,3,'downtime_s_per_year',1,58.1070938675344,2.62840256285150930537e+00,3.37643435773045393934e+03,1.52728834441280639571e+02,6.90850003240438237384e+00,NULL);
INSERT INTO "batch_sums" VALUES(2,1,3,'false_failovers_per_year',1,0.0,2.62840256285150930537e+00,0.0,0.0,6.90850003240438237384e+00,NULL);
INSERT INTO "batch_sums" VALUES(3,1,0,'downtime_s_per_year',1,2.31460032018797278396e+02,2.62841778770417,5.35737464221426635049e+04,6.08373665300783500247e+02,6.90858006671968372103e+00,NULL);
INSERT INTO "batch_sums" VALUES(3,1,0,'false_failovers_per_year',1,0.0,2.62841778770417,0.0,0.0,6.90858006671968372103e+00,NULL);
INSERT INTO "batch_sums" VALUES(3,1,1,'downtime_s_per_year',1,2.3084179516218196681e+02,2.62841776051810249725e+00,5.3287934393698778877e+04,6.06748674274160862277e+02,6.90857992380699759138e+00,NULL);
INSERT INTO "batch_sums" VALUES(3,1,1,'false_failovers_per_year',1,0.0,2.62841776051810249725e+00,0.0,0.0,6.90857992380699759138e+00,NULL);
INSERT INTO "batch_sums" VALUES(3,1,2,'downtime_s_per_year',1,2.26165024017935792246e+02,2.62841736867585,5.1150618089033472644e+04,5.94456077315733182313e+02,6.90857786395688,NULL);
INSERT INTO "batch_sums" VALUES(3,1,2,'false_failovers_per_year',1,0.0,2.62841736867585,0.0,0.0,6.90857786395688,NULL);
INSERT INTO "batch_sums" VALUES(3,1,3,'downtime_s_per_year',1,2.35087013175337091299e+02,2.6284182199899133181e+00,5.52659037637011133501e+04,6.17906988713064833987e+02,6.90858233917494413134e+00,NULL);
INSERT INTO "batch_sums" VALUES(3,1,3,'false_failovers_per_year',1,0.0,2.6284182199899133181e+00,0.0,0.0,6.90858233917494413134e+00,NULL);
CREATE TABLE batches (
  study INTEGER, point_number INTEGER, batch INTEGER, seed INTEGER NOT NULL,
  first_replication INTEGER NOT NULL, replications INTEGER NOT NULL, pilot INTEGER NOT NULL,
  PRIMARY KEY (study, point_number, batch)) WITHOUT ROWID;
INSERT INTO "batches" VALUES(1,1,0,1,0,0,0);
INSERT INTO "batches" VALUES(1,1,1,1,0,0,0);
INSERT INTO "batches" VALUES(1,1,2,1,0,0,0);
INSERT INTO "batches" VALUES(1,1,3,1,0,0,0);
INSERT INTO "batches" VALUES(1,2,0,1,0,0,0);
INSERT INTO "batches" VALUES(1,2,1,1,0,0,0);
INSERT INTO "batches" VALUES(1,2,2,1,0,0,0);
INSERT INTO "batches" VALUES(1,2,3,1,0,0,0);
INSERT INTO "batches" VALUES(2,1,0,1,0,0,0);
INSERT INTO "batches" VALUES(2,1,1,1,0,0,0);
INSERT INTO "batches" VALUES(2,1,2,1,0,0,0);
INSERT INTO "batches" VALUES(2,1,3,1,0,0,0);
INSERT INTO "batches" VALUES(3,1,0,1,0,0,0);
INSERT INTO "batches" VALUES(3,1,1,1,0,0,0);
INSERT INTO "batches" VALUES(3,1,2,1,0,0,0);
INSERT INTO "batches" VALUES(3,1,3,1,0,0,0);
CREATE TABLE expectations (
  study INTEGER NOT NULL REFERENCES studies, metric TEXT NOT NULL, min REAL, max REAL);
CREATE TABLE facts (
  study INTEGER NOT NULL, point_number INTEGER NOT NULL, name TEXT NOT NULL, number REAL,
  text TEXT);
CREATE TABLE findings (
  study INTEGER NOT NULL, point_number INTEGER NOT NULL, text TEXT NOT NULL);
CREATE TABLE incident_steps (
  study INTEGER, point_number INTEGER, incident INTEGER, step INTEGER,
  at_ns INTEGER NOT NULL, kind TEXT, actor TEXT, text TEXT,
  PRIMARY KEY (study, point_number, incident, step)) WITHOUT ROWID;
CREATE TABLE incidents (
  study INTEGER, point_number INTEGER, incident INTEGER, duration_ms REAL,
  recovered INTEGER NOT NULL, outcome TEXT,
  PRIMARY KEY (study, point_number, incident)) WITHOUT ROWID;
CREATE TABLE metrics (
  study INTEGER REFERENCES studies, metric TEXT, position INTEGER NOT NULL,
  kind TEXT NOT NULL, help TEXT, PRIMARY KEY (study, metric)) WITHOUT ROWID;
INSERT INTO "metrics" VALUES(1,'downtime_s_per_year',15,'amount','Seconds a year without service, weighted by the share of slots');
INSERT INTO "metrics" VALUES(1,'false_failovers_per_year',14,'count','False failovers a year');
INSERT INTO "metrics" VALUES(2,'downtime_s_per_year',15,'amount','Seconds a year without service, weighted by the share of slots');
INSERT INTO "metrics" VALUES(2,'false_failovers_per_year',14,'count','False failovers a year');
INSERT INTO "metrics" VALUES(3,'downtime_s_per_year',15,'amount','Seconds a year without service, weighted by the share of slots');
INSERT INTO "metrics" VALUES(3,'false_failovers_per_year',14,'count','False failovers a year');
CREATE TABLE point_estimates (
  study INTEGER, point_number INTEGER, metric TEXT NOT NULL, value REAL, ci_low REAL,
  ci_high REAL, samples INTEGER NOT NULL, p10 REAL, p50 REAL, p90 REAL, p99 REAL,
  chosen INTEGER NOT NULL, imprecise INTEGER NOT NULL,
  PRIMARY KEY (study, point_number, metric)) WITHOUT ROWID;
INSERT INTO "point_estimates" VALUES(1,1,'downtime_s_per_year',2.24429999435258089581e+01,2.17353605652786825426e+01,2.3166586489319762165e+01,4,NULL,NULL,NULL,NULL,1,0);
INSERT INTO "point_estimates" VALUES(1,1,'false_failovers_per_year',0.0,0.0,3.50867034744965444748e-01,4,NULL,NULL,NULL,NULL,1,1);
INSERT INTO "point_estimates" VALUES(1,2,'downtime_s_per_year',2.80972281396638159369e+01,2.73907702691703427424e+01,2.88163260037202029195e+01,4,NULL,NULL,NULL,NULL,1,0);
INSERT INTO "point_estimates" VALUES(1,2,'false_failovers_per_year',0.0,0.0,3.50867033233704384009e-01,4,NULL,NULL,NULL,NULL,1,1);
INSERT INTO "point_estimates" VALUES(2,1,'downtime_s_per_year',2.24429999435258089581e+01,2.17353605652786825426e+01,2.3166586489319762165e+01,4,NULL,NULL,NULL,NULL,1,0);
INSERT INTO "point_estimates" VALUES(2,1,'false_failovers_per_year',0.0,0.0,3.50867034744965444748e-01,4,NULL,NULL,NULL,NULL,1,1);
INSERT INTO "point_estimates" VALUES(3,1,'downtime_s_per_year',8.78431379819263469244e+01,85.6419983463105,9.00835240035836903871e+01,4,NULL,NULL,NULL,NULL,1,0);
INSERT INTO "point_estimates" VALUES(3,1,'false_failovers_per_year',0.0,0.0,3.50865021939978205534e-01,4,NULL,NULL,NULL,NULL,1,1);
CREATE TABLE points (
  study INTEGER REFERENCES studies, point_number INTEGER, point TEXT NOT NULL,
  batches_planned INTEGER, batches_done INTEGER NOT NULL DEFAULT 0,
  partial INTEGER NOT NULL DEFAULT 1, precision REAL,
  PRIMARY KEY (study, point_number)) WITHOUT ROWID;
INSERT INTO "points" VALUES(1,1,'{"redis.cluster-node-timeout": 2000}',4,4,0,0.05);
INSERT INTO "points" VALUES(1,2,'{"redis.cluster-node-timeout": 3000}',4,4,0,0.05);
INSERT INTO "points" VALUES(2,1,'{"redis.cluster-node-timeout": 2000}',4,4,0,0.2);
INSERT INTO "points" VALUES(3,1,'{"redis.cluster-node-timeout": 15000}',4,4,0,0.05);
CREATE TABLE studies (
  study INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, description TEXT,
  model TEXT NOT NULL, scenario TEXT NOT NULL, seed INTEGER NOT NULL, mode TEXT NOT NULL,
  program_version TEXT NOT NULL, status TEXT NOT NULL DEFAULT 'running',
  started_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')), ended_at TEXT,
  units TEXT, fingerprint TEXT NOT NULL, shard INTEGER NOT NULL DEFAULT 1,
  shards INTEGER NOT NULL DEFAULT 1, attempt INTEGER NOT NULL DEFAULT 1);
INSERT INTO "studies" VALUES(1,'o','','redis-cluster','model: redis-cluster
faults:
  crash:
    kind: crash
    target: primary
    every: 90d
    for: 1min
tune:
  range: [2s, 3s]
run:
  precision: 0.05
  max-batches: 4
  metrics: [downtime_s_per_year, false_failovers_per_year]
sweep:
  redis.cluster-node-timeout: [2000, 3000]
# Defaults:
#   run.seed: 1
#   redis.version: redis-7.0
#   redis.shards: 3
#   redis.replicas: 1
#   redis.tick: 100.6ms
#   redis.fsync: 1ms
#   redis.dataset: 0
#   redis.fork-per-gb: 12ms
#   redis.transfer-per-gb: 8s
#   redis.flush-per-gb: 2s
#   redis.load-per-gb: 8s
#   redis.reshard.add-node: yes
#   redis.reshard.method: by-key
#   redis.reshard.pipeline: 10
#   redis.reshard.timeout: 60s
#   redis.reshard.value-size: 100B
#   redis.reshard.big-key.type: hash
#   redis.reshard.cost-scale: 1
#   redis.requests.write-size: 100
#   redis.requests.keys-per-request: 2
#   redis.requests.wait-timeout: 1s
#   redis.cluster-ping-interval: 0
#   redis.cluster-message-gossip-perc: 10
#   redis.cluster-replica-validity-factor: 10
#   redis.cluster-replica-no-failover: no
#   redis.cluster-require-full-coverage: yes
#   redis.cluster-allow-reads-when-down: no
#   redis.cluster-allow-replica-migration: yes
#   redis.cluster-migration-barrier: 1
#   redis.cluster-manual-failover-timeout: 5000
#   redis.repl-ping-replica-period: 10
#   redis.repl-timeout: 60
#   redis.repl-diskless-sync-delay: 5
#   redis.repl-backlog-ttl: 3600
#   redis.min-replicas-to-write: 0
#   redis.min-replicas-max-lag: 10
#   network.zones: 1
#   network.rtt: 200us
#   network.loss: 0
#   network.mtu: 1500
#   network.clock-skew: 0s
#   network.syn-backoff: linear
#   workload.rate: 10000/s
#   workload.clients: 1
#   workload.keys: 100000
#   workload.key-pattern: key:<n>
#   workload.popularity: uniform
#   workload.mix: {get: 80%, set: 20%}
',1,'default','0.2.0','complete','2027-01-02T19:18:48Z','2027-01-02T19:18:49Z','{"redis.cluster-node-timeout": "ms"}','d8cf78083f4b279726938c5b71d1563c5cfcdbd014e1017f135cb81a791e43a2',1,1,1);
INSERT INTO "studies" VALUES(2,'o','','redis-cluster','model: redis-cluster
faults:
  crash:
    kind: crash
    target: primary
    every: 90d
    for: 1min
tune:
  range: [2s, 3s]
run:
  precision: 20%
  max-batches: 4
  metrics: [downtime_s_per_year, false_failovers_per_year]
sweep:
  redis.cluster-node-timeout: [2000]
# Defaults:
#   run.seed: 1
#   redis.version: redis-7.0
#   redis.shards: 3
#   redis.replicas: 1
#   redis.tick: 100.6ms
#   redis.fsync: 1ms
#   redis.dataset: 0
#   redis.fork-per-gb: 12ms
#   redis.transfer-per-gb: 8s
#   redis.flush-per-gb: 2s
#   redis.load-per-gb: 8s
#   redis.reshard.add-node: yes
#   redis.reshard.method: by-key
#   redis.reshard.pipeline: 10
#   redis.reshard.timeout: 60s
#   redis.reshard.value-size: 100B
#   redis.reshard.big-key.type: hash
#   redis.reshard.cost-scale: 1
#   redis.requests.write-size: 100
#   redis.requests.keys-per-request: 2
#   redis.requests.wait-timeout: 1s
#   redis.cluster-ping-interval: 0
#   redis.cluster-message-gossip-perc: 10
#   redis.cluster-replica-validity-factor: 10
#   redis.cluster-replica-no-failover: no
#   redis.cluster-require-full-coverage: yes
#   redis.cluster-allow-reads-when-down: no
#   redis.cluster-allow-replica-migration: yes
#   redis.cluster-migration-barrier: 1
#   redis.cluster-manual-failover-timeout: 5000
#   redis.repl-ping-replica-period: 10
#   redis.repl-timeout: 60
#   redis.repl-diskless-sync-delay: 5
#   redis.repl-backlog-ttl: 3600
#   redis.min-replicas-to-write: 0
#   redis.min-replicas-max-lag: 10
#   network.zones: 1
#   network.rtt: 200us
#   network.loss: 0
#   network.mtu: 1500
#   network.clock-skew: 0s
#   network.syn-backoff: linear
#   workload.rate: 10000/s
#   workload.clients: 1
#   workload.keys: 100000
#   workload.key-pattern: key:<n>
#   workload.popularity: uniform
#   workload.mix: {get: 80%, set: 20%}
',1,'default','0.2.0','complete','2027-01-02T19:18:49Z','2027-01-02T19:18:49Z','{"redis.cluster-node-timeout": "ms"}','f8d3d42b5f08a87fb9b15420fdc58700e60dabef2a32427ad0fdc9d86da7390b',1,1,1);
INSERT INTO "studies" VALUES(3,'o','','redis-cluster','model: redis-cluster
faults:
  crash:
    kind: crash
    target: primary
    every: 90d
    for: 1min
tune:
  range: [2s, 3s]
run:
  precision: 0.05
  max-batches: 4
  metrics: [downtime_s_per_year, false_failovers_per_year]
sweep:
  redis.cluster-node-timeout: [15000]
# Defaults:
#   run.seed: 1
#   redis.version: redis-7.0
#   redis.shards: 3
#   redis.replicas: 1
#   redis.tick: 100.6ms
#   redis.fsync: 1ms
#   redis.dataset: 0
#   redis.fork-per-gb: 12ms
#   redis.transfer-per-gb: 8s
#   redis.flush-per-gb: 2s
#   redis.load-per-gb: 8s
#   redis.reshard.add-node: yes
#   redis.reshard.method: by-key
#   redis.reshard.pipeline: 10
#   redis.reshard.timeout: 60s
#   redis.reshard.value-size: 100B
#   redis.reshard.big-key.type: hash
#   redis.reshard.cost-scale: 1
#   redis.requests.write-size: 100
#   redis.requests.keys-per-request: 2
#   redis.requests.wait-timeout: 1s
#   redis.cluster-ping-interval: 0
#   redis.cluster-message-gossip-perc: 10
#   redis.cluster-replica-validity-factor: 10
#   redis.cluster-replica-no-failover: no
#   redis.cluster-require-full-coverage: yes
#   redis.cluster-allow-reads-when-down: no
#   redis.cluster-allow-replica-migration: yes
#   redis.cluster-migration-barrier: 1
#   redis.cluster-manual-failover-timeout: 5000
#   redis.repl-ping-replica-period: 10
#   redis.repl-timeout: 60
#   redis.repl-diskless-sync-delay: 5
#   redis.repl-backlog-ttl: 3600
#   redis.min-replicas-to-write: 0
#   redis.min-replicas-max-lag: 10
#   network.zones: 1
#   network.rtt: 200us
#   network.loss: 0
#   network.mtu: 1500
#   network.clock-skew: 0s
#   network.syn-backoff: linear
#   workload.rate: 10000/s
#   workload.clients: 1
#   workload.keys: 100000
#   workload.key-pattern: key:<n>
#   workload.popularity: uniform
#   workload.mix: {get: 80%, set: 20%}
',1,'default','0.2.0','complete','2027-01-02T19:18:49Z','2027-01-02T19:18:49Z','{"redis.cluster-node-timeout": "ms"}','1b8dd4c95b8154beefaf83d905617e5dfc58fa8aaaede478e8c0a6f72c756b37',1,1,1);
CREATE TABLE time_series (
  study INTEGER NOT NULL, point_number INTEGER NOT NULL, name TEXT NOT NULL,
  mark INTEGER NOT NULL, at_ms REAL, value REAL, ci_low REAL, ci_high REAL,
  samples INTEGER NOT NULL);
CREATE TABLE tunings (
  study INTEGER PRIMARY KEY REFERENCES studies, rounds TEXT NOT NULL, scenario TEXT NOT NULL,
  advice TEXT NOT NULL);
INSERT INTO "tunings" VALUES(2,'[1, 2, 3]','model: redis-cluster
faults:
  crash:
    kind: crash
    target: primary
    every: 90d
    for: 1min
tune:
  range: [2s, 3s]
run:
  precision: 20%
  max-batches: 4
# Defaults:
#   run.seed: 1
#   redis.version: redis-7.0
#   redis.shards: 3
#   redis.replicas: 1
#   redis.tick: 100.6ms
#   redis.fsync: 1ms
#   redis.dataset: 0
#   redis.fork-per-gb: 12ms
#   redis.transfer-per-gb: 8s
#   redis.flush-per-gb: 2s
#   redis.load-per-gb: 8s
#   redis.reshard.add-node: yes
#   redis.reshard.method: by-key
#   redis.reshard.pipeline: 10
#   redis.reshard.timeout: 60s
#   redis.reshard.value-size: 100B
#   redis.reshard.big-key.type: hash
#   redis.reshard.cost-scale: 1
#   redis.requests.write-size: 100
#   redis.requests.keys-per-request: 2
#   redis.requests.wait-timeout: 1s
#   redis.cluster-node-timeout: 15000
#   redis.cluster-ping-interval: 0
#   redis.cluster-message-gossip-perc: 10
#   redis.cluster-replica-validity-factor: 10
#   redis.cluster-replica-no-failover: no
#   redis.cluster-require-full-coverage: yes
#   redis.cluster-allow-reads-when-down: no
#   redis.cluster-allow-replica-migration: yes
#   redis.cluster-migration-barrier: 1
#   redis.cluster-manual-failover-timeout: 5000
#   redis.repl-ping-replica-period: 10
#   redis.repl-timeout: 60
#   redis.repl-diskless-sync-delay: 5
#   redis.repl-backlog-ttl: 3600
#   redis.min-replicas-to-write: 0
#   redis.min-replicas-max-lag: 10
#   network.zones: 1
#   network.rtt: 200us
#   network.loss: 0
#   network.mtu: 1500
#   network.clock-skew: 0s
#   network.syn-backoff: linear
#   workload.rate: 10000/s
#   workload.clients: 1
#   workload.keys: 100000
#   workload.key-pattern: key:<n>
#   workload.popularity: uniform
#   workload.mix: {get: 80%, set: 20%}
','{"curve": [1, 2, 3], "caveats": [], "workload": false, "low_ms": 2000.0, "high_ms": 3000.0, "max_false_failovers": 1.0, "default_limits": true, "today_ms": 15000.0, "feasible": true, "timeout_ms": 2000.0, "as_good_up_to_ms": 2432.5776136142727, "as_good_cost_high": 25.741322445512662, "lacks_data": false, "has_stalls": false, "longer_feasible": false, "longer_ms": 0.0, "more_frequent_feasible": false, "more_frequent_ms": 0.0}');
CREATE INDEX facts_by_point ON facts (study, point_number);
CREATE INDEX findings_by_point ON findings (study, point_number);
CREATE INDEX time_series_by_point ON time_series (study, point_number);
CREATE VIEW estimates AS
  SELECT study, point, metric, value, ci_low, ci_high, samples, p10, p50, p90, p99,
         partial, point_number, name, shard, shards
  FROM point_estimates JOIN points USING (study, point_number) JOIN studies USING (study);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('studies',3);
COMMIT;
PRAGMA application_id = 1129401157;
PRAGMA user_version = 1;
