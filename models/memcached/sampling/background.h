/* background.h: the operations on the keys that a sample leaves out, where all that keys share is
 * what clients believe of the servers. One that succeeds on servers believed well changes no
 * belief. So those within the faults' reach are run while a client is *alert*, and otherwise just
 * those that may draw an error. Only their failures are scored. */
#pragma once
#include "models/memcached/observer/observer.h"
#include "models/memcached/sampling/reach.h"

struct background;

/* Whether it can stand for the keys that are left out. */
bool background_applies(const struct deployment *deployment);
/* About what share of their operations it runs while no fault is in force. */
double background_share(const struct deployment *deployment);

/* Keeps its arguments. */
struct background *background_new(const struct reach *reach, struct observer *observer,
                                  struct random *random);
void background_free(struct background *background); /* Accepts NULL. */
/* Once the observer has been reset, or cloned from that of `parent`. */
void background_start(struct background *background, const struct background *parent);
/* After faults have begun or ended, or the reach has changed, and before time moves on. */
void background_review(struct background *background);
/* Has it run these of the sample's keys too, as it does the others, until it is given an empty
 * list. */
void background_take_over(struct background *background, struct key_list keys);
/* While nodes are out for all clients alike, and their keys go nowhere else, it does not matter
 * which client sends. If `few`, and that is so, the first few stand for all. Returns how many, or
 * 0. */
uint16_t background_choose_clients(struct background *background, bool few);
/* Must be told of each operation that a listener's `failure` is. */
void background_hear(struct background *background, const struct operation *operation);
/* When its next operation is due; TIME_NEVER for NULL. */
int64_t background_due_ns(const struct background *background);
/* Issues that operation, once all before it has run. Its failure would count `weight` times. */
void background_issue(struct background *background, double weight);
