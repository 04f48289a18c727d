#include "sim/scenario/measurements.h"

#include <gsl/gsl_sort_double.h>
#include <string.h>

#include "sim/scenario/names.h"
#include "sim/scenario/quantity.h"
#include "sim/scenario/sheet.h"

struct table {
    const char *file;
    const struct sheet *sheet;
    size_t first_row; /* Of data. The row above it, if any, has the headings. */
    size_t width, column;
    const char *unit;
    bool decimal_comma;
};

static const char *heading(const struct table *table, size_t column)
{
    return table->first_row > 0 ? sheet_cell(table->sheet, table->first_row - 1, column) : "";
}

static bool row_has_number(const struct sheet *sheet, size_t row)
{
    for (size_t column = 0; column < sheet_row(sheet, row)->width; column++) {
        const char *cell = sheet_cell(sheet, row, column);
        if (g_ascii_isdigit(cell[strspn(cell, "+-.,")]))
            return true;
    }
    return false;
}

/* The last word of "rtt_ms" or "Latency (ms)", if it is a unit; else NULL. Free it. */
static char *heading_unit(const char *text)
{
    g_autofree char *words = g_strchomp(g_strdelimit(g_strdup(text), "_-.,()[]", ' '));
    const char *space = strrchr(words, ' '), *last = space ? space + 1 : words;
    double unit_ns = quantity_time_unit_ns(last);
    /* "rtt_min" is a minimum, and "day" a date: a long unit counts only in brackets. */
    bool bracketed = last > words && strchr("([", text[last - words - 1]);
    return unit_ns > 0 && (unit_ns <= 1e9 || bracketed) ? g_strdup(last) : NULL;
}

/* Data starts at the first number; or sooner, under a lone heading with a unit, so that a bad first
 * value is not taken for the heading. */
static size_t find_first_row(const struct sheet *sheet)
{
    size_t first = 0;
    while (first < sheet->rows->len && !row_has_number(sheet, first))
        first++;
    if (first == sheet->rows->len)
        return first;
    for (size_t row = first; row > 0 && sheet_row(sheet, row - 1)->width == 1; row--) {
        g_autofree char *unit = heading_unit(sheet_cell(sheet, row - 1, 0));
        if (unit)
            return row;
    }
    return first;
}

static bool is_summary(const struct sheet *sheet, size_t row)
{
    static const char *const labels[] = {"total", "grand total", "sum", "average", "avg",
                                         "mean",  "median",      "min", "max",     NULL};
    g_autofree char *label = g_strdelimit(g_strdup(sheet_cell(sheet, row, 0)), ":", ' ');
    return names_find(labels, g_strchomp(label)) >= 0;
}

static bool holds_durations(const struct table *table, size_t column)
{
    g_autofree char *unit = heading_unit(heading(table, column));
    g_autofree char *cell = g_strdup(sheet_cell(table->sheet, table->first_row, column));
    double value;
    return unit || quantity_parse(PARAM_DURATION, g_strdelimit(cell, ",", '.'), NULL, &value);
}

static bool refuse_columns(const struct table *table, const char *wanted, GError **error)
{
    if (table->first_row == 0)
        return fail_with(error, ERROR_INPUT,
                         "%s:%zu: no headings; choose with 'column: 1' to 'column: %zu', or if a "
                         "comma is the decimal mark, write a point",
                         table->file, sheet_row(table->sheet, 0)->line, table->width);
    g_autofree const char **headings = g_new0(const char *, table->width + 1);
    for (size_t column = 0; column < table->width; column++)
        headings[column] = heading(table, column);
    g_autofree char *hint = names_hint(headings, wanted ? wanted : "");
    return fail_with(error, ERROR_INPUT, "%s:%zu: say which column to read with 'column'; %s",
                     table->file, sheet_row(table->sheet, table->first_row - 1)->line, hint);
}

static bool choose_column(struct table *table, const char *wanted, GError **error)
{
    guint64 number;
    if (wanted && g_ascii_string_to_unsigned(wanted, 10, 1, table->width, &number, NULL)) {
        table->column = number - 1;
        return true;
    }
    size_t matches = 0;
    for (size_t column = 0; column < table->width; column++)
        if (wanted
                ? names_match(wanted, heading(table, column))
                : table->width == 1 || (table->first_row > 0 && holds_durations(table, column))) {
            table->column = column;
            matches++;
        }
    return matches == 1 || refuse_columns(table, wanted, error);
}

/* "1,234" alone could be either; "1,5" or "0,234" anywhere in the column settles it. */
static bool shows_decimal_comma(const struct table *table)
{
    for (size_t row = table->first_row; row < table->sheet->rows->len; row++) {
        const char *cell = sheet_cell(table->sheet, row, table->column), *comma = strchr(cell, ',');
        if (comma && (strspn(comma + 1, "0123456789") != 3 || g_str_has_prefix(cell, "0,")))
            return true;
    }
    return false;
}

/* What is wrong with a cell, or NULL. */
static const char *read_cell(const struct table *table, const char *cell, double *value_ns)
{
    if (strchr(cell, table->decimal_comma ? '.' : ','))
        return "leaves the decimal mark in doubt; use points throughout, and no thousands marks";
    g_autofree char *text = g_strdelimit(g_strdup(cell), ",", '.');
    if (quantity_parse(PARAM_DURATION, text, table->unit, value_ns)) {
        static const struct param duration = {.type = PARAM_DURATION};
        return *value_ns >= 0 && *value_ns <= param_max(&duration) ? NULL
                                                                   : "is negative or too long";
    }
    return quantity_parse(PARAM_NUMBER, text, NULL, value_ns)
               ? "has no unit; give one in the value, in a heading such as rtt_ms, or as 'unit: ms'"
               : "is not a duration such as 1.5ms; correct or remove the line";
}

static bool read_column(const struct table *table, GArray *samples_ns, GError **error)
{
    for (size_t row = table->first_row; row < table->sheet->rows->len; row++) {
        const struct sheet_row *place = sheet_row(table->sheet, row);
        if (place->width > table->width)
            return fail_with(error, ERROR_INPUT,
                             "%s:%zu: %zu columns, where the table began with %zu; if a comma is "
                             "the decimal mark, write a point",
                             table->file, place->line, place->width, table->width);
        const char *cell = sheet_cell(table->sheet, row, table->column);
        if (!*cell || (table->column > 0 && is_summary(table->sheet, row)))
            continue;
        double value_ns = 0;
        const char *problem = read_cell(table, cell, &value_ns);
        if (problem)
            return fail_with(error, ERROR_INPUT, "%s:%zu: '%s' %s", table->file, place->line, cell,
                             problem);
        g_array_append_val(samples_ns, value_ns);
    }
    return true;
}

static bool read_table(struct table *table, const char *column, GArray *samples_ns, GError **error)
{
    const struct sheet *sheet = table->sheet;
    table->first_row = find_first_row(sheet);
    if (table->first_row == sheet->rows->len)
        return true;
    table->width = sheet_row(sheet, table->first_row > 0 ? table->first_row - 1 : 0)->width;
    if (!choose_column(table, column, error))
        return false;
    g_autofree char *unit = heading_unit(heading(table, table->column));
    if (unit && table->unit && quantity_time_unit_ns(unit) != quantity_time_unit_ns(table->unit))
        return fail_with(error, ERROR_INPUT, "%s: the heading '%s' contradicts 'unit: %s'",
                         table->file, heading(table, table->column), table->unit);
    struct table chosen = *table;
    chosen.unit = unit ? unit : table->unit;
    chosen.decimal_comma = shows_decimal_comma(table);
    return read_column(&chosen, samples_ns, error);
}

double *measurements_read(const char *file, const char *column, const char *unit, size_t *count,
                          GError **error)
{
    struct sheet *sheet = sheet_read(file, error);
    if (!sheet)
        return NULL;
    struct table table = {.file = file, .sheet = sheet, .unit = unit};
    g_autoptr(GArray) samples_ns = g_array_new(FALSE, FALSE, sizeof(double));
    bool read = read_table(&table, column, samples_ns, error) &&
                (samples_ns->len > 0 ||
                 fail_with(error, ERROR_INPUT, "%s: holds no durations, such as 1.5ms", file));
    sheet_free(sheet);
    if (!read)
        return NULL;
    double *sorted = g_array_steal(samples_ns, count);
    gsl_sort(sorted, 1, *count);
    return sorted;
}
