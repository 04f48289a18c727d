/* time.h: virtual time is signed 64-bit nanoseconds, which spans 292 years. */
#pragma once
#include <stdint.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)
#define NS_PER_HOUR (3600 * NS_PER_S)
#define NS_PER_DAY (24 * NS_PER_HOUR)
#define NS_PER_YEAR (INT64_C(31557600) * NS_PER_S) /* 365.25 days */
/* Later than any event, with room left to add a delay to it. */
#define TIME_NEVER (INT64_MAX / 2)

/* Cuts a drawn delay to a month, which keeps sums and multiples of heavy-tailed ones far from
 * overflow. */
static inline int64_t bounded_delay_ns(int64_t delay_ns)
{
    return delay_ns < NS_PER_YEAR / 12 ? delay_ns : NS_PER_YEAR / 12;
}
