/* Opening a file. The default rollback journal is kept: it leaves one file to
 * copy, and unlike a write-ahead log it does not need every writer on one machine. */
#include "sim/store/store.h"

#include <glib/gstdio.h>

#include "sim/base/folder.h"
#include "sim/store/format.h"

#define APPLICATION_ID_WORD 17 /* Its place in the file. */
#define FASTEST_COMPRESSION 1
#define LOCK_WAIT_MS 60000

static int64_t checked_format(struct store *store)
{
    int64_t application = sql_integer(store, "PRAGMA application_id", NULL);
    int64_t format = sql_integer(store, "PRAGMA user_version", NULL);
    if (store->failure)
        return format;
    if (application != FORMAT_APPLICATION_ID || format < 1)
        sql_refuse_foreign(store);
    else if (format > FORMAT_LATEST)
        fail_with(&store->failure, ERROR_INPUT,
                  "%s: written by a newer cachequake (format %" G_GINT64_FORMAT
                  ", and this one knows %d); upgrade, or name another file",
                  store->path, format, FORMAT_LATEST);
    return format;
}

static bool is_empty_file(const char *path)
{
    GStatBuf status;
    return g_stat(path, &status) == 0 && status.st_size == 0;
}

/* Inside a transaction, which goes on in the copy. SQLite deletes that when it is closed. */
static void switch_to_temporary_copy(struct store *store)
{
    sqlite3 *file = store->database;
    g_hash_table_remove_all(store->statements);
    if (sql_check(store, sqlite3_open("", &store->database))) {
        sqlite3_backup *backup = sqlite3_backup_init(store->database, "main", file, "main");
        sql_check(store, backup ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR);
        sql_check(store, sqlite3_backup_finish(backup));
    }
    sqlite3_close(file);
    sql_script(store, "BEGIN");
}

/* The write lock comes first, so that of two runs that start together one makes the tables. */
static bool reach_latest_format(struct store *store, enum store_access access, GError **error)
{
    sql_script(store, access == STORE_WRITE ? "BEGIN IMMEDIATE" : "BEGIN");
    bool is_new = access == STORE_WRITE && is_empty_file(store->path);
    int64_t format = is_new ? 0 : checked_format(store);
    if (!store->failure && format < FORMAT_LATEST) {
        /* A reader leaves the file as it is: it may be read-only, or still in an older program's
         * use. */
        if (access == STORE_READ)
            switch_to_temporary_copy(store);
        format_upgrade(store, format);
    }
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
    return bytes > 0 && GUINT32_FROM_BE(header[APPLICATION_ID_WORD]) != FORMAT_APPLICATION_ID;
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
    if (!reach_latest_format(store, access, error))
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
