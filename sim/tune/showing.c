#include "sim/tune/showing.h"

#include <math.h>

#include "sim/render/text_table.h"
#include "sim/render/words.h"
#include "sim/tune/ranking.h"
#include "sim/tune/tuning.h"

enum { MOST_ROWS = 12, MOST_DEARER_ROWS = 3, MOST_UNORDERED_ROWS = 8 };
/* Between values that are closer, a curve would show noise rather than its slope. */
#define CLOSEST_RATIO 1.3
/* An estimate whose upper end is so many times higher means little alone, so the bound is given. */
#define LOOSEST_RATIO 20

const struct metric *shown_metric(const struct metric *metric)
{
    const struct metric *next = metric + SLO_AVAILABILITY - SLO_UNAVAILABILITY;
    return next->name && next->kind == METRIC_COMPLEMENT ? next : metric;
}

char *column_label(struct column column)
{
    return g_strconcat(column.p99 ? "p99 of " : "",
                       column.p99 ? column.metric->name : shown_metric(column.metric)->label, NULL);
}

/* Each number keeps two digits after its own nines, since an interval may span several nines. */
static void append_nines(GString *text, double availability, double (*to_whole)(double))
{
    int decimals = availability < 1 ? MAX(0, (int)ceil(-log10(1 - availability)) - 1) : 0;
    double unit = pow(10, decimals);
    g_string_append_printf(text, "%.*f%%", decimals, to_whole(100 * availability * unit) / unit);
}

static char *availability_words(const struct estimate *estimate, bool with_interval)
{
    bool unseen = estimate->value == 1 && estimate->ci_low < 1;
    GString *text = g_string_new(unseen ? "> " : "");
    append_nines(text, unseen ? estimate->ci_low : estimate->value, unseen ? floor : round);
    if (with_interval && !unseen) {
        append_nines(g_string_append(text, " ("), estimate->ci_low, floor);
        append_nines(g_string_append(text, " to "), estimate->ci_high, ceil);
        g_string_append_c(text, ')');
    }
    return g_string_free(text, FALSE);
}

char *column_words(struct column column, const struct result_point *point, bool with_interval)
{
    const struct metric *metric = shown_metric(column.metric);
    const struct estimate *found = result_estimate(point, metric->name);
    struct estimate estimate = found ? *found : (struct estimate){NAN, NAN, .ci_high = NAN};
    struct percentile p99 = estimate.percentiles[P99];
    if (column.p99 && found)
        estimate = (struct estimate){p99.value, p99.ci_low, .ci_high = p99.ci_high};
    if (metric->kind == METRIC_COMPLEMENT && estimate.ci_low > 0)
        return availability_words(&estimate, with_interval);
    if (!with_interval && isfinite(estimate.ci_high) &&
        estimate.ci_high > LOOSEST_RATIO * estimate.value)
        estimate.value = 0;
    return (with_interval ? words_estimate_in_range : words_estimate)(notation_of(metric),
                                                                      &estimate);
}

static void add_column(GArray *columns, struct column column)
{
    for (guint i = 0; i < columns->len; i++) {
        struct column *known = &g_array_index(columns, struct column, i);
        if (known->metric == column.metric) {
            *known = known->limit || !column.limit ? *known : column;
            return;
        }
    }
    g_array_append_val(columns, column);
}

static GArray *choose_columns(const struct question *question, const struct result_point *point)
{
    GArray *columns = g_array_new(FALSE, FALSE, sizeof(struct column));
    add_column(columns, (struct column){.metric = question->objective});
    for (const struct limit *limit = question->limits;
         limit < question->limits + question->limit_count; limit++)
        if (limit->basis != ON_ESTIMATE)
            add_column(columns, (struct column){limit->metric, limit->basis == ON_P99, limit});
    const struct metric *metrics = question->scenario->model->metrics;
    int unavailability = slo_metric(metrics, SLO_UNAVAILABILITY);
    const struct metric *others[] = {
        unavailability < 0 || question->point->run.duration_ns ? NULL : &metrics[unavailability],
        question->side_effect};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (others[i] && result_estimate(point, others[i]->name))
            add_column(columns, (struct column){.metric = others[i]});
    return columns;
}

const struct row *showing_row(const struct showing *showing, const struct candidate *candidate)
{
    for (guint i = 0; i < showing->rows->len; i++)
        if (g_array_index(showing->rows, struct row, i).candidate == candidate)
            return &g_array_index(showing->rows, struct row, i);
    return NULL;
}

static void add_row(struct showing *showing, struct candidate *candidate)
{
    if (!showing_row(showing, candidate))
        g_array_append_vals(showing->rows,
                            &(struct row){candidate, .shown = candidate_evidence(candidate)}, 1);
}

static int compare_numbers(double one, double other)
{
    return (one > other) - (one < other);
}

/* Those within the limits by their objective, and then the rest by their strain. */
static int compare_worth(const struct rounds *rounds, const struct candidate *one,
                         const struct candidate *other)
{
    const struct question *question = rounds->question;
    const struct result_point *first = candidate_evidence(one).point,
                              *second = candidate_evidence(other).point;
    int order = compare_numbers(fmax(1, worst_strain(question, first)),
                                fmax(1, worst_strain(question, second)));
    return order ? order
                 : compare_numbers(reading_of(question, first, question->limit_count).value,
                                   reading_of(question, second, question->limit_count).value);
}

/* The order in which candidates are offered a row. */
static int compare_claims(const void *one, const void *other, void *showing)
{
    const struct rounds *rounds = ((struct showing *)showing)->rounds;
    const struct candidate *first = *(struct candidate *const *)one,
                           *second = *(struct candidate *const *)other;
    double won = g_array_index(((struct showing *)showing)->rows, struct row, 0).candidate->cost;
    if (question_is_curve(rounds->question))
        return candidate_evidence(second).level - candidate_evidence(first).level;
    int order = rounds->question->by_cost
                    ? compare_numbers(fabs(first->cost - won), fabs(second->cost - won))
                    : 0;
    return order ? order : compare_worth(rounds, first, second);
}

/* Whether something cheaper is clearly better; or, past the winner, is no worse. */
static bool is_off_frontier(const struct showing *showing, const struct candidate *candidate)
{
    const struct rounds *rounds = showing->rounds;
    int objective = rounds->question->limit_count;
    bool is_dearer = candidate->cost > g_array_index(showing->rows, struct row, 0).candidate->cost;
    for (guint i = 0; i < rounds->candidates->len; i++) {
        const struct candidate *other = rounds->candidates->pdata[i];
        if (other->choosing.level && other->cost < candidate->cost &&
            (is_dearer ? compare_worth(rounds, other, candidate) <= 0
                       : candidate_reading(rounds, other, objective).high <
                             candidate_reading(rounds, candidate, objective).low))
            return true;
    }
    return false;
}

static bool adds_to(const struct showing *showing, const struct candidate *candidate)
{
    const struct question *question = showing->rounds->question;
    const struct row *rows = (const struct row *)showing->rows->data;
    int dearer = 0;
    for (const struct row *row = rows; row < rows + showing->rows->len; row++) {
        double ratio = candidate_number(row->candidate) / candidate_number(candidate);
        if (question_is_curve(question) && ratio < CLOSEST_RATIO && ratio > 1 / CLOSEST_RATIO)
            return false;
        bool stands_for_cost = row == rows || row->candidate != showing->rounds->today;
        if (question->by_cost && stands_for_cost && row->candidate->cost == candidate->cost)
            return false;
        dearer += row->candidate->cost > rows->candidate->cost;
    }
    if (!question->by_cost)
        return question_is_curve(question) || showing->rows->len < MOST_UNORDERED_ROWS;
    return (candidate->cost < rows->candidate->cost || dearer < MOST_DEARER_ROWS) &&
           !is_off_frontier(showing, candidate);
}

static int compare_rows(const void *one, const void *other, void *context)
{
    const struct rounds *rounds = context;
    const struct candidate *first = ((const struct row *)one)->candidate,
                           *second = ((const struct row *)other)->candidate;
    if (question_is_curve(rounds->question))
        return compare_numbers(candidate_number(first), candidate_number(second));
    return rounds->question->by_cost ? compare_numbers(first->cost, second->cost)
                                     : compare_worth(rounds, first, second);
}

/* The winner and today's may each be the study that is reported, so they run alone. */
static bool run_fit(struct showing *showing, const char *fit, bool is_best)
{
    struct row *rows = (struct row *)showing->rows->data;
    guint alone = 1 + (rows->candidate != showing->rounds->today);
    struct candidate *candidates[MOST_ROWS];
    struct evidence evidence[MOST_ROWS];
    for (guint i = 0; i < showing->rows->len; i++)
        candidates[i] = rows[i].candidate;
    for (guint first = 0, count; first < showing->rows->len; first += count) {
        count = first < alone ? 1 : showing->rows->len - first;
        bool is_final = is_best && first < alone;
        struct round_order order = {is_final ? LEVEL_CLOSER : LEVEL_SCREEN, true, is_final,
                                    .fit = fit};
        if (!rounds_run(showing->rounds, candidates + first, count, order, evidence + first))
            return false;
    }
    for (guint i = 0; i < showing->rows->len; i++)
        *(is_best ? &rows[i].shown : &rows[i].lightest) = evidence[i];
    return true;
}

static bool add_other_fits(struct showing *showing)
{
    if (!run_fit(showing, "best", true) || !run_fit(showing, "lightest", false))
        return false;
    for (guint i = 0; i < showing->rows->len; i++) {
        struct row *row = &g_array_index(showing->rows, struct row, i);
        row->holds_at_best = worst_strain(showing->rounds->question, row->shown.point) <= 1;
        point_widen(row->shown.point, row->lightest.point);
        point_widen(row->shown.point, candidate_evidence(row->candidate).point);
    }
    return true;
}

bool showing_choose(struct showing *showing, struct rounds *rounds, struct candidate *winner)
{
    *showing = (struct showing){rounds, choose_columns(rounds->question, winner->fresh.point),
                                g_array_new(FALSE, FALSE, sizeof(struct row))};
    add_row(showing, winner);
    add_row(showing, rounds->today);
    g_autoptr(GPtrArray) simulated = g_ptr_array_new();
    for (guint i = 0; i < rounds->candidates->len; i++)
        if (((struct candidate *)rounds->candidates->pdata[i])->choosing.level)
            g_ptr_array_add(simulated, rounds->candidates->pdata[i]);
    g_ptr_array_sort_with_data(simulated, compare_claims, showing);
    for (guint i = 0; i < simulated->len && showing->rows->len < MOST_ROWS; i++)
        if (adds_to(showing, simulated->pdata[i]))
            add_row(showing, simulated->pdata[i]);
    if (rounds->question->fit_path && !add_other_fits(showing))
        return false;
    g_array_sort_with_data(showing->rows, compare_rows, rounds);
    return true;
}

void showing_clear(struct showing *showing)
{
    g_clear_pointer(&showing->columns, g_array_unref);
    g_clear_pointer(&showing->rows, g_array_unref);
}

const char *verdict_words(const struct question *question, const struct candidate *candidate)
{
    const struct result_point *point = candidate_evidence(candidate).point;
    return limits_hold(question, point)        ? "Passes"
           : worst_strain(question, point) > 1 ? "Fails"
                                               : "Unproven";
}

static void add_cell(struct text_table *table, char *text)
{
    text_table_cell(table, "%s", text);
    g_free(text);
}

void showing_table(GString *out, const struct showing *showing,
                   const char *(*role)(const void *context, const struct candidate *candidate),
                   const void *context)
{
    const struct question *question = showing->rounds->question;
    const struct column *columns = (const struct column *)showing->columns->data;
    bool priced = showing->rounds->today->cost > 0;
    struct text_table *table = text_table_new();
    text_table_row(table);
    for (int d = 0; d < question->dimension_count; d++)
        text_table_cell(
            table, "%s",
            question->dimensions[d].path.steps[question->dimensions[d].path.length - 1].name);
    text_table_cell(table, "%s", priced ? "cost" : "");
    for (guint i = 0; i < showing->columns->len; i++)
        text_table_cell(table, "%s%s", columns[i].p99 ? "p99 of " : "",
                        shown_metric(columns[i].metric)->name);
    for (guint i = 0; i < showing->rows->len; i++) {
        const struct row *row = &g_array_index(showing->rows, struct row, i);
        struct result_point place = {row->candidate->coordinates, .units = showing->rounds->units};
        text_table_row(table);
        for (int d = 0; d < question->dimension_count; d++) {
            const char *path = question->dimensions[d].path.text;
            add_cell(table, json_is_null(json_object_get(place.coordinates, path))
                                ? g_strdup("-")
                                : words_value(&place, path));
        }
        add_cell(table, priced ? words_number(row->candidate->cost) : g_strdup(""));
        for (guint j = 0; j < showing->columns->len; j++)
            add_cell(table, column_words(columns[j], row->shown.point, j == 0 || columns[j].limit));
        const char *name = role(context, row->candidate);
        add_cell(table, g_ascii_strdown(name ? name : verdict_words(question, row->candidate), -1));
    }
    text_table_finish(table, out);
}
