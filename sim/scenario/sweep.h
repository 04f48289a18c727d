/* sweep.h: every combination of the values of some settings. The last axis turns fastest. */
#pragma once
#include <jansson.h>

#include "sim/settings/path.h"

/* The second is of the scenario written out for each point. */
enum { SWEEP_MOST_POINTS = 10000, SWEEP_MOST_MEGABYTES = 20 };

/* Swept, or set by one case. Each copies the sections on its way. */
enum { SWEEP_MOST_PATHS = 200 };

/* The name of the axis whose values are named groups of settings. */
#define SWEEP_CASES "case"

struct axis {
    struct path path;
    const struct tree *values; /* A list; or for SWEEP_CASES, a map of maps from path to value. */
};

/* A scenario's tree, with its `sweep` taken apart. */
struct sweep {
    struct binder *binder;
    const struct param *table; /* The top-level settings. */
    struct tree *root;
    GArray *axes; /* struct axis */
};

/* Replaces the axes with those of a `sweep` section, which may be NULL. */
bool sweep_read(struct sweep *sweep, const struct tree *section, GError **error);
/* Adds or replaces the axis of a path, or removes it if `values` is a TREE_NULL. */
bool sweep_set_axis(struct sweep *sweep, const char *path, const struct tree *values,
                    GError **error);
/* Sets a value at every point. An axis whose setting it gives shrinks to that one value. */
bool sweep_set_value(struct sweep *sweep, const struct path *path, struct tree *value,
                     GError **error);
/* The number of points; 0 if the axes overlap or pass a limit. */
size_t sweep_count(const struct sweep *sweep, GError **error);
/* Makes the swept names of files absolute. Binding does that only to the points' copies. */
void sweep_anchor_files(const struct sweep *sweep);
struct tree *sweep_tree(const struct sweep *sweep, size_t point);
/* One value of a setting, whose `param` may be NULL. It is text unless it is a number or a flag. A
 * bad value is refused when its point is bound. */
json_t *sweep_coordinate(struct binder *binder, const struct param *param, struct tree *value);
/* A JSON object of the swept values, with durations in milliseconds. */
const char *sweep_coordinates(const struct sweep *sweep, size_t point);
/* The swept values as the user wrote them: "redis.shards=3, case=small". */
const char *sweep_place(const struct sweep *sweep, size_t point);
/* A JSON object of the units of the swept paths that have one. */
const char *sweep_units(const struct sweep *sweep);
/* The root, with a `sweep` section that gives the axes. */
struct tree *sweep_whole(const struct sweep *sweep);
