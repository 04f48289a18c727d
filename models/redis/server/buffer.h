/* buffer.h: the limits on the stream that a primary holds for a replica (S4, S5). */
#pragma once
#include "models/redis/server/settings.h"

/* What the kernels at both ends hold of a stream that is not being read: Linux's tcp_wmem. */
enum { SOCKET_BUFFER_BYTES = 4 << 20 };

/* The stream that a replica stores by itself during a dual-channel sync; it may be infinite. */
double buffer_replica_room_bytes(const struct server_settings *settings);

/* Whether a primary that holds this much drops the replica. *soft_since_ns is when it passed the
 * soft limit, on the calendar, or TIME_NEVER. */
bool buffer_overflows(const struct server_settings *settings, double held_bytes,
                      int64_t *soft_since_ns, int64_t now_ns);
/* How long until it does, if it grows at that rate; infinite if never. */
double buffer_lasts_s(const struct server_settings *settings, double held_bytes, double bytes_per_s,
                      int64_t soft_since_ns, int64_t now_ns);

/* A full sync under the mean write rate, of a replica that holds old data. */
struct sync_outlook {
    double peak_bytes;  /* What the primary would hold, were there no limit. */
    double cut_after_s; /* From the fork; infinite if no limit is reached. */
    bool catches_up;    /* The link is faster than the writes. */
};
struct sync_outlook buffer_sync_outlook(const struct server_settings *settings);
