/* rounds.h: the candidates of a search, and the studies that give evidence about them.
 *
 * Every round is an ordinary study, at one of a few levels of effort. The rounds that choose share
 * the scenario's seed, so their comparisons have common random numbers. Those that confirm a choice
 * share another. */
#pragma once
#include "sim/study/results.h"
#include "sim/tune/question.h"

/* Both functions take further overrides, NULL-terminated, and return NULL to stop the search. */
struct round_runner {
    struct scenario *(*load)(void *context, const char *const *overrides, GError **error);
    struct results *(*run)(void *context, const char *const *overrides, bool precise,
                           GError **error);
    void *context;
    bool exact;
};

enum { LEVEL_NONE, LEVEL_SCREEN, LEVEL_CLOSER, LEVEL_PRECISE, LEVEL_COUNT = LEVEL_PRECISE + 3 };

struct evidence {
    int level;
    struct results *round;
    struct result_point *point; /* NULL at LEVEL_NONE. */
};

/* For each dimension, the index of a choice. */
struct place {
    int at[MOST_DIMENSIONS];
};

struct candidate {
    struct place place;
    bool is_outside;     /* Today's design, if `vary` does not include it. It has no place. */
    json_t *coordinates; /* Path to value. */
    char *objection;     /* Why it is invalid; or NULL. */
    char *preset;        /* Its client's; or NULL. */
    double cost;         /* 0 without prices. */
    bool is_pursued;     /* It is worth more than the precision's samples to prove its limits. */
    struct evidence choosing, fresh;
};

struct rounds {
    struct question *question;
    struct round_runner runner;
    GError **error;
    GPtrArray *candidates; /* Those met so far. */
    GHashTable *by_place;
    struct candidate *today;
    GPtrArray *studies; /* struct results * */
    json_t *units;
};

struct rounds rounds_new(struct question *question, struct round_runner runner, GError **error);
void rounds_clear(struct rounds *rounds);
/* The first call for a place checks and prices its design, but does not simulate it. */
struct candidate *rounds_candidate(struct rounds *rounds, struct place place);
struct candidate *rounds_known(const struct rounds *rounds, struct place place); /* Or NULL. */

struct round_order {
    int level;
    bool fresh;           /* It has the other seed. */
    bool is_final;        /* It may be the study that is reported, so it keeps `expect`. */
    const char *fit;      /* The value for the question's fit_path; the heaviest if NULL. */
    const char *override; /* One more; or NULL. */
};

/* One study, which gives each candidate's evidence. One that is_outside must be alone. */
bool rounds_run(struct rounds *rounds, struct candidate *const *candidates, guint count,
                struct round_order order, struct evidence *evidence);
/* Takes one candidate's fresh evidence, or the others' evidence for choosing, to a level. */
bool rounds_confirm(struct rounds *rounds, struct candidate *candidate, int level);
bool rounds_raise(struct rounds *rounds, const GPtrArray *candidates, int level);
/* Whether further levels would add samples, and enough of them to decide the limits. */
bool rounds_can_raise(const struct rounds *rounds, struct evidence evidence);
/* The upper end that a reading has at LEVEL_PRECISE or above, or would probably have there. */
double rounds_precise_high(const struct rounds *rounds, struct evidence evidence, int reading);
/* The factor by which all further levels could at most lower the upper end of an interval. */
double rounds_most_narrowing(const struct rounds *rounds, struct evidence evidence);

struct reading {
    double value, low, high;
};

/* For i below limit_count, the *strain* on that limit, which is met up to 1. Then the objective. */
struct reading reading_of(const struct question *question, const struct result_point *point, int i);
/* The limit whose estimate is the most strained, and that strain; -1 and 0 if there is no limit. */
int worst_limit(const struct question *question, const struct result_point *point);
double worst_strain(const struct question *question, const struct result_point *point);
/* Whether every interval lies within its limit. */
bool limits_hold(const struct question *question, const struct result_point *point);

/* What a candidate's limits are judged by. */
static inline struct evidence candidate_evidence(const struct candidate *candidate)
{
    return candidate->fresh.level ? candidate->fresh : candidate->choosing;
}

/* Its value on a curve. */
static inline double candidate_number(const struct candidate *candidate)
{
    return json_number_value(json_object_iter_value(json_object_iter(candidate->coordinates)));
}

/* "shards = 3, replicas = 1". Free it. */
char *candidate_words(const struct rounds *rounds, const struct candidate *candidate);
