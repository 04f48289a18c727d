/* tick.h: a node's 100 ms timer (R2 to R5).
 *
 * Ticks keep their places on the node's own grid, but only those at which something can happen
 * become events. Each tick works out the next one that matters, and whatever could bring work
 * forward asks for an earlier one. A quiescent node runs about one in ten. */
#pragma once
#include "models/redis/cluster/node/state.h"

/* For a process that starts now. Its first tick waits until its data is loaded (R35, R71). */
void tick_start(struct view *view);
/* For one that is caught at a random moment of its life. */
void tick_start_at_random_phase(struct view *view);
/* The process freezes or dies. */
void tick_suspend(struct view *view);
/* Runs one tick at once if it is overdue (R69). */
void tick_resume(struct view *view);

/* The node's TIMER_TICK has fired. */
void tick_fire(struct view *view);
void tick_need_next(struct view *view);
/* Asks for the first tick at which the node's clock is past deadline_ms. */
void tick_need_after(struct view *view, int64_t deadline_ms);

/* What the node's part in the cluster means for the writes of its server. */
enum write_access tick_write_access(const struct view *view);

/* Ends the handling of any event. */
void tick_before_sleep(struct view *view);
/* A fast-forward has shortened the load that the next tick waits for. */
void tick_follow_load(struct view *view);
