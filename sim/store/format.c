/* A new file takes every step, so it is just like an upgraded one. A step never changes once it is
 * released. */
#include "sim/store/format.h"

#include "sim/store/point_rows.h"

static const char format_1[] =
    "CREATE TABLE studies (\n"
    "  study INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, description TEXT,\n"
    "  model TEXT NOT NULL, scenario TEXT NOT NULL, seed INTEGER NOT NULL, mode TEXT NOT NULL,\n"
    "  program_version TEXT NOT NULL, status TEXT NOT NULL DEFAULT 'running',\n"
    "  started_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')), ended_at TEXT,\n"
    "  units TEXT, fingerprint TEXT NOT NULL, shard INTEGER NOT NULL DEFAULT 1,\n"
    "  shards INTEGER NOT NULL DEFAULT 1, attempt INTEGER NOT NULL DEFAULT 1);\n"
    "CREATE TABLE assumptions (\n"
    "  study INTEGER NOT NULL REFERENCES studies, path TEXT NOT NULL, value TEXT, ideal TEXT);\n"
    "CREATE TABLE metrics (\n"
    "  study INTEGER REFERENCES studies, metric TEXT, position INTEGER NOT NULL,\n"
    "  kind TEXT NOT NULL, help TEXT, PRIMARY KEY (study, metric)) WITHOUT ROWID;\n"
    "CREATE TABLE points (\n"
    "  study INTEGER REFERENCES studies, point_number INTEGER, point TEXT NOT NULL,\n"
    "  batches_planned INTEGER, batches_done INTEGER NOT NULL DEFAULT 0,\n"
    "  partial INTEGER NOT NULL DEFAULT 1, precision REAL,\n"
    "  PRIMARY KEY (study, point_number)) WITHOUT ROWID;\n"
    "CREATE TABLE facts (\n"
    "  study INTEGER NOT NULL, point_number INTEGER NOT NULL, name TEXT NOT NULL, number REAL,\n"
    "  text TEXT);\n"
    "CREATE INDEX facts_by_point ON facts (study, point_number);\n"
    "CREATE TABLE findings (\n"
    "  study INTEGER NOT NULL, point_number INTEGER NOT NULL, text TEXT NOT NULL);\n"
    "CREATE INDEX findings_by_point ON findings (study, point_number);\n"
    "CREATE TABLE batches (\n"
    "  study INTEGER, point_number INTEGER, batch INTEGER, seed INTEGER NOT NULL,\n"
    "  first_replication INTEGER NOT NULL, replications INTEGER NOT NULL, pilot INTEGER NOT NULL,\n"
    "  PRIMARY KEY (study, point_number, batch)) WITHOUT ROWID;\n"
    "CREATE TABLE batch_sums (\n"
    "  study INTEGER, point_number INTEGER, batch INTEGER, metric TEXT,\n"
    "  episodes INTEGER NOT NULL, x REAL, y REAL, xx REAL, xy REAL, yy REAL, histogram BLOB,\n"
    "  PRIMARY KEY (study, point_number, batch, metric)) WITHOUT ROWID;\n"
    "CREATE TABLE expectations (\n"
    "  study INTEGER NOT NULL REFERENCES studies, metric TEXT NOT NULL, min REAL, max REAL);\n"
    "CREATE TABLE batch_series (\n"
    "  study INTEGER, point_number INTEGER, batch INTEGER, position INTEGER, name TEXT NOT NULL,\n"
    "  kind INTEGER NOT NULL, span_ns INTEGER NOT NULL CHECK (span_ns > 0), bins BLOB NOT NULL,\n"
    "  PRIMARY KEY (study, point_number, batch, position));\n"
    "CREATE TABLE point_estimates (\n"
    "  study INTEGER, point_number INTEGER, metric TEXT NOT NULL, value REAL, ci_low REAL,\n"
    "  ci_high REAL, samples INTEGER NOT NULL, p10 REAL, p50 REAL, p90 REAL, p99 REAL,\n"
    "  chosen INTEGER NOT NULL, imprecise INTEGER NOT NULL,\n"
    "  PRIMARY KEY (study, point_number, metric)) WITHOUT ROWID;\n"
    "CREATE TABLE incidents (\n"
    "  study INTEGER, point_number INTEGER, incident INTEGER, duration_ms REAL,\n"
    "  recovered INTEGER NOT NULL, outcome TEXT,\n"
    "  PRIMARY KEY (study, point_number, incident)) WITHOUT ROWID;\n"
    "CREATE TABLE incident_steps (\n"
    "  study INTEGER, point_number INTEGER, incident INTEGER, step INTEGER,\n"
    "  at_ns INTEGER NOT NULL, kind TEXT, actor TEXT, text TEXT,\n"
    "  PRIMARY KEY (study, point_number, incident, step)) WITHOUT ROWID;\n"
    "CREATE TABLE time_series (\n"
    "  study INTEGER NOT NULL, point_number INTEGER NOT NULL, name TEXT NOT NULL,\n"
    "  mark INTEGER NOT NULL, at_ms REAL, value REAL, ci_low REAL, ci_high REAL,\n"
    "  samples INTEGER NOT NULL);\n"
    "CREATE INDEX time_series_by_point ON time_series (study, point_number);\n"
    "CREATE TABLE tunings (\n"
    "  study INTEGER PRIMARY KEY REFERENCES studies, rounds TEXT NOT NULL, scenario TEXT NOT "
    "NULL,\n"
    "  advice TEXT NOT NULL);\n"
    "CREATE VIEW estimates AS\n"
    "  SELECT study, point, metric, value, ci_low, ci_high, samples, p10, p50, p90, p99,\n"
    "         partial, point_number, name, shard, shards\n"
    "  FROM point_estimates JOIN points USING (study, point_number) JOIN studies USING (study);\n";

static const char format_2[] =
    "ALTER TABLE assumptions ADD COLUMN minor INTEGER NOT NULL DEFAULT 0;\n"
    "ALTER TABLE findings ADD COLUMN severity INTEGER NOT NULL DEFAULT 0;\n"
    "ALTER TABLE metrics ADD COLUMN negligible REAL;\n"
    "ALTER TABLE metrics ADD COLUMN event_rate TEXT;\n"
    "ALTER TABLE metrics ADD COLUMN denominator TEXT;\n"
    "ALTER TABLE batch_sums ADD COLUMN allowance REAL;\n"
    "ALTER TABLE batch_sums ADD COLUMN neglected REAL NOT NULL DEFAULT 0;\n"
    "ALTER TABLE point_estimates ADD COLUMN p10_ci_low REAL;\n"
    "ALTER TABLE point_estimates ADD COLUMN p10_ci_high REAL;\n"
    "ALTER TABLE point_estimates ADD COLUMN p50_ci_low REAL;\n"
    "ALTER TABLE point_estimates ADD COLUMN p50_ci_high REAL;\n"
    "ALTER TABLE point_estimates ADD COLUMN p90_ci_low REAL;\n"
    "ALTER TABLE point_estimates ADD COLUMN p90_ci_high REAL;\n"
    "ALTER TABLE point_estimates ADD COLUMN p99_ci_low REAL;\n"
    "ALTER TABLE point_estimates ADD COLUMN p99_ci_high REAL;\n"
    "ALTER TABLE points ADD COLUMN slo_latency_ms REAL;\n"
    "ALTER TABLE points ADD COLUMN slo_target REAL;\n"
    "ALTER TABLE points ADD COLUMN slo_window_ms REAL;\n"
    "ALTER TABLE batches ADD COLUMN long_outage_allowance REAL;\n"
    "ALTER TABLE batches ADD COLUMN work_s REAL NOT NULL DEFAULT 0;\n"
    "ALTER TABLE incidents ADD COLUMN cause TEXT;\n"
    "ALTER TABLE incidents ADD COLUMN harm_s REAL;\n"
    "ALTER TABLE incidents ADD COLUMN draw REAL;\n"
    "ALTER TABLE incidents ADD COLUMN typical INTEGER NOT NULL DEFAULT 0;\n"
    "ALTER TABLE incidents ADD COLUMN worst INTEGER NOT NULL DEFAULT 0;\n"
    "CREATE TABLE batch_causes (\n"
    "  study INTEGER, point_number INTEGER, batch INTEGER, metric TEXT, cause TEXT, x REAL,\n"
    "  xx REAL, xy REAL, PRIMARY KEY (study, point_number, metric, cause, batch)) WITHOUT ROWID;\n"
    "CREATE TABLE point_causes (\n"
    "  study INTEGER, point_number INTEGER, metric TEXT, cause TEXT, value REAL, ci_low REAL,\n"
    "  ci_high REAL, PRIMARY KEY (study, point_number, metric, cause)) WITHOUT ROWID;\n"
    "CREATE TABLE point_outages (\n"
    "  study INTEGER, point_number INTEGER, over_ms REAL, per_year REAL, ci_low REAL,\n"
    "  ci_high REAL, PRIMARY KEY (study, point_number, over_ms)) WITHOUT ROWID;\n"
    "CREATE TABLE point_differences (\n"
    "  study INTEGER, point_number INTEGER, metric TEXT, value REAL, ci_low REAL, ci_high REAL,\n"
    "  PRIMARY KEY (study, point_number, metric)) WITHOUT ROWID;\n"
    "CREATE VIEW causes AS\n"
    "  SELECT study, point, metric, cause, value, ci_low, ci_high, point_number,\n"
    "         (SELECT incident FROM incidents AS kept WHERE typical AND (study, point_number, "
    "cause)\n"
    "            = (part.study, part.point_number, part.cause)) AS typical_incident,\n"
    "         (SELECT incident FROM incidents AS kept WHERE worst AND (study, point_number, "
    "cause)\n"
    "            = (part.study, part.point_number, part.cause)) AS worst_incident\n"
    "  FROM point_causes AS part JOIN points USING (study, point_number);\n"
    "CREATE VIEW outages AS\n"
    "  SELECT study, point, over_ms, per_year, ci_low, ci_high, point_number\n"
    "  FROM point_outages JOIN points USING (study, point_number);\n"
    "CREATE VIEW differences AS\n"
    "  SELECT study, point, metric, value, ci_low, ci_high, point_number\n"
    "  FROM point_differences JOIN points USING (study, point_number);\n"
    "DROP VIEW estimates;\n"
    "CREATE VIEW estimates AS\n"
    "  SELECT study, point, metric, value, ci_low, ci_high, samples, p10, p50, p90, p99,\n"
    "         partial, point_number, name, shard, shards, p10_ci_low, p10_ci_high, p50_ci_low,\n"
    "         p50_ci_high, p90_ci_low, p90_ci_high, p99_ci_low, p99_ci_high\n"
    "  FROM point_estimates JOIN points USING (study, point_number) JOIN studies USING (study);\n";

static void fill_format_2(struct store *store)
{
    sqlite3_stmt *row = sql_query(store, "SELECT study, point_number - 1 FROM points", NULL);
    while (sql_next(store, row))
        rows_bound_percentiles(&(struct point_rows){store, sqlite3_column_int64(row, 0),
                                                    .point = sqlite3_column_int64(row, 1)});
    row = sql_query(store, "SELECT study FROM studies", NULL);
    while (sql_next(store, row))
        rows_write_differences(store, sqlite3_column_int64(row, 0));
}

/* Step i leads from format i to the next. */
static const struct {
    const char *script;
    /* Fills in what SQL cannot; or NULL. It is today's code, so it runs after all the scripts. */
    void (*fill)(struct store *store);
} steps[FORMAT_LATEST] = {{format_1, NULL}, {format_2, fill_format_2}};

void format_upgrade(struct store *store, int64_t from)
{
    for (int64_t step = from; step < FORMAT_LATEST; step++)
        sql_script(store, steps[step].script);
    for (int64_t step = from; step < FORMAT_LATEST; step++)
        if (steps[step].fill)
            steps[step].fill(store);
    g_autofree char *stamp = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                             FORMAT_APPLICATION_ID, FORMAT_LATEST);
    sql_script(store, stamp);
}
