/* detection.h: PFAIL, failure reports and FAIL (R19, R26 to R30), and the cluster state that
 * follows from them (R32 to R35). */
#pragma once
#include "models/redis/cluster/node/state.h"

void detection_suspect(struct view *view, int peer);
/* What a gossip entry from `sender` says of `peer`. */
void detection_hear_opinion(struct view *view, int sender, int peer, bool accuses);
bool detection_is_reported(struct view *view, int peer);
/* Sets FAIL and tells everyone. */
void detection_declare_fail(struct view *view, int peer, int accusers);
void detection_hear_fail(struct view *view, int sender, int peer);
/* A PONG came on the outbound link of a peer that is PFAIL or FAIL. */
void detection_reconsider(struct view *view, int peer);
void detection_drop_reports(struct view *view, int peer);
/* Drops all that was said of a peer, and by it. */
void detection_forget(struct view *view, int peer);

void detection_evaluate_state(struct view *view);
/* Whether a primary is still in its wait after starting. */
bool detection_is_starting(const struct view *view);
