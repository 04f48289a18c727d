/* parts.h: finds the shards of one study in the files that hold them. */
#pragma once
#include "sim/store/store.h"

struct part {
    const char *path; /* Borrowed. */
    int64_t study;
};

/* One struct part for each shard, in order. Each file gives its latest shard, and any others of the
 * same study. A shard that is mismatched, unfinished or missing is an input error; one that is
 * repeated counts once. */
GArray *parts_find(const char *const *paths, GError **error);
