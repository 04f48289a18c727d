/* ideal_client.h: unavailability and outages without a workload. The ideal client sends requests
 * evenly over time and keys. It always knows where to send them, and tries again without pause, so
 * a request is bad only if its part of the keys stays unserved for the whole of `slo.latency`.
 * It scores requests in seconds of its traffic. */
#pragma once
#include "sim/harm/score.h"

struct ideal_client;

/* A part of the keys that is served or not as a whole, such as a shard. */
struct part_state {
    double share; /* Of the requests. */
    bool served;
    double bad_share; /* Of its own requests, while it is served. */
};

/* All parts are served at first. Borrows the score. `metric` is the model's unavailability. */
struct ideal_client *ideal_client_new(int parts, int64_t latency_ns, struct score *score,
                                      int metric, int64_t now_ns);
void ideal_client_free(struct ideal_client *client); /* Accepts NULL. */
void ideal_client_copy(struct ideal_client *to, const struct ideal_client *from);

/* A part is in this state from now on. */
void ideal_client_see(struct ideal_client *client, int part, struct part_state state,
                      int64_t now_ns);
bool ideal_client_is_harmed(const struct ideal_client *client);
/* Scores the time since the last call. The network alone made late_s of it bad. */
void ideal_client_collect(struct ideal_client *client, double late_s, int64_t now_ns);
/* The run is over, and so is any outage. */
void ideal_client_finish(struct ideal_client *client, int64_t now_ns);
