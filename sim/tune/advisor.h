/* advisor.h: what a model adds to `tune`. Any member may be NULL. */
#pragma once
#include "sim/tune/question.h"

struct advice; /* advice.h */

/* A client library's own name for a setting: `before`, the value, and `after`. */
struct library_option {
    const char *preset; /* The start of the preset's name. */
    const char *setting, *before, *after;
    double scale, offset; /* From the setting's coordinate to the option's value; 0 stands for 1. */
};

struct advisor {
    /* Adds the model's defaults, and what its own members of `tune` say, to what was read. */
    bool (*pose)(struct question *question, GError **error);
    /* Refuses what `run` would take but a search cannot. */
    bool (*check)(const struct question *question, bool exact, GError **error);
    /* Words one advised value with advice_instruct, or returns false to leave that to the engine.
     */
    bool (*instruct)(struct advice *advice, const struct path *path, const json_t *value);
    const char *client_path; /* The section that has `preset` and the options' settings. */
    const struct library_option *options; /* Ends with {0}. */
    /* Adds notes to finished advice, and may run further rounds. False if one of them failed. */
    bool (*review)(struct advice *advice);
    /* Rewrites the stored advice of release 0.2.0 in the form of tuning.h. The rounds (struct
     * results *) are those of its curve, the chosen one first. */
    json_t *(*upgrade)(const json_t *earlier, const GPtrArray *rounds);
};
