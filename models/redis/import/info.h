/* info.h: what a server says of itself at one moment, as in the reply to INFO. */
#pragma once
#include <math.h>

#include "sim/measured/transcript.h"

enum server_mode { MODE_UNKNOWN, MODE_STANDALONE, MODE_CLUSTER, MODE_SENTINEL };

/* Each is NAN if it is not known. The counts are since the server's start. */
enum info_number {
    INFO_UPTIME_S,
    INFO_MEMORY_BYTES,
    INFO_KEYS,
    INFO_FORK_S,   /* The latest. */
    INFO_PRIORITY, /* A replica's, under Sentinel. */
    INFO_REQUESTS, /* Of applications, writes included. */
    INFO_WRITES,
    INFO_STREAM_BYTES, /* Of replication. */
    INFO_NUMBERS
};

/* Its texts are empty if they are not known. */
struct server_info {
    char run_id[48];
    char release[32]; /* "Redis 7.0.15" */
    char zone[64];
    enum server_mode mode;
    bool is_replica;
    double numbers[INFO_NUMBERS];
};

struct server_info info_unknown(void);
/* Takes a field such as redis_version or role. Any that it does not know is passed over. */
void info_take(struct server_info *info, const char *name, const char *value);
/* Adds calls of a command, named as in INFO commandstats, to the requests and the writes. */
void info_count_calls(struct server_info *info, const char *command, double calls);
/* Reads a file, or `text` if that is not NULL. */
bool info_read(const char *file, const char *text, struct server_info *info, GError **error);

/* The `redis.version` for a release. *is_exact is false if that is only the nearest one. */
const char *info_model_version(const char *release, bool *is_exact);
