#include "sim/measured/number_marks.h"

#include <glib.h>
#include <string.h>

enum { POINT, COMMA, NEITHER };

/* The start of a cell, read as digits in groups of three for as long as they can be. */
struct whole_part {
    const char *end;
    int groups; /* After the first. */
    char separator;
};

static int mark_of(char letter)
{
    return letter == '.' ? POINT : letter == ',' ? COMMA : NEITHER;
}

static struct whole_part read_whole_part(const char *cell)
{
    const char *start = cell + strspn(cell, "+-");
    size_t digits = strspn(start, G_CSET_DIGITS);
    struct whole_part whole = {start + digits, .separator = start[digits]};
    if (digits == 0 || digits > 3 || *start == '0' || !*whole.end || !strchr(".,' ", *whole.end))
        return whole;
    while (*whole.end == whole.separator && strspn(whole.end + 1, G_CSET_DIGITS) == 3 &&
           g_ascii_tolower(whole.end[4]) != 'e') {
        whole.end += 4;
        whole.groups++;
    }
    return whole;
}

/* The point or comma between its groups, if any. */
static int grouping_mark(struct whole_part whole)
{
    return whole.groups > 0 ? mark_of(whole.separator) : NEITHER;
}

static bool is_in_doubt(struct whole_part whole)
{
    return whole.groups == 1 && grouping_mark(whole) != NEITHER && mark_of(*whole.end) == NEITHER;
}

void number_marks_observe(struct number_marks *marks, const char *cell)
{
    struct whole_part whole = read_whole_part(cell);
    if (is_in_doubt(whole)) {
        marks->in_doubt[grouping_mark(whole)]++;
    } else if (grouping_mark(whole) != NEITHER) {
        marks->as_decimal[!grouping_mark(whole)]++;
        marks->has_thousands = true;
    } else if (mark_of(*whole.end) != NEITHER) {
        marks->as_decimal[mark_of(*whole.end)]++;
    } else if (!*whole.end && (whole.end == cell + 2 || whole.end == cell + 3)) {
        marks->has_whole_tens = true;
    }
}

char *number_marks_remove(const struct number_marks *marks, const char *cell)
{
    int decimal = marks->as_decimal[COMMA] > marks->as_decimal[POINT] ? COMMA : POINT;
    struct whole_part whole = read_whole_part(cell);
    if (is_in_doubt(whole) && grouping_mark(whole) == decimal)
        return marks->as_decimal[decimal] == 0 && marks->has_whole_tens
                   ? NULL
                   : g_strdelimit(g_strdup(cell), ",", '.');
    /* One row typed in another style must not make all the others a thousand times longer. */
    bool groups_are_credible =
        marks->has_thousands || marks->as_decimal[decimal] > marks->in_doubt[!decimal];
    if ((is_in_doubt(whole) && !groups_are_credible) || grouping_mark(whole) == decimal ||
        mark_of(*whole.end) == !decimal)
        return NULL;
    GString *plain = g_string_new(cell);
    for (int group = 1; group <= whole.groups; group++)
        g_string_erase(plain, whole.end - cell - 4 * (gssize)group, 1);
    return g_strdelimit(g_string_free(plain, FALSE), ",", '.');
}
