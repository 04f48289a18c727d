/* simulate.h: runs a scenario's text in this process. */
#pragma once
#include "sim/study/study.h"

struct simulation {
    struct scenario *scenario;
    struct study *study;
    struct batch_groups *groups; /* Of the first point, for each metric. */
};

#define OVERRIDES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Fails the test if the scenario is refused. `overrides` may be NULL. */
struct simulation simulate(const char *text, const char *const *overrides, bool exact);
/* Of the first point. */
struct estimate simulated(const struct simulation *simulation, const char *metric);
void simulation_free(struct simulation *simulation);
/* All three, in the default mode. */
struct estimate estimate_after(const char *scenario, const char *const *overrides,
                               const char *metric);
double value_after(const char *scenario, const char *const *overrides, const char *metric);
/* Fails the test unless the scenario is refused as bad input, in a message that holds `words`. */
void assert_refused(const char *text, const char *const *overrides, const char *words);
/* Fails the test if the estimates differ by more than four standard errors. */
void assert_agree(struct estimate one, struct estimate other);
/* Likewise against the truth, and also if the interval is wider than plus or minus `precision`. */
void assert_estimates(struct estimate estimate, double truth, double precision);
/* Runs both modes, and fails the test unless they agree on each of the metrics. */
void assert_modes_agree(const char *scenario, const char *const *overrides,
                        const char *const *metrics);
