#include "sim/draft/page.h"

#include <string.h>

#include "sim/settings/quantity.h"
#include "sim/yaml/tree.h"

enum {
    PAGE_COLUMNS = 100,
    COMMENT_COLUMN = 36,
    EXACT_SAMPLES = 500, /* The longest, which decide the tail. The rest are rounded. */
};

static void append_visible(GString *text, const char *words)
{
    g_autofree char *valid = g_utf8_make_valid(words, -1);
    for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
        gunichar letter = g_utf8_get_char(next);
        bool is_safe = g_unichar_isgraph(letter) && !g_unichar_isspace(letter);
        g_string_append_unichar(text, is_safe                           ? letter
                                      : letter == ' ' || letter == '\t' ? ' '
                                                                        : '?');
    }
}

static void append_wrapped(struct page *page, const char *margin, char **words)
{
    while (*words) {
        size_t start = page->text->len;
        g_string_append(page->text, margin);
        do
            append_visible(g_string_append_c(page->text, ' '), *words);
        while (*++words && page->text->len - start + strlen(*words) < PAGE_COLUMNS);
        g_string_append_c(page->text, '\n');
    }
}

void page_lines(struct page *page, const char *lines)
{
    g_string_append(page->text, lines);
}

void page_setting(struct page *page, const char *line, const char *source)
{
    g_string_append_printf(page->text, "%-*s # ", COMMENT_COLUMN, line);
    append_visible(page->text, source);
    g_string_append_c(page->text, '\n');
}

void page_comment(struct page *page, int indent, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    append_wrapped(page, page_format(page, "%*s#", indent, ""), words);
}

void page_warn(struct page *page, int indent, const char *about, const char *text)
{
    page_comment(page, indent, page_format(page, "Note: %s.", text));
    g_ptr_array_add(page->warnings, g_strdup_printf("%s: %s", about, text));
}

void page_block(struct page *page, int indent, const char *name, const char *lines,
                const char *source)
{
    page_setting(page, page_format(page, "%*s%s: |", indent, "", name), source);
    g_auto(GStrv) parts = g_strsplit(lines, "\n", -1);
    for (char **line = parts; *line; line++)
        if (*g_strstrip(*line)) {
            g_string_append_printf(page->text, "%*s", indent + 2, "");
            append_visible(page->text, *line);
            g_string_append_c(page->text, '\n');
        }
}

static double to_three_digits(double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.3g", value), NULL);
}

void page_samples(struct page *page, int indent, const char *name,
                  const struct distribution *samples, const char *source)
{
    page_setting(page, page_format(page, "%*s%s:", indent, "", name), source);
    if (samples->tail_count)
        page_setting(
            page, page_format(page, "%*stail: fitted", indent + 2, ""),
            page_format(
                page, "assumed: a fit to the longest %zu, by which 1 in 10,000 passes %s",
                samples->tail_count,
                page_quantity(page, PARAM_DURATION, distribution_quantile_ns(samples, 1 - 1e-4))));
    const double *values_ns = samples->samples_ns;
    size_t count = samples->sample_count;
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    for (size_t first = 0, end; first < count; first = end) {
        bool is_exact = first + EXACT_SAMPLES >= count;
        double value_ns = is_exact ? values_ns[first] : to_three_digits(values_ns[first]);
        for (end = first + 1; end < count; end++)
            if (values_ns[end] != values_ns[end - 1] &&
                (end + EXACT_SAMPLES >= count || to_three_digits(values_ns[end]) != value_ns))
                break;
        g_autofree char *value = quantity_format(PARAM_DURATION, value_ns);
        g_ptr_array_add(items,
                        page_format(page, "%s%s%s%s", first ? "" : "[", value,
                                    end - first > 1 ? page_format(page, " x%zu", end - first) : "",
                                    end < count ? "," : "]"));
    }
    g_string_append_printf(page->text, "%*ssamples:\n", indent + 2, "");
    append_wrapped(page, page_format(page, "%*s", indent + 3, ""),
                   arena_keep_list(page->arena, items));
}

const char *page_quantity(struct page *page, enum param_type type, double value)
{
    g_autofree char *exact = quantity_format(type, value);
    char *unit;
    double number = g_ascii_strtod(exact, &unit);
    return page_format(page, "%.15g%s", to_three_digits(number), unit);
}

const char *page_seconds(struct page *page, double seconds)
{
    return page_quantity(page, PARAM_DURATION, seconds * NS_PER_S);
}

const char *page_quoted(struct page *page, const char *text)
{
    struct tree scalar = {TREE_SCALAR, .text = text};
    g_autofree char *list =
        tree_write(tree_with(page->arena, &(struct tree){.kind = TREE_LIST}, &scalar), true);
    return page_format(page, "%.*s", (int)strlen(list) - 2, list + 1);
}
