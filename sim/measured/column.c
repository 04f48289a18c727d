#include "sim/measured/column.h"

#include <string.h>

#include "sim/measured/events.h"
#include "sim/measured/number_marks.h"
#include "sim/measured/table.h"
#include "sim/settings/quantity.h"
#include "sim/yaml/names.h"

enum { MOST_MEGABYTES = 100 };

struct source {
    const char *file;
    const struct table *table;
    size_t first_row; /* Of data. The row above it, if any, has the headings. */
    size_t width, column;
    size_t time_column; /* `width` if there is none. */
    const char *unit;
    struct number_marks marks;
};

static const char *heading(const struct source *source, size_t column)
{
    return source->first_row > 0 ? table_cell(source->table, source->first_row - 1, column) : "";
}

static bool row_has_number(const struct table *table, size_t row)
{
    for (size_t column = 0; column < table_row(table, row)->width; column++) {
        const char *cell = table_cell(table, row, column);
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
static size_t find_first_row(const struct table *table)
{
    size_t first = 0;
    while (first < table->rows->len && !row_has_number(table, first))
        first++;
    if (first == table->rows->len)
        return first;
    for (size_t row = first; row > 0 && table_row(table, row - 1)->width == 1; row--) {
        g_autofree char *unit = heading_unit(table_cell(table, row - 1, 0));
        if (unit)
            return row;
    }
    return first;
}

static bool is_summary(const struct table *table, size_t row)
{
    static const char *const labels[] = {"total", "grand total", "sum", "average", "avg",
                                         "mean",  "median",      "min", "max",     NULL};
    if (!g_ascii_isalpha(*table_cell(table, row, 0)))
        return false;
    g_autofree char *label = g_strdelimit(g_strdup(table_cell(table, row, 0)), ":", ' ');
    return names_find(labels, g_strchomp(label)) >= 0;
}

/* An ISO 8601 date and time, or Unix seconds or milliseconds; 0 for anything else. */
static double read_time_s(const char *cell)
{
    double number;
    if (!*cell)
        return 0;
    if (quantity_parse(PARAM_NUMBER, cell, NULL, &number))
        return is_unix_time(number) ? number : is_unix_time(number / 1000) ? number / 1000 : 0;
    g_autofree char *text = g_strdelimit(g_strdup(cell), "/", '-');
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, utc);
    if (!time) {
        g_autofree char *with_seconds = g_strconcat(text, ":00", NULL);
        time = g_date_time_new_from_iso8601(with_seconds, utc);
    }
    return time ? (double)g_date_time_to_unix(time) + g_date_time_get_microsecond(time) / 1e6 : 0;
}

static size_t find_time_column(const struct source *source)
{
    for (size_t column = 0; source->width > 1 && column < source->width; column++) {
        const char *cell = table_cell(source->table, source->first_row, column);
        bool is_date = line_matches("^\\d+([-/.])\\d+\\g1\\d+\\b|^\\d+:\\d\\d", cell);
        /* A long duration in a short unit may look like Unix time, so the heading must agree. */
        bool named = line_matches("(?i)^(time|date|ts|unix|epoch|at$|$)", heading(source, column));
        if (is_date || (named && read_time_s(cell) > 0))
            return column;
    }
    return source->width;
}

static bool holds_durations(const struct source *source, size_t column)
{
    if (source->time_column == column)
        return false;
    if (source->width == (source->time_column < source->width ? 2U : 1U))
        return true;
    if (source->first_row == 0)
        return false;
    g_autofree char *unit = heading_unit(heading(source, column));
    const char *cell = table_cell(source->table, source->first_row, column);
    size_t number_length = strspn(cell, G_CSET_DIGITS ".,' ");
    return unit || (number_length > 0 && quantity_time_unit_ns(cell + number_length) > 0);
}

static bool refuse_columns(const struct source *source, const char *wanted, GError **error)
{
    if (source->first_row == 0)
        return fail_with(error, ERROR_INPUT,
                         "%s:%zu: no headings; choose with 'column: 1' to 'column: %zu', or if a "
                         "comma is the decimal mark, write a point",
                         source->file, table_row(source->table, 0)->line, source->width);
    g_autofree const char **headings = g_new0(const char *, source->width + 1);
    for (size_t column = 0; column < source->width; column++)
        headings[column] = heading(source, column);
    g_autofree char *hint = names_hint(headings, wanted ? wanted : "");
    return fail_with(error, ERROR_INPUT, "%s:%zu: say which column to read with 'column'; %s",
                     source->file, table_row(source->table, source->first_row - 1)->line, hint);
}

static bool choose_column(struct source *source, const char *wanted, GError **error)
{
    guint64 number;
    if (wanted && g_ascii_string_to_unsigned(wanted, 10, 1, source->width, &number, NULL)) {
        source->column = number - 1;
        return true;
    }
    size_t matches = 0;
    for (size_t column = 0; column < source->width; column++)
        if (wanted ? names_match(wanted, heading(source, column))
                   : holds_durations(source, column)) {
            source->column = column;
            matches++;
        }
    return matches == 1 || refuse_columns(source, wanted, error);
}

/* Reads a cell's duration, or says what is wrong with it. */
static const char *read_cell(const struct source *source, const char *cell, double *duration_ns)
{
    g_autofree char *text = number_marks_remove(&source->marks, cell);
    if (!text)
        return "leaves the decimal mark in doubt; use no thousands marks, and show a decimal "
               "point beyond doubt, as in 250.0";
    if (measurements_parse(text, source->unit, duration_ns))
        return NULL;
    double value;
    if (quantity_parse(PARAM_DURATION, text, source->unit, &value))
        return "is negative or too long";
    if (strstr(cell, "\ufffd"))
        return "is not UTF-8; save the file as CSV in UTF-8";
    return quantity_parse(PARAM_NUMBER, text, NULL, &value)
               ? "has no unit; give one in the value, in a heading such as rtt_ms, or with 'unit'"
               : "is not a duration such as 1.5ms; correct or remove the line";
}

/* Times that cannot all be read, such as 01/02/2027, count as none at all. */
static void read_span(GArray *rows, struct measurements *measurements)
{
    struct dated_duration *row = (struct dated_duration *)rows->data;
    bool all_dated = true;
    for (size_t i = 0; i < rows->len; i++)
        all_dated &= row[i].at_s > 0;
    for (size_t i = 0; i < rows->len; i++)
        if (all_dated)
            measurements_stamp(measurements, row[i].at_s);
        else
            row[i].at_s = 0;
}

static bool read_rows(const struct source *source, GArray *rows, struct measurements *measurements,
                      GError **error)
{
    size_t skipped = 0, first_skipped = 0;
    for (size_t row = source->first_row; row < source->table->rows->len; row++) {
        const struct table_row *place = table_row(source->table, row);
        if (place->width > source->width)
            return fail_with(error, ERROR_INPUT,
                             "%s:%zu: %zu columns, where the table began with %zu; if a comma is "
                             "the decimal mark, write a point",
                             source->file, place->line, place->width, source->width);
        const char *cell = table_cell(source->table, row, source->column);
        if (!*cell || (source->column > 0 && is_summary(source->table, row))) {
            if (skipped++ == 0)
                first_skipped = place->line;
            continue;
        }
        struct dated_duration dated = {
            .at_s = read_time_s(table_cell(source->table, row, source->time_column))};
        const char *problem = read_cell(source, cell, &dated.duration_ns);
        if (problem)
            return fail_with(error, ERROR_INPUT, "%s:%zu: '%s' %s", source->file, place->line, cell,
                             problem);
        g_array_append_val(rows, dated);
    }
    if (skipped > 0)
        measurements_remark(measurements,
                            "rows left out as empty or as summaries: %zu, from line %zu on",
                            skipped, first_skipped);
    return true;
}

static bool read_column(const struct source *source, const struct measurement_request *request,
                        struct measurements *measurements, GError **error)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct dated_duration));
    if (!read_rows(source, rows, measurements, error))
        return false;
    read_span(rows, measurements);
    if (request->of_events)
        return events_find(request, rows, measurements, error);
    for (size_t i = 0; i < rows->len; i++)
        g_array_append_val(measurements->samples_ns,
                           g_array_index(rows, struct dated_duration, i).duration_ns);
    return true;
}

static bool read_source(struct source *source, const struct measurement_request *request,
                        struct measurements *measurements, GError **error)
{
    const struct table *table = source->table;
    source->first_row = find_first_row(table);
    if (source->first_row == table->rows->len)
        return true;
    source->width = table_row(table, source->first_row > 0 ? source->first_row - 1 : 0)->width;
    source->time_column = find_time_column(source);
    if (!choose_column(source, request->column, error))
        return false;
    g_autofree char *unit = heading_unit(heading(source, source->column));
    if (unit && source->unit && quantity_time_unit_ns(unit) != quantity_time_unit_ns(source->unit))
        return fail_with(error, ERROR_INPUT, "%s: the heading '%s' contradicts 'unit: %s'",
                         source->file, heading(source, source->column), source->unit);
    struct source chosen = *source;
    chosen.unit = unit ? unit : source->unit;
    for (size_t row = source->first_row; row < table->rows->len; row++)
        number_marks_observe(&chosen.marks, table_cell(table, row, source->column));
    return read_column(&chosen, request, measurements, error);
}

bool column_read(const struct measurement_request *request, struct transcript *lines,
                 struct measurements *measurements, GError **error)
{
    g_autofree char *text = transcript_whole(lines, MOST_MEGABYTES, error);
    if (!text)
        return false;
    size_t line_count = 0;
    for (const char *line = text; *line; line = line_after(line))
        line_count++;
    if (line_count > MOST_SAMPLES)
        return fail_with(error, ERROR_INPUT,
                         "%s: more than the limit of %d lines; use a part of it", request->file,
                         MOST_SAMPLES);
    struct table *table = table_parse(text);
    struct source source = {.file = request->file, .table = table, .unit = request->unit};
    measurements->form = "a table";
    bool read = read_source(&source, request, measurements, error);
    table_free(table);
    return read;
}
