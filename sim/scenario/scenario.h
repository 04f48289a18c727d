/* scenario.h: a scenario file, with its overrides applied and its sweep spread into points. */
#pragma once
#include "sim/scenario/cost.h"
#include "sim/scenario/slo.h"

struct run_settings {
    int64_t duration_ns;        /* 0: the steady state. */
    int64_t replications;       /* 0: as many as `precision` needs. */
    double precision;           /* 0 when `replications` is given. */
    const char *const *metrics; /* NULL: the model's headline metrics. */
    int64_t max_time_ns;        /* Wall clock; 0: none. */
    int64_t max_batches;        /* For each point; 0: none. */
    int64_t seed;
    /* No metric, precision or amount of work was asked for. Then a metric beside the leading one is
     * made precise only if that is quick; see goal.h. */
    bool is_first_look;
};

struct point {
    const void *config; /* Laid out by the model's `params`. */
    struct run_settings run;
    const char *coordinates; /* A JSON object of the swept values; "{}" without a sweep. */
    struct tree *source;     /* As written, for point_gives and point_refuse. */
    struct slo_settings slo;
    struct prices prices;
    const char *place; /* For messages: as from sweep_place, or NULL if it is the only point. */
};

struct expectation {
    size_t metric;   /* Index among the model's metrics. */
    double min, max; /* Infinite where not given; durations are in milliseconds. */
};

struct scenario {
    const struct model *model;
    const char *name, *description;
    const char *given_yaml;    /* With its overrides; it loads as it is. */
    const char *resolved_yaml; /* The same, and then every default as a comment. */
    const char *fingerprint;   /* See fingerprint.h, and study_fingerprint. */
    const char *units;         /* A JSON object: the unit of each swept path that has one. */
    struct point *points;
    size_t point_count;
    struct expectation *expectations;
    size_t expectation_count;
    struct assumption *assumptions;
    size_t assumption_count;
};

/* The top-level settings that do not depend on the model. */
extern const struct param scenario_params[];

/* `models` and `overrides` ("PATH=VALUE") end with NULL; `overrides` may itself be NULL. */
struct scenario *scenario_load(const char *file, const char *const *overrides,
                               const struct model *const *models, GError **error);
/* The same from text; `file` names it in messages and anchors relative paths. */
struct scenario *scenario_parse(const char *text, const char *file, const char *const *overrides,
                                const struct model *const *models, GError **error);
void scenario_free(struct scenario *scenario);

/* Adds a default to a scenario's text, as a comment. The `first` gets a heading. */
void assumption_write(GString *yaml, const struct assumption *assumption, bool first);

/* Whether the user wrote or swept the setting at a dotted path. */
bool point_gives(const struct point *point, const char *path);
/* The same, for a member of the section at a dotted path. */
bool point_gives_in(const struct point *point, const char *section, const char *name);
/* Of the metrics that a point measures, those that answer its question: `run.metrics`, or else the
 * headline ones. Bit i stands for metrics[i]. */
uint64_t point_chosen_metrics(const struct point *point, const struct metric *metrics,
                              uint64_t measured);
/* Lays a section over a preset: copies just those of its members that the user gave. */
void point_overlay(const struct point *point, const char *section, const struct param *members,
                   void *preset, const void *written);
/* An input error that names the file and line of `path`, or of its nearest parent, and the point of
 * the sweep. Returns false. */
bool point_refuse(const struct point *point, const char *path, GError **error, const char *format,
                  ...) G_GNUC_PRINTF(4, 5);
