/* stopwatch.h: times the phases of a failover from what one node sees. Real logs and simulated
 * nodes both go through it, so that like is compared with like. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum sighting {
    SAW_LINK_LOST, /* To its primary. */
    SAW_SYNC,      /* It has a primary that answers. */
    SAW_FAIL,
    SAW_DOWN, /* Its cluster state became `fail`. */
    SAW_OK,
    SAW_VOTE,    /* It gave one. */
    SAW_VICTORY, /* It won an election. */
    /* By a sentinel, of its primary. */
    SAW_SDOWN,
    SAW_ODOWN,
    SAW_LEADERSHIP,
    SAW_PROMOTION,
    SAW_SWITCH,
    SAW_RESET, /* Whatever was under way is not an automatic failover any more. */
};

enum phase {
    PHASE_DETECTION,
    PHASE_ELECTION,
    PHASE_WHOLE,
    PHASE_VOTE,
    PHASE_DOWN,
    PHASE_AGREEMENT,
    PHASE_LEADERSHIP,
    PHASE_PROMOTION,
    PHASE_RECONFIGURATION,
    PHASE_SWITCH,
    PHASE_COUNT
};

const char *phase_name(enum phase phase);

struct timing {
    enum phase phase;
    int64_t duration_ns;
    size_t first_line, last_line;
};

/* One node's. It starts zeroed. */
struct stopwatch {
    struct lap {
        unsigned seen; /* A bit for each sighting since the phase began; 0 if it has not. */
        int64_t start_ns;
        size_t line;
    } laps[PHASE_COUNT];
};

/* Appends a struct timing for each phase that this sighting ends. `line` is only passed on. */
void stopwatch_see(struct stopwatch *stopwatch, enum sighting sighting, int64_t at_ns, size_t line,
                   GArray *timings);
