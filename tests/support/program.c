#include "tests/support/program.h"

#include <ftw.h>
#include <glib/gstdio.h>
#include <sqlite3.h>

static GPtrArray *kept_strings;

static const char *keep(char *text)
{
    g_ptr_array_add(kept_strings, text);
    return text;
}

int scratch_enter(void **state)
{
    kept_strings = g_ptr_array_new_with_free_func(g_free);
    *state = g_dir_make_tmp("cachequake-test-XXXXXX", NULL);
    return g_chdir(*state);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *position)
{
    return g_remove(path);
}

int scratch_leave(void **state)
{
    g_autofree char *folder = *state;
    g_ptr_array_unref(kept_strings);
    return g_chdir("/") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

GSubprocess *tool_start(const char *const *words)
{
    GSubprocess *process =
        g_subprocess_newv(words,
                          G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE |
                              G_SUBPROCESS_FLAGS_STDERR_PIPE,
                          NULL);
    assert_non_null(process);
    return process;
}

GSubprocess *program_start(const char *const *arguments)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, CACHEQUAKE_BINARY);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    return tool_start((const char *const *)words);
}

struct outcome program_finish(GSubprocess *process, const char *input)
{
    char *out = NULL;
    char *err = NULL;
    assert_true(g_subprocess_communicate_utf8(process, input, NULL, &out, &err, NULL));
    int status = g_subprocess_get_if_exited(process) ? g_subprocess_get_exit_status(process)
                                                     : -g_subprocess_get_term_sig(process);
    g_object_unref(process);
    return (struct outcome){status, keep(out), keep(err)};
}

void write_file(const char *path, const char *text)
{
    assert_true(
        g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, NULL));
}

static int append_row(void *context, int count, char **values, G_GNUC_UNUSED char **names)
{
    GString *rows = context;
    for (int i = 0; i < count; i++)
        g_string_append_printf(rows, "%s%s",
                               i           ? "|"
                               : rows->len ? "\n"
                                           : "",
                               values[i] ? values[i] : "NULL");
    return 0;
}

const char *query(const char *database, const char *statement)
{
    sqlite3 *connection;
    GString *rows = g_string_new(NULL);
    sqlite3_open(database, &connection);
    sqlite3_busy_timeout(connection, 10000);
    sqlite3_exec(connection, statement, append_row, rows, NULL);
    sqlite3_close(connection);
    return keep(g_string_free(rows, false));
}

const char *file_checksum(const char *path)
{
    g_autofree char *bytes = NULL;
    size_t length;
    assert_true(g_file_get_contents(path, &bytes, &length, NULL));
    return keep(g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)bytes, length));
}

bool file_exists(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (strstr(text, part))
        return;
    print_error("expected \"%s\" in:\n%s\n", part, text);
    _fail(file, line);
}

void check_status(struct outcome outcome, int status, const char *file, int line)
{
    if (outcome.status == status)
        return;
    print_error("exit status %d instead of %d:\n%s\n", outcome.status, status, outcome.err);
    _fail(file, line);
}

void check_refused(struct outcome outcome, const char *part, const char *file, int line)
{
    check_status(outcome, 2, file, line);
    check_contains(outcome.err, part, file, line);
    _assert_string_equal(outcome.out, "", file, line);
}
