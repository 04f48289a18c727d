#include "cli/figures.h"

#include "models/registry.h"
#include "sim/base/folder.h"
#include "sim/render/figure_sweep.h"
#include "sim/render/gnuplot.h"

static const struct model *model_named(const char *name)
{
    const struct model *const *model = all_models;
    while (*model && !g_str_equal((*model)->name, name))
        model++;
    return *model;
}

static char *figure_folder(const char *database, int64_t study)
{
    size_t stem_length = strlen(database);
    if (g_str_has_suffix(database, ".sqlite"))
        stem_length -= strlen(".sqlite");
    return g_strdup_printf("%.*s-study-%" G_GINT64_FORMAT, (int)stem_length, database, study);
}

bool draw_given_figures(const char *database, int64_t study, const GPtrArray *figures,
                        GString *report, GError **error)
{
    g_autofree char *folder = figure_folder(database, study);
    if (!figures->len)
        g_string_append(report, "Figures:   none; the study has no estimate to draw\n");
    for (guint i = 0; i < figures->len; i++) {
        const struct figure *figure = figures->pdata[i];
        g_autofree char *stem = g_build_filename(folder, figure->name, NULL);
        if (!make_folder_for(stem, error) || !gnuplot_draw(figure, stem, error))
            return false;
        g_string_append_printf(report, "%-11s%s.png and .svg\n", i ? "" : "Figures:", stem);
    }
    return true;
}

bool draw_figures(const char *database, const struct results *results, GString *report,
                  GError **error)
{
    g_autoptr(GPtrArray) figures = results_figures(results, model_named(results->model));
    return draw_given_figures(database, results->study, figures, report, error);
}
