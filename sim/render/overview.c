#include "sim/render/overview.h"

#include <math.h>

#include "sim/render/words.h"

#define MISS_SHARE "slo_miss_share"
enum { MOST_CAUSES_ON_SCREEN = 6, MOST_CAUSES_OF_A_SWEEP = 3 };

static const struct notation MINUTES = {.scale = MINUTES_PER_YEAR}, PERCENT = {100, .unit = "%"};

const struct metric overview_metric = {UNAVAILABILITY, METRIC_SHARE, .label = UNAVAILABILITY,
                                       .unit = UNIT_OF_THE_YEAR};

static bool is_slo_metric(const char *metric)
{
    return g_strv_contains(
        (const char *const[]){UNAVAILABILITY, "availability", MISS_SHARE, "outages_per_year", NULL},
        metric);
}

bool overview_applies(const struct results *results)
{
    bool asked = false;
    for (guint i = 0; i < results->points->len; i++) {
        const struct result_point *point = results_point(results, i);
        if (point->replications || !result_row(point, UNAVAILABILITY))
            return false;
        for (guint j = 0; !point->not_run && j < point->rows->len; j++) {
            const struct result_row *row = &g_array_index(point->rows, struct result_row, j);
            asked |= row->chosen && is_slo_metric(row->metric);
        }
    }
    return asked;
}

bool overview_tells(const struct results *results, const char *metric)
{
    return is_slo_metric(metric) && overview_applies(results);
}

static const struct result_cause *cause_at(const struct result_point *point, guint index)
{
    return &g_array_index(point->causes, struct result_cause, index);
}

const char *overview_harm(const struct results *results)
{
    if (overview_applies(results))
        return UNAVAILABILITY;
    for (guint i = 0; i < results->points->len; i++) {
        const struct result_point *point = results_point(results, i);
        for (guint j = 1; j < point->causes->len; j++) {
            const struct result_cause *cause = cause_at(point, j);
            const struct result_row *row = result_row(point, cause->metric);
            if (cause->metric == cause_at(point, j - 1)->metric && cause->estimate.value > 0 &&
                row && row->chosen)
                return cause->metric;
        }
    }
    return NULL;
}

/* Past twelve nines, the digits tell only of the far tail of an assumed distribution. */
static bool is_beyond_telling(const struct estimate *bad)
{
    return bad->value > 0 && bad->ci_high < 1e-12;
}

/* "4.24 (4.22 to 4.27)". */
static char *nines_text(const struct estimate *bad)
{
    if (is_beyond_telling(bad))
        return g_strdup("over 12");
    if (!(bad->value > 0))
        return bad->ci_high > 0
                   ? g_strdup_printf("over %.1f", floor(-10 * log10(bad->ci_high)) / 10)
                   : g_strdup("-");
    return words_estimate_in_range((struct notation){0},
                                   &(struct estimate){-log10(bad->value), -log10(bad->ci_high),
                                                      .ci_high = -log10(bad->ci_low)});
}

static char *target_text(const struct result_point *point)
{
    return g_strdup_printf("%.12g%%", 100 * point->slo.target);
}

char *overview_verdict(const struct result_point *point)
{
    const struct result_row *row = result_row(point, UNAVAILABILITY);
    const struct estimate *bad = &row->estimate;
    const struct estimate good = {1 - bad->value, 1 - bad->ci_high, .ci_high = 1 - bad->ci_low};
    g_autofree char *observed = words_observed(point, row);
    g_autofree char *share = words_estimate_in_range(PERCENT, &good);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Availability is %s",
                    isnan(bad->value)        ? "unknown"
                    : is_beyond_telling(bad) ? "over 99.9999999999%"
                                             : share);
    if (observed)
        g_string_append_printf(text, " (bad requests: %s)", observed);
    const double budget = 1 - point->slo.target;
    g_autofree char *target = target_text(point);
    if (point->slo.target && !isnan(bad->value))
        g_string_append_printf(text, ", which %s the target of %s",
                               bad->ci_high <= budget ? "meets"
                               : bad->ci_low > budget ? "misses"
                                                      : "may or may not meet",
                               target);
    return g_string_free(g_string_append_c(text, '.'), false);
}

char *overview_terms(const struct results *results)
{
    const struct result_point *first = results_point(results, 0);
    bool one_latency = true, one_target = first->slo.target > 0;
    for (guint i = 1; i < results->points->len; i++) {
        one_latency &= results_point(results, i)->slo.latency_ns == first->slo.latency_ns;
        one_target &= results_point(results, i)->slo.target == first->slo.target;
    }
    g_autofree char *latency = words_duration((double)first->slo.latency_ns / 1e6);
    g_autofree char *target = target_text(first);
    g_autofree char *budget = words_count((1 - first->slo.target) * MINUTES_PER_YEAR);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "A request is bad if it fails or takes over %s.",
                    one_latency ? latency : "slo.latency");
    if (one_target)
        g_string_append_printf(text, " %s allows %s bad minutes a year.", target, budget);
    return g_string_free(text, false);
}

struct text_table *overview_availability(const struct results *results)
{
    if (!overview_applies(results))
        return NULL;
    g_autoptr(grid_t) grid = grid_new(results, results_asked_path(results));
    g_autofree char *against = change_heading(results, grid);
    bool budgeted = false;
    for (guint i = 0; i < results->points->len; i++)
        budgeted |= results_point(results, i)->slo.target > 0;
    struct text_table *table =
        points_table(results, (const char *const[]){"nines", "bad minutes a year",
                                                    *against ? against : NULL, NULL});
    if (budgeted)
        text_table_cell(table, "error budget used");
    for (guint i = 0; i < results->points->len; i++) {
        const struct result_point *point = results_point(results, i);
        const struct result_row *row = result_row(point, UNAVAILABILITY);
        points_table_row(table, point, true);
        if (isnan(row->estimate.value)) {
            text_table_take(table, words_observed(point, row));
            continue;
        }
        text_table_take(table, nines_text(&row->estimate));
        text_table_take(table, words_estimate_in_range(MINUTES, &row->estimate));
        if (*against)
            text_table_take(table, change_text(results, grid, i, UNAVAILABILITY, MINUTES));
        if (point->slo.target)
            text_table_take(
                table,
                words_estimate_in_range(
                    (struct notation){100 / (1 - point->slo.target), .unit = "%"}, &row->estimate));
    }
    return table;
}

static void add_share(struct text_table *table, double share)
{
    if (share >= LEAST_LEADING_SHARE)
        text_table_cell(table, "%.0f%%", 100 * share);
    else
        text_table_cell(table, "%s", share > 0 ? "< 1%" : "");
}

static void add_causes(struct text_table *table, const struct result_point *point,
                       const char *metric, struct notation notation, bool brief, guint most)
{
    guint count = 0, folded = 0, all = 0;
    double rest = 0;
    for (guint i = 0; i < point->causes->len; i++)
        all += g_str_equal(cause_at(point, i)->metric, metric);
    for (guint i = 0; i < point->causes->len; i++) {
        const struct result_cause *cause = cause_at(point, i);
        const struct estimate *part = &cause->estimate;
        if (!g_str_equal(cause->metric, metric) || isnan(part->value))
            continue;
        const double share = part->value / result_estimate(point, metric)->value;
        const bool leads = count++ == 0 || (count <= most && share >= LEAST_LEADING_SHARE);
        /* To fold one cause alone would save no line. */
        if (brief && !leads && (folded > 0 || count < all)) {
            folded++;
            rest += share;
            continue;
        }
        points_table_row(table, point, count == 1);
        text_table_cell(table, "%s", cause->cause);
        add_share(table, share);
        text_table_take(table, words_estimate(notation, part));
        text_table_take(table, part->value > 0     ? words_range(notation, part)
                               : part->ci_high > 0 ? g_strdup("none seen")
                                                   : g_strdup(WORDS_RULED_OUT));
    }
    if (folded == 0)
        return;
    points_table_row(table, point, false);
    text_table_cell(table, "(%u more)", folded);
    add_share(table, rest);
}

/* The table, unless it has only its headings. */
static struct text_table *unless_empty(struct text_table *table)
{
    if (table->rows->len == 1)
        g_clear_pointer(&table, text_table_free);
    return table;
}

struct text_table *overview_causes(const struct results *results, const struct model *model,
                                   bool brief)
{
    const char *harm = overview_harm(results);
    if (!harm)
        return NULL;
    const struct metric metric = metric_named(model, harm);
    const bool yearly = overview_applies(results);
    struct text_table *table = points_table(
        results, (const char *const[]){"cause", "share", yearly ? "bad minutes a year" : harm,
                                       "95% interval", NULL});
    const guint most = results->points->len > 1 ? MOST_CAUSES_OF_A_SWEEP : MOST_CAUSES_ON_SCREEN;
    for (guint i = 0; i < results->points->len; i++)
        add_causes(table, results_point(results, i), harm, yearly ? MINUTES : notation_of(&metric),
                   brief, most);
    return unless_empty(table);
}

const struct estimate *outages_over(const struct result_point *point, double length_ms)
{
    for (guint i = 0; i < point->outages->len; i++) {
        const struct result_outage *outage =
            &g_array_index(point->outages, struct result_outage, i);
        /* A bound on shorter ones holds of longer ones too. */
        if (outage->over_ms == length_ms ||
            (outage->over_ms < length_ms && outage->per_year.value == 0))
            return &outage->per_year;
    }
    return NULL;
}

/* Returns whether any was seen, so that longer ones are worth a row. */
static bool add_outages(struct text_table *table, const struct result_point *point,
                        double length_ms, bool first)
{
    const struct estimate *rate = outages_over(point, length_ms);
    g_autofree char *length = words_duration(length_ms);
    points_table_row(table, point, first);
    text_table_cell(table, length_ms > 0 ? "outage over %s" : "outage of any length", length);
    text_table_take(table, words_how_often(rate));
    text_table_take(table, words_how_often_range(rate));
    return rate->value > 0;
}

static void add_missed_windows(struct text_table *table, const struct result_point *point,
                               bool first)
{
    const struct result_row *row = result_row(point, MISS_SHARE);
    if (!row || isnan(row->estimate.value))
        return;
    g_autofree char *window = words_duration((double)point->slo.window_ns / 1e6);
    g_autofree char *target = target_text(point);
    g_autofree char *share = words_estimate(PERCENT, &row->estimate);
    points_table_row(table, point, first);
    text_table_cell(table, "%s that miss %s", window, target);
    text_table_cell(table, "%s of windows", share);
    char *observed = words_observed(point, row);
    text_table_take(table, observed ? observed : words_range(PERCENT, &row->estimate));
}

struct text_table *overview_tail(const struct results *results, bool brief)
{
    static const double lengths_ms[] = {0, 10e3, 60e3, LONG_OUTAGE_MS, 3600e3};
    if (!overview_applies(results))
        return NULL;
    struct text_table *table =
        points_table(results, (const char *const[]){"event", "how often", "95% interval", NULL});
    for (guint i = 0; i < results->points->len; i++) {
        const struct result_point *point = results_point(results, i);
        const guint start = table->rows->len;
        for (size_t j = 0; j < G_N_ELEMENTS(lengths_ms); j++) {
            const struct estimate *rate = outages_over(point, lengths_ms[j]);
            const bool wanted =
                !brief || (results->points->len == 1 ? j > 0 : lengths_ms[j] == LONG_OUTAGE_MS);
            if (wanted && rate && !isnan(rate->value) &&
                !add_outages(table, point, lengths_ms[j], table->rows->len == start))
                break;
        }
        add_missed_windows(table, point, table->rows->len == start);
    }
    return unless_empty(table);
}

/* As a shell would take it for one word. */
static char *shell_word(const char *text)
{
    const bool plain = g_regex_match_simple("^[\\w./+-]+$", text, G_REGEX_RAW, 0);
    return plain ? g_strdup(text) : g_shell_quote(text);
}

char *overview_explain_command(const struct results *results, const char *database)
{
    const char *harm = overview_harm(results);
    for (guint i = 0; harm && i < results->points->len; i++) {
        const struct result_point *point = results_point(results, i);
        for (guint j = 0; j < point->causes->len; j++) {
            const struct result_cause *cause = cause_at(point, j);
            if (!g_str_equal(cause->metric, harm) || cause->worst_incident < 0)
                continue;
            g_autofree char *file = shell_word(database);
            g_autofree char *name = shell_word(cause->cause);
            GString *command = g_string_new(NULL);
            g_string_printf(command, "cachequake explain %s --study %" G_GINT64_FORMAT, file,
                            results->study);
            if (results->points->len > 1)
                g_string_append_printf(command, " --point %u", i + 1);
            g_string_append_printf(command, " --cause %s", name);
            return g_string_free(command, false);
        }
    }
    return NULL;
}
