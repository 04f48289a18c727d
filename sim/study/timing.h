/* timing.h: how long one point's batches take, even before the first has ended. */
#pragma once
#include <stdint.h>

/* Zeroed at first. */
struct timing {
    uint64_t batches; /* Those that have ended, which took spent_s. */
    double spent_s;
    /* Until one has, the first is watched: its first report of progress, and when that was seen. */
    double first_share, first_seen_s;
    double guess_s;
};

void timing_add(struct timing *timing, double spent_s);
/* The first batch has run for so long, and says that it has done this share of its work. */
void timing_watch(struct timing *timing, double running_s, double share_done);
/* The time that a batch takes; 0 if nothing is known. */
double timing_batch_s(const struct timing *timing);
