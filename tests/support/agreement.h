/* agreement.h: whether estimates that should be equal differ no more often than their 95% intervals
 * promise, over many numbered scenarios. */
#pragma once
#include "tests/support/simulate.h"

/* The scenarios that a test program runs. Its arguments are [FIRST [COUNT [SETTING=VALUE]]], and
 * with any of them every comparison is printed. */
struct selection {
    uint64_t first, count;
    bool verbose;
    const char *override; /* May be NULL. */
};
extern struct selection selection;
void selection_parse(int argc, char **argv, uint64_t default_first, uint64_t default_count);
/* Runs one, with the selection's override. If it is the only one, its text is printed. */
struct simulation selection_run(const char *text, uint64_t seed, bool exact);

struct agreement {
    bool may_exceed; /* In: the first estimate of a pair may be higher than the second. */
    /* A scenario's metrics move together, so each scenario has one vote, which they share. */
    double scenarios, missed_scenarios, leanings;
    struct comparisons {
        double count, sharp, missed, gross, leanings;
    } all, in_scenario;
};

/* A *sharp* comparison would notice a difference of a quarter. Unless `has_few_episodes`, which
 * gives an interval the long tail of Student's t, a far miss is *gross* and fails the test. */
void agreement_compare(struct agreement *agreement, uint64_t number, const char *name,
                       struct estimate one, struct estimate other, bool has_few_episodes);
/* Compares a metric of two simulations, by its index, if both have measured it. */
void agreement_compare_metric(struct agreement *agreement, uint64_t number,
                              const struct simulation *one, const struct simulation *other,
                              size_t metric);
void agreement_end_scenario(struct agreement *agreement);
/* Prints the totals, and fails the test if sound estimators would hardly ever do so badly. */
void assert_agreement(const struct agreement *agreement);
