#include "models/memcached/study/script.h"

#include <math.h>

#include "sim/stats/oversample.h"

/* A write misses each mirror this often; less so in a race, which needs few failures or none. */
#define WRITE_BOOST 0.6
#define RACING_WRITE_BOOST 0.25
/* In a race, the cycle before is this often a lone write, since two writes make the commonest. */
#define LONE_WRITE_BOOST 0.6
/* A key with more writes than this in its settling time needs no help to race. */
#define RACING_CYCLES 4

static const struct request_mix *mix_of(const struct script *script)
{
    return &script->sampler->deployment.traffic.mix;
}

static double draw_gap_ns(struct script *script)
{
    return script->mean_gap_ns * random_exponential(script->random);
}

static struct operation new_operation(struct script *script, enum request_kind kind, double gap_ns,
                                      int64_t *at_ns)
{
    uint32_t clients = script->sampler->deployment.clients;
    struct operation operation = {
        .arrival = {.at_ns = *at_ns,
                    .key = script->key,
                    .client = clients > 1 ? random_below(script->random, clients) : 0,
                    .kind = kind}};
    *at_ns += (int64_t)(MIN(gap_ns, script->sampler->longest_gap_ns) + 0.5);
    return operation;
}

struct operation script_extra(struct script *script, enum request_kind kind, int64_t *at_ns)
{
    return new_operation(script, kind, draw_gap_ns(script), at_ns);
}

static void append(struct script *script, enum request_kind kind, enum scoring scoring,
                   double gap_ns)
{
    if (script->count == script->capacity) {
        script->capacity = 2 * script->capacity + 64;
        script->operations = g_renew(struct operation, script->operations, script->capacity);
    }
    script->operations[script->count] = new_operation(script, kind, gap_ns, &script->next_ns);
    script->operations[script->count++].scoring = scoring;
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
    double ending = ending_chance(script);
    enum request_kind kind = script_draw_cycle_start(script);
    for (bool ends = oversample_chance(script->random, ending, lone_boost, &script->weight); !ends;
         ends = random_chance(script->random, ending)) {
        append(script, kind, scoring, draw_gap_ns(script));
        kind = REQUEST_GET;
    }
    append(script, kind, scoring, last_gap_ns);
}

static void append_cycles(struct script *script, int64_t cycles, enum scoring scoring)
{
    for (int64_t cycle = 0; cycle < cycles; cycle++)
        append_cycle(script, scoring, 0, draw_gap_ns(script));
}

static void append_oversampled_cycles(struct script *script)
{
    double window_ns = script->sampler->race_window_ns;
    double gap_ns = window_ns > 0 ? oversample_short_delay(script->random, script->mean_gap_ns,
                                                           script->sampler->finest_race_ns,
                                                           window_ns, &script->weight)
                                  : draw_gap_ns(script);
    bool racing = gap_ns < window_ns && window_ns < script->mean_gap_ns;
    append_cycle(script, SCORING_NONE, racing ? LONE_WRITE_BOOST : 0, gap_ns);
    script->scored_cycle = script->count;
    append_cycles(script, 1, SCORING_REDRAWN);
    struct operation *first = &script->operations[script->scored_cycle];
    if (first->arrival.kind != REQUEST_GET)
        first->error_boost = racing ? RACING_WRITE_BOOST : WRITE_BOOST;
}

void script_draw(struct script *script)
{
    const struct sampler *sampler = script->sampler;
    const struct traffic *traffic = &sampler->deployment.traffic;
    script->key = popularity_draw(&traffic->popularity, script->random);
    script->mean_gap_ns =
        (double)NS_PER_S / (traffic->rate_per_s * traffic_key_share(traffic, script->key));
    script->count = 0;
    script->weight = script->multiplicity = 1;
    /* Any moment within a tick of the timestamps is as likely as another. Time before it is left
     * for the faults that are already in force. */
    script->next_ns =
        (int64_t)(random_unit(script->random) *
                  (double)sampler->deployment.config->memcached.timestamp_resolution_ns);
    if (sampler->deployment.plan)
        script->next_ns += 2 * NS_PER_YEAR;

    /* A number of cycles fixed beforehand: stopping at a time would favour long last gaps. */
    double settling_cycles = sampler->settling_ns * ending_chance(script) / script->mean_gap_ns;
    append_cycles(script, sampler->forgetting_cycles + (int64_t)(settling_cycles + 0.99) - 1,
                  SCORING_NONE);
    script->previous_cycle = script->count;
    /* Requests for so busy a key overtake each other all the time, which drowns anything rarer, and
     * its long lead-in is worth more than one cycle. */
    bool always_races = sampler->overtakes && settling_cycles > RACING_CYCLES;
    if (!sampler->exact && !always_races) {
        append_oversampled_cycles(script);
        return;
    }
    append_cycles(script, 1, SCORING_NONE);
    script->scored_cycle = script->count;
    int64_t cycles = sampler->scored_cycles + (always_races ? (int64_t)settling_cycles : 0);
    script->multiplicity = (double)sampler->scored_cycles / (double)cycles;
    append_cycles(script, cycles, sampler->exact ? SCORING_ACTUAL : SCORING_REDRAWN);
}

void script_clear(struct script *script)
{
    g_free(script->operations);
}
