#include "models/memcached/sampling/script.h"

#include <math.h>

#include "sim/stats/importance.h"

/* A write misses each mirror this often; less so in a race, which needs few failures or none. */
#define WRITE_BOOST 0.5
#define RACING_WRITE_BOOST 0.25
/* In a race, the cycle before is this often a lone write, since two writes make the commonest. */
#define LONE_WRITE_BOOST 0.6
/* A key with more writes than this in its settling time needs no help to race. */
#define RACING_CYCLES 4

static const struct request_mix *mix_of(const struct script *script)
{
    return &script->plan->deployment->traffic.mix;
}

static double draw_gap_ns(struct script *script)
{
    return script->mean_gap_ns * random_exponential(script->random);
}

static struct scripted new_operation(struct script *script, enum request_kind kind, int64_t at_ns)
{
    uint32_t clients = script->plan->deployment->clients;
    uint32_t client = clients > 1 ? random_below(script->random, clients) : 0;
    return (struct scripted){.arrival = {at_ns, script->key, client, kind}};
}

/* `kept` is the share of the operations that are played. */
static int64_t spacing_ns(const struct script *script, double gap_ns, double kept)
{
    return (int64_t)(MIN(gap_ns, script->plan->longest_gap_ns) / kept + 0.5);
}

struct scripted script_extra(struct script *script, enum request_kind kind, int64_t *at_ns)
{
    struct scripted operation = new_operation(script, kind, *at_ns);
    *at_ns += spacing_ns(script, draw_gap_ns(script), 1);
    return operation;
}

static struct scripted *append(struct script *script, enum request_kind kind)
{
    if (script->count == script->capacity) {
        script->capacity = 2 * script->capacity + 64;
        script->operations = g_renew(struct scripted, script->operations, script->capacity);
    }
    script->operations[script->count] = new_operation(script, kind, script->next_ns);
    return &script->operations[script->count++];
}

enum request_kind script_draw_cycle_start(struct script *script)
{
    return mix_write_share(mix_of(script)) > 0 ? mix_draw_write(mix_of(script), script->random)
                                               : REQUEST_GET;
}

/* The chance that a cycle ends after any one operation. */
static double ending_chance(const struct script *script)
{
    return 1 / cycle_operations(mix_of(script));
}

/* `last_gap_ns` follows its last operation. */
static void append_cycle(struct script *script, enum scoring scoring, double lone_boost,
                         double last_gap_ns)
{
    const struct episode_plan *plan = script->plan;
    double ending = ending_chance(script);
    double settled_ns = (double)script->next_ns + plan->races.window_ns + plan->settling_ns;
    enum request_kind kind = script_draw_cycle_start(script);
    double stride = 1, kept = 1;
    for (int64_t played = 1;; played++, kind = REQUEST_GET) {
        struct scripted *operation = append(script, kind);
        operation->treatment.scoring = scoring;
        operation->treatment.weight = scoring == SCORING_NONE ? 0 : stride;
        if (played >= UNTHINNED_OPERATIONS && (double)script->next_ns > settled_ns) {
            stride = plan->read_stride;
            kept = ending + (1 - ending) / stride;
        }
        bool ends = importance_chance(script->random, ending / kept, played == 1 ? lone_boost : 0,
                                      &script->weight);
        script->next_ns += spacing_ns(script, ends ? last_gap_ns : draw_gap_ns(script), kept);
        if (ends)
            return;
    }
}

static void append_cycles(struct script *script, int64_t cycles, enum scoring scoring)
{
    for (int64_t cycle = 0; cycle < cycles; cycle++)
        append_cycle(script, scoring, 0, draw_gap_ns(script));
}

static void append_oversampled_cycles(struct script *script)
{
    double window_ns = script->plan->races.window_ns;
    double gap_ns = window_ns > 0 ? importance_short_delay(script->random, script->mean_gap_ns,
                                                           script->plan->races.finest_ns, window_ns,
                                                           &script->weight)
                                  : draw_gap_ns(script);
    bool racing = gap_ns < window_ns && window_ns < script->mean_gap_ns;
    append_cycle(script, SCORING_NONE, racing ? LONE_WRITE_BOOST : 0, gap_ns);
    script->operations[script->count - 1].treatment.favours_loss = racing;
    script->scored_cycle = script->count;
    append_cycles(script, 1, SCORING_REDRAWN);
    struct scripted *first = &script->operations[script->scored_cycle];
    if (first->arrival.kind != REQUEST_GET)
        first->treatment.error_boost = racing ? RACING_WRITE_BOOST : WRITE_BOOST;
}

void script_draw(struct script *script)
{
    const struct episode_plan *plan = script->plan;
    const struct traffic *traffic = &plan->deployment->traffic;
    script->key = popularity_draw(&traffic->popularity, script->random);
    script->mean_gap_ns =
        (double)NS_PER_S / (traffic->rate_per_s * traffic_key_share(traffic, script->key));
    script->count = 0;
    script->weight = script->multiplicity = 1;
    /* Any moment within a tick of the timestamps is as likely as another. Time before it is left
     * for the faults that are already in force. */
    script->next_ns =
        (int64_t)(random_unit(script->random) *
                  (double)plan->deployment->config->memcached.timestamp_resolution_ns);
    if (plan->deployment->plan)
        script->next_ns += 2 * NS_PER_YEAR;

    /* A number of cycles fixed beforehand: stopping at a time would favour long last gaps. */
    double settling_cycles = plan->settling_ns * ending_chance(script) / script->mean_gap_ns;
    append_cycles(script, plan->forgetting_cycles + (int64_t)(settling_cycles + 0.99) - 1,
                  SCORING_NONE);
    script->previous_cycle = script->count;
    /* Requests for so busy a key overtake each other all the time, which drowns anything rarer, and
     * its long lead-in is worth more than one cycle. */
    bool always_races = plan->races.overtakes && settling_cycles > RACING_CYCLES;
    if (!plan->exact && !always_races) {
        append_oversampled_cycles(script);
        return;
    }
    append_cycles(script, 1, SCORING_NONE);
    script->scored_cycle = script->count;
    int64_t cycles = plan->scored_cycles + (always_races ? (int64_t)settling_cycles : 0);
    script->multiplicity = (double)plan->scored_cycles / (double)cycles;
    append_cycles(script, cycles, plan->exact ? SCORING_ACTUAL : SCORING_REDRAWN);
}

void script_clear(struct script *script)
{
    g_free(script->operations);
}
