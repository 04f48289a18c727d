#include "models/memcached/figures.h"

#include <math.h>

#include "sim/render/figure_sweep.h"

#define NODES "memcached.nodes"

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

void memcached_survey_law(const struct memcached_settings *settings, struct survey *survey)
{
    if (settings->error_rate <= 0)
        return;
    g_autofree char *formula = law_formula(settings);
    survey_text(survey, "even_load_formula", formula);
    survey_fact(survey, "even_load_key_error_rate",
                pow(settings->error_rate / (double)settings->nodes, (double)settings->mirrors));
}

/* The formula, if every point shares one. */
static const char *shared_formula(const struct results *results)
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

void memcached_draw(const struct results *results, GPtrArray *figures)
{
    struct sweep_view view = {.results = results, .path = results_x_path(results, NODES)};
    struct figure *figure = figure_new("errors", "How often a mirrored cache fails");
    if (results_sweeps(results, NODES))
        figure_set_axis(&figure->x, "Nodes per mirror (n)", true);
    figure_set_axis(&figure->y, "Share of requests", true);
    figure_add_metric(figure, &view, "node_error_rate", "Errors without a mirror");
    figure_add_metric(figure, &view, "stale_read_rate", "Stale reads");
    figure_add_metric(figure, &view, "key_error_rate", "Errors on every mirror");
    const char *formula = shared_formula(results);
    figure_add_fact(figure, &view, "even_load_key_error_rate",
                    formula ? formula : "Theory for even load");
    figure_keep(figures, figure);
}
