/* imported.h: what the user's own files add to a study. */
#pragma once
#include "models/redis/study/setup.h"

/* Refuses settings that contradict the files. */
bool imported_check(const struct redis_section *section, const struct point *point, GError **error);
/* Puts the layout's hosts in their listed zones, and says what in the files is not simulated. */
bool imported_apply(struct setup *setup, const struct point *point,
                    struct point_description *description, GError **error);
