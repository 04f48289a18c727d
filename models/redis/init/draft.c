#include "models/redis/init/draft.h"

#include <math.h>
#include <string.h>

#include "models/redis/import/config.h"
#include "models/redis/import/stalls.h"
#include "models/redis/import/zones.h"
#include "models/redis/study/settings.h"
#include "sim/measured/tail.h"
#include "sim/settings/quantity.h"
#include "sim/yaml/tree.h"

enum { PAGE_COLUMNS = 100, COMMENT_COLUMN = 36 };

struct draft {
    const struct draft_sources *sources;
    GString *text;
    GPtrArray *arena, *warnings;
    const struct imported_nodes *cluster;
    GError **error;
};

#define format(...) arena_printf(draft->arena, __VA_ARGS__)

/* Wrapped, and only visible characters, so that nothing from a user's file can end the comment. */
static void comment(struct draft *draft, int indent, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_auto(GStrv) words = g_strsplit(valid, " ", -1);
    for (char **word = words; *word;) {
        size_t start = draft->text->len;
        g_string_append_printf(draft->text, "%*s#", indent, "");
        do {
            g_string_append_c(draft->text, ' ');
            for (const char *next = *word; *next; next = g_utf8_next_char(next)) {
                gunichar letter = g_utf8_get_char(next);
                bool is_safe = g_unichar_isgraph(letter) && !g_unichar_isspace(letter);
                g_string_append_unichar(draft->text, is_safe ? letter : '?');
            }
        } while (*++word && draft->text->len - start + strlen(*word) < PAGE_COLUMNS);
        g_string_append_c(draft->text, '\n');
    }
}

static void warn(struct draft *draft, int indent, const char *file, const char *text)
{
    comment(draft, indent, format("Note: %s.", text));
    g_ptr_array_add(draft->warnings, g_strdup_printf("%s: %s", file, text));
}

/* A line of YAML, and where its value came from. */
static void setting(struct draft *draft, const char *line, const char *source)
{
    g_string_append_printf(draft->text, "%-*s # %s\n", COMMENT_COLUMN, line, source);
}

static const char *quantity(struct draft *draft, enum param_type type, double value)
{
    return arena_keep(draft->arena, quantity_format(type, value));
}

/* As a value between YAML's braces. */
static const char *quoted(struct draft *draft, const char *text)
{
    struct tree scalar = {TREE_SCALAR, .text = text};
    char *list = arena_keep(
        draft->arena,
        tree_write(tree_with(draft->arena, &(struct tree){.kind = TREE_LIST}, &scalar), true));
    return format("%.*s", (int)strlen(list) - 2, list + 1);
}

static const char *absolute(struct draft *draft, const char *file)
{
    g_autofree char *folder = g_get_current_dir();
    return quoted(draft, g_path_is_absolute(file) ? file : format("%s/%s", folder, file));
}

static bool draft_nodes(struct draft *draft)
{
    const char *name = draft->sources->nodes;
    if (!name) {
        setting(draft, "  shards: 3", "assumed; --nodes reads CLUSTER NODES");
        setting(draft, "  replicas: 1", "assumed");
        return true;
    }
    draft->cluster = nodes_import(&(struct param_file){name, .arena = draft->arena}, draft->error);
    if (!draft->cluster)
        return false;
    setting(draft, format("  nodes-file: %s", absolute(draft, name)),
            format("measured: %d primaries and %d replicas", draft->cluster->shards,
                   draft->cluster->count - draft->cluster->shards));
    for (const char *const *remark = draft->cluster->remarks; *remark; remark++)
        warn(draft, 2, name, *remark);
    return true;
}

static void draft_version(struct draft *draft, const char *hinted)
{
    setting(draft, format("  version: %s", hinted ? hinted : "redis-7.0"),
            hinted ? "assumed from the settings' names; INFO server tells"
                   : "assumed; INFO server tells");
}

static bool draft_config(struct draft *draft)
{
    struct param_file file = {draft->sources->config, .arena = draft->arena,
                              .section = redis_params};
    if (!file.name) {
        draft_version(draft, NULL);
        setting(draft, "  cluster-node-timeout: 15000", "assumed; --config reads redis.conf");
        return true;
    }
    const struct imported_config *config = config_import(&file, draft->error);
    if (!config)
        return false;
    draft_version(draft, config->version);
    setting(draft, format("  config-file: %s", absolute(draft, file.name)),
            "measured; a setting written here overrides it");
    for (size_t i = 0; file.supplied && i < file.supplied->count; i++)
        if (!g_str_equal(file.supplied->children[i]->key, "version"))
            comment(draft, 2,
                    format("%s: %s (measured)", file.supplied->children[i]->key,
                           file.supplied->children[i]->text));
    if (!tree_child(file.supplied, "cluster-node-timeout"))
        warn(draft, 2, file.name, "it does not set cluster-node-timeout, so 15000 is assumed");
    for (const char *const *remark = config->remarks; *remark; remark++)
        warn(draft, 2, file.name, *remark);
    return true;
}

/* Ends the `redis` section and starts `network`. */
static bool draft_zones(struct draft *draft)
{
    const char *name = draft->sources->zones;
    if (!name) {
        g_string_append(draft->text, "\nnetwork:\n");
        setting(draft, "  zones: 1", "assumed; --zones reads a list of hosts and zones");
        return true;
    }
    g_assert(draft->cluster);
    const struct imported_zones *zones =
        zones_import(&(struct param_file){name, .arena = draft->arena}, draft->error);
    g_autofree int *zone_of_node = g_new(int, draft->cluster->count);
    g_auto(GStrv) names =
        zones ? zones_assign(zones, draft->cluster, NULL, zone_of_node, draft->error) : NULL;
    if (!names)
        return false;
    setting(draft, format("  zones-file: %s", absolute(draft, name)), "measured");
    g_string_append(draft->text, "\nnetwork:\n");
    setting(draft, format("  zones: %u", g_strv_length(names)), "measured");
    comment(draft, 2,
            format("A fault's target may name them: %s.",
                   (char *)arena_keep(draft->arena, g_strjoinv(", ", names))));
    if (names[1] && !draft->sources->cross_zone_rtt)
        setting(draft, "  cross-zone-rtt: 1ms", "assumed; --cross-zone-rtt reads ping's output");
    return true;
}

static void draft_samples(struct draft *draft, int indent, const char *line, const char *file,
                          const struct measurements *measurements)
{
    struct distribution samples = measurements_distribution(measurements);
    setting(draft, format("%*s%s", indent, "", line),
            format("measured: %zu from %s, mean %s, longest %s", samples.sample_count,
                   measurements->form,
                   quantity(draft, PARAM_DURATION, distribution_mean_ns(&samples)),
                   quantity(draft, PARAM_DURATION, distribution_quantile_ns(&samples, 1))));
    for (size_t i = 0; i < measurements->remarks->len; i++)
        warn(draft, indent, file, measurements->remarks->pdata[i]);
}

/* Adds the file's probes to the totals. */
static bool draft_round_trips(struct draft *draft, const char *name, const char *file, double *sent,
                              double *received)
{
    if (!file)
        return true;
    struct measurements measurements;
    struct measurement_request request = {file, .forms = redis_stall_forms};
    bool read = measurements_read(request, &measurements, draft->error);
    if (read)
        draft_samples(draft, 2, format("%s: {file: %s}", name, absolute(draft, file)), file,
                      &measurements);
    *sent += measurements.sent;
    *received += measurements.received;
    measurements_clear(&measurements);
    return read;
}

static bool draft_links(struct draft *draft)
{
    const struct draft_sources *sources = draft->sources;
    double sent = 0, received = 0;
    if (!sources->rtt)
        setting(draft, "  rtt: {dist: lognormal, median: 300us, p99: 2ms}",
                "assumed; --rtt reads ping's output");
    if (!draft_round_trips(draft, "rtt", sources->rtt, &sent, &received) ||
        !draft_round_trips(draft, "cross-zone-rtt", sources->cross_zone_rtt, &sent, &received))
        return false;
    if (sent == 0) {
        setting(draft, "  loss: 0", "assumed");
        return true;
    }
    double loss = 1 - sqrt(received / sent); /* A round trip needs two packets to arrive. */
    setting(draft, format("  loss: %s", quantity(draft, PARAM_PROBABILITY, loss)),
            format("measured: %.0f of %.0f round trips lost; this is each way's share",
                   sent - received, sent));
    return true;
}

/* The period that the stalls are known to cover, or 0. A file that knows its own outranks
 * --watched, which would spread its stalls over time that it never saw. */
static double watched_period_ns(struct draft *draft, const struct measurements *stalls)
{
    double given_ns = draft->sources->watched_ns;
    if (stalls->watched_ns == 0)
        return given_ns;
    if (given_ns > 0)
        warn(draft, 4, draft->sources->stalls,
             format("it covers %s, which is used in place of --watched",
                    quantity(draft, PARAM_DURATION, stalls->watched_ns)));
    return stalls->watched_ns;
}

/* The newest entries of a log may be a burst, whose pace would give more than were ever logged. */
static bool logged_count_bounds_rate(const struct draft *draft, const struct measurements *stalls)
{
    return stalls->logged > 0 && draft->sources->watched_ns / stalls->logged >
                                     stalls->watched_ns / stalls->samples_ns->len;
}

/* Writes `every`. Time stamps only bound the period, as the quiet before and after is not shown. */
static bool draft_rate(struct draft *draft, const struct measurements *stalls)
{
    const char *file = draft->sources->stalls;
    double count = stalls->samples_ns->len, span_ns = (stalls->last_s - stalls->first_s) * NS_PER_S;
    double watched_ns = draft->sources->watched_ns;
    if (logged_count_bounds_rate(draft, stalls)) {
        count = stalls->logged;
        warn(draft, 4, file,
             format("all %.0f are taken to fall within --watched, and to be as long as the %u that "
                    "are left; if the server restarted in that time, give its uptime instead",
                    count, stalls->samples_ns->len));
    } else if (stalls->logged > 0 && stalls->watched_ns == 0) {
        return fail_with(draft->error, ERROR_INPUT,
                         "%s: it holds only the newest %.0f of %.0f entries, and they fall in one "
                         "second; its IDs count from the server's start, so give the uptime from "
                         "INFO server, as in --watched 7d",
                         file, count, stalls->logged);
    } else {
        watched_ns = watched_period_ns(draft, stalls);
    }
    const char *span = quantity(draft, PARAM_DURATION, span_ns);
    if (watched_ns == 0 && span_ns == 0)
        return fail_with(draft->error, ERROR_INPUT,
                         "%s: a rate needs the period that was watched, and the file does not say "
                         "it; give it, as in --watched 7d",
                         file);
    if (stalls->watched_ns == 0 && watched_ns > 0 && watched_ns < span_ns)
        return fail_with(draft->error, ERROR_INPUT, "%s: its times span %s, more than --watched",
                         file, span);
    double every_ns = watched_ns > 0 ? watched_ns / count : span_ns / fmax(count - 1, 1);
    setting(draft, format("    every: %s", quantity(draft, PARAM_DURATION, every_ns)),
            watched_ns > 0 ? format("measured: %.0f in %s on one node", count,
                                    quantity(draft, PARAM_DURATION, watched_ns))
                           : "assumed from the first and last times");
    if (watched_ns == 0)
        warn(draft, 4, file,
             format("how long was the node watched? Its stalls span %s, which is assumed and may "
                    "overstate their rate; say with --watched",
                    span));
    return true;
}

static void draft_lengths(struct draft *draft, const struct measurements *stalls)
{
    const struct draft_sources *sources = draft->sources;
    struct distribution samples = measurements_distribution(stalls);
    bool fitted = tail_fit(&samples);
    draft_samples(
        draft, 4,
        format("for: {file: %s%s%s%s%s}", absolute(draft, sources->stalls),
               sources->column ? format(", column: %s", quoted(draft, sources->column)) : "",
               sources->unit ? format(", unit: %s", quoted(draft, sources->unit)) : "",
               sources->rows ? format(", rows: %s", quoted(draft, sources->rows)) : "",
               fitted ? ", tail: fitted" : ""),
        sources->stalls, stalls);
    if (fitted)
        comment(
            draft, 4,
            format("The tail is assumed: a fit to the longest %zu, by which 1 stall in 10,000 "
                   "passes %s.",
                   samples.tail_count,
                   quantity(draft, PARAM_DURATION, distribution_quantile_ns(&samples, 1 - 1e-4))));
    else
        warn(draft, 4, sources->stalls,
             format("too little data to recommend a timeout: the rare long stall decides it, and "
                    "fitting a tail takes at least %d stalls that vary; watch for longer",
                    TAIL_FEWEST_SAMPLES));
}

static bool draft_stalls(struct draft *draft)
{
    const struct draft_sources *sources = draft->sources;
    g_string_append(draft->text, "\nfaults:\n  stall:\n    kind: pause\n");
    setting(draft, "    target: node", "assumed: all nodes stall alike, each on its own");
    if (!sources->stalls) {
        setting(draft, "    every: 6h", "assumed; --stalls reads a latency log");
        setting(draft, "    for: {dist: lognormal, median: 300ms, p99: 4s}", "assumed");
        return true;
    }
    struct measurement_request request = {sources->stalls,   sources->column,   sources->unit,
                                          redis_stall_forms, .of_events = true, sources->rows};
    struct measurements stalls;
    bool read = measurements_read(request, &stalls, draft->error) && draft_rate(draft, &stalls);
    if (read)
        draft_lengths(draft, &stalls);
    measurements_clear(&stalls);
    return read;
}

static void draft_rest(struct draft *draft)
{
    g_string_append(draft->text, "  host-loss:\n    kind: crash\n    target: node\n");
    setting(draft, "    every: 180d", "assumed: for each node");
    setting(draft, "    for: 5min", "assumed");
    g_string_append(draft->text, "\ntune:\n");
    setting(draft, "  range: [1s, 60s]", "assumed");
    setting(draft, "  max-false-failovers: 1/y", "assumed; or limit max-recovery, or both");
    g_string_append(draft->text, "\nrun:\n  precision: 10%\n"
                                 "  metrics: [false_failovers_per_year, downtime_s_per_year]\n");
    setting(draft, "  max-time: 5min", "an event too rare to see never reaches the precision");
}

char *draft_scenario(const struct draft_sources *sources, GPtrArray *warnings, GError **error)
{
    g_autoptr(GPtrArray) arena = arena_new();
    g_autoptr(GString) text = g_string_new(
        "# Which cluster-node-timeout suits this cluster?\n"
        "# Each value is measured, from your files, or assumed. Correct what is assumed, and then\n"
        "# give this file to `cachequake check`, `run` or `tune`.\n"
        "model: redis-cluster\n\nredis:\n");
    struct draft draft = {sources, text, arena, warnings, .error = error};
    if (!draft_nodes(&draft) || !draft_config(&draft))
        return NULL;
    setting(&draft, "  dataset: 1GB", "assumed: of each shard; INFO memory tells");
    if (!draft_zones(&draft) || !draft_links(&draft) || !draft_stalls(&draft))
        return NULL;
    draft_rest(&draft);
    return g_string_free(g_steal_pointer(&text), FALSE);
}
