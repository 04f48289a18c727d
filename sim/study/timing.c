#include "sim/study/timing.h"

#include <math.h>

/* A shorter look could take one busy moment for the speed of the whole batch. */
#define SHORTEST_WATCH_S 2

void timing_add(struct timing *timing, double spent_s)
{
    timing->batches++;
    timing->spent_s += spent_s;
}

/* The speed is taken from the first report on, which leaves out building and warming up. */
void timing_watch(struct timing *timing, double running_s, double share_done)
{
    if (timing->first_share == 0) {
        timing->first_share = share_done;
        timing->first_seen_s = running_s;
    }
    double watched_s = running_s - timing->first_seen_s;
    timing->guess_s = running_s;
    if (watched_s >= SHORTEST_WATCH_S && share_done > timing->first_share)
        timing->guess_s += fmax(0, 1 - share_done) * watched_s / (share_done - timing->first_share);
}

double timing_batch_s(const struct timing *timing)
{
    return timing->batches ? timing->spent_s / (double)timing->batches : timing->guess_s;
}
