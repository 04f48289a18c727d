/* advice.h: what a search found, in words. */
#pragma once
#include "sim/tune/showing.h"

enum standing {
    STANDING_HOLDS,       /* The design meets the limits. */
    STANDING_PROVISIONAL, /* It does by the best fit of measurements that are too few to be sure. */
    STANDING_NEAREST,     /* Nothing does. */
};

struct advice {
    struct rounds *rounds;
    struct showing showing;
    struct candidate *design;
    enum standing standing;
    GString *table, *notes;
    json_t *instructions; /* From each heading to its lines. */
    json_t *document;     /* See tuning.h. */
    json_t *details;      /* Within it: the `tuning` member of the JSON output. */
};

/* Fills a zeroed advice from the result of search_best. Clear it even if a round fails. */
bool advice_make(struct advice *advice, struct rounds *rounds, struct candidate *best);
void advice_clear(struct advice *advice);
/* The round that has the design alone. */
const struct results *advice_round(const struct advice *advice);

/* For a model's advisor. A line to apply, under a heading such as "In redis.conf". */
void advice_instruct(struct advice *advice, const char *heading, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void advice_caveat(struct advice *advice, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* On a curve: the value from which it rests on extrapolation. */
void advice_shade(struct advice *advice, double from, const char *label);

/* Words each value that differs from today's, and returns all the instructions as text. Free it. */
char *advice_action(struct advice *advice);
