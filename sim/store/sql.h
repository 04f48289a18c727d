/* sql.h: statements with bound values, private to the store. After a failure every call does
 * nothing, so a transaction is checked once, by sql_end. */
#pragma once
#include <gio/gio.h>
#include <sqlite3.h>

#include "sim/base/error.h"

#define SQL_NOW "strftime('%Y-%m-%dT%H:%M:%SZ')"

struct store {
    sqlite3 *database;
    char *path;
    GHashTable *statements; /* By the address of their text, which must be a literal. */
    /* Kept for reuse: making one costs far more than a small blob does. */
    GZlibCompressor *compressor;
    GZlibDecompressor *decompressor;
    GError *failure;
};

struct sql_value {
    int type; /* SQLITE_INTEGER and so on. */
    int64_t integer;
    double real;
    const char *bytes; /* Must outlive the statement's run. */
};

/* NAN, and NULL text or bytes, are stored as NULL. */
#define SQL_INTEGER(value)                                                                         \
    {                                                                                              \
        .type = SQLITE_INTEGER, .integer = (int64_t)(value)                                        \
    }
#define SQL_REAL(value)                                                                            \
    {                                                                                              \
        .type = SQLITE_FLOAT, .real = (value)                                                      \
    }
#define SQL_TEXT(value)                                                                            \
    {                                                                                              \
        .type = SQLITE_TEXT, .bytes = (value)                                                      \
    }
#define SQL_BLOB(data, size)                                                                       \
    {                                                                                              \
        .type = SQLITE_BLOB, .bytes = (data), .integer = (int64_t)(size)                           \
    }
#define SQL_VALUES(...) ((const struct sql_value[]){__VA_ARGS__, {0}})

/* `values` is SQL_VALUES(...), or NULL. Read the rows with sql_next. */
sqlite3_stmt *sql_query(struct store *store, const char *text, const struct sql_value *values);
bool sql_next(struct store *store, sqlite3_stmt *rows);
void sql_run(struct store *store, const char *text, const struct sql_value *values);
/* The first column of the only row; 0 if there is none. */
int64_t sql_integer(struct store *store, const char *text, const struct sql_value *values);
void sql_script(struct store *store, const char *text);

double sql_column_real(sqlite3_stmt *row, int column); /* NAN for NULL. */
const char *sql_column_text(sqlite3_stmt *row, int column);

/* Notes SQLite's last error as the failure, unless `status` is a success. */
bool sql_check(struct store *store, int status);
/* Notes that the file is not ours as the failure. Returns false. */
bool sql_refuse_foreign(struct store *store);
/* Commits; or, after a failure, rolls back and hands that failure over. */
bool sql_end(struct store *store, GError **error);
