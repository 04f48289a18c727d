/* replay.h: one pass over a trace. What the trace does not record is drawn afresh each time. */
#pragma once
#include "models/traffic/arrivals.h"

struct replay;

struct replay *replay_new(const struct traffic *traffic); /* Release it with g_free. */
struct replay *replay_clone(const struct replay *replay);
/* As arrivals_next. */
struct arrival replay_next(struct replay *replay, struct random *random);
