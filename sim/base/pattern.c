#include "sim/base/pattern.h"

#include <glib.h>

static const GRegex *compiled(const char *pattern)
{
    static GHashTable *known;
    if (!known)
        known = g_hash_table_new(NULL, NULL);
    GRegex *regex = g_hash_table_lookup(known, pattern);
    if (!regex) {
        regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
        g_hash_table_insert(known, (void *)pattern, regex);
    }
    return regex;
}

char **line_match(const char *pattern, const char *line)
{
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(compiled(pattern), line, 0, &match) ? g_match_info_fetch_all(match) : NULL;
}

bool line_matches(const char *pattern, const char *line)
{
    return g_regex_match(compiled(pattern), line, 0, NULL);
}

char *line_replace(const char *pattern, const char *text, const char *replacement)
{
    return g_regex_replace_literal(compiled(pattern), text, -1, 0, replacement, 0, NULL);
}
