#include "sim/prometheus/query.h"

#include <math.h>

#include "sim/base/pattern.h"
#include "sim/prometheus/http.h"

enum {
    MOST_POINTS_PER_PAGE = 10000, /* Of one series. Prometheus refuses more than 11,000. */
    SAMPLES_PER_PAGE = 500000,    /* Of all instances. */
    SAMPLES_PER_METRIC = 5000000, /* Past this, not every scrape is fetched. */
    OCCASIONAL_POINTS = 100,
    HTTP_OK = 200,
};

struct session {
    const struct prometheus_query *query;
    char *base, *shown_as, *selector;
    GError **error;
};

static bool refuse_status(const struct session *session, long status)
{
    bool wants_token = status == 401 || status == 403;
    return fail_with(session->error, wants_token ? ERROR_INPUT : ERROR_ENVIRONMENT,
                     "%s: HTTP status %ld; %s", session->shown_as, status,
                     wants_token    ? "put a valid bearer token in PROMETHEUS_TOKEN"
                     : status < 500 ? "give the URL under which it serves /api/v1/query_range"
                                    : "try again, or with a shorter --period");
}

/* `rest` follows the expression in the URL. */
static bool get(const struct session *session, const char *endpoint, const char *expression,
                const char *rest, struct metrics *metrics)
{
    g_autofree char *escaped = g_uri_escape_string(expression, NULL, FALSE);
    g_autofree char *url =
        g_strdup_printf("%s/api/v1/%s?query=%s%s", session->base, endpoint, escaped, rest);
    struct http_request request = {url, session->shown_as, session->query->token,
                                   session->query->authorities, METRICS_LONGEST_REPLY_MB};
    g_autoptr(GString) body = g_string_new(NULL);
    long status;
    if (!http_get(&request, &status, body, session->error))
        return false;
    bool explains_itself = (status == 400 || status == 422) && *body->str == '{';
    return status == HTTP_OK || explains_itself
               ? metrics_add_replies(metrics, body->str, body->len, session->error)
               : refuse_status(session, status);
}

/* The times of a series: `points` of them, the last at `end_ms`. */
struct grid {
    gint64 end_ms, step_ms, points, points_per_page;
};

static bool get_range(const struct session *session, const char *name, struct grid grid,
                      struct metrics *metrics)
{
    g_autofree char *expression = g_strdup_printf("%s{%s}", name, session->selector);
    for (gint64 left = grid.points; left > 0; left -= grid.points_per_page) {
        gint64 first_ms = grid.end_ms - (left - 1) * grid.step_ms;
        gint64 last_ms = first_ms + (MIN(left, grid.points_per_page) - 1) * grid.step_ms;
        g_autofree char *rest = g_strdup_printf("&start=%.3f&end=%.3f&step=%" G_GINT64_FORMAT "ms",
                                                first_ms / 1000.0, last_ms / 1000.0, grid.step_ms);
        if (!get(session, "query_range", expression, rest, metrics))
            return false;
    }
    return true;
}

static bool get_ranges(const struct session *session, const char *const *names, struct grid grid,
                       struct metrics *metrics)
{
    for (; *names; names++)
        if (!get_range(session, *names, grid, metrics))
            return false;
    return true;
}

/* The latest scrapes themselves tell which exporter it is, how many instances, and the interval. */
static const struct exporter *find_exporter(const struct session *session,
                                            const struct exporter *const *exporters,
                                            struct metrics *scrapes)
{
    const struct exporter *found = NULL;
    g_autoptr(GString) names = g_string_new(NULL);
    for (; *exporters; exporters++) {
        g_autofree char *expression =
            g_strdup_printf("%s{%s}[15m]", (*exporters)->up, session->selector);
        g_string_append_printf(names, "%s%s", names->len ? " or " : "", (*exporters)->up);
        if (!get(session, "query", expression, "", scrapes))
            return NULL;
        if (found && metrics_have(scrapes, (*exporters)->up)) {
            fail_with(session->error, ERROR_INPUT,
                      "%s has both %s and %s; choose one with --selector, as in 'job=\"redis\"'",
                      session->shown_as, found->up, (*exporters)->up);
            return NULL;
        }
        found = metrics_have(scrapes, (*exporters)->up) ? *exporters : found;
    }
    if (!found || scrapes->step_s == 0)
        fail_with(session->error, ERROR_INPUT,
                  "%s has no series %s{%s} with two samples in the last 15 minutes; check "
                  "--selector, and that the "
                  "exporter is scraped",
                  session->shown_as, names->str, session->selector);
    return scrapes->step_s > 0 ? found : NULL;
}

static double earliest_s(const struct metrics *metrics)
{
    double earliest = metrics->end_s;
    for (size_t i = 0; i < metrics->instances->len; i++) {
        const GPtrArray *series = ((const struct instance *)metrics->instances->pdata[i])->series;
        for (size_t j = 0; j < series->len; j++)
            earliest = fmin(
                earliest,
                g_array_index(((struct series *)series->pdata[j])->samples, struct sample, 0).at_s);
    }
    return earliest;
}

static bool get_all(const struct session *session, const struct exporter *exporter,
                    const struct metrics *scrapes, struct metrics *metrics)
{
    double instances = scrapes->instances->len, period_s = session->query->period_s;
    double step_s =
        scrapes->step_s * ceil(period_s / scrapes->step_s * instances / SAMPLES_PER_METRIC);
    struct grid grid = {llround(1000 * scrapes->end_s), MAX(llround(1000 * step_s), 1),
                        (gint64)(fmin(period_s, scrapes->end_s - 1) / step_s) + 1,
                        (gint64)CLAMP(SAMPLES_PER_PAGE / instances, 1, MOST_POINTS_PER_PAGE)};
    if (!get_range(session, exporter->up, grid, metrics))
        return false;
    /* The server may hold less than was asked for. */
    grid.points = MIN(grid.points, llround((scrapes->end_s - earliest_s(metrics)) / step_s) + 1);
    gint64 stride = 1 + grid.points / OCCASIONAL_POINTS;
    /* Each command has a series of its own, so these pages are the fuller. */
    struct grid sparse = {grid.end_ms, grid.step_ms * stride, 1 + (grid.points - 1) / stride,
                          MAX(grid.points_per_page / OCCASIONAL_POINTS, 1)};
    return get_range(session, exporter->uptime, grid, metrics) &&
           get_ranges(session, exporter->at_each_scrape, grid, metrics) &&
           get_ranges(session, exporter->now_and_then, sparse, metrics) &&
           get_ranges(session, exporter->at_the_end, (struct grid){grid.end_ms, grid.step_ms, 1, 1},
                      metrics);
}

struct metrics *prometheus_fetch(const struct prometheus_query *query,
                                 const struct exporter *const *exporters, GError **error)
{
    /* The URL may be one from the browser's address bar. */
    g_autofree char *base =
        line_replace("(/api/v1\\b.*|/(graph|query)/?([?#].*)?|/*([?#].*)?)$", query->url, "");
    g_autofree char *shown_as = line_replace("(?<=://).*@", base, "");
    g_autofree char *selector =
        line_replace("^\\s*\\{|\\}\\s*$", query->selector ? query->selector : "", "");
    struct session session = {query, base, shown_as, selector, error};
    struct metrics *scrapes = metrics_new(shown_as), *metrics = metrics_new(shown_as);
    const struct exporter *exporter = find_exporter(&session, exporters, scrapes);
    if (!exporter || !get_all(&session, exporter, scrapes, metrics))
        g_clear_pointer(&metrics, metrics_free);
    metrics_free(scrapes);
    return metrics;
}
