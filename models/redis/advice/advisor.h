/* advisor.h: what Redis Cluster adds to `tune`. */
#pragma once
#include "models/redis/study/setup.h"
#include "sim/tune/advice.h"
#include "sim/tune/advisor.h"

#define TIMEOUT_PATH "redis.cluster-node-timeout"

extern const struct param redis_tune_params[];
extern const struct advisor redis_advisor;

/* Its members. */
bool redis_pose(struct question *question, GError **error);
bool redis_check_question(const struct question *question, bool exact, GError **error);
bool redis_review(struct advice *advice);
json_t *redis_upgrade_advice(const json_t *earlier, const GPtrArray *rounds);
