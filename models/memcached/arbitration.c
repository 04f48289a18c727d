#include "models/memcached/arbitration.h"

#include <stdbool.h>
#include <string.h>

static bool same_value(const struct mirror_reply *a, const struct mirror_reply *b)
{
    return a->length == b->length &&
           (a->bytes == b->bytes || a->length == 0 || memcmp(a->bytes, b->bytes, a->length) == 0);
}

struct verdict arbitrate(const struct mirror_reply *replies, size_t count)
{
    struct verdict verdict = {.kind = VERDICT_ERROR};
    for (uint32_t i = 0; i < count; i++) {
        const struct mirror_reply *reply = &replies[i];
        const struct mirror_reply *newest = &replies[verdict.mirror];
        if (reply->status == REPLY_UNREACHABLE)
            continue;
        if (reply->status == REPLY_MISSING)
            return (struct verdict){.kind = VERDICT_MISS};
        if (verdict.kind == VERDICT_ERROR || reply->timestamp > newest->timestamp)
            verdict = (struct verdict){.kind = VERDICT_HIT, .mirror = i};
        else if (reply->timestamp == newest->timestamp && !same_value(reply, newest))
            verdict.kind = VERDICT_CONFLICT;
    }
    return verdict;
}
