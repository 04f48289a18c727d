#include "tests/support/vectors.h"

#include "tests/support/check.h"

GPtrArray *vectors_read(const char *name)
{
    g_autofree char *file = g_build_filename(SOURCE_DIR, "tests", "data", name, NULL);
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(file, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (char **line = lines + 1; *line && **line; line++)
        g_ptr_array_add(rows, g_strsplit(*line, "\t", -1));
    return rows;
}

guint64 vectors_number(const char *field)
{
    guint64 number = 0;
    assert_true(g_ascii_string_to_unsigned(field, 10, 0, G_MAXUINT64, &number, NULL));
    return number;
}
