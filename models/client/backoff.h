/* backoff.h: exponential back-off, for retries, reconnects and ejections alike. */
#pragma once
#include <stdint.h>

/* The wait before the given retry, from 0: first_ns doubled each time, up to longest_ns. */
static inline int64_t backoff_ns(int64_t first_ns, int64_t longest_ns, uint32_t retry)
{
    return retry < 62 && first_ns <= longest_ns >> retry ? first_ns << retry : longest_ns;
}
