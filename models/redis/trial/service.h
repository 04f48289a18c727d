/* service.h: which slots can be had. A shard is *served* while a node that believes it owns it
 * runs, is `ok` and can be reached by clients. Times are on the calendar. */
#pragma once
#include "models/redis/trial/setup.h"
#include "models/redis/trial/timeline.h"
#include "sim/harm/ideal_client.h"

struct service;

/* The ideal client's parts: the shards, and then their reads if those can outlast the writes. */
int service_part_count(const struct setup *setup);
/* Borrows all three, and tells the client, which may be NULL, of every change. */
struct service *service_new(const struct setup *setup, const struct fleet *fleet,
                            struct ideal_client *client, int64_t now_ns);
/* The fleet is as it was laid out. */
void service_reset(struct service *service, int64_t now_ns);
void service_copy(struct service *to, const struct service *from);
void service_free(struct service *service);

/* Something has changed on a host, or between the clients and all of them. */
void service_review(struct service *service, int host, int64_t now_ns);
void service_review_all(struct service *service, int64_t now_ns);
void service_move_slot(struct service *service, int from_shard, int to_shard, int64_t now_ns);

double service_unserved_share(const struct service *service);
/* The unserved share of the slots, summed over the time since the last call. */
double service_take_downtime_s(struct service *service, int64_t now_ns);
const int *service_slots_of_shard(const struct service *service);
