/* study.h: all that the page tells of one study. */
#pragma once
#include "sim/store/catalogue.h"

/* It owns what is not const. */
struct report_study {
    char *label;               /* "study 2" */
    const struct model *model; /* May be NULL. */
    const struct catalogue_entry *entry;
    const struct results *estimates; /* For the tables: the results, or a tuning's whole curve. */
    const struct results *results;
    GArray *incidents;  /* struct stored_incident, of the results */
    GPtrArray *figures; /* struct figure * */
    GPtrArray *answer;  /* char *: at least one sentence, the main one first */
    char *action;       /* The settings to apply, or NULL. */
    GString *notes;     /* See html_notes. */
};
