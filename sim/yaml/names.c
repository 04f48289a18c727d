#include "sim/yaml/names.h"

#include <glib.h>
#include <string.h>

enum { COMPARED_LETTERS = 64, SHORT_LIST = 8 };

static char fold(char letter)
{
    return (char)(letter == '_'                    ? '-'
                  : letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a'
                                                   : letter);
}

char *name_fold(const char *name)
{
    /* A name from the command line may be in any encoding, and then stays as it is. */
    g_autofree char *normal =
        g_utf8_validate(name, -1, NULL) ? g_utf8_normalize(name, -1, G_NORMALIZE_NFKC) : NULL;
    char *folded = normal ? g_utf8_casefold(normal, -1) : g_strdup(name);
    for (char *letter = folded; *letter; letter++)
        *letter = fold(*letter);
    return folded;
}

int names_compare(const char *name, const char *other)
{
    if (!g_str_is_ascii(name) || !g_str_is_ascii(other)) {
        g_autofree char *folded = name_fold(name);
        g_autofree char *other_folded = name_fold(other);
        return strcmp(folded, other_folded);
    }
    for (; *name && fold(*name) == fold(*other); name++)
        other++;
    return fold(*name) - fold(*other);
}

bool names_match(const char *name, const char *other)
{
    return other && names_compare(name, other) == 0;
}

int names_find(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (names_match(name, names[i]))
            return i;
    return -1;
}

/* Letters added, dropped, changed or swapped with a neighbour. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, COMPARED_LETTERS), columns = strnlen(b, COMPARED_LETTERS);
    size_t cost[COMPARED_LETTERS + 1][COMPARED_LETTERS + 1] = {{0}};
    for (size_t i = 0; i <= COMPARED_LETTERS; i++)
        cost[i][0] = cost[0][i] = i;
    for (size_t i = 1; i <= rows; i++)
        for (size_t j = 1; j <= columns; j++) {
            size_t best = cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]);
            best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[rows][columns];
}

/* Edits per letter. A part of a name, such as "timeout", counts as near to the whole. */
static double unlikeness(const char *name, const char *unknown)
{
    g_autofree char *a = name_fold(name);
    g_autofree char *b = name_fold(unknown);
    double share = (double)edit_distance(a, b) / (double)MAX(strlen(a), strlen(b));
    return strlen(b) > 2 && (strstr(a, b) || strstr(b, a)) ? share / 2 : share;
}

char *names_hint(const char *const *names, const char *unknown)
{
    const char *nearest = NULL;
    double least = 0.6; /* Beyond this a suggestion would only mislead. */
    for (const char *const *name = names; *name; name++) {
        double share = unlikeness(*name, unknown);
        if (share < least) {
            least = share;
            nearest = *name;
        }
    }
    if (nearest && g_strv_length((char **)names) > SHORT_LIST)
        return g_strdup_printf("did you mean '%s'?", nearest);
    g_autofree char *list = g_strjoinv(", ", (char **)names);
    return nearest ? g_strdup_printf("did you mean '%s'? Expected one of: %s", nearest, list)
                   : g_strdup_printf("expected one of: %s", list);
}
