#include "models/redis/live/probe.h"

#include <time.h>

#define SHORTEST_STALL_S 0.05
#define SHORTEST_OWN_PAUSE_S (2 * OBSERVER_TICK_MS / 1000.0)
#define SHORTEST_LOGGED_PAUSE_S 0.1
/* After a longer one, what became of a probe in flight cannot be told. */
#define LONGEST_BRIDGED_PAUSE_S 2.0
/* Linux delays an acknowledgement by 40 ms on a short path, and sends again after 200 ms. */
#define ACKNOWLEDGED_WITHIN_S 0.15
/* TCP's back-off would stretch a fault by up to its own length, so it is given no longer. */
#define REDIAL_AFTER_S 1.0
#define RETRY_LOST_S 0.05
#define RETRY_UNWATCHED_S 5.0
#define LONGEST_INFO_GAP_S 3600.0
#define ROUND_TRIP_DRIFT_S                                                                         \
    1e-4 /* For each probe, so that a longer route becomes the usual one.                          \
          */
#define KERNEL_CLOCK_STEP_S 0.015

struct probe {
    struct observer *observer;
    struct remote *remote;
    char *name;
    bool is_watched;
    struct server_info info;
    GError *failure;
    double round_trip_s;        /* The shortest of late. */
    double answered_s, asked_s; /* `asked_s` is 0 unless a reply is awaited. */
    bool asked_while_open;      /* So that the wait includes no connecting. */
    double retry_s;
    double info_due_s, info_gap_s;
    bool wants_info, owes_info; /* The first is logged only if it has news. */
    /* Since the last reply. */
    double broke_s; /* 0, or the start of a silence in which the connection broke. */
    bool was_unacknowledged, was_refused;
};

static double boot_clock_s(void)
{
    struct timespec time;
    clock_gettime(CLOCK_BOOTTIME, &time); /* Unlike the monotonic clock, it counts a suspension. */
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void observer_start(struct observer *observer)
{
    observer->awake_s = (double)g_get_real_time() / G_USEC_PER_SEC;
    observer->clock_offset_s = observer->awake_s - boot_clock_s();
    journal_add(observer->journal, (struct entry){ENTRY_START, .at_s = observer->awake_s});
}

double observer_now_s(struct observer *observer)
{
    double now_s = observer->clock_offset_s + boot_clock_s(), gap_s = now_s - observer->awake_s;
    if (gap_s > SHORTEST_OWN_PAUSE_S) {
        observer->pause_from_s = observer->awake_s;
        observer->pause_to_s = now_s;
    }
    if (gap_s > SHORTEST_LOGGED_PAUSE_S)
        journal_add(observer->journal,
                    (struct entry){ENTRY_OWN_PAUSE, observer->awake_s, .length_s = gap_s});
    return observer->awake_s = now_s;
}

void observer_note(struct observer *observer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    journal_add(observer->journal,
                (struct entry){ENTRY_NOTE, observer_now_s(observer), .text = text});
    observer->say(text);
}

static void log_entry(struct probe *probe, struct entry entry)
{
    entry.node = probe->name;
    journal_add(probe->observer->journal, entry);
}

/* A silence began at some moment between the last reply and the probe that went unanswered. */
static double silence_start_s(const struct probe *probe, double now_s)
{
    if (probe->broke_s)
        return probe->broke_s;
    return probe->asked_s ? probe->asked_s - CLAMP(probe->asked_s - probe->answered_s, 0, 0.2) / 2
                          : now_s;
}

static void log_silence(struct probe *probe, enum entry_kind kind, double end_s, bool is_unfinished)
{
    double start_s = silence_start_s(probe, end_s);
    log_entry(probe, (struct entry){kind, start_s, .length_s = fmax(end_s - start_s, 0.001),
                                    is_unfinished});
    probe->wants_info = true;
    probe->observer->doubts_layout |= kind == ENTRY_RESTART || end_s - start_s > REDIAL_AFTER_S;
}

static void forget_silence(struct probe *probe)
{
    probe->asked_s = probe->broke_s = 0;
    probe->was_unacknowledged = probe->was_refused = false;
}

static bool is_late(const struct probe *probe, double at_s)
{
    return at_s - probe->asked_s - probe->round_trip_s >=
           (probe->asked_while_open ? SHORTEST_STALL_S : REDIAL_AFTER_S);
}

/* Logs a silence whose end will not be seen. */
static void cut_silence(struct probe *probe, double at_s, bool has_left)
{
    if (probe->is_watched && (probe->was_refused || (has_left && probe->was_unacknowledged)))
        log_silence(probe, ENTRY_RESTART, at_s, true);
    else if (probe->is_watched && probe->was_unacknowledged)
        log_silence(probe, ENTRY_UNREACHABLE, at_s, true);
    else if (probe->is_watched && probe->asked_s && is_late(probe, at_s))
        log_silence(probe, ENTRY_STALL, at_s, true);
    forget_silence(probe);
}

static void stop_watching(struct probe *probe, enum entry_kind kind, double at_s)
{
    if (probe->is_watched || kind == ENTRY_GONE)
        log_entry(probe, (struct entry){kind, .at_s = at_s});
    probe->is_watched = false;
    forget_silence(probe);
}

/* As observer_now_s. What happened to the node during a long pause is not known, so it starts
 * afresh. */
static double probe_now_s(struct probe *probe)
{
    const struct observer *observer = probe->observer;
    double now_s = observer_now_s(probe->observer);
    if (probe->is_watched && probe->answered_s < observer->pause_to_s &&
        observer->pause_to_s - observer->pause_from_s > LONGEST_BRIDGED_PAUSE_S) {
        cut_silence(probe, observer->pause_from_s, false);
        stop_watching(probe, ENTRY_UNWATCHED, now_s);
    }
    return now_s;
}

/* The kernel knows when a reply came, even if this process was not running. But if the whole host
 * stood still, the reply may have been waiting since the start of the pause. */
static double arrival_s(const struct probe *probe, double now_s)
{
    const struct observer *observer = probe->observer;
    double stamped_s = now_s - remote_arrival_age_s(probe->remote);
    bool came_on_waking = stamped_s > observer->pause_to_s - KERNEL_CLOCK_STEP_S &&
                          stamped_s < observer->pause_to_s + SHORTEST_STALL_S;
    return came_on_waking ? fmin(stamped_s, observer->pause_from_s) : stamped_s;
}

/* `started_s` is 0 unless the process is a new one. */
static void take_answer(struct probe *probe, double now_s, double started_s)
{
    if (started_s)
        log_silence(probe, ENTRY_RESTART, started_s, false);
    else if (probe->broke_s && (probe->was_unacknowledged || probe->was_refused))
        log_silence(probe, ENTRY_UNREACHABLE, now_s, false);
    else if (probe->is_watched && probe->asked_s && is_late(probe, now_s) &&
             is_late(probe, arrival_s(probe, now_s)))
        log_silence(probe, probe->was_unacknowledged ? ENTRY_UNREACHABLE : ENTRY_STALL,
                    arrival_s(probe, now_s) - probe->round_trip_s, false);
    forget_silence(probe);
    probe->answered_s = now_s;
}

static void on_pong(void *context, G_GNUC_UNUSED const redisReply *reply)
{
    struct probe *probe = context;
    double now_s = probe_now_s(probe);
    if (probe->asked_s)
        probe->round_trip_s =
            fmin(probe->round_trip_s + ROUND_TRIP_DRIFT_S, now_s - probe->asked_s);
    take_answer(probe, now_s, 0);
}

static void on_failure(void *context, const GError *error)
{
    struct probe *probe = context;
    double now_s = probe_now_s(probe);
    bool is_silence = probe->is_watched && g_error_matches(error, REMOTE_ERROR, REMOTE_LOST);
    if (!is_silence && !probe->failure)
        observer_note(probe->observer, "a node is not being watched: %s", error->message);
    if (is_silence) {
        probe->was_refused |= probe->broke_s > 0;
        probe->broke_s = silence_start_s(probe, now_s);
    } else {
        stop_watching(probe, ENTRY_UNWATCHED, now_s);
        g_clear_error(&probe->failure);
        probe->failure = g_error_copy(error);
    }
    probe->asked_s = 0;
    probe->owes_info = false;
    probe->retry_s = now_s + (!is_silence          ? RETRY_UNWATCHED_S
                              : probe->was_refused ? RETRY_LOST_S
                                                   : 0);
}

static bool is_new_run(const struct server_info *before, const struct server_info *after)
{
    return !g_str_equal(before->run_id, after->run_id) ||
           after->numbers[INFO_UPTIME_S] < before->numbers[INFO_UPTIME_S];
}

static void take_info(struct probe *probe, const struct server_info *info, double now_s)
{
    /* A node that restarts as a primary for want of its settings has not been promoted. */
    bool has_restarted = probe->is_watched && probe->broke_s && is_new_run(&probe->info, info);
    bool has_new_role = probe->is_watched && info->is_replica != probe->info.is_replica;
    bool has_news = !probe->is_watched || has_restarted || has_new_role ||
                    (info->numbers[INFO_FORK_S] > 0 &&
                     info->numbers[INFO_FORK_S] != probe->info.numbers[INFO_FORK_S]);
    /* At a new address it may have run for some time. Its uptime is in whole seconds. */
    take_answer(probe, now_s,
                has_restarted ? now_s - fmax(info->numbers[INFO_UPTIME_S] - 1, 0) : 0);
    if (!probe->is_watched)
        log_entry(probe, (struct entry){ENTRY_WATCHING, .at_s = now_s});
    if (has_new_role && !info->is_replica && !has_restarted)
        log_entry(probe, (struct entry){ENTRY_FAILOVER, .at_s = now_s});
    if (has_news || probe->owes_info || now_s >= probe->info_due_s) {
        log_entry(probe, (struct entry){ENTRY_INFO, now_s, .info = info});
        probe->info_gap_s = CLAMP(2 * probe->info_gap_s, 2, LONGEST_INFO_GAP_S);
        probe->info_due_s = now_s + probe->info_gap_s;
    }
    probe->info = *info;
    probe->is_watched = true;
    probe->wants_info = probe->owes_info = false;
    g_clear_error(&probe->failure);
}

static void on_info(void *context, const redisReply *reply)
{
    struct probe *probe = context;
    double now_s = probe_now_s(probe);
    struct server_info info;
    if (reply->type == REDIS_REPLY_STRING && info_read(probe->name, reply->str, &info, NULL)) {
        take_info(probe, &info, now_s);
    } else if (probe->is_watched && reply->type == REDIS_REPLY_ERROR &&
               g_str_has_prefix(reply->str, "BUSY")) {
        take_answer(probe, now_s, 0); /* A script is running, and INFO must wait for its end. */
    } else {
        g_autoptr(GError) error =
            g_error_new(REMOTE_ERROR, REMOTE_UNUSABLE,
                        "%s: it does not answer INFO; allow this user +info", probe->name);
        on_failure(probe, error);
    }
}

struct probe *probe_new(struct observer *observer, const char *name, struct address address)
{
    struct probe *probe = g_new(struct probe, 1);
    *probe = (struct probe){observer, remote_new(observer->access, address, on_failure, probe),
                            g_strdup(name), .round_trip_s = REDIAL_AFTER_S, .owes_info = true};
    return probe;
}

void probe_free(struct probe *probe, bool has_left)
{
    double now_s = probe_now_s(probe);
    cut_silence(probe, now_s, has_left);
    stop_watching(probe, has_left ? ENTRY_GONE : ENTRY_UNWATCHED, now_s);
    remote_free(probe->remote);
    g_clear_error(&probe->failure);
    g_free(probe->name);
    g_free(probe);
}

void probe_move(struct probe *probe, const char *name, struct address address)
{
    double now_s = probe_now_s(probe);
    log_entry(probe, (struct entry){ENTRY_MOVED, now_s, .text = name});
    g_free(probe->name);
    probe->name = g_strdup(name);
    if (probe->is_watched)
        probe->broke_s = silence_start_s(probe, now_s);
    remote_free(probe->remote);
    probe->remote = remote_new(probe->observer->access, address, on_failure, probe);
    probe->asked_s = probe->retry_s = 0;
}

static void mind_overdue(struct probe *probe, double now_s)
{
    double waited_s = now_s - probe->asked_s - probe->round_trip_s;
    bool is_cut_off = waited_s > ACKNOWLEDGED_WITHIN_S && probe->asked_while_open &&
                      remote_has_unacknowledged(probe->remote);
    bool is_unanswered = remote_dialling_s(probe->remote) > REDIAL_AFTER_S;
    probe->was_unacknowledged |= is_cut_off || is_unanswered;
    if (!is_unanswered && !(is_cut_off && waited_s > REDIAL_AFTER_S))
        return;
    remote_close(probe->remote);
    bool was_refused = probe->was_refused;
    g_autoptr(GError) error =
        g_error_new(REMOTE_ERROR, REMOTE_LOST, "%s: no answer; check any firewall", probe->name);
    on_failure(probe, error);
    probe->was_refused = was_refused;
}

void probe_tick(struct probe *probe)
{
    double now_s = probe_now_s(probe);
    if (probe->asked_s)
        mind_overdue(probe, now_s);
    if (probe->asked_s || now_s < probe->retry_s)
        return;
    probe->asked_while_open = remote_is_open(probe->remote);
    if (!probe->is_watched || probe->broke_s || probe->wants_info || probe->owes_info ||
        now_s >= probe->info_due_s)
        remote_send(probe->remote, COMMAND("INFO", "all"), on_info);
    else
        remote_send(probe->remote, COMMAND("PING"), on_pong);
    /* Only now, so that a pause before the sending is not put down to the server. */
    probe->asked_s = observer_now_s(probe->observer);
}

void probe_request_info(struct probe *probe)
{
    probe->owes_info = probe->is_watched && !probe->broke_s;
}

bool probe_owes_info(const struct probe *probe)
{
    return probe->owes_info;
}

const struct server_info *probe_info(const struct probe *probe)
{
    return probe->is_watched ? &probe->info : NULL;
}

const GError *probe_failure(const struct probe *probe)
{
    return probe->failure;
}
