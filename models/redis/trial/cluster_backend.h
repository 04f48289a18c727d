/* cluster_backend.h: a cluster as its clients see it. */
#pragma once
#include "models/redis/clients/backend.h"

struct cluster;

/* Borrows the cluster, which has its slots. */
struct backend cluster_backend(struct cluster *cluster);
