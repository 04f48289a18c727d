#include "models/redis/server/persistence.h"

#include <math.h>

#include "models/redis/server/costs.h"
#include "sim/kernel/time.h"

/* The server saves once more than the seconds have passed, on a clock of whole seconds. */
#define WHOLE_SECOND_LAG_NS NS_PER_S
#define SHORTEST_REWRITE_GAP_NS (100 * NS_PER_MS) /* One tick. */

/* An fsync makes the append-only file safe as a save does the snapshot. Linux writes a dirty page
 * back after 30 s. */
static const struct save_points fsync_points[] = {
    [FSYNC_ALWAYS] = {0},
    [FSYNC_EVERY_SECOND] = {1, {{NS_PER_S, 1}}},
    [FSYNC_LEFT_TO_KERNEL] = {1, {{30 * NS_PER_S, 1}}},
};

/* How the disk is kept up: by snapshots, or by fsyncs. */
struct routine {
    const struct save_points *save;
    int64_t lag_ns, cost_ns;
};

static struct routine snapshot_routine(const struct server_settings *settings)
{
    return (struct routine){&settings->save, WHOLE_SECOND_LAG_NS, save_cost_ns(settings)};
}

static struct routine routine_of(const struct server_settings *settings)
{
    return settings->append_only ? (struct routine){.save = &fsync_points[settings->append_fsync]}
                                 : snapshot_routine(settings);
}

/* The time until a save is due, `age_ns` after the last and with `changes` made since. */
static double wait_ns(struct routine routine, double age_ns, double changes, double changes_per_ns)
{
    double soonest_ns = INFINITY;
    for (int i = 0; i < routine.save->count; i++) {
        const struct save_point *point = &routine.save->points[i];
        double lacking = (double)point->changes - changes;
        double changed_ns = lacking <= 0         ? 0
                            : changes_per_ns > 0 ? lacking / changes_per_ns
                                                 : INFINITY;
        double aged_ns = (double)(point->after_ns + routine.lag_ns) - age_ns;
        soonest_ns = MIN(soonest_ns, MAX(changed_ns, aged_ns));
    }
    return soonest_ns;
}

static double period_ns(struct routine routine, double changes_per_ns)
{
    return wait_ns(routine, (double)-routine.cost_ns, 0, changes_per_ns);
}

static int64_t bounded_ns(double duration_ns)
{
    return duration_ns < 100.0 * NS_PER_YEAR ? (int64_t)duration_ns : TIME_NEVER;
}

/* The time from one snapshot to the next at the mean write rate, or TIME_NEVER. */
static int64_t snapshot_period_ns(const struct server_settings *settings)
{
    return bounded_ns(period_ns(snapshot_routine(settings), settings->writes_per_s / NS_PER_S));
}

/* The file is rewritten when it has grown by a share of the dataset, and has the least size. */
static double rewrite_period_ns(const struct server_settings *settings)
{
    if (!settings->append_only || !settings->rewrite_percent || settings->writes_per_s <= 0)
        return INFINITY;
    double base_bytes = (double)settings->dataset_bytes;
    double growth_bytes = fmax(base_bytes * (double)settings->rewrite_percent / 100,
                               (double)settings->rewrite_least_bytes - base_bytes);
    return (double)save_cost_ns(settings) +
           fmax(growth_bytes / stream_bytes_per_s(settings) * NS_PER_S, SHORTEST_REWRITE_GAP_NS);
}

int64_t persistence_fork_period_ns(const struct server_settings *settings)
{
    double forks_per_ns =
        1 / (double)snapshot_period_ns(settings) + 1 / rewrite_period_ns(settings);
    return bounded_ns(fmax(1 / forks_per_ns, (double)save_cost_ns(settings)));
}

int64_t persistence_memory_ns(const struct server_settings *settings)
{
    struct routine routine = routine_of(settings);
    int64_t cycle_ns = bounded_ns(period_ns(routine, settings->writes_per_s / NS_PER_S));
    return cycle_ns == TIME_NEVER ? 0 : cycle_ns + routine.cost_ns;
}

static void finish_save_if_due(struct persistence *disk, int64_t now_ns)
{
    if (disk->is_saving && disk->saved_ns <= now_ns) {
        disk->safe = disk->saving;
        disk->is_saving = false;
    }
}

static void begin_save(struct persistence *disk, struct data data, int64_t ends_ns)
{
    disk->saving = data;
    disk->is_saving = true;
    disk->saved_ns = ends_ns;
    disk->saved_changes = data.progress.changes;
}

/* Takes saves at first_ns after the last look and every cycle_ns from then. Only the last two can
 * matter: one may still be under way. */
static void take_saves(struct persistence *disk, struct data data, double first_ns, double cycle_ns,
                       int64_t cost_ns, int64_t now_ns)
{
    struct progress end = data.progress;
    double span_ns = (double)(now_ns - disk->looked_ns);
    double cycles = isinf(cycle_ns) ? 0 : floor((span_ns - first_ns) / cycle_ns);
    for (int back = cycles > 0; back >= 0; back--) {
        double at_ns = first_ns + (cycles > 0 ? (cycles - back) * cycle_ns : 0);
        finish_save_if_due(disk, now_ns);
        data.progress = progress_between(disk->looked, end, at_ns / span_ns);
        begin_save(disk, data, disk->looked_ns + (int64_t)at_ns + cost_ns);
    }
}

void persistence_advance(struct persistence *disk, const struct server_settings *settings,
                         const struct data *data, int64_t now_ns)
{
    if (data->progress.changes != disk->saved_changes && now_ns > disk->looked_ns) {
        struct routine routine = routine_of(settings);
        double span_ns = (double)(now_ns - disk->looked_ns);
        double per_ns = (double)(data->progress.changes - disk->looked.changes) / span_ns;
        double first_ns = wait_ns(routine, (double)(disk->looked_ns - disk->saved_ns),
                                  (double)(disk->looked.changes - disk->saved_changes), per_ns);
        if (first_ns <= span_ns)
            take_saves(disk, *data, first_ns, period_ns(routine, per_ns), routine.cost_ns, now_ns);
    }
    persistence_resume(disk, data, now_ns);
}

void persistence_resume(struct persistence *disk, const struct data *data, int64_t now_ns)
{
    finish_save_if_due(disk, now_ns);
    disk->looked_ns = now_ns;
    disk->looked = data->progress;
}

struct persistence persistence_settled(const struct server_settings *settings, struct progress past,
                                       struct data data, int64_t now_ns, double phase)
{
    struct routine routine = routine_of(settings);
    struct persistence disk = {.safe = routine.save->count ? data : (struct data){.empty = true},
                               .saved_ns = now_ns,
                               .saved_changes = data.progress.changes,
                               .looked_ns = now_ns - persistence_memory_ns(settings),
                               .looked = past};
    double cycle_ns = (double)(now_ns - disk.looked_ns - routine.cost_ns);
    if (disk.looked_ns < now_ns)
        take_saves(&disk, data, phase * cycle_ns, cycle_ns, routine.cost_ns, now_ns);
    persistence_resume(&disk, &data, now_ns);
    return disk;
}

void persistence_snapshot(struct persistence *disk, const struct server_settings *settings,
                          const struct data *data, int64_t now_ns)
{
    bool keeps_file = settings->save.count || !settings->deletes_sync_files;
    if (keeps_file && !settings->append_only)
        begin_save(disk, *data, now_ns + save_cost_ns(settings));
}

void persistence_change_all(struct persistence *disk, const struct data *data)
{
    disk->saved_changes = data->progress.changes - G_MAXINT32;
}

void persistence_adopt(struct persistence *disk, const struct server_settings *settings,
                       const struct data *data, bool by_file, int64_t now_ns)
{
    if (settings->append_only ||
        (by_file && (settings->save.count || !settings->deletes_sync_files)))
        disk->safe = *data;
    disk->is_saving = false;
    disk->saved_ns = MIN(disk->saved_ns, now_ns);
    persistence_change_all(disk, data); /* Every key that it freed counts as a change. */
    persistence_resume(disk, data, now_ns);
}

struct data persistence_reload(struct persistence *disk, const struct server_settings *settings,
                               struct data data, enum comeback comeback, int64_t now_ns)
{
    /* The append-only file is written before any reply, and the kernel outlives the process. */
    bool file_is_whole = comeback < COMEBACK_FSYNCED || settings->append_fsync == FSYNC_ALWAYS;
    if (comeback == COMEBACK_EMPTY || comeback == COMEBACK_NEW_IDENTITY)
        data = (struct data){.empty = true};
    else if (comeback != COMEBACK_WITH_DATA && !(settings->append_only && file_is_whole))
        data = disk->safe;
    if (comeback != COMEBACK_WITH_DATA && settings->append_only)
        data.history = data.progress.offset = 0; /* That file does not keep them. */
    *disk = (struct persistence){
        .safe = data, .saved_ns = now_ns, .saved_changes = data.progress.changes};
    persistence_resume(disk, &data, now_ns);
    return data;
}
