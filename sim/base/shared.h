/* shared.h: large read-only things, made once for all the points of a study that want the same.
 * Not for threads. */
#pragma once
#include <glib.h>

/* What is held under an identity that names all it depends on, with one more user; or NULL. */
void *shared_find(const char *identity);
/* Holds a thing that was not found, for its first user, and returns it. */
void *shared_add(const char *identity, void *thing, GDestroyNotify free_thing);
/* The last user's release frees it. Accepts NULL. */
void shared_release(const void *thing);
