#include "models/client/node_health.h"

#include <math.h>

#include "models/client/request_path.h"

static double draw_ejection_ns(const struct health_policy *policy, uint32_t earlier_ejections,
                               struct random *random)
{
    double spell_ns = (double)distribution_draw_ns(&policy->eject_for, random);
    if ((double)policy->longest_ejection_ns > spell_ns)
        spell_ns = fmin(spell_ns * pow(policy->ejection_growth, earlier_ejections),
                        (double)policy->longest_ejection_ns);
    if (policy->most_jitter > 0)
        spell_ns *= 1 + policy->least_jitter +
                    (policy->most_jitter - policy->least_jitter) * random_unit(random);
    return spell_ns;
}

static int64_t end_of_spell_ns(int64_t now_ns, double spell_ns)
{
    return spell_ns < (double)(TIME_NEVER - now_ns) ? now_ns + (int64_t)spell_ns : TIME_NEVER;
}

static void eject(struct node_health *health, const struct health_policy *policy, int64_t now_ns,
                  struct random *random)
{
    double spell_ns =
        policy->takes_back ? draw_ejection_ns(policy, health->ejections, random) : INFINITY;
    health->avoid_until_ns = end_of_spell_ns(now_ns, spell_ns);
    health->ejections += health->ejections < UINT8_MAX;
    health->failures = health->timeouts = 0;
}

bool health_on_failure(struct node_health *health, const struct health_policy *policy,
                       struct request_failure failure, int64_t now_ns, struct random *random)
{
    int64_t waited_ns = failure.waited_ns;
    health->has_failed = true;
    /* It was sent before the client knew. */
    if (now_ns - (policy->counts_connections ? waited_ns : 0) < health->avoid_until_ns)
        return false;
    health->is_disconnected = true;
    if (policy->counts_only_connects && failure.had_connection)
        return false;
    bool apart = waited_ns && policy->timeout_limit;
    uint16_t *count = apart ? &health->timeouts : &health->failures;
    *count += *count < UINT16_MAX;
    int64_t limit = apart ? policy->timeout_limit : policy->failure_limit;
    if (policy->probation_limit && health->ejections)
        limit = MIN(limit, policy->probation_limit);
    if (policy->failure_limit && *count >= limit) {
        eject(health, policy, now_ns, random);
        return true;
    }
    if (policy->retry_interval.kind != DISTRIBUTION_ABSENT)
        health->avoid_until_ns = now_ns + distribution_draw_ns(&policy->retry_interval, random);
    else if (policy->counts_connections && waited_ns)
        health->avoid_until_ns = now_ns;
    return false;
}

void health_await_round(struct node_health *health, const struct health_policy *policy,
                        int64_t *round_ns, int64_t now_ns, int64_t fast_forwarded_ns)
{
    double period_ns = distribution_mean_ns(&policy->eject_for);
    double since_ns = (double)(now_ns + fast_forwarded_ns - *round_ns);
    /* Rounds pause while no node is out, and one that is overdue begins them anew. */
    if (*round_ns && period_ns > 0 && since_ns < period_ns && health->avoid_until_ns < TIME_NEVER) {
        double spell_ns = (double)(health->avoid_until_ns - now_ns);
        spell_ns = ceil((since_ns + spell_ns) / period_ns) * period_ns - since_ns;
        health->avoid_until_ns = end_of_spell_ns(now_ns, spell_ns);
    }
    *round_ns = MIN(health->avoid_until_ns + fast_forwarded_ns, TIME_NEVER);
}

bool health_takes_back(struct node_health *health, const struct health_policy *policy,
                       const struct world *world, uint32_t client, uint32_t server, int64_t now_ns,
                       struct random *random)
{
    if (now_ns < health->avoid_until_ns)
        return false;
    if (!policy->reconnects_unseen ||
        (request_would_connect(world, client, server) &&
         (!policy->probe_needs_reply || request_can_pass(world, client, server))))
        return true;
    eject(health, policy, now_ns, random);
    return false;
}
