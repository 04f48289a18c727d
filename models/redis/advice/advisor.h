/* advisor.h: what the Redis models add to `tune`. */
#pragma once
#include "models/redis/study/variant.h"
#include "sim/tune/advice.h"
#include "sim/tune/advisor.h"

extern const struct param redis_tune_params[];
extern const struct advisor redis_advisor, sentinel_advisor;

/* The setting that is advised by default. */
static inline const char *timeout_path(const struct question *question)
{
    return point_variant(question->point)->timeout_path;
}

/* Its members. */
bool redis_pose(struct question *question, GError **error);
bool redis_check_question(const struct question *question, bool exact, GError **error);
bool redis_review(struct advice *advice);
json_t *redis_upgrade_advice(const json_t *earlier, const GPtrArray *rounds);
