/* rounds.h: the studies that a search is made of, private to the tuner. Overrides are arrays that
 * own their strings; a round that fails returns NULL. */
#pragma once
#include "models/redis/study/setup.h"
#include "models/redis/tune/tuner.h"

enum { LIMIT_FALSE_FAILOVERS, LIMIT_LOST_WRITES, LIMIT_RECOVERY };

struct tuner {
    const struct point *point;
    const struct redis_config *config;
    struct round_runner runner;
    struct tuning *tuning;
    GError **error;
    double batch_cost; /* As in a survey, at the shortest timeout. */
};

int tuner_nodes(const struct redis_config *config);
/* Up to a number that a person would type: within 2%. */
double timeout_rounded_up_ms(double timeout_ms);
struct probe round_probe(const struct tuner *tuner, const struct result_point *point, bool precise);
/* Takes over `overrides`, and adds a probe for each timeout. */
const struct results *round_run(const struct tuner *tuner, GPtrArray *overrides,
                                const GArray *timeouts_ms, bool precise, GArray *probes);
/* The same at one timeout, which joins the curve. */
const struct results *round_run_one(const struct tuner *tuner, GPtrArray *overrides,
                                    double timeout_ms, bool precise, GArray *probes);
/* The metrics that are held to the precision: those that decide the answer. */
char *round_metrics(const struct tuner *tuner, bool mistakes);
/* Whether batches are so slow that rounds must be few and short. */
bool tuner_is_costly(const struct tuner *tuner);
GPtrArray *round_rough_overrides(const struct tuner *tuner);
/* Both ends, and steps of about GRID_RATIO between them. */
GArray *timeout_grid(double low_ms, double high_ms);
/* A timeout that is already on the curve is replaced. */
void round_extend_curve(struct tuning *tuning, const struct results *round);
