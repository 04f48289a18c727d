/* incident_sample.h: the few timelines kept of one point, however long the study runs. */
#pragma once
#include "sim/scenario/model.h"

enum {
    INCIDENTS_FIRST = 3,
    INCIDENTS_SLOWEST = 5,
    EXAMPLES_SAMPLED = 5,
    INCIDENT_MAX_STEPS = 2000
};

/* Both arrays own their incidents. */
struct incident_sample {
    GPtrArray *incidents; /* The first few offered, then the slowest few of the rest. */
    GPtrArray *examples;  /* Those with a cause; see examples.h. */
};

struct incident_sample incident_sample_new(void);
void incident_sample_clear(struct incident_sample *sample);
/* Adds a copy of each of `incidents` that belongs there, less the middle of an overlong timeline,
 * and says whether any did. */
bool incident_sample_offer(struct incident_sample *sample, const GPtrArray *incidents);
