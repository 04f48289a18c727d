-- A study as format 1 stores it. Every later version must open this; never edit it.
PRAGMA application_id = 0x43514B45;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE assumptions (
  study INTEGER NOT NULL REFERENCES studies, path TEXT NOT NULL, value TEXT, ideal TEXT);
INSERT INTO "assumptions" VALUES(1,'loss','0','no loss');
CREATE TABLE batch_sums (
  study INTEGER, point_number INTEGER, batch INTEGER, metric TEXT,
  episodes INTEGER NOT NULL, x REAL, y REAL, xx REAL, xy REAL, yy REAL, histogram BLOB,
  PRIMARY KEY (study, point_number, batch, metric)) WITHOUT ROWID;
INSERT INTO "batch_sums" VALUES(1,1,0,'empty',0,0.0,0.0,0.0,0.0,0.0,NULL);
INSERT INTO "batch_sums" VALUES(1,1,0,'wait_ms',1,1.0,1.0,1.0,1.0,1.0,X'780163600002960FF6208A81E1833D000DF20263');
INSERT INTO "batch_sums" VALUES(1,1,1,'empty',0,0.0,0.0,0.0,0.0,0.0,NULL);
INSERT INTO "batch_sums" VALUES(1,1,1,'wait_ms',1,2.0,1.0,4.0,2.0,1.0,X'78016360000216060710C5C0F0C11E00049B0174');
CREATE TABLE batches (
  study INTEGER, point_number INTEGER, batch INTEGER, seed INTEGER NOT NULL,
  first_replication INTEGER NOT NULL, replications INTEGER NOT NULL, pilot INTEGER NOT NULL,
  PRIMARY KEY (study, point_number, batch)) WITHOUT ROWID;
INSERT INTO "batches" VALUES(1,1,0,9,0,1,0);
INSERT INTO "batches" VALUES(1,1,1,9,1,1,0);
CREATE TABLE facts (
  study INTEGER NOT NULL, point_number INTEGER NOT NULL, name TEXT NOT NULL, number REAL,
  text TEXT);
INSERT INTO "facts" VALUES(1,1,'nodes',6.0,NULL);
INSERT INTO "facts" VALUES(1,1,'layout',NULL,'it''s "flat"');
CREATE TABLE findings (
  study INTEGER NOT NULL, point_number INTEGER NOT NULL, text TEXT NOT NULL);
INSERT INTO "findings" VALUES(1,1,'One zone.');
CREATE TABLE incident_steps (
  study INTEGER, point_number INTEGER, incident INTEGER, step INTEGER,
  at_ns INTEGER NOT NULL, kind TEXT, actor TEXT, text TEXT,
  PRIMARY KEY (study, point_number, incident, step)) WITHOUT ROWID;
INSERT INTO "incident_steps" VALUES(1,1,0,1,0,'kind','actor','text');
INSERT INTO "incident_steps" VALUES(1,1,1,1,0,'kind','actor','text');
INSERT INTO "incident_steps" VALUES(1,1,2,1,0,'kind','actor','text');
INSERT INTO "incident_steps" VALUES(1,1,1500,1,0,'kind','actor','text');
INSERT INTO "incident_steps" VALUES(1,1,2996,1,0,'kind','actor','text');
INSERT INTO "incident_steps" VALUES(1,1,2997,1,0,'kind','actor','text');
INSERT INTO "incident_steps" VALUES(1,1,2998,1,0,'kind','actor','text');
INSERT INTO "incident_steps" VALUES(1,1,2999,1,0,'kind','actor','text');
CREATE TABLE incidents (
  study INTEGER, point_number INTEGER, incident INTEGER, duration_ms REAL,
  recovered INTEGER NOT NULL, outcome TEXT,
  PRIMARY KEY (study, point_number, incident)) WITHOUT ROWID;
INSERT INTO "incidents" VALUES(1,1,0,1.0,1,NULL);
INSERT INTO "incidents" VALUES(1,1,1,2.0,1,NULL);
INSERT INTO "incidents" VALUES(1,1,2,3.0,1,NULL);
INSERT INTO "incidents" VALUES(1,1,1500,1501.0,0,NULL);
INSERT INTO "incidents" VALUES(1,1,2996,2997.0,1,NULL);
INSERT INTO "incidents" VALUES(1,1,2997,2998.0,1,NULL);
INSERT INTO "incidents" VALUES(1,1,2998,2999.0,1,NULL);
INSERT INTO "incidents" VALUES(1,1,2999,3000.0,1,NULL);
CREATE TABLE metrics (
  study INTEGER REFERENCES studies, metric TEXT, position INTEGER NOT NULL,
  kind TEXT NOT NULL, help TEXT, PRIMARY KEY (study, metric)) WITHOUT ROWID;
INSERT INTO "metrics" VALUES(1,'empty',1,'share','');
INSERT INTO "metrics" VALUES(1,'unmeasured',2,'count','');
INSERT INTO "metrics" VALUES(1,'wait_ms',0,'duration','');
CREATE TABLE point_estimates (
  study INTEGER, point_number INTEGER, metric TEXT NOT NULL, value REAL, ci_low REAL,
  ci_high REAL, samples INTEGER NOT NULL, p10 REAL, p50 REAL, p90 REAL, p99 REAL,
  chosen INTEGER NOT NULL, imprecise INTEGER NOT NULL,
  PRIMARY KEY (study, point_number, metric)) WITHOUT ROWID;
INSERT INTO "point_estimates" VALUES(1,1,'empty',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,0,0);
INSERT INTO "point_estimates" VALUES(1,1,'wait_ms',1500.5,1.46949256967166616049e+03,1.53150743032833383952e+03,3000,300.25,1501.0,2702.0,2970.0,1,0);
CREATE TABLE points (
  study INTEGER REFERENCES studies, point_number INTEGER, point TEXT NOT NULL,
  batches_planned INTEGER, batches_done INTEGER NOT NULL DEFAULT 0,
  partial INTEGER NOT NULL DEFAULT 1, precision REAL,
  PRIMARY KEY (study, point_number)) WITHOUT ROWID;
INSERT INTO "points" VALUES(1,1,'{"a": 2}',3000,3000,0,0.0);
CREATE TABLE studies (
  study INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, description TEXT,
  model TEXT NOT NULL, scenario TEXT NOT NULL, seed INTEGER NOT NULL, mode TEXT NOT NULL,
  program_version TEXT NOT NULL, status TEXT NOT NULL DEFAULT 'running',
  started_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')), ended_at TEXT,
  units TEXT, fingerprint TEXT NOT NULL, shard INTEGER NOT NULL DEFAULT 1,
  shards INTEGER NOT NULL DEFAULT 1, attempt INTEGER NOT NULL DEFAULT 1);
INSERT INTO "studies" VALUES(1,'toy',NULL,'toy','model: toy
',9,'exact','0.1.0','complete','2027-01-02T08:54:03Z','2027-01-02T08:54:03Z','{}','toy',1,1,1);
CREATE INDEX facts_by_point ON facts (study, point_number);
CREATE INDEX findings_by_point ON findings (study, point_number);
CREATE TABLE time_series (
  study INTEGER NOT NULL, point_number INTEGER NOT NULL, name TEXT NOT NULL,
  mark INTEGER NOT NULL, at_ms REAL, value REAL, ci_low REAL, ci_high REAL,
  samples INTEGER NOT NULL);
CREATE INDEX time_series_by_point ON time_series (study, point_number);
CREATE TABLE expectations (
  study INTEGER NOT NULL REFERENCES studies, metric TEXT NOT NULL, min REAL, max REAL);
CREATE TABLE batch_series (
  study INTEGER, point_number INTEGER, batch INTEGER, position INTEGER, name TEXT NOT NULL,
  kind INTEGER NOT NULL, span_ns INTEGER NOT NULL CHECK (span_ns > 0), bins BLOB NOT NULL,
  PRIMARY KEY (study, point_number, batch, position));
CREATE TABLE tunings (
  study INTEGER PRIMARY KEY REFERENCES studies, rounds TEXT NOT NULL, scenario TEXT NOT NULL,
  advice TEXT NOT NULL);
CREATE VIEW estimates AS
  SELECT study, point, metric, value, ci_low, ci_high, samples, p10, p50, p90, p99,
         partial, point_number, name, shard, shards
  FROM point_estimates JOIN points USING (study, point_number) JOIN studies USING (study);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('studies',1);
COMMIT;
