/* Importance sampling of the failures of `memcached.error-rate`, and of lost packets. */
#include "models/memcached/observer/state.h"
#include "sim/stats/importance.h"
#include "sim/world/faults.h"

#define LOSS_BOOST 0.6
#define SPREAD_BOOST 0.5

static double key_ratio(const struct observer *observer, uint32_t key)
{
    const double *ratio = g_hash_table_lookup(observer->key_ratios, GUINT_TO_POINTER(key));
    return ratio ? *ratio : 1;
}

void errors_restart_stride(struct observer *observer)
{
    if (observer->redraw_stride > 1)
        observer->redraws_to_pass = random_below(observer->random, observer->redraw_stride);
}

void errors_begin(struct observer *observer, const struct operation *operation)
{
    struct observation *observation = observation_of(observer, operation);
    if (observer->key_ratios && oracle_has_outdated_copy(observer->contents, operation->record)) {
        observation->key_ratio = key_ratio(observer, operation->key);
    } else if (observer->redraw_stride > 1 && !faults_in_force(cache_world(observer->cache))) {
        bool is_redrawn = !observer->redraws_to_pass;
        observer->redraws_to_pass =
            (is_redrawn ? observer->redraw_stride : observer->redraws_to_pass) - 1;
        observation->errors_ratio = is_redrawn ? observer->redraw_stride : 0;
    }
}

void errors_forget_key(struct observer *observer, const struct operation *write)
{
    if (operation_successes(write) == (1U << observer->deployment->mirrors) - 1 &&
        write->item.version == contents_key(observer->contents, write->record)->origin_version)
        g_hash_table_remove(observer->key_ratios, GUINT_TO_POINTER(write->key));
}

static bool draw_spread(struct observer *observer, uint32_t key, double chance)
{
    double ratio = key_ratio(observer, key);
    bool error = importance_chance(observer->random, chance, SPREAD_BOOST, &ratio);
    g_hash_table_insert(observer->key_ratios, GUINT_TO_POINTER(key),
                        g_memdup2(&ratio, sizeof ratio));
    return error;
}

static bool draw_boosted(struct observer *observer, struct observation *observation, double chance)
{
    double ratio = 1;
    bool error =
        importance_chance(observer->random, chance, observation->treatment.error_boost, &ratio);
    observation->errors_ratio *= ratio;
    observer->scores.history_ratio *= ratio;
    return error;
}

static bool draw_actual(struct observer *observer, const struct operation *operation,
                        const struct node_load *load)
{
    struct observation *observation = observation_of(observer, operation);
    struct treatment *treatment = &observation->treatment;
    if (treatment->error_boost > 0)
        return draw_boosted(observer, observation, load->error_chance);
    if (operation->mirrors.errors && operation->type == OPERATION_WRITE && observer->key_ratios)
        return draw_spread(observer, operation->key, load->error_chance);
    if (treatment->hazard_to_error <= 0)
        return cache_draw_error(observer->cache, load);
    treatment->hazard_to_error -= load->error_hazard;
    return treatment->hazard_to_error <= 0;
}

static bool draw_again(struct observer *observer, const struct operation *operation,
                       uint32_t mirror, double chance)
{
    /* A stale copy is exposed when all mirrors with a fresh one fail. */
    uint32_t mirrors = observer->deployment->mirrors;
    const struct copy *copy = contents_copy(observer->contents, operation->requests[mirror].copy);
    double boost = mirrors > 2 && !copy_is_outdated(copy) ? 1 - 0.5 / mirrors : 0.5;
    return importance_chance(observer->random, chance, boost,
                             &observation_of(observer, operation)->errors_ratio);
}

/* A mirror that was not asked is looked at now, which is no use of it that anything could feel. */
static void ask_as_well(struct observer *observer, struct operation *read, uint32_t mirror)
{
    struct mirror_request *request = &read->requests[mirror];
    request->copy = contents_home(observer->contents, read->record, mirror);
    request->seen = *contents_look(observer->contents, request->copy, read->now_ns);
    request->server = request->seen.server;
    double chance = deployment_load(observer->deployment, 0, request->server)->error_chance;
    observation_of(observer, read)->redrawn_errors |=
        (uint32_t)(chance > 0 && draw_again(observer, read, mirror, chance)) << mirror;
}

void errors_follow_second_draw(struct observer *observer, struct operation *read)
{
    struct observation *observation = observation_of(observer, read);
    uint16_t asked = 0;
    for (uint32_t mirror = 0; mirror < observer->deployment->mirrors; mirror++) {
        asked |= 1U << mirror;
        if (!(read->mirrors.attempted >> mirror & 1))
            ask_as_well(observer, read, mirror);
        if (!(observation->redrawn_errors >> mirror & 1) &&
            !copy_is_blank(&read->requests[mirror].seen))
            break;
    }
    read->mirrors = (struct progress){.attempted = asked, .answered = asked};
    observation->redrawn_errors &= asked;
}

enum packet_fate errors_draw_first_packet(void *context, const struct operation *operation,
                                          uint32_t server)
{
    struct observer *observer = context;
    if (!observation_of(observer, operation)->treatment.favours_loss ||
        !operation_stores(operation->type))
        return PACKET_BY_CHANCE;
    double passage = faults_passage_at(cache_world(observer->cache), operation->client, server,
                                       operation->now_ns);
    return importance_chance(observer->random, 1 - passage, LOSS_BOOST,
                             &observer->scores.history_ratio)
               ? PACKET_LOST
               : PACKET_PASSES;
}

bool errors_draw(void *context, const struct operation *operation, uint32_t mirror,
                 const struct node_load *load)
{
    struct observer *observer = context;
    struct observation *observation = observation_of(observer, operation);
    const struct treatment *treatment = &observation->treatment;
    if (load->error_chance == 0)
        return false;
    bool error = draw_actual(observer, operation, load);
    if (scoring_redraws_errors(treatment->scoring) && observation->errors_ratio > 0) {
        bool again = treatment->error_boost > 0
                         ? error
                         : draw_again(observer, operation, mirror, load->error_chance);
        observation->redrawn_errors |= (uint32_t)again << mirror;
    }
    return error;
}
