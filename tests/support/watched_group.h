/* watched_group.h: one Sentinel group, built from a scenario's text, with a log of its notices. The
 * scenario's faults occur only when a test says so. */
#pragma once
#include "models/redis/sentinel/group.h"
#include "models/redis/trial/fleet.h"
#include "sim/scenario/scenario.h"

#define ANY_HOST (-2)
#define HOSTS(...) ((const int[]){__VA_ARGS__, NOBODY})

struct watched_group {
    struct scenario *scenario;
    struct setup *setup;
    struct fleet *fleet;
    GArray *notices; /* struct notice */
};

/* `overrides` may be NULL. */
struct watched_group *watched_group_new(const char *text, const char *const *overrides,
                                        uint64_t seed);
void watched_group_free(struct watched_group *group);
typedef struct watched_group watched_group; /* For g_autoptr. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(watched_group, watched_group_free)

/* A length of 0 is for good. */
void watched_group_inject(struct watched_group *group, const char *fault, const int *hosts,
                          double length_s);
void watched_group_run(struct watched_group *group, double duration_s);
/* The first notice of a kind by `node` about `peer`, or NULL; and how many there are. */
const struct notice *watched_group_find(const struct watched_group *group, enum notice_kind kind,
                                        int node, int peer);
int watched_group_count(const struct watched_group *group, enum notice_kind kind, int node,
                        int peer);
/* When that was, in seconds. Fails the test if there is none. */
double watched_group_when_s(const struct watched_group *group, enum notice_kind kind, int node,
                            int peer);
/* Whether every other server is in sync with this one, and every sentinel names it. */
bool watched_group_follows(const struct watched_group *group, int primary);
