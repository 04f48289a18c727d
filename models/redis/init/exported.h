/* exported.h: the evidence in redis_exporter's series. */
#pragma once
#include "models/redis/init/evidence.h"
#include "sim/prometheus/exporter.h"

extern const struct exporter redis_exporter;

bool evidence_from_metrics(struct evidence *evidence, const struct metrics *metrics,
                           struct page *page);
