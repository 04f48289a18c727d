/* state.h: what the files of the observer share. */
#pragma once
#include "models/memcached/observer/history.h"
#include "models/memcached/observer/observer.h"

/* What the observer keeps of an operation under way. */
struct observation {
    struct treatment treatment;
    uint32_t due_version;    /* For a read, the oldest that is not stale. */
    uint32_t redrawn_errors; /* A bit for each mirror. */
    double errors_ratio;     /* The likelihood ratio of the errors that it is judged by. */
    double key_ratio;        /* For a read, that of its key's outdated copies. */
    double late_weight;      /* What it counts as if it is late. */
    bool failed;             /* It really did, on every mirror. */
    bool returns_early;      /* A write's latency and finish are those of another operation. */
};

struct observer {
    const struct deployment *deployment;
    struct cache *cache;
    struct contents *contents;
    struct random *random;
    const atomic_bool *abandon;
    struct observation *observations; /* By the operation's index. */
    uint32_t observation_capacity;
    uint32_t awaited; /* Scored operations that have not completed. */
    bool calls_errors_begin;
    uint32_t redraw_stride, redraws_to_pass;
    uint32_t last_passed_over; /* By a first-hit read that was a hit. */
    bool last_read_missed, probe_failed, reads_until_hit;
    GHashTable *key_ratios;  /* Key to double; NULL unless errors are spread. */
    struct history *history; /* May be NULL. */
    struct listener listener;
    struct scores scores;
};

static inline struct observation *observation_of(const struct observer *observer,
                                                 const struct operation *operation)
{
    return &observer->observations[operation->index];
}

/* errors.c. The first two are a cache's hooks, and the last needs `key_ratios`. */
bool errors_draw(void *context, const struct operation *operation, uint32_t mirror,
                 const struct node_load *load);
enum packet_fate errors_draw_first_packet(void *context, const struct operation *operation,
                                          uint32_t server);
/* Makes `read`, a copy of one that stops at the first hit, what it would have been under its second
 * draw of the errors. No fault may be in force. */
void errors_follow_second_draw(struct observer *observer, struct operation *read);
void errors_restart_stride(struct observer *observer);
/* As an operation begins, if errors are spread or there is a stride. */
void errors_begin(struct observer *observer, const struct operation *operation);
/* Ends a key's ratio if the write that has finished leaves nothing of its past. */
void errors_forget_key(struct observer *observer, const struct operation *write);

/* scoring.c: what becomes of scored operations. */
void scoring_add_read(struct observer *observer, const struct operation *read,
                      struct verdict verdict, bool waits);
/* `ratio` is a further likelihood ratio. */
void scoring_add_failures(struct observer *observer, const struct operation *operation,
                          double ratio);
/* The requests that have failed, of an operation that sends them again. */
void scoring_add_retried(struct observer *observer, const struct operation *operation);
void scoring_add_write(struct observer *observer, const struct operation *write);
void scoring_add_requests(struct observer *observer, const struct operation *operation,
                          uint32_t mirrors);
