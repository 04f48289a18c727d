/* The advice that release 0.2.0 stored, so that its databases can still be reported and drawn. */
#include <math.h>

#include "models/redis/advice/advisor.h"
#include "sim/render/text_table.h"

static double number(const json_t *earlier, const char *member)
{
    return json_number_value(json_object_get(earlier, member));
}

static int compare_designs(const void *one, const void *other)
{
    double first =
        number(json_object_get(*(json_t *const *)one, "point"), cluster_variant.timeout_path);
    double second =
        number(json_object_get(*(json_t *const *)other, "point"), cluster_variant.timeout_path);
    return (first > second) - (first < second);
}

/* Of a timeout that was simulated twice, the chosen round counts, or else the later. */
static json_t *curve_of(const json_t *earlier, const GPtrArray *rounds, const char *role)
{
    g_autoptr(GPtrArray) designs = g_ptr_array_new();
    json_auto_t *seen = json_object();
    for (guint i = 0; i < rounds->len; i++) {
        const struct results *round = rounds->pdata[i ? rounds->len - i : 0];
        for (guint j = 0; j < round->points->len; j++) {
            const struct result_point *point = results_point(round, j);
            double timeout_ms = result_coordinate(point, cluster_variant.timeout_path);
            g_autofree char *key = g_strdup_printf("%g", timeout_ms);
            if (json_object_get(seen, key))
                continue;
            json_object_set_new(seen, key, json_true());
            g_ptr_array_add(designs, json_pack("{sO s[Ii] ss*}", "point", point->coordinates,
                                               "estimate", (json_int_t)round->study, (int)j, "role",
                                               !i                                          ? role
                                               : timeout_ms == number(earlier, "today_ms") ? "Today"
                                                                                           : NULL));
        }
    }
    g_ptr_array_sort(designs, compare_designs);
    json_t *curve = json_array();
    for (guint i = 0; i < designs->len; i++)
        json_array_append_new(curve, designs->pdata[i]);
    return curve;
}

json_t *redis_upgrade_advice(const json_t *earlier, const GPtrArray *rounds)
{
    bool lacks_data = json_is_true(json_object_get(earlier, "lacks_data"));
    bool advises = json_is_true(json_object_get(earlier, "feasible")) && !lacks_data;
    double timeout_ms = number(earlier, "timeout_ms");
    json_t *verdict = advises ? json_sprintf("Set cluster-node-timeout to %g s; it was %g s.",
                                             timeout_ms / 1000, number(earlier, "today_ms") / 1000)
                              : json_sprintf("No recommendation: %s.",
                                             lacks_data ? "too few stalls were measured"
                                                        : "no timeout meets the limits");
    g_autoptr(GString) notes = g_string_new(NULL);
    text_paragraph(
        notes, "Caveat:    ",
        "Release 0.2.0 gave this advice, whose intervals leave out the doubt in measured stalls. "
        "Run `tune` again to include it.");
    size_t index;
    json_t *caveat;
    json_array_foreach (json_object_get(earlier, "caveats"), index, caveat)
        if (json_is_string(caveat))
            text_paragraph(notes, "Caveat:    ", "%s", json_string_value(caveat));
    json_t *metrics =
        json_pack("[{ss sO*} {ss} {ss} {ss sO*}]", "metric", "false_failovers_per_year", "limit",
                  json_object_get(earlier, "max_false_failovers"), "metric", "downtime_s_per_year",
                  "metric", "client_outage_s_per_year", "metric", "lost_writes_per_year", "limit",
                  json_object_get(earlier, "max_lost_writes"));
    return json_pack(
        "{s[o] so* ss so s{ss} so sb}", "answer", verdict, "action",
        advises ? json_sprintf("CONFIG SET cluster-node-timeout %.0f", timeout_ms) : NULL, "notes",
        notes->str, "designs", curve_of(earlier, rounds, advises ? "Advised" : "Nearest"), "units",
        cluster_variant.timeout_path, "ms", "metrics", metrics, "is_curve", true);
}
