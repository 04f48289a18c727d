/* persistence.h: what a server has on disk (S1 to S3). Times are on the calendar.
 *
 * No save is an event. The disk is brought up to date whenever it is looked at, on the assumption
 * that the writes since the last look came evenly, so a year costs as little as a second. */
#pragma once
#include "models/redis/server/data.h"
#include "models/redis/server/settings.h"
#include "sim/world/fault_plan.h"

struct persistence {
    struct data safe;   /* The snapshot; with appendonly, the part of that file that is fsynced. */
    struct data saving; /* What will be safe at saved_ns, if `is_saving`. */
    bool is_saving;
    int64_t saved_ns;      /* When the latest save ended, or will. */
    int64_t saved_changes; /* Changes are counted from here. */
    int64_t looked_ns;
    struct progress looked;
};

/* The mean time between forks, for snapshots and append-only rewrites together, or TIME_NEVER. */
int64_t persistence_fork_period_ns(const struct server_settings *settings);
/* How far back the disk can be. */
int64_t persistence_memory_ns(const struct server_settings *settings);

/* A disk at a `phase` from 0 to 1 of its cycle. The data has come from `past` to `data` in the last
 * persistence_memory_ns. */
struct persistence persistence_settled(const struct server_settings *settings, struct progress past,
                                       struct data data, int64_t now_ns, double phase);
/* The process has run since the last look, and now holds `data`. */
void persistence_advance(struct persistence *disk, const struct server_settings *settings,
                         const struct data *data, int64_t now_ns);
/* The process has not run since the last look, or its data has been replaced since. */
void persistence_resume(struct persistence *disk, const struct data *data, int64_t now_ns);
/* A snapshot begins out of turn, for a full sync. */
void persistence_snapshot(struct persistence *disk, const struct server_settings *settings,
                          const struct data *data, int64_t now_ns);
/* A replica has replaced its data with a snapshot, which came `by_file` or straight off the wire.
 */
void persistence_adopt(struct persistence *disk, const struct server_settings *settings,
                       const struct data *data, bool by_file, int64_t now_ns);
/* Every key has changed at once, so the soonest save point falls due. */
void persistence_change_all(struct persistence *disk, const struct data *data);
/* What a process loads that crashed while holding `data`. The disk starts afresh from that. */
struct data persistence_reload(struct persistence *disk, const struct server_settings *settings,
                               struct data data, enum comeback comeback, int64_t now_ns);

/* A server has one child at a time. */
static inline bool persistence_has_child(const struct persistence *disk,
                                         const struct server_settings *settings)
{
    return disk->is_saving && !settings->append_only;
}
