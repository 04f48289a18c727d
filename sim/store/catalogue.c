#include "sim/store/catalogue.h"

#include "sim/store/sql.h"

bool catalogue_add_tuning(struct store *store, int64_t study, const json_t *rounds,
                          const char *scenario, const json_t *advice, GError **error)
{
    g_autofree char *rounds_text = json_dumps(rounds, 0);
    g_autofree char *advice_text = json_dumps(advice, 0);
    sql_script(store, "BEGIN IMMEDIATE");
    sql_run(store, "REPLACE INTO tunings VALUES (?, ?, ?, ?)",
            SQL_VALUES(SQL_INTEGER(study), SQL_TEXT(rounds_text), SQL_TEXT(scenario),
                       SQL_TEXT(advice_text)));
    return sql_end(store, error);
}

#define WITH_ENDED                                                                                 \
    "WITH ended AS (SELECT study, coalesce(tunings.scenario, studies.scenario) AS text, "          \
    "program_version, started_at, advice, mode, shard, shards, advice IS NULL AND study IN "       \
    "(SELECT value FROM tunings, json_each(rounds)) AS is_round "                                  \
    "FROM studies LEFT JOIN tunings USING (study) WHERE status != 'running') "

static void refuse_missing_study(struct store *store, int64_t study)
{
    int64_t latest = sql_integer(store, "SELECT max(study) FROM studies", NULL);
    bool unfinished = sql_integer(store, "SELECT count(*) FROM studies WHERE ?1 IN (0, study)",
                                  SQL_VALUES(SQL_INTEGER(study)));
    if (store->failure)
        return;
    if (unfinished)
        fail_with(&store->failure, ERROR_INPUT,
                  "%s: study %" G_GINT64_FORMAT
                  " has no estimates: it is still running, or was killed; repeat its `run` with "
                  "--resume to finish it",
                  store->path, study ? study : latest);
    else if (latest)
        fail_with(&store->failure, ERROR_INPUT,
                  "%s: no study %" G_GINT64_FORMAT "; the latest is %" G_GINT64_FORMAT, store->path,
                  study, latest);
    else
        fail_with(&store->failure, ERROR_INPUT, "%s: holds no study; `run` adds one", store->path);
}

struct catalogue_entry *catalogue_find(struct store *store, int64_t study, GError **error)
{
    struct catalogue_entry *entry = g_new0(struct catalogue_entry, 1);
    sql_script(store, "BEGIN");
    sqlite3_stmt *row =
        sql_query(store,
                  WITH_ENDED "SELECT study, text, program_version, started_at, advice FROM ended "
                             "WHERE iif(?1, study = ?1, NOT is_round) ORDER BY study DESC LIMIT 1",
                  SQL_VALUES(SQL_INTEGER(study)));
    while (sql_next(store, row)) {
        const char *advice = sql_column_text(row, 4);
        *entry = (struct catalogue_entry){
            .study = sqlite3_column_int64(row, 0),
            .scenario = g_strdup(sql_column_text(row, 1)),
            .program_version = g_strdup(sql_column_text(row, 2)),
            .started_at = g_strdup(sql_column_text(row, 3)),
            .advice = advice ? json_loads(advice, 0, NULL) : NULL,
        };
    }
    if (!entry->study)
        refuse_missing_study(store, study);
    if (!sql_end(store, error))
        g_clear_pointer(&entry, catalogue_entry_free);
    return entry;
}

void catalogue_entry_free(struct catalogue_entry *entry)
{
    if (!entry)
        return;
    g_free(entry->scenario);
    g_free(entry->program_version);
    g_free(entry->started_at);
    json_decref(entry->advice);
    g_free(entry);
}

GArray *catalogue_distinct(struct store *store, GError **error)
{
    g_autoptr(GArray) studies = g_array_new(false, false, sizeof(int64_t));
    sql_script(store, "BEGIN");
    sqlite3_stmt *row =
        sql_query(store,
                  WITH_ENDED "SELECT max(study) FROM ended WHERE NOT is_round "
                             "GROUP BY text, mode, shard, shards, advice IS NULL ORDER BY 1",
                  NULL);
    while (sql_next(store, row))
        g_array_append_vals(studies, &(int64_t){sqlite3_column_int64(row, 0)}, 1);
    if (!studies->len)
        refuse_missing_study(store, CATALOGUE_LATEST);
    return sql_end(store, error) ? g_steal_pointer(&studies) : NULL;
}
