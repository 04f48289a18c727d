#include "sim/render/export.h"

#include <csv.h>
#include <math.h>

static json_t *number_json(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

static json_t *text_json(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

static json_t *fact_json(const struct fact *fact)
{
    if (fact->text)
        return text_json(fact->text);
    bool whole = fabs(fact->number) < 0x1p53 && fact->number == floor(fact->number);
    return whole ? json_integer((json_int_t)fact->number) : number_json(fact->number);
}

static json_t *estimate_json(const struct result_point *point, const struct result_row *row)
{
    const struct estimate *estimate = &row->estimate;
    json_t *object = json_pack(
        "{sO ss so so so sI}", "point", point->coordinates, "metric", row->metric, "value",
        number_json(estimate->value), "ci_low", number_json(estimate->ci_low), "ci_high",
        number_json(estimate->ci_high), "samples", (json_int_t)estimate->samples);
    for (int i = 0; estimate->has_percentiles && i < PERCENTILE_COUNT; i++) {
        const char *name = percentile_kinds[i].name;
        const struct percentile *percentile = &estimate->percentiles[i];
        json_object_update_new(object,
                               json_pack("{so s+o s+o}", name, number_json(percentile->value), name,
                                         "_ci_low", number_json(percentile->ci_low), name,
                                         "_ci_high", number_json(percentile->ci_high)));
    }
    if (point->partial)
        json_object_set_new(object, "partial", json_true());
    return object;
}

static json_t *estimates_json(const struct results *results)
{
    json_t *estimates = json_array();
    for (guint i = 0; i < results->points->len; i++) {
        const struct result_point *point = results_point(results, i);
        for (guint row = 0; row < point->rows->len; row++)
            json_array_append_new(
                estimates,
                estimate_json(point, &g_array_index(point->rows, struct result_row, row)));
    }
    return estimates;
}

/* Takes over `record`, and gives it an estimate under `name`, with its interval. */
static void append_estimate(json_t *records, json_t *record, const char *name,
                            const struct estimate *estimate)
{
    json_object_update_new(record, json_pack("{so so so}", name, number_json(estimate->value),
                                             "ci_low", number_json(estimate->ci_low), "ci_high",
                                             number_json(estimate->ci_high)));
    json_array_append_new(records, record);
}

static json_t *causes_json(const struct results *results)
{
    json_t *records = json_array();
    for (guint i = 0; i < results->points->len; i++) {
        const struct result_point *point = results_point(results, i);
        for (guint j = 0; j < point->causes->len; j++) {
            const struct result_cause *cause =
                &g_array_index(point->causes, struct result_cause, j);
            append_estimate(records,
                            json_pack("{sO ss so}", "point", point->coordinates, "metric",
                                      cause->metric, "cause", text_json(cause->cause)),
                            "value", &cause->estimate);
        }
    }
    return records;
}

static json_t *differences_json(const struct results *results)
{
    json_t *records = json_array();
    for (guint i = 1; i < results->points->len; i++) {
        const struct result_point *point = results_point(results, i);
        for (guint j = 0; j < point->rows->len; j++) {
            const char *metric = g_array_index(point->rows, struct result_row, j).metric;
            struct estimate difference =
                result_difference(results_point(results, 0), point, metric);
            if (!isnan(difference.value))
                append_estimate(records,
                                json_pack("{sO ss}", "point", point->coordinates, "metric", metric),
                                "value", &difference);
        }
    }
    return records;
}

static json_t *outages_json(const struct results *results)
{
    json_t *records = json_array();
    for (guint i = 0; i < results->points->len; i++) {
        const struct result_point *point = results_point(results, i);
        for (guint j = 0; j < point->outages->len; j++) {
            const struct result_outage *outage =
                &g_array_index(point->outages, struct result_outage, j);
            append_estimate(
                records,
                json_pack("{sO sf}", "point", point->coordinates, "over_ms", outage->over_ms),
                "per_year", &outage->per_year);
        }
    }
    return records;
}

static void append_document(GString *out, json_t *document)
{
    g_autofree char *text = json_dumps(document, JSON_INDENT(2));
    g_string_append_printf(out, "%s\n", text);
    json_decref(document);
}

void export_estimates_json_with(GString *out, const struct results *results, json_t *members)
{
    json_t *document =
        json_pack("{so so so so sb}", "estimates", estimates_json(results), "causes",
                  causes_json(results), "differences", differences_json(results), "outages",
                  outages_json(results), "partial", results_partial(results));
    json_object_update_new(document, members);
    append_document(out, document);
}

void export_estimates_json(GString *out, const struct results *results)
{
    export_estimates_json_with(out, results, json_object());
}

static json_t *description_json(const struct result_point *point)
{
    json_t *facts = json_object();
    json_t *findings = json_array();
    for (guint i = 0; i < point->facts->len; i++) {
        const struct fact *fact = &g_array_index(point->facts, struct fact, i);
        json_object_set_new(facts, fact->name, fact_json(fact));
    }
    for (guint i = 0; i < point->findings->len; i++)
        json_array_append_new(findings, text_json(point->findings->pdata[i]));
    return json_pack("{sO so so}", "point", point->coordinates, "facts", facts, "findings",
                     findings);
}

void export_description_json(GString *out, const struct results *results)
{
    json_t *facts = json_object();
    json_t *findings = json_array();
    json_t *points = json_array();
    const GArray *first_facts = results_point(results, 0)->facts;
    for (guint i = 0; i < first_facts->len; i++) {
        const struct fact *fact = &g_array_index(first_facts, struct fact, i);
        if (results_share_fact(results, fact))
            json_object_set_new(facts, fact->name, fact_json(fact));
    }
    g_autoptr(GPtrArray) distinct = results_findings(results);
    for (guint i = 0; i < distinct->len; i++)
        json_array_append_new(findings, text_json(distinct->pdata[i]));
    for (guint i = 0; i < results->points->len; i++)
        json_array_append_new(points, description_json(results_point(results, i)));
    append_document(
        out, json_pack("{so so so}", "facts", facts, "findings", findings, "points", points));
}

static void append_csv_text(GString *out, const char *text)
{
    bool formula = *text && strchr("=+-@\t\r", *text);
    g_autofree char *field = g_strconcat(formula ? "'" : "", text, NULL);
    if (!strpbrk(field, ",;\"\r\n")) {
        g_string_append(out, field);
        return;
    }
    size_t start = out->len;
    size_t quoted_bytes = csv_write(NULL, 0, field, strlen(field));
    g_string_set_size(out, start + quoted_bytes);
    csv_write(out->str + start, quoted_bytes, field, strlen(field));
}

static void append_csv_value(GString *out, const json_t *value)
{
    if (json_is_number(value)) {
        g_string_append_printf(out, "%.15g", json_number_value(value));
    } else if (json_is_string(value)) {
        append_csv_text(out, json_string_value(value));
    } else if (value && !json_is_null(value)) {
        g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
        append_csv_text(out, text);
    }
}

/* Takes over `records`: objects that each have a "point" and some of the columns. */
static void append_csv(GString *out, const struct results *results, json_t *records,
                       const char *const *columns)
{
    const char *path;
    json_t *value;
    json_object_foreach (results_point(results, 0)->coordinates, path, value) {
        append_csv_text(out, path);
        g_string_append_c(out, ',');
    }
    for (const char *const *column = columns; *column; column++)
        g_string_append_printf(out, "%s%c", *column, column[1] ? ',' : '\n');
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        json_object_foreach (json_object_get(record, "point"), path, value) {
            append_csv_value(out, value);
            g_string_append_c(out, ',');
        }
        for (const char *const *column = columns; *column; column++) {
            append_csv_value(out, json_object_get(record, *column));
            g_string_append_c(out, column[1] ? ',' : '\n');
        }
    }
    json_decref(records);
}

void export_estimates_csv(GString *out, const struct results *results)
{
    static const char *const columns[] = {"metric",     "value",       "ci_low",     "ci_high",
                                          "samples",    "p10",         "p50",        "p90",
                                          "p99",        "partial",     "p10_ci_low", "p10_ci_high",
                                          "p50_ci_low", "p50_ci_high", "p90_ci_low", "p90_ci_high",
                                          "p99_ci_low", "p99_ci_high", NULL};
    append_csv(out, results, estimates_json(results), columns);
}

void export_causes_csv(GString *out, const struct results *results)
{
    append_csv(out, results, causes_json(results),
               (const char *const[]){"metric", "cause", "value", "ci_low", "ci_high", NULL});
}

void export_differences_csv(GString *out, const struct results *results)
{
    append_csv(out, results, differences_json(results),
               (const char *const[]){"metric", "value", "ci_low", "ci_high", NULL});
}

void export_outages_csv(GString *out, const struct results *results)
{
    append_csv(out, results, outages_json(results),
               (const char *const[]){"over_ms", "per_year", "ci_low", "ci_high", NULL});
}

static void add_record(json_t *records, const struct result_point *point, const char *name,
                       json_t *value)
{
    json_array_append_new(records, json_pack("{sO ss so}", "point", point->coordinates, "name",
                                             name, "value", value));
}

void export_description_csv(GString *out, const struct results *results)
{
    json_t *records = json_array();
    for (guint i = 0; i < results->points->len; i++) {
        const struct result_point *point = results_point(results, i);
        for (guint j = 0; j < point->facts->len; j++) {
            const struct fact *fact = &g_array_index(point->facts, struct fact, j);
            add_record(records, point, fact->name, fact_json(fact));
        }
        for (guint j = 0; j < point->findings->len; j++)
            add_record(records, point, "finding", text_json(point->findings->pdata[j]));
    }
    append_csv(out, results, records, (const char *const[]){"name", "value", NULL});
}
