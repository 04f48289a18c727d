/* background.h: the operations on the keys that a sample leaves out, where all that keys share is
 * what clients believe of the servers. One that succeeds on servers believed well changes no
 * belief. So they are all run only while a client is *alert*, and otherwise just those that may
 * draw an error. They are never scored. */
#pragma once
#include "models/memcached/observer/observer.h"

struct background;

/* Whether it can stand for the keys that are left out. */
bool background_applies(const struct deployment *deployment);
/* About what share of their operations it runs. */
double background_share(const struct deployment *deployment);

/* For an observer that has been reset, and is given only the keys of `sample`. Keeps `random`. */
struct background *background_new(const struct deployment *deployment, struct observer *observer,
                                  const struct popularity *sample, struct random *random);
void background_free(struct background *background); /* Accepts NULL. */
/* Runs its operations, and all else that is pending, up to a time. */
void background_advance(struct background *background, int64_t until_ns,
                        const atomic_bool *abandon);
/* When its next operation is due; TIME_NEVER for NULL. */
int64_t background_due_ns(const struct background *background);
