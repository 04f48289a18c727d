/* rendezvous.h: pymemcache's highest-score placement. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

struct rendezvous;

/* NULL if memory runs out. Release it with free(). */
struct rendezvous *rendezvous_new(const char *const *servers, size_t count);

/* The best server for the key among those not ejected, of which there must be one. `ejected` may
 * be NULL. */
size_t rendezvous_winner(const struct rendezvous *rendezvous, const char *key, size_t length,
                         const bool *ejected);
