#include "sim/scenario/scenario.h"

#include <string.h>

#include "sim/base/text_file.h"
#include "sim/measured/bind_measured.h"
#include "sim/scenario/expect.h"
#include "sim/scenario/fingerprint.h"
#include "sim/scenario/override.h"
#include "sim/scenario/tune_section.h"
#include "sim/yaml/names.h"

/* What one point's tree is bound to. */
struct settings {
    const char *model, *name, *description;
    struct run_settings run;
    struct slo_settings slo;
    struct prices prices;
    struct tune_section tune;
    max_align_t config[];
};

struct loaded {
    struct scenario scenario; /* First, so that one pointer serves for both. */
    struct binder binder;
};

#define RUN(name) offsetof(struct run_settings, name)

static const struct param run_params[] = {
    {"duration", PARAM_DURATION, RUN(duration_ns), .min = 1,
     .help = "The simulated time of each replication; if absent, the long-run steady state is "
             "measured"},
    {"replications", PARAM_COUNT, RUN(replications), .min = 1, .max = 1e12,
     .help = "The number of replications to run, in place of `precision`; it needs `duration`"},
    {"precision", PARAM_PROBABILITY, RUN(precision), .fallback = "5%", .min = 1e-6,
     .help = "Stop when each interval's half-width is within this share of its value"},
    {"metrics", PARAM_NAMES, RUN(metrics),
     .help = "The metrics to show and to hold to `precision`; if absent, the headline ones"},
    {"max-time", PARAM_DURATION, RUN(max_time_ns), .min = 1,
     .help = "Wall-clock time after which the study stops, and is marked partial"},
    {"max-batches", PARAM_COUNT, RUN(max_batches), .min = 4,
     .help = "Give up on `precision` after this many batches of a point; unlike `max-time`, this "
             "gives the same numbers every time"},
    {"seed", PARAM_COUNT, RUN(seed), .fallback = "1",
     .help = "The seed of the random numbers; the same scenario and seed give the same results"},
    {0},
};

static const struct param tune_params[] = {TUNE_PARAMS, {0}};

#define FIELD(name) offsetof(struct settings, name)

const struct param scenario_params[] = {
    {"model", PARAM_TEXT, FIELD(model), .required = true, .help = "The kind of cache to simulate"},
    {"name", PARAM_TEXT, FIELD(name),
     .help = "The study's name, which is the file's name if absent"},
    {"description", PARAM_TEXT, FIELD(description), .help = "The question that the study answers"},
    {"run", PARAM_SECTION, FIELD(run), .members = run_params, .help = "How much to simulate"},
    {"slo", PARAM_SECTION, FIELD(slo), .members = slo_params,
     .help = "What counts as a good request, and how many must be good"},
    {"cost", PARAM_SECTION, FIELD(prices), .members = cost_params,
     .help = "Prices, by which designs are compared"},
    {"tune", PARAM_SECTION, FIELD(tune), .members = tune_params,
     .help = "What the `tune` command looks for"},
    {"sweep", PARAM_SECTION,
     .help = "Settings to try at several values, as `PATH: [values]`; several paths give every "
             "combination"},
    {"expect", PARAM_SECTION,
     .help = "Limits that the results must meet for the exit status to be 0, as `METRIC: {min: X, "
             "max: Y}`"},
    {0},
};

static const struct param *join_tables(GPtrArray *arena, const struct model *model)
{
    GArray *table = g_array_new(TRUE, FALSE, sizeof(struct param));
    for (const struct param *param = scenario_params; param->name; param++)
        if (!param_find(model->params, param->name))
            g_array_append_vals(table, param, 1);
    for (const struct param *param = model->params; param->name; param++) {
        struct param moved = *param;
        moved.offset += FIELD(config);
        g_array_append_val(table, moved);
    }
    return arena_keep(arena, g_array_free(table, FALSE));
}

/* The model says which settings exist, so it is chosen before any override is applied. */
static const struct model *choose_model(struct binder *binder, const struct tree *root,
                                        const GPtrArray *overrides,
                                        const struct model *const *models, GError **error)
{
    struct tree *chosen = tree_child(root, "model");
    for (size_t i = 0; i < overrides->len; i++)
        if (names_match(((struct tree *)overrides->pdata[i])->key, "model"))
            chosen = overrides->pdata[i];
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct model *const *model = models; *model; model++)
        g_ptr_array_add(names, (void *)(*model)->name);
    g_ptr_array_add(names, NULL);
    if (!chosen) {
        g_autofree char *list = g_strjoinv("' or 'model: ", (char **)names->pdata);
        tree_refuse(root, "", error, "a scenario needs a line 'model: %s'", list);
        return NULL;
    }
    struct param param = {.type = PARAM_CHOICE, .choices = (const char *const *)names->pdata};
    int index;
    return bind_value(binder, &param, chosen, "model", &index, error) ? models[index] : NULL;
}

static bool settle_run(const struct model *model, struct point *point, GError **error)
{
    struct run_settings *run = &point->run;
    point->run.is_first_look = !point->run.metrics && !point->run.max_batches &&
                               !point->run.replications && !point_gives(point, "run.precision");
    if (run->replications > 0) {
        if (point_gives(point, "run.precision"))
            return point_refuse(point, "run.precision", error,
                                "run.replications already says when to stop; keep one of the two");
        if (run->max_batches)
            return point_refuse(point, "run.max-batches", error,
                                "run.replications already says when to stop; keep one of the two");
        if (run->duration_ns == 0)
            return point_refuse(point, "run.replications", error,
                                "this needs run.duration, the length of one replication; add it, "
                                "or use run.precision instead");
        run->precision = 0;
    }
    const struct tree *at = tree_child(tree_child(point->source, "run"), "metrics");
    for (const char **name = (const char **)run->metrics; name && *name; name++) {
        const struct metric *metric = metric_find(model, *name, at, "run.metrics", error);
        if (!metric)
            return false;
        if (names_find(run->metrics, *name) < name - run->metrics)
            return tree_refuse(at, "run.metrics", error, "'%s' is listed twice", *name);
        if (metric - model->metrics == slo_metric(model->metrics, SLO_MISS_SHARE) &&
            point->slo.target == 0)
            return tree_refuse(at, "run.metrics", error,
                               "%s needs a target; add a line such as 'slo: {target: 99.99%%}'",
                               metric->name);
        *name = metric->name;
    }
    return true;
}

/* Says in the error which point of the sweep it is about. Returns false. */
static bool add_place(const struct point *point, GError **error)
{
    if (point->place && error) {
        g_autofree char *message = (*error)->message;
        (*error)->message = g_strdup_printf("%s (at the sweep's point %s)", message, point->place);
    }
    return false;
}

static bool read_point(struct scenario *scenario, const struct sweep *sweep, size_t index,
                       GError **error)
{
    struct settings *settings =
        arena_allocate(sweep->binder->arena, 1, sizeof *settings + scenario->model->config_bytes);
    struct param top = {.type = PARAM_SECTION, .members = sweep->table};
    struct point *point = &scenario->points[index];
    point->source = sweep_tree(sweep, index);
    /* What the first point cannot read, such as a misspelling, is seldom to do with the sweep. */
    if (!bind_value(sweep->binder, &top, point->source, "", settings, error))
        return index > 0 && add_place(point, error);
    point->config = settings->config;
    point->run = settings->run;
    point->slo = settings->slo;
    point->prices = settings->prices;
    scenario->name = settings->name;
    scenario->description = settings->description ? settings->description : "";
    if (point->slo.target == 0 && point_gives(point, "slo.window"))
        return point_refuse(
            point, "slo.window", error,
            "a window needs a target to be judged by; add one, such as 'target: 99.99%%'");
    return settle_run(scenario->model, point, error);
}

static bool read_points(struct scenario *scenario, const struct sweep *sweep, GError **error)
{
    scenario->point_count = sweep_count(sweep, error);
    scenario->points =
        arena_allocate(sweep->binder->arena, scenario->point_count, sizeof(struct point));
    /* All of these come first, so that they name files as the user did. */
    for (size_t i = 0; i < scenario->point_count; i++) {
        scenario->points[i].coordinates = sweep_coordinates(sweep, i);
        scenario->points[i].place = scenario->point_count > 1 ? sweep_place(sweep, i) : NULL;
    }
    sweep_anchor_files(sweep);
    for (size_t i = 0; i < scenario->point_count; i++)
        if (!read_point(scenario, sweep, i, error))
            return false;
    return scenario->point_count > 0;
}

static void list_assumptions(struct scenario *scenario, GArray *assumptions)
{
    scenario->assumptions = (struct assumption *)assumptions->data;
    for (size_t i = 0; i < assumptions->len; i++) {
        bool unused = scenario->points[0].run.replications > 0 &&
                      g_str_equal(scenario->assumptions[i].path, "run.precision");
        if (!unused)
            scenario->assumptions[scenario->assumption_count++] = scenario->assumptions[i];
    }
}

/* Defaults are comments, since a model may refuse a written setting that can have no effect. */
void assumption_write(GString *yaml, const struct assumption *assumption, bool first)
{
    g_string_append_printf(yaml, "%s#   %s: %s\n", first ? "# Defaults:\n" : "", assumption->path,
                           assumption->value);
}

static void write_yaml(struct scenario *scenario, const struct sweep *sweep)
{
    GPtrArray *arena = sweep->binder->arena;
    g_autofree char *yaml = tree_write(sweep_whole(sweep), false);
    scenario->given_yaml = arena_printf(arena, "%s%s", yaml, sweep->binder->file_notes->str);
    GString *text = g_string_new(scenario->given_yaml);
    for (size_t i = 0; i < scenario->assumption_count; i++)
        assumption_write(text, &scenario->assumptions[i], i == 0);
    scenario->resolved_yaml = arena_keep(arena, g_string_free(text, FALSE));
}

static char *file_stem(const char *file)
{
    g_autofree char *name = g_filename_display_basename(file);
    const char *dot = strrchr(name, '.');
    return dot && dot > name ? g_strndup(name, (size_t)(dot - name)) : g_steal_pointer(&name);
}

static bool read_scenario(struct loaded *loaded, struct tree *root, const GPtrArray *overrides,
                          GError **error)
{
    struct scenario *scenario = &loaded->scenario;
    struct binder *binder = &loaded->binder;
    binder->bind_measured = bind_measured;
    binder->measurement_forms = scenario->model->measurement_forms;
    g_autoptr(GArray) axes = g_array_new(FALSE, FALSE, sizeof(struct axis));
    struct sweep sweep = {binder, join_tables(binder->arena, scenario->model), root, axes};
    if (!sweep_read(&sweep, tree_child(root, "sweep"), error))
        return false;
    for (size_t i = 0; i < overrides->len; i++)
        if (!override_apply(&sweep, overrides->pdata[i], error))
            return false;
    g_autoptr(GChecksum) fingerprint = g_checksum_new(G_CHECKSUM_SHA256);
    text_file_watch(fingerprint);
    bool read = read_points(scenario, &sweep, error);
    text_file_watch(NULL);
    if (!read || !expect_read(binder, tree_child(sweep.root, "expect"), scenario, error))
        return false;
    if (!scenario->name)
        scenario->name = arena_keep(binder->arena, file_stem(root->origin->name));
    list_assumptions(scenario, binder->assumptions);
    write_yaml(scenario, &sweep);
    fingerprint_add(fingerprint, sweep_whole(&sweep));
    scenario->fingerprint = arena_keep(binder->arena, g_strdup(g_checksum_get_string(fingerprint)));
    scenario->units = sweep_units(&sweep);
    return true;
}

static bool parse_overrides(GPtrArray *arena, const char *const *texts, GPtrArray *overrides,
                            GError **error)
{
    for (const char *const *text = texts; text && *text; text++) {
        struct tree *override = override_parse(arena, *text, error);
        if (!override)
            return false;
        g_ptr_array_add(overrides, override);
    }
    return true;
}

static struct scenario *parse(const char *text, size_t length, const char *file,
                              const char *const *override_texts, const struct model *const *models,
                              GError **error)
{
    struct loaded *loaded = g_new0(struct loaded, 1);
    binder_init(&loaded->binder);
    GPtrArray *arena = loaded->binder.arena;
    struct tree_origin origin = {arena_keep(arena, g_strdup(file)), .is_file = true};
    struct tree *root = tree_parse(arena, text, length, origin, error);
    g_autoptr(GPtrArray) overrides = g_ptr_array_new();
    if (root && parse_overrides(arena, override_texts, overrides, error))
        loaded->scenario.model = choose_model(&loaded->binder, root, overrides, models, error);
    if (root && loaded->scenario.model && read_scenario(loaded, root, overrides, error))
        return &loaded->scenario;
    scenario_free(&loaded->scenario);
    return NULL;
}

struct scenario *scenario_parse(const char *text, const char *file, const char *const *overrides,
                                const struct model *const *models, GError **error)
{
    return parse(text, strlen(text), file, overrides, models, error);
}

struct scenario *scenario_load(const char *file, const char *const *overrides,
                               const struct model *const *models, GError **error)
{
    struct text_file text;
    struct scenario *scenario = NULL;
    if (text_file_open(&text, file, error) && text_file_load(&text, TREE_MOST_MEGABYTES, error))
        scenario = parse(text.held->str, text.held->len, file, overrides, models, error);
    text_file_close(&text);
    return scenario;
}

void scenario_free(struct scenario *scenario)
{
    if (!scenario)
        return;
    binder_clear(&((struct loaded *)scenario)->binder);
    g_free(scenario);
}

bool point_gives(const struct point *point, const char *path)
{
    bool complete;
    return tree_descend(point->source, path, &complete)->kind != TREE_NULL && complete;
}

bool point_gives_in(const struct point *point, const char *section, const char *name)
{
    g_autofree char *path = g_strjoin(".", section, name, NULL);
    return point_gives(point, path);
}

void point_overlay(const struct point *point, const char *section, const struct param *members,
                   void *preset, const void *written)
{
    for (const struct param *member = members; member->name; member++)
        if (point_gives_in(point, section, member->name))
            memcpy((char *)preset + member->offset, (const char *)written + member->offset,
                   param_bytes(member->type));
}

bool point_refuse(const struct point *point, const char *path, GError **error, const char *format,
                  ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    bool complete;
    tree_refuse(tree_descend(point->source, path, &complete), path, error, "%s", message);
    return add_place(point, error);
}
