/* episodes.h: the steady state without faults, one key at a time. Where nothing couples keys,
 * episodes are independent, and their ratio of sums is the whole cache's long-run rate.
 *
 * A cycle is a write and the reads up to the next. Unscored cycles come first, at true chances,
 * until the warm start is forgotten. Then many are scored if exact, or else one, whose write is
 * importance sampled to miss mirrors and to follow hard on the operation before it. Late in a long
 * cycle, a sample of the reads stands for them all. */
#pragma once
#include "models/memcached/observer/observer.h"
#include "models/memcached/sampling/races.h"
#include "models/memcached/sampling/reach.h"

/* One operation in so many must be a write, if any is. */
enum { RAREST_WRITE = 1000000 };

struct episode_plan {
    const struct deployment *deployment;
    bool exact;
    struct races races;
    bool
        reads_overtake; /* A write that has returned may still be on its way when a read arrives. */
    double settling_ns; /* How long a key is watched before what is in flight is typical. */
    double longest_gap_ns;
    double read_stride; /* Once reads can change nothing, one in so many is played. */
    int64_t forgetting_cycles, scored_cycles;
    double played_operations; /* In an episode, on average. */
};

/* Whether a key's cycle can be simulated apart from all else, so long as no fault occurs. */
bool episodes_apply(const struct deployment *deployment);
/* The deployment's keys must be placed. */
struct episode_plan episodes_plan(const struct deployment *deployment, bool exact);
/* Makes each of a batch's episodes one of its tallies'. */
void episodes_run_batch(const struct episode_plan *plan, struct batch *batch);

struct episodes;
/* Keeps its arguments. */
struct episodes *episodes_new(const struct episode_plan *plan, struct score *score,
                              struct batch *batch, struct random *random);
void episodes_free(struct episodes *episodes); /* Accepts NULL. */
/* Plays about `played` operations on the stratum of a reach's sample, and scores them as
 * `represented` on average. Those within the reach are left out of both. Returns how many it
 * played. */
double episodes_sample(struct episodes *episodes, const struct reach *reach, double played,
                       double represented);
