#include "models/redis/server/buffer.h"

#include <glib.h>
#include <math.h>

#include "models/redis/server/costs.h"
#include "sim/kernel/time.h"

static double or_unlimited(int64_t limit_bytes)
{
    return limit_bytes ? (double)limit_bytes : INFINITY;
}

/* Replicas share the backlog's memory, so a lower limit than its size is ignored. */
static double hard_bytes(const struct server_settings *settings)
{
    return MAX(or_unlimited(settings->buffer_limit.hard_bytes), (double)settings->backlog_bytes);
}

static double soft_bytes(const struct server_settings *settings)
{
    return or_unlimited(settings->buffer_limit.soft_bytes);
}

double buffer_replica_room_bytes(const struct server_settings *settings)
{
    if (!settings->dual_channel || !settings->diskless_sync)
        return 0;
    return SOCKET_BUFFER_BYTES + (settings->sync_buffer_bytes
                                      ? (double)settings->sync_buffer_bytes
                                      : or_unlimited(settings->buffer_limit.hard_bytes));
}

/* The first whole second that is more than the allowed ones after the limit was passed. */
static int64_t soft_deadline_ns(const struct server_settings *settings, int64_t since_ns)
{
    return since_ns - since_ns % NS_PER_S + settings->buffer_limit.soft_ns + NS_PER_S;
}

bool buffer_overflows(const struct server_settings *settings, double held_bytes,
                      int64_t *soft_since_ns, int64_t now_ns)
{
    double excess_bytes = held_bytes - soft_bytes(settings);
    if (excess_bytes < 0) {
        *soft_since_ns = TIME_NEVER;
    } else if (*soft_since_ns == TIME_NEVER) {
        /* Writes come in lumps, while the real ones passed the limit some time ago. */
        double rate = stream_bytes_per_s(settings);
        double ago_ns = rate > 0 ? excess_bytes / rate * NS_PER_S : 0;
        *soft_since_ns = now_ns - (int64_t)MIN(ago_ns, (double)now_ns);
    }
    return held_bytes >= hard_bytes(settings) ||
           (excess_bytes >= 0 && now_ns >= soft_deadline_ns(settings, *soft_since_ns));
}

double buffer_lasts_s(const struct server_settings *settings, double held_bytes, double bytes_per_s,
                      int64_t soft_since_ns, int64_t now_ns)
{
    double by_soft_s =
        soft_since_ns == TIME_NEVER
            ? INFINITY
            : (double)(soft_deadline_ns(settings, soft_since_ns) - now_ns) / NS_PER_S;
    if (bytes_per_s <= 0)
        return by_soft_s;
    if (soft_since_ns == TIME_NEVER)
        by_soft_s = (soft_bytes(settings) - held_bytes) / bytes_per_s +
                    (double)settings->buffer_limit.soft_ns / NS_PER_S;
    return fmin(by_soft_s, (hard_bytes(settings) - held_bytes) / bytes_per_s);
}

struct sync_outlook buffer_sync_outlook(const struct server_settings *settings)
{
    double rate = stream_bytes_per_s(settings), drain = catch_up_bytes_per_s(settings) - rate;
    double room_bytes = buffer_replica_room_bytes(settings);
    double loaded_s = (double)full_sync_cost_ns(settings) / NS_PER_S;
    struct sync_outlook outlook = {fmax(rate * loaded_s - room_bytes, 0), INFINITY, drain > 0};
    double cut_s = buffer_lasts_s(settings, -room_bytes, rate, TIME_NEVER, 0);
    double excess_bytes = outlook.peak_bytes - soft_bytes(settings);
    double soft_cut_s =
        loaded_s - excess_bytes / rate + (double)settings->buffer_limit.soft_ns / NS_PER_S;
    if (cut_s < loaded_s)
        outlook.cut_after_s = cut_s;
    else if (excess_bytes > 0 && (drain <= 0 || soft_cut_s < loaded_s + excess_bytes / drain))
        outlook.cut_after_s = soft_cut_s;
    return outlook;
}
