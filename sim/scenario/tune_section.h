/* tune_section.h: the members of the `tune` section that every model has. sim/tune reads them. A
 * model may declare the section itself, with these rows first, to add members of its own. */
#pragma once
#include "sim/settings/param.h"

struct tune_section {
    const char *minimize;
};

/* clang-format off */
#define TUNE_PARAMS                                                                                \
    {"vary", PARAM_SECTION,                                                                        \
     .help = "The settings to choose together, as `PATH: [choices]` or `PATH: {min: X, max: Y}`"},    \
    {"limits", PARAM_SECTION,                                                                      \
     .help = "Limits that a design's whole interval must meet, as `METRIC: {min: X, max: Y}`"},             \
    {"minimize", PARAM_TEXT, offsetof(struct tune_section, minimize),                              \
     .help = "What to make as small as possible: `cost` or a metric; `unavailability` if absent"}
/* clang-format on */
