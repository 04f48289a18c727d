/* The failures of `memcached.error-rate`, and the ways in which they are oversampled. */
#include "models/memcached/cache/state.h"
#include "sim/stats/oversample.h"

/* A request fails as it uses up an exponential allowance, so that only a failure costs a draw. */
static bool draw_plainly(struct cache *cache, struct exchange *exchange,
                         const struct node_load *load)
{
    if (exchange->error_allowance > 0) {
        exchange->error_allowance -= load->error_hazard;
        return exchange->error_allowance <= 0;
    }
    cache->error_allowance -= load->error_hazard;
    if (cache->error_allowance > 0)
        return false;
    cache->error_allowance = random_exponential(cache->random);
    return true;
}

void cache_spread_errors(struct cache *cache)
{
    cache->key_weights = g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

double errors_key_weight(const struct cache *cache, const struct exchange *exchange)
{
    const double *weight = g_hash_table_lookup(cache->key_weights, GUINT_TO_POINTER(exchange->key));
    return weight ? *weight : 1;
}

void errors_forget_key(struct cache *cache, const struct exchange *write)
{
    if (successes(write) == cache->all_mirrors &&
        write->item.version == versions_of(cache, write)->origin)
        g_hash_table_remove(cache->key_weights, GUINT_TO_POINTER(write->key));
}

static bool draw_spread(struct cache *cache, const struct exchange *write, double chance)
{
    double weight = errors_key_weight(cache, write);
    bool error = oversample_chance(cache->random, chance, 0.5, &weight);
    g_hash_table_insert(cache->key_weights, GUINT_TO_POINTER(write->key),
                        g_memdup2(&weight, sizeof weight));
    return error;
}

static bool draw_actual(struct cache *cache, struct exchange *exchange,
                        const struct node_load *load)
{
    if (exchange->error_boost > 0)
        return oversample_chance(cache->random, load->error_chance, exchange->error_boost,
                                 &exchange->errors_weight);
    if (exchange->mirrors.errors && exchange->errand == ERRAND_WRITE && cache->key_weights)
        return draw_spread(cache, exchange, load->error_chance);
    return draw_plainly(cache, exchange, load);
}

static bool draw_again(struct cache *cache, struct exchange *exchange, uint32_t mirror,
                       double chance)
{
    /* A stale copy is exposed when all mirrors with a fresh one fail. */
    bool fresh = !contents_copy(&cache->contents, exchange->legs[mirror].index)->cause;
    double boost = cache->mirrors > 2 && fresh ? 1 - 0.5 / cache->mirrors : 0.5;
    return oversample_chance(cache->random, chance, boost, &exchange->errors_weight);
}

void errors_draw(struct cache *cache, struct exchange *exchange, uint32_t mirror,
                 const struct node_load *load)
{
    bool error = draw_actual(cache, exchange, load);
    if (error)
        exchange->mirrors.errors |= 1U << mirror;
    if (exchange->scoring >= SCORING_ERRORS_REDRAWN && exchange->error_boost == 0)
        error = draw_again(cache, exchange, mirror, load->error_chance);
    exchange->mirrors.redrawn_errors |= (uint32_t)error << mirror;
}
