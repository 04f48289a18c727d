/* inquiry.h: which faults a trial's harm is put down to. See sim/harm/blame.h. */
#pragma once
#include "models/redis/trial/fleet.h"
#include "sim/harm/cause.h"

struct inquiry;

/* Borrows both. */
struct inquiry *inquiry_new(const struct setup *setup, struct fleet *fleet);
void inquiry_free(struct inquiry *inquiry);
void inquiry_copy(struct inquiry *to, const struct inquiry *from); /* `to` keeps its fleet. */

/* Each returns the cause from now on. `harmed`: slots or requests were failing just before. */
cause_set inquiry_fault(struct inquiry *inquiry, const struct world_event *event, bool harmed);
cause_set inquiry_stop_due(struct inquiry *inquiry, const struct world_event *event, bool harmed);
cause_set inquiry_suspicion(struct inquiry *inquiry, const struct notice *notice);
cause_set inquiry_promotion(struct inquiry *inquiry);
/* Call this after each stride. `at_rest`: no minor fault is in force, and requests go well. */
cause_set inquiry_review(struct inquiry *inquiry, bool at_rest, bool recovered);
