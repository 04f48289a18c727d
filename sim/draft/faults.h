/* faults.h: the entries of a drafted scenario's `faults`: those that a history shows, and for what
 * is too rare to have been seen, published rates. */
#pragma once
#include "sim/draft/page.h"
#include "sim/measured/history.h"

struct fault_basis {
    const struct history *history; /* Empty if nothing was watched. */
    const char *about;             /* What warnings call it. */
    int servers;
    bool shares_machines, knows_zones;
};

/* `advice` says how to measure stalls, in case the history cannot show them. */
void draft_stalls(struct page *page, const struct fault_basis *basis, const char *advice);
/* Network faults, crashes, and the loss of hosts and zones. */
void draft_outages(struct page *page, const struct fault_basis *basis);

/* A fault's `every`, from so many occurrences in that time, and its `seen`. */
void draft_rate(struct page *page, double occurrences, double exposure_s, const char *source);
/* A stall's `for`, with a tail if one can be fitted. `form` says what kind of source `about` is. */
void draft_stall_lengths(struct page *page, struct distribution samples, const char *form,
                         const char *about);
/* "measured: 200 from ping, mean 1ms, longest 3ms" */
const char *draft_describe_samples(struct page *page, const struct distribution *samples,
                                   const char *form);
/* The `slo` section. */
void draft_objective(struct page *page);
