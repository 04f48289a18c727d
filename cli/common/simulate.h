/* simulate.h: runs a study into a database, with a progress bar, until it ends or Ctrl-C. */
#pragma once
#include "cli/common/progress.h"
#include "cli/common/request.h"

/* The results as stored, or NULL. *interrupted says whether SIGINT or SIGTERM came. */
struct results *simulate(const struct scenario_input *input, const struct request *request,
                         struct progress *progress, bool *interrupted, GError **error);
