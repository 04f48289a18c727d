/* question.h: what a scenario's `tune` section asks: which settings to vary, within which limits,
 * and what to minimize. */
#pragma once
#include <jansson.h>

#include "sim/scenario/scenario.h"
#include "sim/settings/path.h"

#define SCREENING_PRECISION 0.2
enum { MOST_DIMENSIONS = 8, MOST_LIMITS = 16, MOST_CHOICES = 10000 };

struct choice {
    const char *text;   /* YAML. */
    json_t *coordinate; /* As a sweep gives it. */
};

/* One setting that is varied. */
struct dimension {
    struct path path;
    GArray *choices; /* struct choice */
    bool ordered;    /* They are all numbers, and ascend. */
    json_t *today;   /* The scenario's own value; JSON's null if it has none. */
    int preferred;   /* Among designs that are as good, the one nearest to this choice wins. */
};

enum limit_basis {
    ON_INTERVAL,
    ON_P99,     /* Its interval; or the estimate, while that has no upper end. */
    ON_ESTIMATE /* A side condition, which gets no samples and no column of its own. */
};

struct limit {
    const struct metric *metric; /* Availability is held as a limit on unavailability. */
    double bound;                /* Positive. */
    bool is_floor;
    enum limit_basis basis;
};

struct question {
    const struct scenario *scenario;
    const struct point *point; /* Today's design. */
    struct binder binder;
    struct dimension dimensions[MOST_DIMENSIONS];
    struct limit limits[MOST_LIMITS];
    int dimension_count, limit_count;
    bool by_cost;
    const struct metric *objective; /* With by_cost, the metric that is set against the cost. */
    /* The rest is from the model; see advisor.h. */
    bool has_default_limits;
    const struct metric *side_effect; /* Shown beside the others; or NULL. */
    const char *fit_path; /* If measured inputs are in doubt: the setting that picks their fit. */
};

/* Fills a zeroed question from the scenario's first point. Clear it even if this fails. */
bool question_read(struct question *question, const struct scenario *scenario, GError **error);
/* Whether it can be searched, given the bits of the metrics that the scenario measures. */
bool question_check(const struct question *question, uint64_t measured, bool exact, GError **error);
void question_clear(struct question *question);

/* For a model's defaults. The ends are in the unit of the setting's field. */
struct dimension *question_add_range(struct question *question, const char *path, double min,
                                     double max);
void question_add_limit(struct question *question, struct limit limit);
struct dimension *question_dimension(struct question *question, const char *path); /* Or NULL. */

/* Whether the answer is one number, which a curve can show. */
static inline bool question_is_curve(const struct question *question)
{
    return question->dimension_count == 1 && question->dimensions->ordered && !question->by_cost;
}

static inline const struct choice *dimension_choice(const struct dimension *dimension, int index)
{
    return &g_array_index(dimension->choices, struct choice, index);
}

static inline double dimension_number(const struct dimension *dimension, int index)
{
    return json_number_value(dimension_choice(dimension, index)->coordinate);
}

int dimension_find(const struct dimension *dimension, const json_t *coordinate); /* Or -1. */
/* The first choice of an ordered dimension that is at least this, or else the last. */
int dimension_at_least(const struct dimension *dimension, double number);

/* Whether the precision is no finer than that with which any search screens its candidates. */
static inline bool question_is_rough(const struct question *question)
{
    return question->point->run.precision >= SCREENING_PRECISION;
}

/* Whether two designs, as the index of a choice for each dimension, are within the precision of
 * each other in every number. They differ in nothing else. */
bool question_are_close(const struct question *question, const int *one, const int *other);
