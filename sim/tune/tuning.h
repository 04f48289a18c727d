/* tuning.h: a finished `tune`, as the database holds it: all that its page and figures are made
 * from.
 *
 * The advice is one JSON object:
 *
 *     answer    Sentences, the verdict first.
 *     action    The lines to apply, or null.
 *     notes     Lines such as "Limits:    ...", as the terminal shows them.
 *     designs   Those that are shown: {point, estimate, bounds, role, verdict}. `estimate` is a
 * study and the index of a point in it. `bounds` lists more such, for other plausible fits. units
 * Of the paths in `point`. metrics   Those that are drawn: {metric, p99, limit}. The first is the
 * objective. is_curve  Whether the designs differ in one number alone. by_cost   Whether they are a
 * frontier of cost. shaded    Optional: {from, label}, the part of a curve that rests on
 * extrapolation. expected  Optional: the metrics of the scenario's own `expect`. A round may have
 * had more. output    The members that `tune` adds to its JSON output.
 */
#pragma once
#include "sim/store/catalogue.h"

#define TUNING_FORMAT 2

struct tuning {
    json_t *advice;
    struct results designs;       /* A point for each. It borrows from the rounds. */
    const struct results *chosen; /* The round that has the advised or nearest design alone. */
    GPtrArray *rounds;            /* struct results * */
};

/* `chosen` is the number of that study. `model` may be NULL. NULL on failure. */
struct tuning *tuning_open(struct store *store, int64_t chosen, json_t *advice,
                           const struct model *model, GError **error);
void tuning_free(struct tuning *tuning); /* Accepts NULL. */

static inline const char *tuning_text(const struct tuning *tuning, const char *member)
{
    return json_string_value(json_object_get(tuning->advice, member));
}

/* Appends the sentences of the answer, as strings to free. */
void tuning_answer(const struct tuning *tuning, GPtrArray *sentences);
/* `struct figure *`s: each metric against the setting or the cost, or else by design. */
GPtrArray *tuning_figures(const struct tuning *tuning, const struct model *model);

/* Stretches a point's intervals to cover those of the same design under another fit. */
void point_widen(struct result_point *point, const struct result_point *other);
