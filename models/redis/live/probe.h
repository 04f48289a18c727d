/* probe.h: watches one server, and logs each time that it fails to answer, and why.
 *
 * A server's kernel acknowledges a PING even while the process stands still. So a late reply to one
 * that was acknowledged is a stall, and to one that was not, a fault of the network or the host.
 * After a broken connection, a new run ID means a restart. */
#pragma once
#include "models/redis/live/journal.h"
#include "models/redis/live/remote.h"

/* What all probes share. Times are Unix times, on a clock that never steps. */
struct observer {
    struct journal *journal;
    const struct access *access;
    double clock_offset_s;
    double awake_s;                  /* When this process last ran. */
    double pause_from_s, pause_to_s; /* Its latest pause. */
    bool doubts_layout;              /* Set by a probe that has seen what may have changed it. */
    void (*say)(const char *note);
};

enum { OBSERVER_TICK_MS = 20 };

void observer_start(struct observer *observer);
/* The time. It must be called at every tick, since a longer gap is a pause of this host. */
double observer_now_s(struct observer *observer);
/* Logs a note, and says it. */
void observer_note(struct observer *observer, const char *format, ...) G_GNUC_PRINTF(2, 3);

struct probe;

struct probe *probe_new(struct observer *observer, const char *name, struct address address);
/* Logs any silence that is still going on. `has_left` says that the node is no longer listed. */
void probe_free(struct probe *probe, bool has_left);
/* The same node now has another address. */
void probe_move(struct probe *probe, const char *name, struct address address);
/* Sends the next probe, or looks after the one that is overdue. */
void probe_tick(struct probe *probe);
/* Makes its next probe an INFO, which is logged. */
void probe_request_info(struct probe *probe);

/* Whether it has neither logged that INFO yet, nor failed. */
bool probe_owes_info(const struct probe *probe);
/* NULL unless it is being watched. */
const struct server_info *probe_info(const struct probe *probe);
/* Why it is not; NULL if nothing has failed yet. */
const GError *probe_failure(const struct probe *probe);
