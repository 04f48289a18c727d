/* ledger.h: the detail behind an episode's sums: each cause's part of them, and the weighted sizes
 * of outages and incidents. */
#pragma once
#include "sim/harm/cause.h"
#include "sim/scenario/model.h"

enum { SCORE_METRICS = 64 };

struct ledger;

struct ledger *ledger_new(void);
void ledger_free(struct ledger *ledger); /* Accepts NULL. */
void ledger_blame(struct ledger *ledger, cause_set cause, int metric, double x);
/* For the metric's histogram. */
void ledger_note(struct ledger *ledger, int metric, double size, double weight);
/* Adds `factor` times what `from` has of some metrics. */
void ledger_add(struct ledger *into, const struct ledger *from, uint64_t metrics, double factor);
/* Adds it to a batch as one episode with these denominators, and empties it. */
void ledger_settle(struct ledger *ledger, const double *y, const struct metric *metrics,
                   const struct fault_plan *plan, struct batch *batch);
