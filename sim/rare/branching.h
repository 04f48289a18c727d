/* branching.h: the branches of one trunk, cell by cell. */
#pragma once
#include "sim/rare/run.h"

struct branching;

/* Borrows a trunk that has just begun, and moves its leaders if the model asks for that. */
struct branching *branching_new(struct run *trunk, uint64_t stream);
/* Gives the trunk, as it is now, this share of its branches of one kind. */
void branching_visit(struct branching *branching, enum stratum_kind kind, double share);
/* Adds what the branches have scored to the trunk's score, and frees it. */
void branching_finish(struct branching *branching);
