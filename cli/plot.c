#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/common/command.h"
#include "cli/common/figures.h"
#include "sim/render/figure/scale.h"
#include "sim/render/figure/study.h"
#include "sim/render/gnuplot/draw.h"
#include "sim/render/text_table.h"
#include "sim/render/words.h"

enum { FEWEST_COLUMNS = 40, USUAL_COLUMNS = 80, MOST_COLUMNS = 500 };
enum { FEWEST_PIXELS = 320, MOST_PIXELS = 7680 };

struct options {
    char **metrics;
    char *study, *figure, *x, *x_scale, *y_scale, *width, *output;
    gboolean terminal, keep;
};

static void options_clear(struct options *options)
{
    g_strfreev(options->metrics);
    char *texts[] = {options->study,   options->figure, options->x,     options->x_scale,
                     options->y_scale, options->width,  options->output};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
}

/* The index of an option's word among the names, which get a NULL at their end; or -1. */
static int choose(const char *option, const char *word, GPtrArray *names, GError **error)
{
    int index = -1;
    if (names->len == 0) {
        fail_with(error, ERROR_INPUT, "%s: this study has none to choose from", option);
        return index;
    }
    g_ptr_array_add(names, NULL);
    command_choice(option, word, (const char *const *)names->pdata, &index, error);
    return index;
}

static bool choose_x(const struct results *results, const char *word, const char **x,
                     GError **error)
{
    *x = results_x_path(results, NULL);
    if (!word)
        return true;
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    const char *path;
    json_t *value;
    json_object_foreach (results_point(results, 0)->coordinates, path, value)
        g_ptr_array_add(paths, (char *)path);
    const int index = choose("--x", word, paths, error);
    if (index >= 0)
        *x = paths->pdata[index];
    return index >= 0;
}

static GPtrArray *metric_figures(const struct results *results, const struct options *options,
                                 GError **error)
{
    const char *x;
    if (!choose_x(results, options->x, &x, error))
        return NULL;
    g_autoptr(GPtrArray) wanted =
        options->metrics ? g_ptr_array_new() : results_metrics(results, row_is_chosen);
    for (char **word = options->metrics; word && *word; word++) {
        g_autoptr(GPtrArray) measured = results_metrics(results, NULL);
        const int index = choose("--metric", *word, measured, error);
        if (index < 0)
            return NULL;
        g_ptr_array_add(wanted, measured->pdata[index]);
    }
    GPtrArray *figures = figure_list_new();
    for (guint i = 0; i < wanted->len; i++) {
        const struct metric metric = metric_named(model_named(results->model), wanted->pdata[i]);
        figure_keep(figures, figure_of_metric(results, &metric, x));
    }
    figures_name_study(figures, results);
    return figures;
}

static bool keep_named(GPtrArray *figures, const char *word, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < figures->len; i++)
        g_ptr_array_add(names, ((struct figure *)figures->pdata[i])->name);
    const int index = choose("--figure", word, names, error);
    if (index < 0)
        return false;
    g_ptr_array_set_size(figures, index + 1);
    g_ptr_array_remove_range(figures, 0, index);
    return true;
}

static bool set_scale(struct figure *figure, char name, const char *word, GError **error)
{
    const char *option = name == 'x' ? "--x-scale" : "--y-scale";
    struct figure_axis *axis = name == 'x' ? &figure->x : &figure->y;
    int logarithmic = axis->logarithmic;
    if (!command_choice(option, word, (const char *const[]){"linear", "log", NULL}, &logarithmic,
                        error))
        return false;
    axis->logarithmic = logarithmic;
    struct scale scale = name == 'x' ? figure_x_scale(figure) : figure_y_scale(figure);
    g_array_unref(scale.ticks);
    return !word || scale.logarithmic == logarithmic ||
           fail_with(error, ERROR_INPUT,
                     "%s: the figure %s has values on that axis that are not numbers above 0; "
                     "leave the option "
                     "out, or choose another --figure or --metric",
                     option, figure->name);
}

static GPtrArray *chosen_figures(const struct stored_input *input, const struct options *options,
                                 GError **error)
{
    g_autoptr(GPtrArray) figures =
        options->metrics || options->x
            ? metric_figures(stored_input_estimates(input), options, error)
            : stored_figures(input);
    if (!figures || (options->figure && !keep_named(figures, options->figure, error)))
        return NULL;
    for (guint i = 0; i < figures->len; i++)
        if (!set_scale(figures->pdata[i], 'x', options->x_scale, error) ||
            !set_scale(figures->pdata[i], 'y', options->y_scale, error))
            return NULL;
    return g_steal_pointer(&figures);
}

static bool sketch(const GPtrArray *figures, const struct options *options, GString *out,
                   GError **error)
{
    if (options->keep || options->output)
        return fail_with(error, ERROR_INPUT,
                         "--terminal writes no files; leave out --keep and --output");
    struct winsize window = {.ws_col = USUAL_COLUMNS};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    int64_t columns = CLAMP(window.ws_col, FEWEST_COLUMNS, TEXT_WIDTH);
    if (!command_number("--width", options->width, FEWEST_COLUMNS, MOST_COLUMNS, &columns, error))
        return false;
    if (!figures->len)
        g_string_append(out, "The study has no estimate to draw.\n");
    for (guint i = 0; i < figures->len; i++)
        if (!gnuplot_sketch(g_string_append(out, i ? "\n" : ""), figures->pdata[i], (int)columns,
                            error))
            return false;
    return true;
}

static bool draw(const GPtrArray *figures, const struct options *options, const char *usual_folder,
                 GString *out, GError **error)
{
    int64_t pixels = SLIDE_PIXELS;
    return command_number("--width", options->width, FEWEST_PIXELS, MOST_PIXELS, &pixels, error) &&
           write_figures(figures,
                         (struct figure_files){options->output ? options->output : usual_folder,
                                               (int)pixels, options->keep},
                         out, error);
}

static int plot(char **argv, GError **error)
{
    struct options options = {0};
    const GOptionEntry entries[] = {
        STUDY_OPTION(&options.study),
        LIST_OPTION("metric", &options.metrics, "Draw this metric; repeatable", "NAME"),
        TEXT_OPTION("x", &options.x, "Draw metrics against this swept setting", "PATH"),
        TEXT_OPTION("figure", &options.figure, "Draw only the figure of this name", "NAME"),
        TEXT_OPTION("x-scale", &options.x_scale, "Make the setting's axis linear or log", "SCALE"),
        TEXT_OPTION("y-scale", &options.y_scale, "Make the metric's axis linear or log", "SCALE"),
        FLAG_OPTION("terminal", &options.terminal, "Draw in characters, and write no files"),
        FLAG_OPTION("keep", &options.keep, "Also write each gnuplot script, with its data"),
        TEXT_OPTION("width", &options.width,
                    "Set the width in pixels, or with --terminal in columns", "N"),
        TEXT_OPTION("output", &options.output, "Write to this folder (default: beside DB)",
                    "FOLDER"),
        {0},
    };
    g_autofree char *database = command_parse_one(&plot_command, entries, argv, error);
    struct stored_input input = {0};
    g_autoptr(GPtrArray) figures = NULL;
    if (database && stored_input_open(&input, database, options.study, error))
        figures = chosen_figures(&input, &options, error);
    if (figures) {
        g_autoptr(GString) out = g_string_new(NULL);
        g_autofree char *folder = figure_folder(database, input.results->study);
        if (options.terminal)
            sketch(figures, &options, out, error);
        else
            draw(figures, &options, folder, out, error);
        fputs(out->str, stdout);
    }
    stored_input_close(&input);
    options_clear(&options);
    return EXIT_SUCCESS;
}

const struct command plot_command = {
    "plot", "DB", "Draw a stored study's figures, as files or in the terminal", plot};
