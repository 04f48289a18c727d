#include "models/memcached/sampling/episodes.h"

#include <math.h>

#include "models/memcached/sampling/outages.h"
#include "models/memcached/sampling/script.h"

/* Of a fault that began before the script, so many cycles' time is shown before its start. */
enum { PROLOGUE_CYCLES = 6 };
/* The first read after a write has most of the misses, so it is chosen this often besides. */
#define FIRST_READ_SHARE 0.2

struct episode {
    struct script script;
    struct observer *observer;
    const atomic_bool *abandon;
    struct outage_tail *tails; /* NULL without faults. */
    struct outage_draw outages;
    GArray *strikes; /* struct strike */
    guint struck;
};

static const struct strike *next_strike(const struct episode *episode)
{
    return episode->struck < episode->strikes->len && !*episode->abandon
               ? &g_array_index(episode->strikes, struct strike, episode->struck)
               : NULL;
}

static void play(struct episode *episode, const struct scripted *operation, int64_t next_ns)
{
    const struct strike *strike;
    for (; (strike = next_strike(episode)) && strike->at_ns <= operation->arrival.at_ns;
         episode->struck++)
        outage_strike(&episode->outages, strike, episode->observer);
    observer_issue(episode->observer, operation->arrival, &operation->treatment,
                   strike ? MIN(next_ns, strike->at_ns) : next_ns);
}

/* A place in a cycle of so many operations, and how many it stands for. */
static size_t choose_operation(struct random *random, size_t count, double *stands_for)
{
    double favour = count > 1 ? FIRST_READ_SHARE : 0;
    size_t place = random_chance(random, favour) ? 1 : random_below(random, (uint32_t)count);
    *stands_for = 1 / ((1 - favour) / (double)count + (place == 1 ? favour : 0));
    return place;
}

/* Extra strikes must aim at one operation, so that one alone is scored, and stands for its cycle.
 */
static void draw_outages(struct episode *episode)
{
    struct script *script = &episode->script;
    const struct episode_plan *plan = script->plan;
    double stands_for;
    size_t chosen =
        script->scored_cycle +
        choose_operation(script->random, script->count - script->scored_cycle, &stands_for);
    for (size_t i = script->scored_cycle; i < script->count && !plan->exact; i++)
        if (i != chosen)
            script->operations[i].treatment =
                (struct treatment){.error_boost = script->operations[i].treatment.error_boost};

    int64_t previous_ns = script->operations[script->previous_cycle].arrival.at_ns;
    int64_t write_ns = script->operations[script->scored_cycle].arrival.at_ns;
    int64_t chosen_ns = script->operations[chosen].arrival.at_ns;
    /* A fault matters at the operation, at the writes before it, or by emptying a node between. The
     * first read after the node's return is the one that misses. */
    struct outage_draw *draw = &episode->outages;
    *draw = (struct outage_draw){
        .deployment = plan->deployment,
        .tails = episode->tails,
        .abandon = episode->abandon,
        .script = {script->operations[0].arrival.at_ns, script->next_ns, false},
        .spans = {{chosen_ns, chosen_ns, false},
                  {chosen_ns, chosen_ns, false},
                  {write_ns, write_ns, false},
                  {previous_ns, previous_ns, false},
                  {previous_ns, chosen_ns, false},
                  {script->operations[chosen - 1].arrival.at_ns, chosen_ns, .holds_end = true}},
        .span_count = plan->exact ? 0 : OUTAGE_SPANS,
    };
    deployment_homes(plan->deployment, script->key, draw->homes);
    double ratio = outages_draw(draw, script->random, episode->strikes);
    scores_weigh(observer_scores(episode->observer),
                 script->multiplicity * (plan->exact ? 1 : stands_for), ratio, script->weight);
}

/* A busy key's whole script may lie within an outage, or a chain of them. What its node then holds,
 * and since when it is out of date, is set by the operations around each outage's start, so those
 * are played too. */
static void play_prologues(struct episode *episode)
{
    struct script *script = &episode->script;
    const struct request_mix *mix = &script->plan->deployment->traffic.mix;
    int64_t script_ns = script->operations[0].arrival.at_ns;
    double lead_ns =
        fmin(PROLOGUE_CYCLES * cycle_operations(mix) * script->mean_gap_ns, (double)NS_PER_YEAR);
    int64_t at_ns = 0;
    for (guint i = 0; i < episode->strikes->len && !*episode->abandon; i++) {
        struct strike strike = g_array_index(episode->strikes, struct strike, i);
        if (strike.at_ns >= script_ns)
            break;
        at_ns = MAX(at_ns, strike.at_ns - (int64_t)lead_ns);
        for (bool written = false;
             !written && at_ns < MIN(script_ns, strike.at_ns + (int64_t)lead_ns);) {
            struct scripted operation = script_extra(script, mix_draw(mix, script->random), &at_ns);
            written =
                operation.arrival.kind != REQUEST_GET && operation.arrival.at_ns > strike.at_ns;
            play(episode, &operation, MIN(at_ns, script_ns));
        }
    }
}

static void run_episode(struct episode *episode)
{
    struct script *script = &episode->script;
    script_draw(script);
    observer_reset(episode->observer, script->key);
    episode->struck = 0;
    struct scores *scores = observer_scores(episode->observer);
    scores_weigh(scores, script->multiplicity, 1, script->weight);
    if (script->plan->deployment->plan) {
        draw_outages(episode);
        play_prologues(episode);
    }

    for (size_t i = 0; i < script->count; i++)
        play(episode, &script->operations[i],
             i + 1 < script->count ? script->operations[i + 1].arrival.at_ns : script->next_ns);

    /* Later operations, beginning with the write that ended the cycle, may yet overtake. */
    int64_t at_ns = script->next_ns;
    for (enum request_kind kind = script_draw_cycle_start(script);
         !observer_is_drained(episode->observer);
         kind = mix_draw(&script->plan->deployment->traffic.mix, script->random)) {
        struct scripted operation = script_extra(script, kind, &at_ns);
        play(episode, &operation, at_ns);
    }
    scores_tally(scores);
}

void episodes_run(const struct episode_plan *plan, struct batch *batch)
{
    struct random random = random_stream(batch->seed, batch->index, STREAM_OPERATIONS);
    struct episode episode = {
        .script = {.plan = plan, .random = &random},
        .observer = observer_new((struct observer_setup){plan->deployment, .biased = !plan->exact},
                                 batch, &random),
        .abandon = batch->abandon,
        .tails = plan->deployment->plan ? outage_tails_new(plan) : NULL,
        .strikes = g_array_new(FALSE, FALSE, sizeof(struct strike)),
    };
    for (int64_t i = 0; i < plan->episodes_per_batch && !*batch->abandon; i++)
        run_episode(&episode);
    g_array_unref(episode.strikes);
    g_free(episode.tails);
    script_clear(&episode.script);
    observer_free(episode.observer);
}
