/* demand.h: what the application asks of a cluster, checked and worked out once for a point. */
#pragma once
#include "models/redis/clients/settings.h"
#include "models/redis/common/settings.h"
#include "models/redis/common/slot_map.h"
#include "models/traffic/arrivals.h"
#include "sim/scenario/model.h"

struct demand {
    int64_t late_ns; /* A request that takes longer than this is bad, as one that fails is. */
    struct traffic traffic; /* At the rate of the sample. */
    struct client_settings client;
    const struct request_settings *requests;
    int64_t weight;   /* The real requests that each simulated one stands for. */
    uint32_t clients; /* Those that are simulated. */
    uint32_t senders; /* The first so many of them send the sample. */
    bool has_rounds;  /* Requests outside the sample are sent where they matter; see rounds.c. */
    /* On average, the sample's last troubled request comes this long before the real one. */
    int64_t lag_ns;
    int64_t shortest_timeout_ns; /* Of the clients; TIME_NEVER if they have none. */
    bool has_own_hosts; /* Faults tell the clients apart, so each has a host after the servers. */
    int64_t work_ns;    /* The service time of all those together; 0 to draw a single one's. */
    bool may_overload;  /* A node's queue could make requests late or fail without any fault. */
    const uint16_t *slot_of_key;
    const struct slot_map *slots;
    struct shard_demand {
        double share; /* Of the requests. */
        uint32_t key; /* One of its own. */
    } * of_shard;     /* NULL if nothing needs it. */
    int shards;
    /* Why time cannot be fast-forwarded, and the remedy; or NULL. */
    const char *why_never_quiescent;
};

/* Refuses the settings that mean nothing without a workload. */
bool demand_check_absent(const struct point *point, GError **error);
/* NULL on bad input. Borrows the settings and the workload. */
struct demand *demand_new(const struct redis_settings *settings,
                          const struct client_settings *client,
                          const struct request_settings *requests,
                          const struct workload_config *workload, bool exact,
                          const struct point *point, struct point_description *description,
                          GError **error);
/* Hashes the keys and chooses the sample. With `rates_only`, no latency will be reported. */
void demand_complete(struct demand *demand, const struct redis_settings *settings,
                     const struct slot_map *slots, bool exact, bool rates_only,
                     const struct point *point, struct point_description *description);
/* What a request that writes adds to the replication stream, on average. */
int64_t demand_bytes_per_write(const struct demand *demand);
/* The real clients whose sampled requests a simulated one sends. Never more than the weight. */
static inline int64_t demand_clients_behind(const struct demand *demand, uint32_t client)
{
    int64_t real = demand->traffic.workload->clients;
    return client < demand->senders ? real / demand->senders + (client < real % demand->senders)
                                    : 0;
}
/* The rate of one real client's requests that are not in the sample. */
static inline double demand_unsampled_per_s(const struct demand *demand, uint32_t client)
{
    return demand->traffic.rate_per_s *
           (double)(demand->weight - demand_clients_behind(demand, client)) /
           (double)demand->traffic.workload->clients;
}
void demand_free(struct demand *demand); /* Accepts NULL. */
