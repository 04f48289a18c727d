/* showing.h: the designs and the metrics that advice shows, and their table. */
#pragma once
#include "sim/tune/rounds.h"

struct column {
    const struct metric *metric;
    bool p99;
    const struct limit *limit; /* Or NULL. */
};

struct row {
    struct candidate *candidate;
    /* Where measured inputs are in doubt, this is of their best fit, with intervals that are
     * widened to those of the lightest and of the heaviest, which the search went by. */
    struct evidence shown, lightest;
    bool holds_at_best; /* By that fit's estimates alone. */
};

struct showing {
    struct rounds *rounds;
    GArray *columns, *rows;
};

/* For a curve, values that lie well apart; for costs, the best design at each; otherwise the best
 * few. The winner and today's are always among them. Clear it even if a round fails. */
bool showing_choose(struct showing *showing, struct rounds *rounds, struct candidate *winner);
void showing_clear(struct showing *showing);
const struct row *showing_row(const struct showing *showing, const struct candidate *candidate);
/* `role` names a candidate, as "Advised", or gives NULL. */
void showing_table(GString *out, const struct showing *showing,
                   const char *(*role)(const void *context, const struct candidate *candidate),
                   const void *context);

/* How a simulated candidate stands to the limits: "Passes", "Fails" or "Unproven". */
const char *verdict_words(const struct question *question, const struct candidate *candidate);
/* Unavailability is shown as availability. */
const struct metric *shown_metric(const struct metric *metric);
char *column_label(struct column column); /* To follow "the". Free it. */
/* A column's estimate, with its interval or without. Free it. */
char *column_words(struct column column, const struct result_point *point, bool with_interval);
