#include "sim/tune/advice.h"

#include <math.h>

#include "sim/kernel/time.h"
#include "sim/render/text_table.h"
#include "sim/render/words.h"
#include "sim/tune/advisor.h"
#include "sim/tune/tuning.h"

enum { MOST_SKIPPED_NOTES = 3, NOTE_TITLE_WIDTH = 10 };

static const struct result_point *shown_point(const struct advice *advice,
                                              const struct candidate *candidate)
{
    return showing_row(&advice->showing, candidate)->shown.point;
}

const struct results *advice_round(const struct advice *advice)
{
    return showing_row(&advice->showing, advice->design)->shown.round;
}

static bool holds(const struct advice *advice, const struct candidate *candidate)
{
    return limits_hold(advice->rounds->question, candidate_evidence(candidate).point);
}

void advice_caveat(struct advice *advice, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_t *text = json_vsprintf(format, arguments);
    va_end(arguments);
    text_paragraph(advice->notes, "Caveat:    ", "%s", json_string_value(text));
    json_array_append_new(json_object_get(advice->details, "caveats"), text);
}

void advice_shade(struct advice *advice, double from, const char *label)
{
    json_object_set_new(advice->document, "shaded",
                        json_pack("{sf ss}", "from", from, "label", label));
}

static char *limit_words(const struct limit *limit)
{
    struct column column = {limit->metric, limit->basis == ON_P99, limit};
    bool mirrored = shown_metric(limit->metric) != limit->metric;
    g_autofree char *label = column_label(column);
    g_autofree char *bound = mirrored ? g_strdup_printf("%.12g%%", 100 * (1 - limit->bound))
                                      : words_amount(limit->metric, limit->bound);
    return g_strdup_printf("%s at %s %s", label, limit->is_floor != mirrored ? "least" : "most",
                           bound);
}

/* Names the greatest cause, if the metric has any. */
static void append_cause(GString *text, const struct result_point *point,
                         const struct metric *metric)
{
    for (guint i = 0; i < point->causes->len; i++) {
        const struct result_cause *cause = &g_array_index(point->causes, struct result_cause, i);
        if (g_str_equal(cause->metric, metric->name) && cause->estimate.value > 0) {
            g_string_append_printf(text, "; the main cause is `%s`, with %.0f%%", cause->cause,
                                   100 * cause->estimate.value /
                                       result_estimate(point, metric->name)->value);
            return;
        }
    }
}

/* Why a candidate is not within the limits; NULL if it is. */
static char *obstacle(const struct question *question, const struct candidate *candidate)
{
    const struct result_point *point = candidate_evidence(candidate).point;
    GString *text = g_string_new(NULL);
    for (int i = 0; i < question->limit_count; i++) {
        const struct limit *limit = &question->limits[i];
        struct reading strain = reading_of(question, point, i);
        if (strain.high <= 1)
            continue;
        struct column column = {limit->metric, limit->basis == ON_P99, limit};
        g_autofree char *label = column_label(column);
        g_autofree char *amount = column_words(column, point, strain.low <= 1);
        g_string_append_printf(text, "%sthe %s, %s, %s", text->len ? "; and " : "", label, amount,
                               strain.low > 1 ? "misses its limit"
                                              : "is not shown to meet its limit");
        append_cause(text, point, limit->metric);
    }
    if (text->len && question->fit_path)
        g_string_prepend(text, "by the heaviest plausible fit, ");
    return g_string_free(text, !text->len);
}

/* The objective at one candidate less that at another, as a share of the latter. It is paired if
 * both have fresh samples, or neither. */
static struct reading relative_change(const struct advice *advice, const struct candidate *from,
                                      const struct candidate *to)
{
    const char *metric = advice->rounds->question->objective->name;
    bool fresh = from->fresh.level && to->fresh.level;
    const struct result_point *base = (fresh ? from->fresh : from->choosing).point;
    struct estimate change =
        result_difference(base, (fresh ? to->fresh : to->choosing).point, metric);
    double size = result_estimate(base, metric)->value;
    return (struct reading){change.value / size, change.ci_low / size, change.ci_high / size};
}

/* Today's design is fine if it meets the limits, and no gain beyond the precision was measured. */
static bool today_is_fine(const struct advice *advice)
{
    const struct question *question = advice->rounds->question;
    const struct candidate *today = advice->rounds->today;
    if (advice->standing != STANDING_HOLDS || !holds(advice, today))
        return false;
    if (today == advice->design || question->by_cost)
        return today->cost <= advice->design->cost;
    struct reading change = relative_change(advice, today, advice->design);
    return !(change.high < 0 && -change.value > question->point->run.precision);
}

/* What the design that is shown is called. */
static const char *title_of(const struct advice *advice)
{
    if (advice->standing == STANDING_NEAREST)
        return "Nearest";
    return advice->design != advice->rounds->today && today_is_fine(advice) ? "Best" : "Advised";
}

static const char *role_of(const void *context, const struct candidate *candidate)
{
    const struct advice *advice = context;
    if (candidate != advice->rounds->today)
        return candidate == advice->design ? title_of(advice) : NULL;
    if (candidate != advice->design)
        return "Today";
    return advice->standing == STANDING_NEAREST ? "Nearest, today" : "Advised, today";
}

static char *verdict_of(const struct advice *advice)
{
    const struct rounds *rounds = advice->rounds;
    g_autofree char *design = candidate_words(rounds, advice->design);
    g_autofree char *today = candidate_words(rounds, rounds->today);
    g_autofree char *cost = words_number(advice->design->cost);
    bool stays = advice->design == rounds->today;
    if (advice->standing == STANDING_NEAREST)
        return g_strdup_printf("No recommendation: nothing %s the limits. The nearest is %s.",
                               worst_strain(rounds->question, advice->design->fresh.point) > 1
                                   ? "meets"
                                   : "could be shown to meet",
                               design);
    if (advice->standing == STANDING_PROVISIONAL)
        return g_strdup_printf(
            "%s %s for now: the measurements are too few to show that anything meets the limits.",
            stays ? "Keep" : "Use", design);
    if (rounds->question->by_cost)
        return g_strdup_printf("%s design within the limits is %s, at %s a month.",
                               stays ? "Keep today's: the cheapest" : "The cheapest", design, cost);
    if (stays)
        return g_strdup_printf("Keep today's %s: nothing within the limits is measurably better.",
                               design);
    if (!holds(advice, rounds->today))
        return g_strdup_printf("Change to %s: today's design is not within the limits.", design);
    /* Two lists in one sentence need their ends marked. */
    if (rounds->question->dimension_count > 1) {
        g_autofree char *bare_today = today, *bare_design = design;
        today = g_strdup_printf("design (%s)", bare_today);
        design = g_strdup_printf("the design (%s)", bare_design);
    }
    const char *objective = rounds->question->objective->label;
    struct reading change = relative_change(advice, rounds->today, advice->design);
    bool has_limits = rounds->question->limit_count;
    const char *meets = has_limits ? "it meets the limits, and " : "";
    if (!(change.high < 0))
        return g_strdup_printf(
            "Today's %s is fine: %sthe best found, %s, does not measurably lower the %s.", today,
            meets, design, objective);
    if (today_is_fine(advice))
        return g_strdup_printf(
            "Today's %s is fine: %sthe best found, %s, lowers the %s by only %.0f%%.", today, meets,
            design, objective, -100 * change.value);
    return g_strdup_printf(has_limits
                               ? "Today's %s meets the limits, but %s lowers the %s by %.0f%%."
                               : "Compared with today's %s, %s lowers the %s by %.0f%%.",
                           today, design, objective, -100 * change.value);
}

/* What the design gives, and what it changes from today. */
static char *trade_of(const struct advice *advice)
{
    const struct candidate *today = advice->rounds->today;
    bool changes = advice->design != today;
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < advice->showing.columns->len; i++) {
        struct column column = g_array_index(advice->showing.columns, struct column, i);
        g_autofree char *label = column_label(column);
        g_autofree char *from = column_words(column, shown_point(advice, today), false);
        g_autofree char *to = column_words(column, shown_point(advice, advice->design), false);
        if (!g_str_equal(to, "-") && (!changes || !g_str_equal(from, "-")))
            g_ptr_array_add(parts, changes
                                       ? g_strdup_printf("the %s from %s to %s", label, from, to)
                                       : g_strdup_printf("the %s is %s", label, to));
    }
    g_autofree char *paid = words_number(today->cost), *cost = words_number(advice->design->cost);
    if (today->cost != advice->design->cost)
        g_ptr_array_add(parts, g_strdup_printf("the monthly cost from %s to %s", paid, cost));
    GString *text = g_string_new(changes ? "That would take " : "With it, ");
    for (guint i = 0; i < parts->len; i++)
        g_string_append_printf(text, "%s%s",
                               !i                   ? ""
                               : i + 1 < parts->len ? ", "
                                                    : " and ",
                               (char *)parts->pdata[i]);
    return g_string_free(g_string_append_c(text, '.'), !parts->len);
}

static void note_outlook(struct advice *advice, const char *lead, const struct candidate *candidate)
{
    g_autofree char *words = candidate_words(advice->rounds, candidate);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < advice->showing.columns->len; i++) {
        struct column column = g_array_index(advice->showing.columns, struct column, i);
        g_autofree char *label = column_label(column);
        g_autofree char *amount = column_words(column, shown_point(advice, candidate), true);
        if (!g_str_equal(amount, "-"))
            g_string_append_printf(text_list_item(list), "%s %s", label, amount);
    }
    g_autofree char *reason = obstacle(advice->rounds->question, candidate);
    text_paragraph(advice->notes, lead, "%s: %s", words, list->str);
    if (reason)
        text_paragraph(advice->notes, "Obstacle:  ", "%s, %s",
                       candidate == advice->rounds->today ? "today" : "even there", reason);
}

static void note_gain(struct advice *advice)
{
    const struct candidate *today = advice->rounds->today;
    if (today == advice->design || !today->fresh.level)
        return;
    struct reading change = relative_change(advice, today, advice->design);
    const struct question *question = advice->rounds->question;
    if (!isfinite(change.high))
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%+.1f%% in the %s (%+.1f%% to %+.1f%%), on paired samples",
                    100 * change.value, question->objective->label, 100 * fmax(-1, change.low),
                    100 * change.high);
    double seconds = fabs(change.value) *
                     reading_of(question, shown_point(advice, today), question->limit_count).value *
                     NS_PER_YEAR / NS_PER_S;
    g_autofree char *time =
        words_amount(&(struct metric){.kind = METRIC_AMOUNT, .unit = "s"}, seconds);
    if (shown_metric(question->objective) != question->objective &&
        !question->point->run.duration_ns)
        g_string_append_printf(text, ", or about %s of requests a year", time);
    text_paragraph(advice->notes, "Change:    ", "%s", text->str);
}

/* A curve is as good for as far as each simulated value is shown to be. */
static void note_as_good(struct advice *advice)
{
    const struct rounds *rounds = advice->rounds;
    const struct question *question = rounds->question;
    const struct candidate *last = advice->design;
    for (struct place place = last->place;
         ++place.at[0] < (int)question->dimensions->choices->len;) {
        const struct candidate *next = rounds_known(rounds, place);
        if (!next || !next->choosing.level)
            continue;
        if (!holds(advice, next) ||
            !(relative_change(advice, advice->design, next).high <= question->point->run.precision))
            break;
        last = next;
    }
    json_object_set(advice->details, "as_good_up_to",
                    dimension_choice(question->dimensions, last->place.at[0])->coordinate);
    g_autofree char *words = candidate_words(rounds, last);
    if (last != advice->design)
        text_paragraph(advice->notes, "As good:   ",
                       "up to %s: within the limits, and shown to add at most %g%% to the %s",
                       words, 100 * question->point->run.precision, question->objective->label);
}

static void note_cheaper(struct advice *advice)
{
    for (guint i = advice->showing.rows->len; i-- > 0;) {
        const struct candidate *candidate =
            g_array_index(advice->showing.rows, struct row, i).candidate;
        g_autofree char *reason = obstacle(advice->rounds->question, candidate);
        if (candidate->cost >= advice->design->cost || candidate == advice->rounds->today ||
            !reason)
            continue;
        g_autofree char *words = candidate_words(advice->rounds, candidate);
        g_autofree char *cost = words_number(candidate->cost);
        text_paragraph(advice->notes, "Cheaper:   ", "%s (%s): %s", cost, words, reason);
    }
}

/* Lists every candidate that was simulated or refused, and names one of each refusal. */
static void note_candidates(struct advice *advice)
{
    const struct rounds *rounds = advice->rounds;
    json_t *list = json_array();
    json_auto_t *objections = json_object();
    size_t simulated = 0, invalid = 0;
    for (guint i = 0; i < rounds->candidates->len; i++) {
        const struct candidate *candidate = rounds->candidates->pdata[i];
        if (!candidate->objection && !candidate->choosing.level)
            continue;
        g_autofree char *reason = candidate->objection ? g_strdup(candidate->objection)
                                                       : obstacle(rounds->question, candidate);
        g_autofree char *verdict = g_ascii_strdown(
            candidate->objection ? "invalid" : verdict_words(rounds->question, candidate), -1);
        json_array_append_new(
            list, json_pack("{sO so ss ss?}", "point", candidate->coordinates, "cost",
                            candidate->cost > 0 ? json_real(candidate->cost) : json_null(),
                            "verdict", verdict, "reason", reason));
        ++*(candidate->objection ? &invalid : &simulated);
        if (!candidate->objection || json_object_get(objections, reason) ||
            json_object_size(objections) == MOST_SKIPPED_NOTES)
            continue;
        json_object_set_new(objections, reason, json_true());
        g_autofree char *words = candidate_words(rounds, candidate);
        text_paragraph(advice->notes, "Skipped:   ", "%s is invalid: %s", words, reason);
    }
    json_object_set_new(advice->details, "candidates", list);
    double all = 1;
    for (int i = 0; i < rounds->question->dimension_count; i++)
        all *= rounds->question->dimensions[i].choices->len;
    g_autofree char *count = words_count(all);
    g_autofree char *refused =
        invalid ? g_strdup_printf(", and found %zu invalid", invalid) : g_strdup("");
    text_paragraph(advice->notes, "Search:    ",
                   "simulated %zu of %s designs%s. The figures of the one shown come from fresh "
                   "samples, which did not choose it",
                   simulated - rounds->today->is_outside, count, refused);
}

static void note_limits(struct advice *advice)
{
    const struct question *question = advice->rounds->question;
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < question->limit_count; i++) {
        g_autofree char *words = limit_words(&question->limits[i]);
        g_string_append(text_list_item(list), words);
    }
    text_paragraph(advice->notes, "Limits:    ", "%s%s", list->len ? list->str : "none",
                   question->has_default_limits ? " (the default; see the `tune` section)" : "");
    for (int i = 0; i < question->limit_count; i++) {
        const struct estimate *estimate = result_estimate(candidate_evidence(advice->design).point,
                                                          question->limits[i].metric->name);
        if (question->limits[i].basis == ON_P99 && estimate->value > 0 &&
            !isfinite(estimate->percentiles[P99].ci_high))
            advice_caveat(advice,
                          "Too few events were simulated to bound the p99 of %s from above, so its "
                          "estimate alone "
                          "was held to the limit. A finer run.precision simulates more.",
                          question->limits[i].metric->name);
    }
}

static json_t *reference_to(struct evidence evidence)
{
    return json_pack("[II]", (json_int_t)evidence.round->study,
                     (json_int_t)(evidence.point - results_point(evidence.round, 0)));
}

static json_t *designs_json(const struct advice *advice)
{
    json_t *designs = json_array();
    for (guint i = 0; i < advice->showing.rows->len; i++) {
        const struct row *row = &g_array_index(advice->showing.rows, struct row, i);
        json_t *bounds = row->lightest.level
                             ? json_pack("[oo]", reference_to(row->lightest),
                                         reference_to(candidate_evidence(row->candidate)))
                             : NULL;
        json_array_append_new(designs,
                              json_pack("{sO so so* ss* ss}", "point", row->candidate->coordinates,
                                        "estimate", reference_to(row->shown), "bounds", bounds,
                                        "role", role_of(advice, row->candidate), "verdict",
                                        verdict_words(advice->rounds->question, row->candidate)));
    }
    return designs;
}

/* The table's, and those that the scenario's run.metrics asks to see. */
static json_t *metrics_json(const struct advice *advice)
{
    json_auto_t *by_name = json_object();
    for (guint i = 0; i < advice->showing.columns->len; i++) {
        struct column column = g_array_index(advice->showing.columns, struct column, i);
        json_object_set_new(by_name, column.metric->name,
                            json_pack("{ss sb so*}", "metric", column.metric->name, "p99",
                                      column.p99, "limit",
                                      column.limit ? json_real(column.limit->bound) : NULL));
    }
    for (const char *const *name = advice->rounds->question->point->run.metrics; name && *name;
         name++)
        if (!json_object_get(by_name, *name))
            json_object_set_new(by_name, *name, json_pack("{ss}", "metric", *name));
    json_t *metrics = json_array(), *metric;
    const char *name;
    json_object_foreach (by_name, name, metric)
        json_array_append(metrics, metric);
    return metrics;
}

static json_t *expected_json(const struct scenario *scenario)
{
    json_t *names = json_object();
    for (size_t i = 0; i < scenario->expectation_count; i++)
        json_object_set_new(names, scenario->model->metrics[scenario->expectations[i].metric].name,
                            json_true());
    return names;
}

/* Where doubt about the measurements is all that stands in the way, the best fit decides. It can
 * keep today's design, or move to the safest, but never to a bolder one. */
static void settle_standing(struct advice *advice)
{
    struct candidate *today = advice->rounds->today;
    advice->standing = holds(advice, advice->design) ? STANDING_HOLDS : STANDING_NEAREST;
    if (advice->standing == STANDING_HOLDS)
        return;
    if (!today->is_outside && showing_row(&advice->showing, today)->holds_at_best)
        advice->design = today;
    if (showing_row(&advice->showing, advice->design)->holds_at_best)
        advice->standing = STANDING_PROVISIONAL;
}

static void write_notes(struct advice *advice)
{
    const char *title = title_of(advice);
    g_autofree char *lead =
        g_strdup_printf("%s:%*s", title, NOTE_TITLE_WIDTH - (int)strlen(title), "");
    note_outlook(advice, lead, advice->design);
    if (advice->design != advice->rounds->today)
        note_outlook(advice, "Today:     ", advice->rounds->today);
    note_gain(advice);
    if (advice->standing == STANDING_HOLDS && question_is_curve(advice->rounds->question))
        note_as_good(advice);
    if (advice->rounds->question->by_cost)
        note_cheaper(advice);
    note_candidates(advice);
    note_limits(advice);
}

bool advice_make(struct advice *advice, struct rounds *rounds, struct candidate *best)
{
    const struct question *question = rounds->question;
    *advice = (struct advice){rounds, .design = best, .table = g_string_new(NULL),
                              .notes = g_string_new(NULL), .instructions = json_object()};
    if (!showing_choose(&advice->showing, rounds, best))
        return false;
    settle_standing(advice);
    bool advises = advice->standing != STANDING_NEAREST;
    json_t *design = advice->design->coordinates;
    advice->details =
        json_pack("{sO sb sb sO? s[]}", "today", rounds->today->coordinates, "today_is_fine",
                  today_is_fine(advice), "provisional", advice->standing == STANDING_PROVISIONAL,
                  "nearest", advises ? NULL : design, "caveats");
    g_autofree char *verdict = verdict_of(advice);
    g_autofree char *trade = trade_of(advice);
    g_autofree char *action = advises && advice->design != rounds->today && !today_is_fine(advice)
                                  ? advice_action(advice)
                                  : NULL;
    advice->document = json_pack(
        "{si s[ss*] ss? so sO so sb sb so s{sO? so}}", "format", TUNING_FORMAT, "answer", verdict,
        trade, "action", action, "designs", designs_json(advice), "units", rounds->units, "metrics",
        metrics_json(advice), "is_curve", question_is_curve(question), "by_cost", question->by_cost,
        "expected", expected_json(question->scenario), "output", "recommendation",
        advises ? design : NULL, "tuning", advice->details);
    showing_table(advice->table, &advice->showing, role_of, advice);
    write_notes(advice);
    const struct advisor *advisor = question->scenario->model->advisor;
    if (advisor && advisor->review && !advisor->review(advice))
        return false;
    json_object_set_new(advice->document, "notes", json_string(advice->notes->str));
    return true;
}

void advice_clear(struct advice *advice)
{
    if (!advice->rounds)
        return;
    showing_clear(&advice->showing);
    g_string_free(advice->table, TRUE);
    g_string_free(advice->notes, TRUE);
    json_decref(advice->instructions);
    json_decref(advice->document);
}
