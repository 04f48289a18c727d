#include "models/client/retry.h"

#include <glib.h>

#include "models/client/backoff.h"

static int64_t draw_up_to(int64_t limit_ns, struct random *random)
{
    return limit_ns > 0 ? (int64_t)(random_unit(random) * (double)limit_ns) : 0;
}

int64_t retry_wait_ns(const struct retry_policy *policy, int64_t base_ns, uint32_t attempts_made,
                      int64_t time_left_ns, struct random *random)
{
    int64_t attempts_left = policy->attempts - attempts_made, jitter_ns = 0;
    if (policy->jitter == JITTER_DOUBLING) /* Far beyond the longest, all draws are cut to it. */
        jitter_ns = backoff_ns(base_ns, 16 * policy->longest_backoff_ns, attempts_made);
    else if (policy->jitter == JITTER_DEADLINE)
        jitter_ns = time_left_ns / (attempts_left * attempts_left);
    else if (policy->jitter == JITTER_EQUAL)
        base_ns = jitter_ns =
            backoff_ns(base_ns, policy->longest_backoff_ns, attempts_made - 1) / 2;
    int64_t wait_ns = base_ns + draw_up_to(jitter_ns, random);
    return MIN(wait_ns, policy->longest_backoff_ns) + draw_up_to(policy->spread_ns, random);
}

int64_t retry_reconnect_wait_ns(const struct retry_policy *policy, int64_t first_ns,
                                uint32_t failures, struct random *random)
{
    return backoff_ns(first_ns, policy->longest_backoff_ns, failures - 1) +
           draw_up_to(policy->spread_ns, random);
}
