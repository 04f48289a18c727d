/* model.h: all that the engine knows of a model. */
#pragma once
#include <stdatomic.h>

#include "sim/base/error.h"
#include "sim/settings/param.h"
#include "sim/stats/time_series.h"

struct advisor;          /* sim/tune/advisor.h */
struct measurement_form; /* sim/measured/measurements.h */
struct point;            /* sim/scenario/scenario.h */
struct results;          /* sim/study/results.h */

struct metric {
    const char *name;
    enum metric_kind kind;
    const char *help;
    bool headline;     /* Shown in the summary, and held to `run.precision`, unless `run.metrics`
                          chooses. */
    const char *label; /* In plain words, to follow "the" and precede "is". */
    const char *unit;  /* "s" or "B", if it has one. A duration is always in milliseconds. */
    /* An estimate whose upper end is below this is answered, however rough it is; or 0. */
    double negligible;
    /* For a mean: the metric that tells how often its events happen; or NULL. Where that is
     * negligible, the mean is answered too. */
    const char *event_rate;
    const char *denominator; /* What its y counts, such as "requests" or "years"; or NULL. */
    /* A pattern of the settings that serve only to define it, such as a threshold; or NULL. */
    const char *defined_by;
};

#define ORDINARY_BATCH_S 0.02

/* Something known without simulating. It is a number unless it has text. */
struct fact {
    char *name;
    double number;
    char *text;
};

/* How bad a finding is. */
enum severity {
    SEVERITY_NOTE,    /* It is about the study, and no risk. */
    SEVERITY_MILD,    /* No outage comes of it alone. */
    SEVERITY_LATENT,  /* Two faults make an outage. */
    SEVERITY_EXPOSED, /* One fault does. */
    SEVERITY_BROKEN,  /* It takes no fault. */
};

/* Paths of settings, with `*` for any text. Each fault adds some, so those without are hashed. */
struct patterns {
    GHashTable *whole;
    GPtrArray *starred;
};
/* They are copied, and end with NULL. */
void patterns_add(struct patterns *patterns, ...) G_GNUC_NULL_TERMINATED;
bool patterns_match(const struct patterns *patterns, const char *path);

/* What a model says of one point before any simulation. The arrays free their elements. */
struct point_description {
    GArray *facts;          /* struct fact; see description_fact */
    GPtrArray *findings;    /* char *: risks in the layout, and shortcuts taken or declined */
    GByteArray *severities; /* Of each finding. */
    uint64_t metrics;       /* Bit i: this point measures metrics[i]. */
    /* The model's table, with what is negligible at this point; NULL if that is as in the table. */
    const struct metric *floors;
    /* With `run.duration`, the replications that fill one batch. A batch should take 5 to 50 ms. */
    int64_t replications_per_batch;
    double batch_cost;  /* If a batch cannot be so short: how many ordinary ones it is worth. */
    double batch_bytes; /* The memory that a running batch holds, if that is much. */
    struct patterns unused, minor; /* See description_unused and description_minor. */
    uint64_t input_checksum;       /* Of any file that `prepare` itself read. */
    double reserved_bytes;         /* See description_reserve. */
    double servers, held_bytes;    /* What `cost` prices. `prepare` sets them. */
    GError *impediment;            /* Why the point can be checked but not simulated; or NULL. */
    size_t point_count;            /* In: of the whole study. */
};
struct point_description description_new(void);
void description_clear(struct point_description *description);
GArray *facts_new(void); /* An empty array of struct fact that frees its elements. */
void description_fact(struct point_description *description, const char *name, double number);
void description_text(struct point_description *description, const char *name, const char *text);
void description_risk(struct point_description *description, enum severity severity,
                      const char *format, ...) G_GNUC_PRINTF(3, 4);
#define description_finding(description, ...)                                                      \
    description_risk(description, SEVERITY_NOTE, __VA_ARGS__)
/* Says that settings cannot matter at this point, so that their defaults go unmentioned. */
#define description_unused(description, ...) patterns_add(&(description)->unused, __VA_ARGS__)
/* The same for settings that are used but decide no result, which a run's summary only counts. */
#define description_minor(description, ...) patterns_add(&(description)->minor, __VA_ARGS__)
/* All points of a study are prepared at once, and each has an equal share of the memory for that.
 * Call this in `prepare` for any large table. It refuses the setting at `path` if the share is used
 * up. */
bool description_reserve(struct point_description *description, double bytes,
                         const struct point *point, const char *path, GError **error);

struct incident_step {
    int64_t at_ns; /* Since the incident began. */
    char *kind, *actor, *text;
};

/* One timeline. A study keeps the first few and the slowest few of each point. */
struct incident {
    int64_t number;     /* Its replication; rises with the batch index. */
    double duration_ms; /* Until recovery, or until the replication ended. */
    bool recovered;
    char *outcome; /* Owned; may be NULL. Told in place of "recovered after ...". */
    GArray *steps; /* struct incident_step */
    /* Only in one that is kept to show a cause. The cause is interned, and NULL in any other. */
    const char *cause;
    double harm_s; /* Its bad requests, in seconds of the whole traffic. */
    double draw;   /* The lowest of these are a sample in proportion to weight times harm. */
    bool is_typical, is_worst; /* Of its cause; set once it is stored. */
};
struct incident *incident_new(int64_t number);
void incident_step(struct incident *incident, int64_t at_ns, const char *kind, const char *actor,
                   const char *text);
void incident_free(struct incident *incident);
GPtrArray *incident_list_new(void); /* An empty array that frees its incidents. */

/* The cause of harm that no listed fault did. */
#define BACKGROUND_CAUSE "background"

/* One cause's part of a metric's tally, which has the rest of the sums. */
struct cause_sums {
    size_t metric;
    const char *cause; /* Interned. */
    double x, xx, xy;
};

/* Time series come from this many batches at most, which bounds what is stored of them. */
enum { TIME_SERIES_BATCHES = 100 };

/* A numbered piece of work, whose outcome depends on the point, seed and index alone. */
struct batch {
    uint64_t seed, index;
    int64_t first_replication, replications; /* Both 0 in a steady-state study. */
    bool first_stage; /* It helps to size the study, so every shard runs it. */
    size_t metric_count;
    const atomic_bool *abandon; /* Once true the batch is thrown away, so return soon. */
    /* Out, while it runs: from 0 to 1, so that a batch of hours is foretold. Optional. */
    _Atomic double share_done;
    /* By g_get_monotonic_time. A model moves it past work that later batches will not repeat. */
    _Atomic int64_t began_us;
    struct tally *tallies; /* Out: one for each metric. */
    GPtrArray *incidents;  /* Out: struct incident; the batch's first and its slowest suffice. */
    GPtrArray *series;     /* Out: see time_series.h. NULL after the first TIME_SERIES_BATCHES. */
    GArray *causes;        /* Out: struct cause_sums; see batch_blame. */
    GPtrArray *examples;   /* Out: see examples.h. */
    /* Out: as tally_allow, for an outage that no minor fault could make. */
    double long_outage_allowance;
    /* Out: its cost, from counts and never from a clock; 0 to go by the description. */
    double work_s;
};

/* Gives a cause, which is interned, its whole part of one episode's x. `y` is that episode's. */
void batch_blame(struct batch *batch, size_t metric, const char *cause, double x, double y);

/* Sets share_done from the replications that are done, and the share of the one under way. */
static inline void batch_reach(struct batch *batch, double replications)
{
    atomic_store_explicit(&batch->share_done, replications / (double)MAX(1, batch->replications),
                          memory_order_relaxed);
}

/* Settings whose defaults a run's summary counts together, where it would name many of them. */
struct default_group {
    const char *pattern; /* A regular expression for their paths. */
    const char *words;   /* What follows their number. */
};

struct model {
    const char *name;
    const struct param *params; /* The model's top-level sections. */
    size_t config_bytes;
    const struct metric *metrics; /* Ends with {0}. */
    /* Validates a point, quickly, and returns what its batches share. NULL on bad input. */
    void *(*prepare)(const struct point *point, bool exact, struct point_description *description,
                     GError **error);
    /* Once every point is known to be valid: builds large tables, and fills in the rest of the
     * description. After that `prepared` is read-only. May be NULL. */
    void (*complete)(void *prepared, const struct point *point,
                     struct point_description *description);
    void (*run_batch)(const void *prepared, struct batch *batch); /* Called from many threads. */
    void (*release)(void *prepared);
    /* Appends the model's own `struct figure *`s. If it adds none, the headline metrics are drawn.
     */
    void (*draw)(const struct results *results, GPtrArray *figures);
    /* Appends sentences (char *) that only the model can add to a report's answer. May be NULL. */
    void (*conclude)(const struct results *results, GPtrArray *sentences);
    /* The output of its own tools that `{file: ...}` may name. Ends with {0}; may be NULL. */
    const struct measurement_form *measurement_forms;
    const struct advisor *advisor;              /* What it adds to `tune`; may be NULL. */
    const struct default_group *default_groups; /* Ends with {0}; may be NULL. */
};
