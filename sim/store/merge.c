#include "sim/store/merge.h"

#include "sim/store/point_rows.h"
#include "sim/study/goal.h"
#include "sim/yaml/names.h"

struct merger {
    struct store *store;
    int64_t study;
    GArray *incidents; /* For each point, the struct incident_sample so far. */
};

struct table {
    const char *select, *insert;
};

/* A first-stage batch is in every part, and is kept once. */
#define TABLE(name, later_columns)                                                                 \
    {                                                                                              \
        "SELECT * FROM " name " WHERE study = ?",                                                  \
            "INSERT OR IGNORE INTO " name " VALUES (?, " later_columns ")"                         \
    }

static const struct table shared_tables[] = {
    TABLE("assumptions", "?, ?, ?, ?"),
    TABLE("metrics", "?, ?, ?, ?, ?, ?, ?"),
    TABLE("expectations", "?, ?, ?"),
    TABLE("points", "?, ?, ?, ?, ?, ?, ?, ?, ?"),
    TABLE("facts", "?, ?, ?, ?"),
    TABLE("findings", "?, ?, ?"),
    /* For the metrics that each point measures and chooses; the numbers are replaced. */
    TABLE("point_estimates", "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?"),
    {0},
};

static const struct table batch_tables[] = {
    TABLE("batches", "?, ?, ?, ?, ?, ?, ?, ?"),
    TABLE("batch_causes", "?, ?, ?, ?, ?, ?, ?"),
    TABLE("batch_sums", "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?"),
    TABLE("batch_series", "?, ?, ?, ?, ?, ?, ?"),
    {0},
};

/* The first column, the study, becomes `study`. Returns what the last insertion returned. */
static int64_t copy_rows(struct store *into, struct sql_value study, struct store *from,
                         const struct part *part, const struct table *table)
{
    int64_t returned = 0;
    sqlite3_stmt *row = sql_query(from, table->select, SQL_VALUES(SQL_INTEGER(part->study)));
    while (sql_next(from, row)) {
        sqlite3_stmt *insert = sql_query(into, table->insert, SQL_VALUES(study));
        for (int i = 1; insert && i < sqlite3_column_count(row); i++)
            sql_check(into, sqlite3_bind_value(insert, i + 1, sqlite3_column_value(row, i)));
        while (sql_next(into, insert))
            returned = sqlite3_column_int64(insert, 0);
    }
    return returned;
}

static void copy_tables(const struct merger *merger, struct store *from, const struct part *part,
                        const struct table *tables)
{
    for (const struct table *table = tables; table->select; table++)
        copy_rows(merger->store, (struct sql_value)SQL_INTEGER(merger->study), from, part, table);
}

static void copy_heading(struct merger *merger, struct store *from, const struct part *part)
{
#define HEADING                                                                                    \
    "study, name, description, model, scenario, units, fingerprint, seed, mode, program_version, " \
    "started_at"
    static const struct table heading = {
        "SELECT " HEADING " FROM studies WHERE study = ?",
        "INSERT INTO studies (" HEADING
        ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING study"};
    merger->study =
        copy_rows(merger->store, (struct sql_value)SQL_TEXT(NULL), from, part, &heading);
    copy_tables(merger, from, part, shared_tables);
    for (int64_t left = rows_count_points(merger->store, merger->study); left > 0; left--)
        g_array_append_vals(merger->incidents, (struct incident_sample[]){incident_sample_new()},
                            1);
}

static int compare_numbers(const void *one, const void *other)
{
    int64_t left = (*(struct incident *const *)one)->number;
    int64_t right = (*(struct incident *const *)other)->number;
    return (left > right) - (left < right);
}

/* Any timeline that one run would have kept is kept by any set of shards that has it. */
static void sample_incidents(const struct point_rows *part, struct incident_sample *kept)
{
    guint known = kept->incidents->len;
    rows_read_incidents(part, kept->incidents);
    if (kept->incidents->len == known)
        return;
    g_autoptr(GPtrArray) candidates = kept->incidents;
    g_ptr_array_sort(candidates, compare_numbers);
    kept->incidents = incident_list_new();
    incident_sample_offer(kept, candidates);
}

/* One file is open at a time, since there may be thousands. */
static void copy_part(struct merger *merger, const struct part *part)
{
    struct store *from = store_open(part->path, STORE_READ, &merger->store->failure);
    if (!from)
        return;
    sql_script(from, "BEGIN");
    if (!merger->study)
        copy_heading(merger, from, part);
    copy_tables(merger, from, part, batch_tables);
    for (guint i = 0; i < merger->incidents->len; i++)
        sample_incidents(&(struct point_rows){from, part->study, .point = i},
                         &g_array_index(merger->incidents, struct incident_sample, i));
    sql_end(from, merger->store->failure ? NULL : &merger->store->failure);
    store_close(from);
}

static GArray *read_metrics(const struct merger *merger)
{
    GArray *metrics = g_array_new(true, true, sizeof(struct metric));
    sqlite3_stmt *row = sql_query(merger->store,
                                  "SELECT metric, kind, negligible, event_rate FROM metrics WHERE "
                                  "study = ? ORDER BY position",
                                  SQL_VALUES(SQL_INTEGER(merger->study)));
    while (sql_next(merger->store, row)) {
        struct metric metric = {.name = g_intern_string(sql_column_text(row, 0)),
                                .kind = names_find(metric_kind_names, sql_column_text(row, 1)),
                                .negligible = sqlite3_column_double(row, 2),
                                .event_rate = g_intern_string(sql_column_text(row, 3))};
        g_array_append_val(metrics, metric);
    }
    return metrics;
}

static void add_batch(void *outcome, G_GNUC_UNUSED size_t point, const struct batch *batch)
{
    outcome_add(outcome, batch);
}

static void conclude_point(struct point_rows *rows)
{
    struct point_outcome outcome = outcome_new(rows->metrics);
    struct run_settings run = {0};
    sqlite3_stmt *row = sql_query(rows->store,
                                  "SELECT batches_planned, precision, sum(1 << position), "
                                  "sum(chosen << position) FROM points "
                                  "LEFT JOIN point_estimates USING (study, point_number) LEFT JOIN "
                                  "metrics USING (study, metric) "
                                  "WHERE study = ? AND point_number = ?",
                                  SQL_VALUES(POINT_KEY(rows)));
    while (sql_next(rows->store, row)) {
        outcome.batches_planned = sqlite3_column_int64(row, 0);
        run.precision = sql_column_real(row, 1);
        rows->measured = sqlite3_column_int64(row, 2);
        rows->chosen = sqlite3_column_int64(row, 3);
    }
    rows_read_batches(rows, add_batch, &outcome);
    if (!rows->store->failure && outcome.batches_done != outcome.batches_planned)
        fail_with(&rows->store->failure, ERROR_INPUT,
                  "the parts have %" G_GUINT64_FORMAT
                  " batches of point %zu, not %" G_GUINT64_FORMAT
                  "; one was altered, so run the shards again",
                  outcome.batches_done, rows->point + 1, outcome.batches_planned);
    outcome_conclude(&outcome);
    outcome.imprecise = goal_imprecise(
        &(struct goal){.run = &run, .metrics = rows->metrics, .chosen = rows->chosen},
        outcome.tallies);
    rows_write_outcome(rows, &outcome);
    outcome_clear(&outcome);
}

int64_t store_merge(struct store *store, const GArray *parts, GError **error)
{
    g_autoptr(GArray) incidents = g_array_new(false, false, sizeof(struct incident_sample));
    g_array_set_clear_func(incidents, (GDestroyNotify)incident_sample_clear);
    struct merger merger = {.store = store, .incidents = incidents};
    sql_script(store, "BEGIN IMMEDIATE");
    for (guint i = 0; i < parts->len && !store->failure; i++)
        copy_part(&merger, &g_array_index(parts, struct part, i));

    g_autoptr(GArray) metrics = read_metrics(&merger);
    for (guint i = 0; i < incidents->len; i++) {
        struct point_rows rows = {store, merger.study, i,
                                  .metrics = (struct metric *)metrics->data};
        conclude_point(&rows);
        rows_write_incidents(&rows, &g_array_index(incidents, struct incident_sample, i));
    }
    rows_end_study(store, merger.study);
    return sql_end(store, error) ? merger.study : 0;
}
