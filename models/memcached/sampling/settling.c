#include "models/memcached/sampling/settling.h"

#include <math.h>
#include <string.h>

#include "sim/world/faults.h"

/* Keys that are not renewed in so many cycles more than it should take never will be. */
enum { GIVE_UP_CYCLES = 20 };

struct settling settling_new(const struct system_plan *plan, struct cache *cache,
                             const struct reach *reach)
{
    return (struct settling){plan, cache, reach, reach->sample,
                             .renewed = g_new0(bool, plan->sample.keys)};
}

void settling_clear(struct settling *settling)
{
    g_free(settling->renewed);
}

void settling_clone(struct settling *to, const struct settling *from)
{
    to->stage = from->stage;
    to->due_ns = from->due_ns;
    to->unrenewed = from->unrenewed;
    to->touches_all = from->touches_all;
    memcpy(to->renewed, from->renewed, from->sample->count * sizeof *to->renewed);
}

static void enter(struct settling *settling, enum settling_stage stage, int64_t from_ns,
                  double wait_ns)
{
    settling->stage = stage;
    settling->due_ns = from_ns + (int64_t)fmin(wait_ns, (double)(TIME_NEVER - from_ns) / 2);
}

void settling_disturb(struct settling *settling, bool touches_all)
{
    settling->touches_all |= touches_all;
    enter(settling, SETTLING_REQUESTS, cache_world(settling->cache)->now_ns,
          (double)settling->plan->operation_ns);
}

double settling_cycle_ns(const struct settling *settling)
{
    return plan_cycle_ns(settling->plan->deployment, settling->sample->coldest_share);
}

/* Whether any client's requests can now be served there. */
static bool is_reachable(const struct settling *settling, uint32_t server)
{
    return !faults_in_force(cache_world(settling->cache)) ||
           cache_senders(settling->cache, server, 1);
}

void settling_note(struct settling *settling, const struct operation *operation)
{
    if (settling->stage > SETTLING_KEYS || operation->key >= settling->sample->count)
        return;
    uint32_t asked = operation->mirrors.attempted;
    if (settling->stage < SETTLING_KEYS) /* Only a plain hit leaves its key as it was. */
        settling->renewed[operation->key] &=
            operation->type == OPERATION_READ && !operation->mirrors.retries &&
            operation_successes(operation) == asked && read_is_unanimous(operation, asked);
    if (settling->stage < SETTLING_KEYS || settling->renewed[operation->key])
        return;
    if (operation->type != OPERATION_WRITE &&
        mix_write_share(&settling->plan->deployment->traffic.mix) > 0)
        return;
    if (deployment_replays_deletes(settling->plan->deployment) &&
        operation->item.state == COPY_VALUE)
        return;
    const struct contents *contents = cache_contents(settling->cache);
    FOR_EACH_MIRROR (mirror, operation->mirrors.attempted & ~operation_successes(operation))
        if (is_reachable(settling, contents_home_server(contents, operation->record, mirror)))
            return;
    settling->renewed[operation->key] = true;
    if (--settling->unrenewed == 0)
        enter(settling, SETTLING_MIXING, operation->now_ns,
              fmin(settling_cycle_ns(settling), settling->plan->expiring_ns) +
                  settling->plan->renewal_lag_ns);
}

/* When the last client stops shunning a server that it could reach, if it ever does. */
static int64_t forgiven_ns(const struct settling *settling)
{
    const struct deployment *deployment = settling->plan->deployment;
    const struct world *world = cache_world(settling->cache);
    int64_t last_ns = world->now_ns;
    for (uint32_t client = deployment->server_count; client < world->host_count; client++) {
        const struct node_health *view = cache_view(settling->cache, client);
        for (uint32_t server = 0; view && server < deployment->server_count; server++) {
            int64_t until_ns = view[server].avoid_until_ns;
            if (until_ns > last_ns && until_ns < TIME_NEVER && is_reachable(settling, server))
                last_ns = until_ns;
        }
    }
    return last_ns;
}

/* Under a fault, clients go round between shunning and trying. A random wait keeps that from being
 * in step with what is sampled next. */
static void wait_for_clients(struct settling *settling, struct random *random)
{
    const struct system_plan *plan = settling->plan;
    double wait_ns = plan->contact_ns;
    if (faults_in_force(cache_world(settling->cache)))
        wait_ns += plan->detection_ns + random_unit(random) * plan->retry_period_ns;
    enter(settling, SETTLING_CLIENTS, forgiven_ns(settling), wait_ns);
}

/* A fault that is over has left most cold keys as they were. One in force will touch them all. */
static void wait_for_keys(struct settling *settling, int64_t now_ns)
{
    const struct deployment *deployment = settling->plan->deployment;
    bool goes_on = faults_in_force(cache_world(settling->cache));
    bool all = settling->touches_all || goes_on || settling->plan->renewal_lag_ns > 0 ||
               deployment->capacity || deployment_has_contention(deployment) ||
               deployment->config->memcached.flush_on_rejoin;
    settling->touches_all = goes_on;
    settling->unrenewed = 0;
    for (uint32_t key = 0; key < settling->sample->count; key++) {
        settling->renewed[key] =
            (settling->renewed[key] && !all) || !reach_has_key(settling->reach, key);
        settling->unrenewed += !settling->renewed[key];
    }
    double cycles = settling->unrenewed ? log(settling->unrenewed) + GIVE_UP_CYCLES : 0;
    enter(settling, SETTLING_KEYS, now_ns,
          fmin(cycles * settling_cycle_ns(settling),
               settling->plan->expiring_ns + settling->plan->renewal_lag_ns));
}

void settling_review(struct settling *settling, struct random *random)
{
    int64_t now_ns = cache_world(settling->cache)->now_ns;
    if (settling->stage == SETTLING_REQUESTS) {
        int64_t held_ns = cache_held_steps_end_ns(settling->cache);
        if (held_ns > now_ns)
            enter(settling, SETTLING_REQUESTS, held_ns, (double)settling->plan->operation_ns);
        else
            wait_for_clients(settling, random);
    } else if (settling->stage == SETTLING_CLIENTS) {
        wait_for_keys(settling, now_ns);
    } else {
        settling->stage = SETTLED;
        settling->due_ns = TIME_NEVER;
    }
}

static void age_copies(struct settling *settling, uint32_t home, int64_t fast_forwarded_ns)
{
    const struct deployment *deployment = settling->plan->deployment;
    struct contents *contents = cache_contents(settling->cache);
    bool only_expires =
        deployment->config->memcached.ttl_ns && mix_write_share(&deployment->traffic.mix) == 0;
    bool goes_away = settling->plan->always_uses_away_copies ||
                     !is_reachable(settling, contents_copy(contents, home)->server);
    for (uint32_t index = home; index; index = contents_next(contents, index)) {
        struct copy *copy = contents_copy(contents, index);
        if (!is_reachable(settling, copy->server) || (index != home && !goes_away)) {
            contents_age(contents, index, fast_forwarded_ns);
            oracle_age(copy, fast_forwarded_ns);
        } else if (only_expires && index == home) {
            /* Without writes, the keys that a fault emptied go on expiring together for ever. */
            contents_cycle(contents, index, fast_forwarded_ns,
                           cache_world(settling->cache)->now_ns);
        }
    }
}

void settling_fast_forward(struct settling *settling, int64_t fast_forwarded_ns)
{
    const struct contents *contents = cache_contents(settling->cache);
    for (uint32_t key = 0; key < settling->sample->count; key++) {
        uint32_t record = contents_record(contents, key);
        for (uint32_t mirror = 0; record && mirror < contents->mirrors; mirror++)
            age_copies(settling, contents_home(contents, record, mirror), fast_forwarded_ns);
    }
    cache_fast_forward(settling->cache, fast_forwarded_ns);
}

void settling_wake_key(struct settling *settling, uint32_t key, int64_t slept_ns)
{
    struct contents *contents = cache_contents(settling->cache);
    uint32_t record = contents_record(contents, key);
    for (uint32_t mirror = 0; record && mirror < contents->mirrors; mirror++) {
        uint32_t home = contents_home(contents, record, mirror);
        contents_age(contents, home, -slept_ns);
        oracle_age(contents_copy(contents, home), -slept_ns);
    }
}
