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

static void clear_entry(void *element)
{
    struct catalogue_entry *entry = element;
    g_free(entry->scenario);
    g_free(entry->program_version);
    g_free(entry->started_at);
    json_decref(entry->advice);
}

GArray *catalogue_read(struct store *store, GError **error)
{
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct catalogue_entry));
    g_array_set_clear_func(entries, clear_entry);
    sql_script(store, "BEGIN");
    sqlite3_stmt *row = sql_query(
        store,
        "WITH ended AS (SELECT study, coalesce(tunings.scenario, studies.scenario) AS text, "
        "program_version, started_at, advice, mode, shard, shards, advice IS NULL AND study IN "
        "(SELECT value FROM tunings, json_each(rounds)) AS is_round "
        "FROM studies LEFT JOIN tunings USING (study) WHERE status != 'running') "
        "SELECT study, text, program_version, started_at, advice, is_round, study < max(study) "
        "OVER (PARTITION BY text, mode, shard, shards, is_round, advice IS NULL) "
        "FROM ended ORDER BY study",
        NULL);
    while (sql_next(store, row)) {
        const char *advice = sql_column_text(row, 4);
        struct catalogue_entry entry = {
            .study = sqlite3_column_int64(row, 0),
            .scenario = g_strdup(sql_column_text(row, 1)),
            .program_version = g_strdup(sql_column_text(row, 2)),
            .started_at = g_strdup(sql_column_text(row, 3)),
            .advice = advice ? json_loads(advice, 0, NULL) : NULL,
            .is_round = sqlite3_column_int(row, 5),
            .repeated = sqlite3_column_int(row, 6),
        };
        g_array_append_val(entries, entry);
    }
    return sql_end(store, error) ? g_steal_pointer(&entries) : NULL;
}
