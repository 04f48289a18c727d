#include "models/memcached/study/law.h"

#include <math.h>

static void append_superscript(GString *text, int number)
{
    static const char *const digits[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    g_autofree char *plain = g_strdup_printf("%d", number);
    for (const char *digit = plain; *digit && number != 1; digit++)
        g_string_append(text, digits[*digit - '0']);
}

/* "1/(10⁶n²)" where the error rate is a power of ten, and otherwise "(0.04/n)²". */
static char *law_formula(const struct memcached_settings *settings)
{
    int mirrors = (int)settings->mirrors;
    double decades = -log10(settings->error_rate);
    bool round_rate = decades > 0.5 && fabs(decades - round(decades)) < 1e-9;
    GString *formula = g_string_new(NULL);
    if (round_rate) {
        g_string_append(formula, "1/(10");
        append_superscript(formula, (int)round(decades) * mirrors);
        g_string_append(formula, "·n");
    } else {
        g_string_printf(formula, "(%g/n)", settings->error_rate);
    }
    append_superscript(formula, mirrors);
    return g_string_free(g_string_append(formula, round_rate ? ")" : ""), FALSE);
}

void law_describe(const struct memcached_settings *settings, struct point_description *description)
{
    if (settings->error_rate <= 0)
        return;
    g_autofree char *formula = law_formula(settings);
    description_text(description, "even_load_formula", formula);
    description_fact(
        description, "even_load_key_error_rate",
        pow(settings->error_rate / (double)settings->nodes, (double)settings->mirrors));
}

const char *law_shared_formula(const struct results *results)
{
    const char *shared = NULL;
    for (guint i = 0; i < results->points->len; i++) {
        const struct fact *formula = result_fact(
            &g_array_index(results->points, struct result_point, i), "even_load_formula");
        if (!formula || (shared && !g_str_equal(shared, formula->text)))
            return NULL;
        shared = formula->text;
    }
    return shared;
}

void law_conclude(const struct results *results, GPtrArray *sentences)
{
    const char *formula = law_shared_formula(results);
    double lowest = INFINITY, highest = 0;
    for (guint i = 0; formula && i < results->points->len; i++) {
        const struct result_point *point = results_point(results, i);
        const struct result_row *row = result_row(point, "key_error_rate");
        const struct fact *law = result_fact(point, "even_load_key_error_rate");
        if (!row || !law || !row_is_chosen(row) || !(row->estimate.value > 0))
            return;
        lowest = fmin(lowest, row->estimate.value / law->number);
        highest = fmax(highest, row->estimate.value / law->number);
    }
    if (!formula)
        return;
    const double furthest = fmax(highest - 1, 1 - lowest);
    g_autofree char *how =
        furthest < 0.1              ? g_strdup_printf("within %.0f%% of", ceil(100 * furthest))
        : results->points->len == 1 ? g_strdup_printf("%.3g times", highest)
                                    : g_strdup_printf("%.3g to %.3g times", lowest, highest);
    g_ptr_array_add(sentences,
                    g_strdup_printf("The share that the cache fails is %s %s, the theory "
                                    "for independent errors and even load on n nodes.",
                                    how, formula));
}
