/* progress.h: tells standard error how long a study will take. */
#pragma once
#include "sim/study/study.h"

struct progress {
    bool is_round; /* Each study is one of a search's many, which share their warnings. */
    bool terminal; /* Only a terminal gets the bar. */
    double warn_above_s;
};

struct progress progress_start(bool is_round);
void progress_show(struct progress *progress, struct study_progress state);
void progress_erase(const struct progress *progress);
