/* script.h: the operations of one key's episode. A cycle is a write and the reads up to the next.
 * Unscored cycles come first, at true chances, until the warm start is forgotten. Then many are
 * scored if exact, or else one, whose write is oversampled to miss mirrors and to follow hard on
 * the operation before it. Late in a long cycle, a sample of the reads stands for them all. */
#pragma once
#include "models/memcached/sampling/episodes.h"

struct scripted {
    struct arrival arrival;
    struct treatment treatment;
};

struct script {
    const struct episode_plan *plan;
    struct random *random;
    uint32_t key;
    double mean_gap_ns;

    struct scripted *operations;
    size_t count, capacity;
    size_t previous_cycle, scored_cycle; /* Where they begin. */
    int64_t next_ns;                     /* When the operation after the last arrives. */
    double multiplicity;                 /* How many operations each scored one stands for. */
    double weight;                       /* The likelihood ratio of its gaps and kinds. */
};

/* Draws a key by popularity, and its operations. Start from a script with a plan and a stream.
 */
void script_draw(struct script *script);
void script_clear(struct script *script);
/* An unscored operation at *at_ns, which then moves on to the next one's time. */
struct scripted script_extra(struct script *script, enum request_kind kind, int64_t *at_ns);
/* The kind of the operation that follows the script. */
enum request_kind script_draw_cycle_start(struct script *script);
