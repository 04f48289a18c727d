#include "models/redis/figures.h"

#include "models/redis/model.h"
#include "models/redis/study/variant.h"
#include "models/redis/trial/client_metrics.h"
#include "sim/render/figure/study.h"

#define SHARDS_PATH "redis.shards"

static void add_metric(struct figure *figure, const struct sweep_view *view,
                       enum redis_metric metric, const char *label)
{
    figure_add_metric(figure, view, redis_metrics[metric].name, label);
}

/* The swept path of a fault's `for`, or NULL. */
static const char *swept_fault_length(const struct results *results)
{
    const char *path;
    json_t *value;
    json_object_foreach (g_array_index(results->points, struct result_point, 0).coordinates, path,
                         value) {
        if (g_str_has_prefix(path, "faults.") && g_str_has_suffix(path, ".for") &&
            json_is_number(value))
            return path;
    }
    return NULL;
}

static size_t swept_path_count(const struct results *results)
{
    return json_object_size(g_array_index(results->points, struct result_point, 0).coordinates);
}

/* Whether the study asked about a metric, and so should have it drawn. */
static bool asks_about(const struct results *results, enum redis_metric metric)
{
    const struct result_row *row = result_row(
        &g_array_index(results->points, struct result_point, 0), redis_metrics[metric].name);
    return row && row->chosen;
}

static struct figure *phases_figure(struct sweep_view view, const struct variant *variant)
{
    const struct metric *metrics = variant->protocol->metrics;
    bool is_cluster = variant == &cluster_variant;
    struct figure *figure = figure_new("failover-time", "How long a failover takes");
    figure_set_axis(&figure->x,
                    is_cluster ? "cluster-node-timeout (s)" : "down-after-milliseconds (in s)",
                    false);
    figure_set_axis(&figure->y, "Mean time since the fault (s)", false);
    view.path = variant->timeout_path;
    view.x_scale = view.y_scale = S_PER_MS;
    if (!is_cluster && swept_path_count(view.results) == 1)
        add_metric(figure, &view, REDIS_RECOVERY_MS, "Every sentinel has switched");
    add_metric(figure, &view, REDIS_PROMOTION_MS, "Replica promoted");
    if (swept_path_count(view.results) ==
        1) { /* Three lines for each variant would be a thicket. */
        figure_add_metric(figure, &view, metrics[REDIS_FAIL_MS].name,
                          is_cluster ? "Quorum (FAIL)" : "Quorum (ODOWN)");
        figure_add_metric(figure, &view, metrics[REDIS_PFAIL_MS].name,
                          is_cluster ? "First suspicion (PFAIL)" : "First suspicion (SDOWN)");
    }
    figure_add_fact(figure, &view, variant->timeout_fact, "The timeout itself");
    return figure;
}

static struct figure *stall_figure(struct sweep_view view, const char *length_path)
{
    struct figure *figure = figure_new("failover-chance", "Which stalls cause a failover");
    figure_set_axis(&figure->x, "Length of the stall (s)", false);
    figure_set_axis(&figure->y, "Failovers per stall", false);
    view.path = length_path;
    view.x_scale = S_PER_MS;
    add_metric(figure, &view, REDIS_FAILOVERS, "");
    return figure;
}

static struct figure *bus_figure(struct sweep_view view)
{
    struct figure *figure = figure_new("bus-traffic", "What gossip costs as a cluster grows");
    figure_set_axis(&figure->x, "Shards", true);
    figure_set_axis(&figure->y, "Sent by each node (kB/s)", true);
    view.path = SHARDS_PATH;
    view.y_scale = 1e-3;
    add_metric(figure, &view, REDIS_BUS_BYTES, "");
    return figure;
}

static void keep_time_figure(GPtrArray *figures, struct sweep_view view, const char *name,
                             const char *title, const char *series, const char *axis)
{
    struct figure *figure = figure_new(name, title);
    figure_set_axis(&figure->x, "When the request began (s)", false);
    figure_set_axis(&figure->y, axis, g_str_equal(series, SERIES_LATENCY));
    figure_add_time_series(figure, &view, series, "");
    figure_keep(figures, figure);
}

static void keep_application_figures(GPtrArray *figures, struct sweep_view view)
{
    const GArray *points = view.results->points;
    const struct result_point *first = &g_array_index(points, struct result_point, 0);
    if (first->marks->len) {
        keep_time_figure(figures, view, "errors", "Errors as the application sees them",
                         SERIES_ERRORS, "Share of requests that fail");
        keep_time_figure(figures, view, "latency", "Latency as the application sees it",
                         SERIES_LATENCY, "Latency, 99th percentile (ms)");
    }
    if (points->len == 1)
        keep_time_figure(figures, view, "load", "Load on each node", SERIES_LOAD,
                         "Requests served a second");
}

static void draw(const struct model *model, const struct variant *variant,
                 const struct results *results, GPtrArray *figures)
{
    if (!results->points->len)
        return;
    struct sweep_view view = {.results = results};
    const char *length_path = swept_fault_length(results);
    if (length_path &&
        (asks_about(results, REDIS_FAILOVERS) || asks_about(results, REDIS_FALSE_FAILOVERS)))
        figure_keep(figures, stall_figure(view, length_path));
    else if (results_sweeps(results, variant->timeout_path) &&
             asks_about(results, REDIS_PROMOTION_MS))
        figure_keep(figures, phases_figure(view, variant));
    if (results_sweeps(results, SHARDS_PATH) && asks_about(results, REDIS_BUS_BYTES))
        figure_keep(figures, bus_figure(view));
    if (figures->len == 0)
        figures_add_defaults(results, model, figures);
    keep_application_figures(figures, view);
}

void redis_cluster_figures(const struct results *results, GPtrArray *figures)
{
    draw(&redis_cluster_model, &cluster_variant, results, figures);
}

void redis_sentinel_figures(const struct results *results, GPtrArray *figures)
{
    draw(&redis_sentinel_model, &sentinel_variant, results, figures);
}
