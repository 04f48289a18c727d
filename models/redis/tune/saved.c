#include "models/redis/tune/saved.h"

#include <math.h>

#include "models/redis/tune/rounds.h"

/* The members of the stored object, in step with struct tuning. An absent number is infinite. */
static const struct field {
    const char *name;
    size_t offset;
    bool is_flag;
} FIELDS[] = {
    {"low_ms", offsetof(struct tuning, goals.low_ms), false},
    {"high_ms", offsetof(struct tuning, goals.high_ms), false},
    {"max_false_failovers", offsetof(struct tuning, goals.false_failovers_per_year), false},
    {"max_lost_writes", offsetof(struct tuning, goals.lost_writes_per_year), false},
    {"max_recovery_ms", offsetof(struct tuning, goals.recovery_ms), false},
    {"default_limits", offsetof(struct tuning, goals.by_default), true},
    {"today_ms", offsetof(struct tuning, today_ms), false},
    {"feasible", offsetof(struct tuning, choice.feasible), true},
    {"timeout_ms", offsetof(struct tuning, choice.setting), false},
    {"as_good_up_to_ms", offsetof(struct tuning, choice.as_good_up_to), false},
    {"as_good_cost_high", offsetof(struct tuning, choice.as_good_cost_high), false},
    {"lacks_data", offsetof(struct tuning, lacks_data), true},
    {"has_stalls", offsetof(struct tuning, has_stalls), true},
    {"longer_feasible", offsetof(struct tuning, worse[WORSE_LONGER].feasible), true},
    {"longer_ms", offsetof(struct tuning, worse[WORSE_LONGER].setting), false},
    {"more_frequent_feasible", offsetof(struct tuning, worse[WORSE_MORE_FREQUENT].feasible), true},
    {"more_frequent_ms", offsetof(struct tuning, worse[WORSE_MORE_FREQUENT].setting), false},
};

static bool is_on_curve(const struct tuning *tuning, const struct results *round)
{
    for (guint i = 0; i < round->points->len; i++) {
        const struct result_point *point = results_point(round, i);
        const struct result_point *kept = tuning_point(tuning, tuning_timeout_ms(point));
        if (kept && kept->rows == point->rows)
            return true;
    }
    return false;
}

bool tuning_save(struct store *store, const struct tuning *tuning, const char *scenario,
                 GError **error)
{
    json_auto_t *rounds = json_array();
    json_t *curve = json_array(), *caveats = json_array();
    json_auto_t *advice = json_pack("{so so sb}", "curve", curve, "caveats", caveats, "workload",
                                    tuning_has_workload(tuning));
    for (guint i = 0; i < tuning->rounds->len; i++) {
        const struct results *round = tuning->rounds->pdata[i];
        json_array_append_new(rounds, json_integer(round->study));
        if (round == tuning->chosen || is_on_curve(tuning, round))
            json_array_append_new(curve, json_integer(round->study));
    }
    for (guint i = 0; i < tuning->caveats->len; i++)
        json_array_append_new(caveats, json_string(tuning->caveats->pdata[i]));
    for (const struct field *field = FIELDS; field < FIELDS + G_N_ELEMENTS(FIELDS); field++)
        json_object_set_new(advice, field->name,
                            field->is_flag
                                ? json_boolean(G_STRUCT_MEMBER(bool, tuning, field->offset))
                                : json_real(G_STRUCT_MEMBER(double, tuning, field->offset)));
    return catalogue_add_tuning(store, tuning->chosen->study, rounds, scenario, advice, error);
}

static bool restore_curve(struct tuning *tuning, struct store *store,
                          const struct catalogue_entry *entry, GError **error)
{
    size_t index;
    json_t *study;
    json_array_foreach (json_object_get(entry->advice, "curve"), index, study) {
        struct results *round = store_read_results(store, json_integer_value(study), error);
        if (!round)
            return false;
        g_ptr_array_add(tuning->rounds, round);
        round_extend_curve(tuning, round);
        if (round->study == entry->study)
            tuning->chosen = round;
    }
    return tuning->chosen ||
           fail_with(error, ERROR_INPUT,
                     "the advice of study %" G_GINT64_FORMAT " is damaged; run `tune` again",
                     entry->study);
}

struct tuning *tuning_restore(struct store *store, const struct catalogue_entry *entry,
                              GError **error)
{
    struct tuning *tuning = tuning_new(json_is_true(json_object_get(entry->advice, "workload")));
    for (const struct field *field = FIELDS; field < FIELDS + G_N_ELEMENTS(FIELDS); field++) {
        const json_t *value = json_object_get(entry->advice, field->name);
        if (field->is_flag)
            G_STRUCT_MEMBER(bool, tuning, field->offset) = json_is_true(value);
        else
            G_STRUCT_MEMBER(double, tuning, field->offset) =
                value ? json_number_value(value) : INFINITY;
    }
    size_t index;
    json_t *caveat;
    json_array_foreach (json_object_get(entry->advice, "caveats"), index, caveat)
        g_ptr_array_add(tuning->caveats, g_strdup(json_string_value(caveat)));
    if (!restore_curve(tuning, store, entry, error))
        g_clear_pointer(&tuning, tuning_free);
    return tuning;
}
