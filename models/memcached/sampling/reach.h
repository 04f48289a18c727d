/* reach.h: the servers that faults have hit since the cache last settled, and the keys that this
 * can affect. The other keys go on as they do without faults, so they need not be simulated. */
#pragma once
#include "models/memcached/sampling/key_sample.h"
#include "sim/world/world.h"

struct reach {
    const struct deployment *deployment;
    const struct key_sample *sample;
    bool *unsettled; /* For each server. */
    bool is_empty;
    bool is_total;    /* Every key may be affected, wherever it lives. */
    bool is_confined; /* A server's fault affects only the keys that live on it. */
    bool is_bounded;  /* Otherwise it is always total. */
    bool has_changed; /* Since its user last cleared this. */
};

/* Borrows the sample. Only if `is_bounded` is any key ever taken to be unaffected. */
struct reach reach_new(const struct deployment *deployment, const struct key_sample *sample,
                       bool is_bounded);
void reach_clear(struct reach *reach);
/* Once the sample is drawn. It is total, since every key has yet to forget its start. */
void reach_begin(struct reach *reach);
void reach_clone(struct reach *to, const struct reach *from);
/* A fault has begun or ended on a host. */
void reach_add(struct reach *reach, uint32_t host);
/* The cache has settled under the faults that are in force. */
void reach_settle(struct reach *reach, const struct world *world);

/* Whether it may affect a key that has these homes. */
static inline bool reach_has_homes(const struct reach *reach, const uint16_t *homes)
{
    bool has = reach->is_total;
    for (uint32_t mirror = 0; !has && mirror < reach->deployment->mirrors; mirror++)
        has = reach->unsettled[homes[mirror]];
    return has;
}

/* The same for one of the sample's keys or stand-ins. */
static inline bool reach_has_key(const struct reach *reach, uint32_t key)
{
    if (reach->is_total || reach->is_empty)
        return reach->is_total;
    return reach_has_homes(reach, &reach->sample->homes[(size_t)key * reach->deployment->mirrors]);
}

/* For a struct system_type. */
int reach_danger(const struct reach *reach, const uint32_t *hosts, uint32_t count);
