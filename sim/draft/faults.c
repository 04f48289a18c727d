#include "sim/draft/faults.h"

#include <math.h>

#include "sim/draft/patterns.h"
#include "sim/measured/measurements.h"
#include "sim/measured/rate.h"
#include "sim/measured/tail.h"

#define HOUR_S 3600.0
#define DAY_S 86400.0
#define ASSUMED_STALL_EVERY_S (6 * HOUR_S)
#define ASSUMED_HOST_LOSS_EVERY_S (650 * DAY_S)
#define ZONE_LOSS_EVERY "2y"
#define ZONE_LOSS_LENGTH "{dist: lognormal, median: 30min, p99: 6h}"
/* One or two outages in less node time than this may well be why somebody was watching. */
#define SHORTEST_EXPOSURE_S (7 * DAY_S)
enum { FEWEST_IN_SHORT_EXPOSURE = 3 };
#define ASSUMED_OUTAGE_EVERY_S (30 * DAY_S)
#define LONGEST_EVERY_S (100 * 365 * DAY_S)

static const char *every_text(struct page *page, double seconds)
{
    return page_seconds(page, CLAMP(seconds, 1e-3, LONGEST_EVERY_S));
}

void draft_rate(struct page *page, double occurrences, double exposure_s, const char *source)
{
    page_setting(page,
                 page_format(page, "    every: %s", every_text(page, exposure_s / occurrences)),
                 source);
    page_setting(page, page_format(page, "    seen: %.0f", occurrences),
                 page_format(page, "measured; so with 95%% confidence, every %s to %s",
                             page_seconds(page, exposure_s / events_at_most(occurrences)),
                             page_seconds(page, exposure_s / events_at_least(occurrences))));
}

const char *draft_describe_samples(struct page *page, const struct distribution *samples,
                                   const char *form)
{
    struct distribution plain = *samples;
    plain.tail_count = 0;
    return page_format(
        page, "measured: %zu from %s, mean %s, longest %s", plain.sample_count, form,
        page_quantity(page, PARAM_DURATION, distribution_mean_ns(&plain)),
        page_quantity(page, PARAM_DURATION, plain.samples_ns[plain.sample_count - 1]));
}

static bool draft_lengths(struct page *page, struct distribution samples, const char *form)
{
    bool is_fitted = tail_fit(&samples);
    page_samples(page, 4, "for", &samples, draft_describe_samples(page, &samples, form));
    return is_fitted;
}

static void warn_of_few_stalls(struct page *page, const char *about)
{
    page_warn(
        page, 4, about,
        page_format(page,
                    "too little data to recommend a timeout: the rare long stall decides it, and "
                    "fitting a tail takes at least %d stalls that vary; watch for longer",
                    TAIL_FEWEST_SAMPLES));
}

void draft_stall_lengths(struct page *page, struct distribution samples, const char *form,
                         const char *about)
{
    if (!draft_lengths(page, samples, form))
        warn_of_few_stalls(page, about);
}

static const char *const reach_targets[] = {[REACH_NODE] = "node",
                                            [REACH_NODES] = "node",
                                            [REACH_MACHINE] = "machine",
                                            [REACH_ZONE] = "zone"};

/* Returns what its exposure is made of. */
static const char *draft_heading(struct page *page, const struct pattern *pattern, const char *noun,
                                 const char *kind, int *singled_out)
{
    const char *unit = reach_targets[pattern->reach];
    const char *name =
        pattern->name ? page_format(page, "%s-of-worse-%s-%d", noun, unit, ++*singled_out)
        : pattern->reach == REACH_NODES ? page_format(page, "%s-of-%d", noun, pattern->count)
        : pattern->reach == REACH_NODE  ? noun
                                        : page_format(page, "%s-of-%s", noun, unit);
    page_lines(page, page_format(page, "  %s:\n    kind: %s\n", name, kind));
    if (pattern->name) {
        page_setting(page, page_format(page, "    target: %s", page_quoted(page, pattern->target)),
                     page_format(page, "measured: %s is far worse than the rest", pattern->name));
        return page_seconds(page, pattern->exposure_s);
    }
    page_setting(page, page_format(page, "    target: %s", unit),
                 pattern->reach == REACH_NODE    ? "measured: each on its own"
                 : pattern->reach == REACH_NODES ? "measured"
                                                 : "measured: all its nodes together");
    int count = pattern->reach == REACH_NODES ? pattern->count : 1;
    if (count > 1)
        page_setting(page, page_format(page, "    count: %d", count), "measured: so many together");
    return page_format(page, "%s of %s time", page_seconds(page, pattern->exposure_s * count),
                       unit);
}

static void draft_unknown_rate(struct page *page, const char *about, const char *noun,
                               const char *count)
{
    page_setting(page, page_format(page, "    every: %s", every_text(page, ASSUMED_OUTAGE_EVERY_S)),
                 "assumed");
    page_warn(page, 4, about,
              page_format(
                  page, "%s: %s is too little to give a rate, so one is assumed; watch for longer",
                  noun, count));
}

struct findings {
    bool has_tail; /* In a pattern that is not tied to one node, machine or zone. */
    int occurrences;
};

static struct findings draft_patterns(struct page *page, const struct fault_basis *basis,
                                      const struct history *history, enum event_kind kind)
{
    static const struct {
        const char *noun, *fault_kind;
    } kinds[] = {[EVENT_STALL] = {"stall", "pause"},
                 [EVENT_UNREACHABLE] = {"silence", "blackhole"},
                 [EVENT_RESTART] = {"restart", "crash"}};
    g_autoptr(GArray) patterns = patterns_find(history, kind, basis->servers);
    struct findings findings = {0};
    int singled_out = 0;
    for (size_t i = 0; i < patterns->len; i++) {
        const struct pattern *pattern = &g_array_index(patterns, struct pattern, i);
        const char *exposure =
            draft_heading(page, pattern, kinds[kind].noun, kinds[kind].fault_kind, &singled_out);
        const char *count = page_format(page, "%d in %s", pattern->occurrences, exposure);
        if (kind == EVENT_STALL || pattern->occurrences >= FEWEST_IN_SHORT_EXPOSURE ||
            pattern->exposure_s >= SHORTEST_EXPOSURE_S)
            draft_rate(page, pattern->occurrences, pattern->exposure_s,
                       page_format(page, "measured: %s", count));
        else
            draft_unknown_rate(page, basis->about, kinds[kind].noun, count);
        if (pattern->lengths_ns->len)
            findings.has_tail |= draft_lengths(page,
                                               measurements_distribution(&(struct measurements){
                                                   .samples_ns = pattern->lengths_ns}),
                                               "the watch") &&
                                 !pattern->name;
        else
            page_setting(page, "    for: 10s", "assumed: only the uptimes tell of these");
        findings.occurrences += pattern->occurrences;
    }
    return findings;
}

/* An assumed rate stands unless having seen none rules it out. */
static void draft_assumed_rate(struct page *page, double every_s, double unseen_for_s,
                               const char *source)
{
    double bound_s = unseen_for_s / UNSEEN_EVENTS_AT_MOST;
    page_setting(
        page, page_format(page, "    every: %s", every_text(page, fmax(every_s, bound_s))),
        bound_s > every_s
            ? page_format(page,
                          "assumed: the most that could go unseen in %s of node time, at 95%%",
                          page_seconds(page, unseen_for_s))
            : source);
}

void draft_stalls(struct page *page, const struct fault_basis *basis, const char *advice)
{
    const struct history *history = basis->history;
    struct findings findings = draft_patterns(page, basis, history, EVENT_STALL);
    if (findings.has_tail)
        return;
    /* A few short stalls are no evidence against long ones. */
    double fault_free_s = history->sees_stalls ? history_node_seconds(history) : 0;
    page_lines(page, page_format(page, "  %s:\n    kind: pause\n",
                                 findings.occurrences ? "unseen-stall" : "stall"));
    page_setting(page, "    target: node", "assumed: all nodes stall alike, each on its own");
    draft_assumed_rate(page, ASSUMED_STALL_EVERY_S, fault_free_s,
                       page_format(page, "assumed; %s", advice));
    page_setting(page, "    for: {dist: lognormal, median: 300ms, p99: 4s}", "assumed");
    page_comment(
        page, 4,
        "Rate and lengths are a cautious guess from what providers publish. Google's live "
        "migrations pause a host for 50ms at the median and 300ms at p99 (2018); Azure's "
        "maintenance nearly always for under 10s. Neither counts slow commands or swapping.");
    if (findings.occurrences)
        warn_of_few_stalls(page, basis->about);
    else if (fault_free_s > 0)
        page_warn(page, 4, basis->about,
                  page_format(page, "no stall was seen in %s, so their lengths are assumed; %s",
                              page_seconds(page, history_period_s(history)), advice));
}

/* Returns the node time that is known to be free of crashes, if there was none at all. */
static double draft_restarts(struct page *page, const struct fault_basis *basis)
{
    struct history crashes;
    int planned;
    history_of_crashes(basis->history, &crashes, &planned);
    int seen = draft_patterns(page, basis, &crashes, EVENT_RESTART).occurrences;
    double exposure_s = history_node_seconds(&crashes);
    history_clear(&crashes);
    if (seen)
        page_comment(
            page, 2,
            "Restarts are taken for crashes; remove any that were planned. Their node time "
            "includes each node's uptime before the watch.");
    else if (exposure_s > 0)
        page_comment(
            page, 2,
            page_format(page,
                        "Measured: no crash in %s of node time, uptimes included. With 95%% "
                        "confidence a node has at most one every %s.",
                        page_seconds(page, exposure_s),
                        page_seconds(page, exposure_s / UNSEEN_EVENTS_AT_MOST)));
    if (planned)
        page_warn(
            page, 2, basis->about,
            page_format(page,
                        "%d restarts went through most nodes in a row, so they are taken to be "
                        "planned and left out; a fault of kind rollout describes such work",
                        planned));
    return seen ? 0 : exposure_s;
}

/* To put all nodes in one zone for want of knowing better would make its loss the whole answer. */
static void draft_zone_loss(struct page *page, const struct fault_basis *basis)
{
    if (!basis->knows_zones) {
        page_comment(page, 2,
                     "The loss of a zone is left out, since the zones are not known. It is often "
                     "the greatest cause of unavailability, so set network.zones and add:");
        page_lines(page, "  # zone-loss: {kind: crash, target: zone, every: " ZONE_LOSS_EVERY
                         ", for: " ZONE_LOSS_LENGTH "}\n");
        return;
    }
    page_lines(page, "  zone-loss:\n    kind: crash\n    target: zone\n");
    page_setting(page, "    every: " ZONE_LOSS_EVERY,
                 "assumed: heat shut down most of such a cluster 0.5 times a year");
    page_setting(page, "    for: " ZONE_LOSS_LENGTH, "assumed");
}

void draft_outages(struct page *page, const struct fault_basis *basis)
{
    draft_patterns(page, basis, basis->history, EVENT_UNREACHABLE);
    double fault_free_s = draft_restarts(page, basis);
    page_lines(page, "  host-loss:\n    kind: crash\n");
    page_lines(page, basis->shares_machines ? "    target: machine\n" : "    target: node\n");
    draft_assumed_rate(page, ASSUMED_HOST_LOSS_EVERY_S, basis->shares_machines ? 0 : fault_free_s,
                       "assumed: Google saw 0.56 a machine in a new cluster's first year (2008)");
    page_setting(page, "    for: 10min", "assumed");
    page_setting(page, "    returns: empty", "assumed: another host takes its place");
    draft_zone_loss(page, basis);
    for (size_t i = 0; i < basis->history->remarks->len; i++)
        page_warn(page, 2, basis->about, basis->history->remarks->pdata[i]);
}

void draft_objective(struct page *page)
{
    page_lines(page, "\nslo:\n");
    page_setting(page, "  latency: 1s", "assumed: a slower request counts as failed");
    page_setting(page, "  target: 99.99%", "assumed");
}
