#include "cli/common/figures.h"

#include "models/registry.h"
#include "sim/base/folder.h"
#include "sim/render/figure/study.h"
#include "sim/render/gnuplot/draw.h"

const struct model *model_named(const char *name)
{
    const struct model *const *model = all_models;
    while (*model && !g_str_equal((*model)->name, name))
        model++;
    return *model;
}

GPtrArray *stored_figures(const struct stored_input *input)
{
    return input->tuning ? tuning_figures(input->tuning, model_named(input->results->model))
                         : results_figures(input->results, model_named(input->results->model));
}

char *database_stem(const char *database)
{
    const bool usual = g_str_has_suffix(database, ".sqlite");
    return g_strndup(database, strlen(database) - (usual ? strlen(".sqlite") : 0));
}

char *figure_folder(const char *database, int64_t study)
{
    g_autofree char *stem = database_stem(database);
    return g_strdup_printf("%s-study-%" G_GINT64_FORMAT, stem, study);
}

bool write_figures(const GPtrArray *figures, struct figure_files files, GString *report,
                   GError **error)
{
    if (!figures->len)
        g_string_append(report, "Figures:   none; the study has no estimate to draw\n");
    for (guint i = 0; i < figures->len; i++) {
        const struct figure *figure = figures->pdata[i];
        g_autofree char *stem = g_build_filename(files.folder, figure->name, NULL);
        if (!make_folder_for(stem, error) ||
            (files.keep_scripts && !gnuplot_keep(figure, stem, files.pixels, error)) ||
            !gnuplot_draw(figure, stem, files.pixels, error))
            return false;
        g_string_append_printf(report, "%-11s%s.png%s and .svg\n", i ? "" : "Figures:", stem,
                               files.keep_scripts ? ", .gp" : "");
    }
    return true;
}

bool draw_figures(const char *database, const struct results *results, const GPtrArray *figures,
                  GString *report, GError **error)
{
    g_autoptr(GPtrArray) own =
        figures ? NULL : results_figures(results, model_named(results->model));
    g_autofree char *folder = figure_folder(database, results->study);
    return write_figures(figures ? figures : own,
                         (struct figure_files){folder, .pixels = SLIDE_PIXELS}, report, error);
}
