/* stage.h: a world with no model in it, built from scenario text.
 *
 * Its servers are a to f, in zones taken in turn; a to c are primaries. Host 6 is a client. */
#pragma once
#include "sim/scenario/scenario.h"
#include "sim/world/faults.h"
#include "sim/world/tcp.h"
#include "tests/support/check.h"

enum { HOST_A, HOST_B, HOST_C, HOST_D, HOST_E, HOST_F, HOST_CLIENT, STAGE_HOSTS };

struct stage {
    struct scenario *scenario;
    struct fault_plan *plan;
    struct world *world; /* The faults that are `at` a time will hit it. */
};

struct stage stage_open(const char *yaml);
/* Lets the faults, which must all recur, do so until a time. */
void stage_recur(struct stage stage, int64_t until_ns);
void stage_close(struct stage stage);
/* The message must contain `complaint`. */
void assert_stage_refused(const char *yaml, const char *complaint);

/* Asserts the kind and time of the next event, faults' announcements aside unless one is asked
 * for, and returns it. */
struct world_event stage_expect(struct world *world, enum world_event_kind kind, double at_ms);
/* Runs on to a time, and asserts that nothing but faults happened. */
void stage_wait(struct world *world, double until_ms);
