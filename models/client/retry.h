/* retry.h: how often a client tries a request, and how long it waits between tries or reconnects.
 */
#pragma once
#include "sim/kernel/random.h"

enum retry_jitter {
    JITTER_NONE,
    JITTER_DOUBLING, /* Up to the back-off, doubled for each attempt made. */
    JITTER_DEADLINE, /* Up to the time left, divided by the square of the attempts left. */
    JITTER_EQUAL,    /* The back-off doubles with each retry, and its second half is random. */
};

struct retry_policy {
    int64_t attempts;
    int64_t longest_backoff_ns; /* Above 0. */
    int64_t spread_ns;          /* Every wait is up to this much longer, at random. */
    int jitter;                 /* enum retry_jitter */
};

/* The wait after attempts_made have failed, which is fewer than the policy allows. */
int64_t retry_wait_ns(const struct retry_policy *policy, int64_t base_ns, uint32_t attempts_made,
                      int64_t time_left_ns, struct random *random);
/* The wait after a run of failed reconnects. It starts at first_ns, and doubles. */
int64_t retry_reconnect_wait_ns(const struct retry_policy *policy, int64_t first_ns,
                                uint32_t failures, struct random *random);
