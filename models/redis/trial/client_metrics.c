#include "models/redis/trial/client_metrics.h"

#include "models/redis/clients/application.h"
#include "models/redis/trial/quiescence.h"
#include "sim/world/world.h"

enum { MOST_CHARTED_HOSTS = 12 }; /* More lines than this cannot be told apart. */
#define LONGEST_STREAK_NS (100 * NS_PER_US)

/* Like requests in a row, the rule on a steady network, are recorded together. */
struct streak {
    int64_t at_ns, latency_ns;
    bool failed;
    double count;
};

/* What a clone takes over. Times are on the calendar. */
struct history {
    int64_t spell_ns; /* Since when requests have not gone well, or TIME_NEVER. */
    int64_t disturbed_ns, collected_ns;
    int64_t longest_outage_ns;  /* Of the incident; -1 if it has had none. */
    double fast_forwarded_late; /* Requests since the last collection; see
                                   fast_forwarded_late_share. */
    bool may_have_lost;         /* Something has happened since lost writes were last counted. */
};

struct chart {
    GPtrArray *series; /* NULL if none are kept. */
    int64_t start_ns;
    struct time_series *errors, *latencies, *loads[MOST_CHARTED_HOSTS];
};

struct client_metrics {
    const struct setup *setup;
    struct fleet *fleet;
    const struct world *world;
    struct application *application;
    struct score *score;
    struct history history;
    struct chart chart;
    struct streak streak;
};

static int64_t calendar_ns(const struct client_metrics *clients)
{
    return world_calendar_ns(clients->world);
}

static void flush_streak(struct client_metrics *clients)
{
    struct streak *streak = &clients->streak;
    if (streak->count == 0)
        return;
    double latency_ms = (double)streak->latency_ns / NS_PER_MS;
    score_duration(clients->score, REDIS_LATENCY_MS, latency_ms, streak->count);
    time_series_add(clients->chart.errors, streak->at_ns, streak->failed * streak->count,
                    streak->count);
    time_series_add(clients->chart.latencies, streak->at_ns, latency_ms, streak->count);
    streak->count = 0;
}

static void on_request(void *context, int64_t began_ns, int64_t ended_ns, int served_on)
{
    struct client_metrics *clients = context;
    if (clients->setup->fast_forwards)
        return;
    struct streak *streak = &clients->streak;
    struct streak next = {began_ns - clients->chart.start_ns, ended_ns - began_ns,
                          served_on == NOBODY, 0};
    if (next.latency_ns != streak->latency_ns || next.failed != streak->failed ||
        ABS(next.at_ns - streak->at_ns) > LONGEST_STREAK_NS) {
        flush_streak(clients);
        *streak = next;
    }
    streak->count++;
    if (!next.failed && clients->chart.loads[0])
        time_series_add(clients->chart.loads[served_on], next.at_ns,
                        (double)clients->setup->demand->weight, 0);
}

struct client_metrics *client_metrics_new(const struct setup *setup, struct fleet *fleet,
                                          struct score *score, struct random random)
{
    if (!setup->demand)
        return NULL;
    struct client_metrics *clients = g_new(struct client_metrics, 1);
    *clients = (struct client_metrics){
        .setup = setup,
        .fleet = fleet,
        .world = fleet->world,
        .application = application_new(setup->demand, fleet->backend, random,
                                       (struct application_observer){on_request, clients}),
        .score = score,
        .history = {TIME_NEVER, -TIME_NEVER, world_calendar_ns(fleet->world),
                    .longest_outage_ns = -1},
    };
    return clients;
}

void client_metrics_free(struct client_metrics *clients)
{
    if (clients)
        application_free(clients->application);
    g_free(clients);
}

void client_metrics_copy(struct client_metrics *to, const struct client_metrics *from,
                         struct random random)
{
    if (!to)
        return;
    application_copy(to->application, from->application, random);
    to->history = from->history;
}

void client_metrics_run(struct client_metrics *clients, struct fleet *fleet, int64_t until_ns)
{
    if (clients)
        application_run(clients->application, until_ns);
    else
        fleet_run(fleet, until_ns);
}

static bool is_lately(const struct client_metrics *clients, int64_t at_ns)
{
    return at_ns >= calendar_ns(clients) - application_watch_ns(clients->application);
}

bool client_metrics_show_trouble(const struct client_metrics *clients)
{
    return clients && (is_lately(clients, application_last_trouble_ns(clients->application)) ||
                       application_has_troubled_requests(clients->application));
}

bool client_metrics_are_quiescent(const struct client_metrics *clients)
{
    return !clients || (!is_lately(clients, clients->history.disturbed_ns) &&
                        !client_metrics_show_trouble(clients));
}

int64_t client_metrics_repeatable_ns(struct client_metrics *clients, int64_t since_ns,
                                     int64_t idle_ns)
{
    if (client_metrics_are_quiescent(clients))
        return idle_ns;
    return application_repeatable_ns(clients->application, since_ns,
                                     quiescence_wait_ns(clients->setup->settings), idle_ns);
}

void client_metrics_fast_forward(struct client_metrics *clients, int64_t span_ns)
{
    if (!clients)
        return;
    const struct setup *setup = clients->setup;
    bool quiescent = clients->history.spell_ns == TIME_NEVER;
    application_fast_forward(clients->application, span_ns, quiescent);
    if (quiescent)
        clients->history.fast_forwarded_late += setup->fast_forwarded_late_share * (double)span_ns /
                                                NS_PER_S * client_metrics_requests_per_s(setup);
}

/* The length of the spell so far, up to its last trouble; -1 unless that has made a request bad. */
static int64_t spell_outage_ns(const struct client_metrics *clients)
{
    const struct application *application = clients->application;
    int64_t since_ns = clients->history.spell_ns;
    int64_t last_ns = application_last_trouble_ns(application);
    bool is_overdue = application_has_troubled_requests(application) &&
                      last_ns - since_ns > clients->setup->slo.latency_ns;
    if (last_ns < since_ns || (application_last_bad_ns(application) < since_ns && !is_overdue))
        return -1;
    return last_ns + clients->setup->demand->lag_ns - since_ns;
}

static void end_spell(struct client_metrics *clients)
{
    struct history *history = &clients->history;
    int64_t outage_ns = spell_outage_ns(clients);
    history->spell_ns = TIME_NEVER;
    if (outage_ns < 0)
        return;
    history->longest_outage_ns = MAX(history->longest_outage_ns, outage_ns);
    score_add(clients->score, REDIS_CLIENT_OUTAGE_S, (double)outage_ns / NS_PER_S, 0);
    score_add(clients->score, REDIS_CLIENT_OUTAGE_S_PER_YEAR, (double)outage_ns / NS_PER_S, 0);
    score_outage(clients->score, REDIS_OUTAGES_PER_YEAR, outage_ns);
}

void client_metrics_restart(struct client_metrics *clients)
{
    if (!clients)
        return;
    end_spell(clients);
    application_restart(clients->application);
    client_metrics_disturb(clients);
}

void client_metrics_disturb(struct client_metrics *clients)
{
    if (!clients)
        return;
    struct history *history = &clients->history;
    if (!client_metrics_show_trouble(clients))
        end_spell(clients);
    history->disturbed_ns = calendar_ns(clients);
    history->spell_ns = MIN(history->spell_ns, history->disturbed_ns);
}

void client_metrics_begin_incident(struct client_metrics *clients)
{
    if (!clients)
        return;
    if (!client_metrics_show_trouble(clients))
        end_spell(clients);
    clients->history.longest_outage_ns = -1;
}

void client_metrics_end_incident(struct client_metrics *clients)
{
    if (!clients)
        return;
    int64_t outage_ns = MAX(clients->history.longest_outage_ns, spell_outage_ns(clients));
    if (outage_ns >= 0)
        score_duration_ns(clients->score, REDIS_CLIENT_OUTAGE_MS, outage_ns);
}

void client_metrics_count_losses(struct client_metrics *clients)
{
    if (!clients)
        return;
    double lost = application_take_lost_writes(clients->application);
    score_add(clients->score, REDIS_LOST_WRITES, lost, 0);
    score_add(clients->score, REDIS_LOST_WRITES_PER_YEAR, lost, 0);
    clients->history.may_have_lost = false;
}

void client_metrics_review(struct client_metrics *clients, bool has_owners)
{
    if (!clients)
        return;
    struct history *history = &clients->history;
    if (client_metrics_are_quiescent(clients))
        end_spell(clients);
    else if (history->spell_ns == TIME_NEVER) /* Lost packets need no disturbance. */
        history->spell_ns =
            MIN(application_last_trouble_ns(clients->application), calendar_ns(clients));
    /* Under Sentinel, writes to an old primary are lost without any notice. */
    if (has_owners && (history->may_have_lost || clients->setup->sentinel))
        client_metrics_count_losses(clients);
}

void client_metrics_chart(struct client_metrics *clients, GPtrArray *series)
{
    if (!clients || !clients->setup->duration_ns || clients->setup->fast_forwards)
        return;
    const struct layout *layout = &clients->setup->layout;
    int64_t span_ns = clients->setup->duration_ns;
    struct chart *chart = &clients->chart;
    chart->series = series;
    chart->start_ns = clients->world->now_ns;
    chart->errors = time_series_open(series, SERIES_ERRORS, TIME_SHARE, span_ns);
    chart->latencies = time_series_open(series, SERIES_LATENCY, TIME_P99, span_ns);
    for (int host = 0; host < layout->hosts && layout->hosts <= MOST_CHARTED_HOSTS; host++) {
        g_autofree char *name = g_strconcat(SERIES_LOAD ": ", layout->host_names[host], NULL);
        chart->loads[host] = time_series_open(series, name, TIME_RATE, span_ns);
    }
}

void client_metrics_mark(struct client_metrics *clients, const char *name)
{
    if (clients)
        time_series_mark(clients->chart.series, name,
                         clients->world->now_ns - clients->chart.start_ns);
}

void client_metrics_notice(struct client_metrics *clients, const struct notice *notice)
{
    static const char *const marks[] = {
        [NOTICE_PROMOTED] = "promotion",
        [NOTICE_RESHARD_STARTED] = "reshard begins",
        [NOTICE_RESHARD_FINISHED] = "reshard ends",
        [NOTICE_RESHARD_STOPPED] = "reshard stops",
    };
    if (!clients)
        return;
    clients->history.may_have_lost = true;
    if (application_hear(clients->application, notice))
        fleet_stop(clients->fleet);
    if (notice->kind == NOTICE_FAIL_DECLARED)
        client_metrics_mark(clients, clients->setup->protocol->vocabulary->verdict);
    if (notice->kind < G_N_ELEMENTS(marks) && marks[notice->kind])
        client_metrics_mark(clients, marks[notice->kind]);
}

void client_metrics_collect(struct client_metrics *clients)
{
    if (!clients)
        return;
    struct score *score = clients->score;
    flush_streak(clients);
    struct application_counts counts = application_take_counts(clients->application);
    score_add(score, REDIS_REQUEST_ERROR_RATE, counts.errors, counts.requests);
    score_requests(score, REDIS_UNAVAILABILITY, counts.bad + clients->history.fast_forwarded_late,
                   counts.requests);
    clients->history.fast_forwarded_late = 0;
    score_add(score, REDIS_HOPS_PER_REQUEST, counts.hops, counts.requests);
    score_add(score, REDIS_HOTTEST_NODE_SHARE, counts.served_by_busiest, counts.served);
    double span_ns = (double)(calendar_ns(clients) - clients->history.collected_ns);
    clients->history.collected_ns = calendar_ns(clients);
    score_add(score, REDIS_STALE_READ_RATE, counts.stale,
              counts.requests * (1 - mix_write_share(&clients->setup->demand->traffic.mix)));
    score_add(score, REDIS_CROSS_ZONE_BYTES, counts.cross_zone_bytes, span_ns / NS_PER_S);
    double replications = span_ns / (double)MAX(clients->setup->duration_ns, 1);
    score_add(score, REDIS_LOST_WRITES, 0, replications);
    score_add(score, REDIS_CLIENT_OUTAGE_S, 0, replications);
    score_add(score, REDIS_CLIENT_OUTAGE_S_PER_YEAR, 0, span_ns / NS_PER_YEAR);
    score_add(score, REDIS_LOST_WRITES_PER_YEAR, 0, span_ns / NS_PER_YEAR);
}

void client_metrics_finish(struct client_metrics *clients)
{
    if (!clients)
        return;
    application_abandon(clients->application);
    flush_streak(clients);
    time_series_end_replication(clients->chart.series);
    end_spell(clients);
    client_metrics_count_losses(clients);
    score_add(clients->score, REDIS_CLIENT_UNRECOVERED_SHARE, client_metrics_show_trouble(clients),
              1);
}
