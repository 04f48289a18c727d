/* The schema, and opening a file. The default rollback journal is kept: it leaves one file to
 * copy, and unlike a write-ahead log it does not need every writer on one machine. */
#include "sim/store/store.h"

#include <glib/gstdio.h>

#include "sim/base/folder.h"
#include "sim/store/sql.h"

#define APPLICATION_ID 0x43514B45 /* "CQKE" */
#define APPLICATION_ID_WORD 17    /* Its place in the file. */
#define SCHEMA_VERSION 1
#define FASTEST_COMPRESSION 1
#define LOCK_WAIT_MS 60000

static const char schema[] =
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
    "  FROM point_estimates JOIN points USING (study, point_number) JOIN studies USING (study);\n"
    "PRAGMA application_id = " G_STRINGIFY(APPLICATION_ID) ";\n"
                                                           "PRAGMA user_version = " G_STRINGIFY(
                                                               SCHEMA_VERSION);

static void check_format(struct store *store)
{
    int64_t application = sql_integer(store, "PRAGMA application_id", NULL);
    int64_t version = sql_integer(store, "PRAGMA user_version", NULL);
    if (store->failure)
        return;
    if (application != APPLICATION_ID)
        sql_refuse_foreign(store);
    else if (version > SCHEMA_VERSION)
        fail_with(&store->failure, ERROR_INPUT,
                  "%s: written by a newer cachequake (format %" G_GINT64_FORMAT
                  ", and this one knows %d); upgrade, or name another file",
                  store->path, version, SCHEMA_VERSION);
}

static bool is_empty_file(const char *path)
{
    GStatBuf status;
    return g_stat(path, &status) == 0 && status.st_size == 0;
}

/* The write lock comes first, so that of two runs that start together one creates the tables. */
static bool check_or_create_schema(struct store *store, enum store_access access, GError **error)
{
    sql_script(store, access == STORE_WRITE ? "BEGIN IMMEDIATE" : "BEGIN");
    if (access == STORE_WRITE && is_empty_file(store->path))
        sql_script(store, schema);
    check_format(store);
    return sql_end(store, error);
}

/* Merely opening another program's database could fold its journal into it. */
static bool looks_foreign(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    uint32_t header[APPLICATION_ID_WORD + 1] = {0};
    size_t bytes = fread(header, 1, sizeof header, file);
    fclose(file);
    return bytes > 0 && GUINT32_FROM_BE(header[APPLICATION_ID_WORD]) != APPLICATION_ID;
}

static bool prepare_path(const char *path, enum store_access access, GError **error)
{
    GStatBuf status; /* Looked at once, since another shard may be creating it. */
    bool exists = g_stat(path, &status) == 0;
    if (exists && S_ISREG(status.st_mode))
        return true;
    if (!*path || g_str_has_suffix(path, "/") || exists)
        return fail_with(error, ERROR_INPUT, "'%s' is not a file; name a database file", path);
    if (access == STORE_READ)
        return fail_with(error, ERROR_INPUT, "%s: no such database; `run` makes one", path);
    return make_folder_for(path, error);
}

static void finalize_statement(void *statement)
{
    sqlite3_finalize(statement);
}

struct store *store_open(const char *path, enum store_access access, GError **error)
{
    if (!prepare_path(path, access, error))
        return NULL;
    struct store *store = g_new0(struct store, 1);
    store->path = g_strdup(path);
    store->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize_statement);
    store->compressor = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_ZLIB, FASTEST_COMPRESSION);
    store->decompressor = g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_ZLIB);
    /* SQLite gives names such as ":memory:" and "file:x" a meaning of their own. */
    g_autofree char *plain_path = g_strconcat(g_path_is_absolute(path) ? "" : "./", path, NULL);
    /* Even a reader may have to roll back what a killed run left half written. */
    int flags = SQLITE_OPEN_READWRITE | (access == STORE_WRITE ? SQLITE_OPEN_CREATE : 0);
    if (looks_foreign(path))
        sql_refuse_foreign(store);
    else if (sql_check(store, sqlite3_open_v2(plain_path, &store->database, flags, NULL)))
        sqlite3_busy_timeout(store->database, LOCK_WAIT_MS);
    if (!check_or_create_schema(store, access, error))
        g_clear_pointer(&store, store_close);
    return store;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    g_hash_table_unref(store->statements);
    sqlite3_close(store->database);
    g_object_unref(store->compressor);
    g_object_unref(store->decompressor);
    g_free(store->path);
    g_free(store);
}
