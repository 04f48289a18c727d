/* progress.h: tells standard error how long a study will take. */
#pragma once
#include <glib.h>
#include <stdbool.h>

struct progress {
    int64_t started_us;
    bool terminal; /* Only a terminal gets the bar. */
    bool told_unknown, told_estimate;
};

struct progress progress_start(void);
/* seconds_left is NAN until it can be told. */
void progress_show(struct progress *progress, double share_done, double seconds_left);
void progress_erase(const struct progress *progress);
