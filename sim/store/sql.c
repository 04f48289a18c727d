#include "sim/store/sql.h"

#include <math.h>

bool sql_refuse_foreign(struct store *store)
{
    return fail_with(&store->failure, ERROR_INPUT,
                     "%s: not a cachequake database; name another file, such as the one that `run` "
                     "wrote to results/",
                     store->path);
}

bool sql_check(struct store *store, int status)
{
    if (store->failure)
        return false;
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE)
        return true;
    if (status == SQLITE_NOTADB)
        return sql_refuse_foreign(store);
    return fail_with(&store->failure, status == SQLITE_CORRUPT ? ERROR_INPUT : ERROR_ENVIRONMENT,
                     "%s: %s", store->path, sqlite3_errmsg(store->database));
}

static int bind_value(sqlite3_stmt *statement, int position, const struct sql_value *value)
{
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, position, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, position, value->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, position, value->bytes, -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_blob64(statement, position, value->bytes, value->integer,
                                   SQLITE_STATIC);
    }
}

sqlite3_stmt *sql_query(struct store *store, const char *text, const struct sql_value *values)
{
    if (store->failure)
        return NULL;
    sqlite3_stmt *statement = g_hash_table_lookup(store->statements, text);
    if (!statement) {
        if (!sql_check(store, sqlite3_prepare_v2(store->database, text, -1, &statement, NULL)))
            return NULL;
        g_hash_table_insert(store->statements, (void *)text, statement);
    }
    sqlite3_reset(statement);
    for (int i = 0; values && values[i].type; i++)
        sql_check(store, bind_value(statement, i + 1, &values[i]));
    return statement;
}

bool sql_next(struct store *store, sqlite3_stmt *rows)
{
    int status = store->failure ? SQLITE_DONE : sqlite3_step(rows);
    if (sql_check(store, status) && status == SQLITE_ROW)
        return true;
    sqlite3_reset(rows);
    return false;
}

int64_t sql_integer(struct store *store, const char *text, const struct sql_value *values)
{
    int64_t integer = 0;
    sqlite3_stmt *rows = sql_query(store, text, values);
    while (sql_next(store, rows))
        integer = sqlite3_column_int64(rows, 0);
    return integer;
}

void sql_run(struct store *store, const char *text, const struct sql_value *values)
{
    sql_integer(store, text, values);
}

void sql_script(struct store *store, const char *text)
{
    if (!store->failure)
        sql_check(store, sqlite3_exec(store->database, text, NULL, NULL, NULL));
}

double sql_column_real(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NAN
                                                           : sqlite3_column_double(row, column);
}

const char *sql_column_text(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

bool sql_end(struct store *store, GError **error)
{
    sql_script(store, "COMMIT");
    if (!store->failure)
        return true;
    if (store->database)
        sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    g_propagate_error(error, g_steal_pointer(&store->failure));
    return false;
}
