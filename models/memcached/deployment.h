/* deployment.h: what is fixed for a whole point: where each key lives, and how often nodes fail. */
#pragma once
#include "models/keys/slots.h"
#include "models/memcached/settings.h"
#include "models/traffic/popularity.h"

struct deployment {
    const struct memcached_config *config;
    struct popularity popularity;
    uint16_t node_of_slot[SLOT_COUNT]; /* The same in every mirror. */
    double *load_shares;               /* For each node, of its mirror's requests. */
};

/* Places every key once. */
void deployment_init(struct deployment *deployment, const struct memcached_config *config);
void deployment_clear(struct deployment *deployment);
uint16_t deployment_node_of(const struct deployment *deployment, uint32_t key);

static inline double deployment_error_chance(const struct deployment *deployment, uint32_t node)
{
    return deployment->config->memcached.error_rate * deployment->load_shares[node];
}
