#include "models/redis/trial/experience.h"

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
    int64_t longest_outage_ns; /* Of the incident; -1 if it has had none. */
    double skipped_late;       /* Requests since the last collection; see skipped_late_share. */
    bool may_have_lost;        /* Something has happened since lost writes were last counted. */
};

struct chart {
    GPtrArray *series; /* NULL if none are kept. */
    int64_t start_ns;
    struct time_series *errors, *latencies, *loads[MOST_CHARTED_HOSTS];
};

struct experience {
    const struct setup *setup;
    struct fleet *fleet;
    const struct world *world;
    struct application *application;
    struct score *score;
    struct history history;
    struct chart chart;
    struct streak streak;
};

static int64_t calendar_ns(const struct experience *experience)
{
    return world_calendar_ns(experience->world);
}

static void flush_streak(struct experience *experience)
{
    struct streak *streak = &experience->streak;
    if (streak->count == 0)
        return;
    double latency_ms = (double)streak->latency_ns / NS_PER_MS;
    score_duration(experience->score, REDIS_LATENCY_MS, latency_ms, streak->count);
    time_series_add(experience->chart.errors, streak->at_ns, streak->failed * streak->count,
                    streak->count);
    time_series_add(experience->chart.latencies, streak->at_ns, latency_ms, streak->count);
    streak->count = 0;
}

static void on_request(void *context, int64_t began_ns, int64_t ended_ns, int served_on)
{
    struct experience *experience = context;
    if (experience->setup->fast_forwards)
        return;
    struct streak *streak = &experience->streak;
    struct streak next = {began_ns - experience->chart.start_ns, ended_ns - began_ns,
                          served_on == NOBODY, 0};
    if (next.latency_ns != streak->latency_ns || next.failed != streak->failed ||
        ABS(next.at_ns - streak->at_ns) > LONGEST_STREAK_NS) {
        flush_streak(experience);
        *streak = next;
    }
    streak->count++;
    if (!next.failed && experience->chart.loads[0])
        time_series_add(experience->chart.loads[served_on], next.at_ns,
                        (double)experience->setup->demand->weight, 0);
}

struct experience *experience_new(const struct setup *setup, struct fleet *fleet,
                                  struct score *score, struct random random)
{
    if (!setup->demand)
        return NULL;
    struct experience *experience = g_new(struct experience, 1);
    *experience = (struct experience){
        .setup = setup,
        .fleet = fleet,
        .world = fleet->world,
        .application = application_new(setup->demand, fleet->backend, random,
                                       (struct application_observer){on_request, experience}),
        .score = score,
        .history = {TIME_NEVER, -TIME_NEVER, world_calendar_ns(fleet->world),
                    .longest_outage_ns = -1},
    };
    return experience;
}

void experience_free(struct experience *experience)
{
    if (experience)
        application_free(experience->application);
    g_free(experience);
}

void experience_copy(struct experience *to, const struct experience *from, struct random random)
{
    if (!to)
        return;
    application_copy(to->application, from->application, random);
    to->history = from->history;
}

void experience_run(struct experience *experience, struct fleet *fleet, int64_t until_ns)
{
    if (experience)
        application_run(experience->application, until_ns);
    else
        fleet_run(fleet, until_ns);
}

static bool is_lately(const struct experience *experience, int64_t at_ns)
{
    return at_ns >= calendar_ns(experience) - application_watch_ns(experience->application);
}

bool experience_is_troubled(const struct experience *experience)
{
    return experience &&
           (is_lately(experience, application_last_trouble_ns(experience->application)) ||
            application_has_troubled_requests(experience->application));
}

bool experience_is_calm(const struct experience *experience)
{
    return !experience || (!is_lately(experience, experience->history.disturbed_ns) &&
                           !experience_is_troubled(experience));
}

int64_t experience_repeatable_ns(struct experience *experience, int64_t since_ns, int64_t idle_ns)
{
    if (experience_is_calm(experience))
        return idle_ns;
    return application_repeatable_ns(experience->application, since_ns,
                                     quiescence_wait_ns(experience->setup->settings), idle_ns);
}

void experience_fast_forward(struct experience *experience, int64_t span_ns)
{
    if (!experience)
        return;
    const struct setup *setup = experience->setup;
    bool calm = experience->history.spell_ns == TIME_NEVER;
    application_fast_forward(experience->application, span_ns, calm);
    if (calm)
        experience->history.skipped_late += setup->skipped_late_share * (double)span_ns / NS_PER_S *
                                            experience_requests_per_s(setup);
}

/* A sample's last troubled request comes, on average, one of its gaps before the trouble ends. */
static int64_t sampling_lag_ns(const struct setup *setup)
{
    const struct demand *demand = setup->demand;
    double gap_ns = (double)NS_PER_S * (double)setup->settings->shards / demand->traffic.rate_per_s;
    return (int64_t)(gap_ns * (1 - 1 / (double)demand->weight));
}

/* The length of the spell so far, up to its last trouble; -1 unless that has made a request bad. */
static int64_t spell_outage_ns(const struct experience *experience)
{
    const struct application *application = experience->application;
    int64_t since_ns = experience->history.spell_ns;
    int64_t last_ns = application_last_trouble_ns(application);
    bool is_overdue = application_has_troubled_requests(application) &&
                      last_ns - since_ns > experience->setup->slo.latency_ns;
    if (last_ns < since_ns || (application_last_bad_ns(application) < since_ns && !is_overdue))
        return -1;
    return last_ns + sampling_lag_ns(experience->setup) - since_ns;
}

static void end_spell(struct experience *experience)
{
    struct history *history = &experience->history;
    int64_t outage_ns = spell_outage_ns(experience);
    history->spell_ns = TIME_NEVER;
    if (outage_ns < 0)
        return;
    history->longest_outage_ns = MAX(history->longest_outage_ns, outage_ns);
    score_add(experience->score, REDIS_CLIENT_OUTAGE_S, (double)outage_ns / NS_PER_S, 0);
    score_add(experience->score, REDIS_CLIENT_OUTAGE_S_PER_YEAR, (double)outage_ns / NS_PER_S, 0);
    score_outage(experience->score, REDIS_OUTAGES_PER_YEAR, outage_ns);
}

void experience_restart(struct experience *experience)
{
    if (!experience)
        return;
    end_spell(experience);
    application_restart(experience->application);
    experience_disturb(experience);
}

void experience_disturb(struct experience *experience)
{
    if (!experience)
        return;
    struct history *history = &experience->history;
    if (!experience_is_troubled(experience))
        end_spell(experience);
    history->disturbed_ns = calendar_ns(experience);
    history->spell_ns = MIN(history->spell_ns, history->disturbed_ns);
}

void experience_begin_incident(struct experience *experience)
{
    if (!experience)
        return;
    if (!experience_is_troubled(experience))
        end_spell(experience);
    experience->history.longest_outage_ns = -1;
}

void experience_end_incident(struct experience *experience)
{
    if (!experience)
        return;
    int64_t outage_ns = MAX(experience->history.longest_outage_ns, spell_outage_ns(experience));
    if (outage_ns >= 0)
        score_duration_ns(experience->score, REDIS_CLIENT_OUTAGE_MS, outage_ns);
}

void experience_count_losses(struct experience *experience)
{
    if (!experience)
        return;
    double lost = application_take_lost_writes(experience->application);
    score_add(experience->score, REDIS_LOST_WRITES, lost, 0);
    score_add(experience->score, REDIS_LOST_WRITES_PER_YEAR, lost, 0);
    experience->history.may_have_lost = false;
}

void experience_review(struct experience *experience, bool has_owners)
{
    if (!experience)
        return;
    struct history *history = &experience->history;
    if (experience_is_calm(experience))
        end_spell(experience);
    else if (history->spell_ns == TIME_NEVER) /* Lost packets need no disturbance. */
        history->spell_ns =
            MIN(application_last_trouble_ns(experience->application), calendar_ns(experience));
    /* Under Sentinel, writes to an old primary are lost without any notice. */
    if (has_owners && (history->may_have_lost || experience->setup->sentinel))
        experience_count_losses(experience);
}

void experience_chart(struct experience *experience, GPtrArray *series)
{
    if (!experience || !experience->setup->duration_ns || experience->setup->fast_forwards)
        return;
    const struct layout *layout = &experience->setup->layout;
    int64_t span_ns = experience->setup->duration_ns;
    struct chart *chart = &experience->chart;
    chart->series = series;
    chart->start_ns = experience->world->now_ns;
    chart->errors = time_series_open(series, SERIES_ERRORS, TIME_SHARE, span_ns);
    chart->latencies = time_series_open(series, SERIES_LATENCY, TIME_P99, span_ns);
    for (int host = 0; host < layout->hosts && layout->hosts <= MOST_CHARTED_HOSTS; host++) {
        g_autofree char *name = g_strconcat(SERIES_LOAD ": ", layout->host_names[host], NULL);
        chart->loads[host] = time_series_open(series, name, TIME_RATE, span_ns);
    }
}

void experience_mark(struct experience *experience, const char *name)
{
    if (experience)
        time_series_mark(experience->chart.series, name,
                         experience->world->now_ns - experience->chart.start_ns);
}

void experience_notice(struct experience *experience, const struct notice *notice)
{
    static const char *const marks[] = {
        [NOTICE_PROMOTED] = "promotion",
        [NOTICE_RESHARD_STARTED] = "reshard begins",
        [NOTICE_RESHARD_FINISHED] = "reshard ends",
        [NOTICE_RESHARD_STOPPED] = "reshard stops",
    };
    if (!experience)
        return;
    experience->history.may_have_lost = true;
    if (application_hear(experience->application, notice))
        fleet_stop(experience->fleet);
    if (notice->kind == NOTICE_FAIL_DECLARED)
        experience_mark(experience, experience->setup->protocol->vocabulary->verdict);
    if (notice->kind < G_N_ELEMENTS(marks) && marks[notice->kind])
        experience_mark(experience, marks[notice->kind]);
}

void experience_collect(struct experience *experience)
{
    if (!experience)
        return;
    struct score *score = experience->score;
    flush_streak(experience);
    struct application_counts counts = application_take_counts(experience->application);
    score_add(score, REDIS_REQUEST_ERROR_RATE, counts.errors, counts.requests);
    score_requests(score, REDIS_UNAVAILABILITY, counts.bad + experience->history.skipped_late,
                   counts.requests);
    experience->history.skipped_late = 0;
    score_add(score, REDIS_HOPS_PER_REQUEST, counts.hops, counts.requests);
    score_add(score, REDIS_HOTTEST_NODE_SHARE, counts.served_by_busiest, counts.served);
    double span_ns = (double)(calendar_ns(experience) - experience->history.collected_ns);
    experience->history.collected_ns = calendar_ns(experience);
    score_add(score, REDIS_STALE_READ_RATE, counts.stale,
              counts.requests * (1 - mix_write_share(&experience->setup->demand->traffic.mix)));
    score_add(score, REDIS_CROSS_ZONE_BYTES, counts.cross_zone_bytes, span_ns / NS_PER_S);
    double replications = span_ns / (double)MAX(experience->setup->duration_ns, 1);
    score_add(score, REDIS_LOST_WRITES, 0, replications);
    score_add(score, REDIS_CLIENT_OUTAGE_S, 0, replications);
    score_add(score, REDIS_CLIENT_OUTAGE_S_PER_YEAR, 0, span_ns / NS_PER_YEAR);
    score_add(score, REDIS_LOST_WRITES_PER_YEAR, 0, span_ns / NS_PER_YEAR);
}

void experience_finish(struct experience *experience)
{
    if (!experience)
        return;
    application_abandon(experience->application);
    flush_streak(experience);
    time_series_end_replication(experience->chart.series);
    end_spell(experience);
    experience_count_losses(experience);
    score_add(experience->score, REDIS_CLIENT_UNRECOVERED_SHARE, experience_is_troubled(experience),
              1);
}
