/* description.h: what can be said of a deployment without simulating it. */
#pragma once
#include "models/memcached/deployment.h"

/* Adds facts and findings. The deployment's keys must be placed. */
void describe_deployment(const struct deployment *deployment, const struct point *point,
                         struct point_description *description);
