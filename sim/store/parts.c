#include "sim/store/parts.h"

#include "sim/store/sql.h"

enum { MISSING_SHARDS_NAMED = 20 };

/* What all shards must share, in the order of the query's columns. */
static const char *const traits[] = {"program version", "scenario", "seed", "mode",
                                     "number of shards"};
enum { TRAIT_SCENARIO = 1, TRAIT_SHARDS = 4, TRAIT_COUNT };

struct search {
    const char *first_path;
    char *traits[TRAIT_COUNT];
    char *first_stage;
    GArray *finished, *unfinished; /* struct part by shard; without a path where none is known. */
};

static void compare_traits(struct search *search, struct store *store, sqlite3_stmt *row)
{
    for (int i = 0; i < TRAIT_COUNT && !store->failure; i++) {
        const char *trait = sql_column_text(row, i);
        if (!search->traits[i])
            search->traits[i] = g_strdup(trait);
        if (g_str_equal(search->traits[i], trait))
            continue;
        g_autofree char *detail = i == TRAIT_SCENARIO
                                      ? g_strdup("a setting, their order, or a file that it names")
                                      : g_strdup_printf("%s and %s", search->traits[i], trait);
        fail_with(&store->failure, ERROR_INPUT,
                  "%s and %s are not parts of one study: they differ in the %s (%s); run every "
                  "shard with the same command",
                  search->first_path, store->path, traits[i], detail);
    }
}

/* Every shard runs the same first stage, which shows up any difference between builds or machines.
 */
static void compare_first_stage(struct search *search, struct store *store, int64_t study)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    sqlite3_stmt *row = sql_query(store,
                                  "SELECT xx FROM batches JOIN batch_sums USING (study, "
                                  "point_number, batch) WHERE study = ? AND pilot "
                                  "ORDER BY point_number, batch, metric",
                                  SQL_VALUES(SQL_INTEGER(study)));
    while (sql_next(store, row)) {
        double squares = sql_column_real(row, 0);
        g_checksum_update(checksum, (const guchar *)&squares, sizeof squares);
    }
    if (!search->first_stage)
        search->first_stage = g_strdup(g_checksum_get_string(checksum));
    if (!store->failure && !g_str_equal(search->first_stage, g_checksum_get_string(checksum)))
        fail_with(&store->failure, ERROR_INPUT,
                  "%s got other numbers from the same first stage than the parts before it; run "
                  "every shard with one build, and the same libraries and input files",
                  store->path);
}

static void search_store(struct search *search, struct store *store, const char *path)
{
    sqlite3_stmt *row = sql_query(
        store,
        "SELECT program_version, fingerprint, seed, mode, shards, shard, study, "
        "status = 'complete' FROM studies WHERE (program_version, fingerprint, seed, mode, shards) "
        "= (SELECT program_version, fingerprint, seed, mode, shards FROM studies "
        "ORDER BY shards > 1 DESC, study DESC LIMIT 1) AND shard BETWEEN 1 AND shards",
        NULL);
    while (sql_next(store, row)) {
        compare_traits(search, store, row);
        if (store->failure)
            continue;
        guint count = (guint)sqlite3_column_int(row, TRAIT_SHARDS);
        g_array_set_size(search->finished, count);
        g_array_set_size(search->unfinished, count);
        struct part part = {path, sqlite3_column_int64(row, TRAIT_COUNT + 1)};
        bool finished = sqlite3_column_int(row, TRAIT_COUNT + 2);
        GArray *parts = finished ? search->finished : search->unfinished;
        g_array_index(parts, struct part, sqlite3_column_int(row, TRAIT_COUNT) - 1) = part;
        if (finished)
            compare_first_stage(search, store, part.study);
    }
}

static bool search_file(struct search *search, const char *path, GError **error)
{
    struct store *store = store_open(path, STORE_READ, error);
    if (!store)
        return false;
    if (!search->finished->len)
        search->first_path = path;
    sql_script(store, "BEGIN");
    search_store(search, store, path);
    bool sound = sql_end(store, error);
    store_close(store);
    return sound;
}

static bool check_whole(const struct search *search, GError **error)
{
    guint count = search->finished->len;
    guint missing = 0;
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < count; i++) {
        const char *unfinished = g_array_index(search->unfinished, struct part, i).path;
        if (g_array_index(search->finished, struct part, i).path ||
            ++missing > MISSING_SHARDS_NAMED)
            continue;
        g_string_append_printf(names, "%sshard %u/%u", names->len ? ", " : "", i + 1, count);
        if (unfinished)
            g_string_append_printf(names, " (unfinished in %s)", unfinished);
    }
    if (missing > MISSING_SHARDS_NAMED)
        g_string_append_printf(names, " and %u more", missing - MISSING_SHARDS_NAMED);
    if (!count)
        return fail_with(error, ERROR_INPUT, "the parts hold no study; `run --shard` adds one");
    return !missing ||
           fail_with(error, ERROR_INPUT,
                     "missing %s; name every part after the output file, and make or finish a part "
                     "with `run --shard K/%u --resume`",
                     names->str, count);
}

GArray *parts_find(const char *const *paths, GError **error)
{
    g_autoptr(GArray) finished = g_array_new(false, true, sizeof(struct part));
    g_autoptr(GArray) unfinished = g_array_new(false, true, sizeof(struct part));
    struct search search = {.finished = finished, .unfinished = unfinished};
    bool sound = true;
    for (const char *const *path = paths; sound && *path; path++)
        sound = search_file(&search, *path, error);
    sound = sound && check_whole(&search, error);
    for (int i = 0; i < TRAIT_COUNT; i++)
        g_free(search.traits[i]);
    g_free(search.first_stage);
    return sound ? g_steal_pointer(&finished) : NULL;
}
