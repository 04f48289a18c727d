#include "sim/tune/rounds.h"

#include <math.h>

#include "sim/render/text_table.h"
#include "sim/render/words.h"
#include "sim/study/goal.h"
#include "sim/tune/advisor.h"

#define FRESH_SEED_BIT (INT64_C(1) << 40)
/* A limit that is strained less than this is met whatever the noise, so it gets no samples. */
#define SLACK_STRAIN 0.3
/* At a finer precision, a batch may do this much more. */
#define GROWTH_OF_BATCHES 2
/* A rough margin is mostly an allowance, which falls with the work, times Student's factor. */
#define NARROWING_PER_GROWTH 1.5

/* A level aims at a multiple of the search's precision. Each may do four times the batches of the
 * one before. */
static const struct {
    double least_precision, share_of_precision;
    int64_t batches;
} levels[LEVEL_COUNT] = {
    {0}, {SCREENING_PRECISION, 2, 4}, {0.1, 1, 16}, {0, 1, 64}, {0, 0.5, 256}, {0, 0.5, 1024}};
#define ROUGHEST_PRECISION 0.4

struct reading reading_of(const struct question *question, const struct result_point *point, int i)
{
    struct limit limit = i < question->limit_count
                             ? question->limits[i]
                             : (struct limit){question->objective, .bound = 1};
    const struct estimate *estimate = result_estimate(point, limit.metric->name);
    if (!estimate || isnan(estimate->value)) /* What it measures never happened. */
        return (struct reading){0};
    struct reading reading = {estimate->value, estimate->ci_low, estimate->ci_high};
    const struct percentile *p99 = &estimate->percentiles[P99];
    if (limit.basis == ON_P99)
        reading =
            (struct reading){p99->value, fmax(0, p99->ci_low), fmax(p99->value, p99->ci_high)};
    if (limit.basis == ON_ESTIMATE)
        reading.high = reading.value;
    reading.high = isnan(reading.high) ? INFINITY : reading.high;
    double bound = limit.bound;
    return limit.is_floor
               ? (struct reading){bound / reading.value, bound / reading.high, bound / reading.low}
               : (struct reading){reading.value / bound, reading.low / bound, reading.high / bound};
}

int worst_limit(const struct question *question, const struct result_point *point)
{
    int worst = question->limit_count ? 0 : -1;
    for (int i = 1; i < question->limit_count; i++)
        if (reading_of(question, point, i).value > reading_of(question, point, worst).value)
            worst = i;
    return worst;
}

double worst_strain(const struct question *question, const struct result_point *point)
{
    int worst = worst_limit(question, point);
    return worst < 0 ? 0 : reading_of(question, point, worst).value;
}

bool limits_hold(const struct question *question, const struct result_point *point)
{
    for (int i = 0; i < question->limit_count; i++)
        if (reading_of(question, point, i).high > 1)
            return false;
    return true;
}

char *candidate_words(const struct rounds *rounds, const struct candidate *candidate)
{
    json_auto_t *known = json_object();
    const char *path;
    json_t *value;
    json_object_foreach (candidate->coordinates, path, value)
        if (!json_is_null(value))
            json_object_set(known, path, value);
    return json_object_size(known)
               ? words_place(&(struct result_point){known, .units = rounds->units}, NULL)
               : g_strdup("design");
}

/* A section comes before the settings within it, which it would otherwise undo. */
static void add_settings(GPtrArray *texts, const struct question *question,
                         const struct candidate *candidate, const char *between)
{
    for (size_t length = 1; length <= PATH_MOST_STEPS && !candidate->is_outside; length++)
        for (int i = 0; i < question->dimension_count; i++) {
            const struct dimension *dimension = &question->dimensions[i];
            if (dimension->path.length == length)
                g_ptr_array_add(
                    texts,
                    g_strconcat(dimension->path.text, between,
                                dimension_choice(dimension, candidate->place.at[i])->text, NULL));
        }
}

static char *preset_of(const struct point *point, const struct advisor *advisor)
{
    bool complete = false;
    const struct tree *client = advisor && advisor->client_path
                                    ? tree_descend(point->source, advisor->client_path, &complete)
                                    : NULL;
    if (complete && client->kind == TREE_MAP)
        client = tree_child(client, "preset");
    return complete && client ? g_strdup(client->text) : NULL;
}

/* A message starts with its place, which may be an override that the user never wrote. */
static char *without_own_place(const char *message, const GPtrArray *overrides)
{
    for (guint i = 0; i < overrides->len; i++) {
        g_autofree char *place = g_strconcat("--set ", overrides->pdata[i], ": ", NULL);
        message += g_str_has_prefix(message, place) ? strlen(place) : 0;
    }
    return g_strdup(message);
}

static void inspect(const struct rounds *rounds, struct candidate *candidate)
{
    const struct model *model = rounds->question->scenario->model;
    g_autoptr(GPtrArray) overrides = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    add_settings(overrides, rounds->question, candidate, "=");
    g_autoptr(GError) refusal = NULL;
    struct scenario *scenario = rounds->runner.load(
        rounds->runner.context, (const char *const *)overrides->pdata, &refusal);
    struct point_description description = description_new();
    void *prepared =
        scenario ? model->prepare(scenario->points, rounds->runner.exact, &description, &refusal)
                 : NULL;
    if (prepared) {
        point_cost(scenario->points, &description, &candidate->cost, &refusal);
        candidate->cost = fmax(candidate->cost, 0);
        candidate->preset = preset_of(scenario->points, model->advisor);
        model->release(prepared);
    }
    candidate->objection = refusal ? without_own_place(refusal->message, overrides) : NULL;
    description_clear(&description);
    scenario_free(scenario);
}

static struct candidate *add_candidate(struct rounds *rounds, struct place place, bool is_outside)
{
    struct candidate *candidate = g_new(struct candidate, 1);
    *candidate = (struct candidate){place, is_outside, .coordinates = json_object()};
    for (int i = 0; i < rounds->question->dimension_count; i++) {
        const struct dimension *dimension = &rounds->question->dimensions[i];
        json_object_set(candidate->coordinates, dimension->path.text,
                        is_outside ? dimension->today
                                   : dimension_choice(dimension, place.at[i])->coordinate);
    }
    inspect(rounds, candidate);
    g_ptr_array_add(rounds->candidates, candidate);
    g_hash_table_insert(rounds->by_place, g_bytes_new(&place, sizeof place), candidate);
    return candidate;
}

struct candidate *rounds_known(const struct rounds *rounds, struct place place)
{
    g_autoptr(GBytes) key = g_bytes_new_static(&place, sizeof place);
    return g_hash_table_lookup(rounds->by_place, key);
}

struct candidate *rounds_candidate(struct rounds *rounds, struct place place)
{
    struct candidate *known = rounds_known(rounds, place);
    return known ? known : add_candidate(rounds, place, false);
}

static void free_candidate(void *element)
{
    struct candidate *candidate = element;
    json_decref(candidate->coordinates);
    g_free(candidate->objection);
    g_free(candidate->preset);
    g_free(candidate);
}

struct rounds rounds_new(struct question *question, struct round_runner runner, GError **error)
{
    struct rounds rounds = {question,
                            runner,
                            error,
                            .candidates = g_ptr_array_new_with_free_func(free_candidate),
                            .by_place = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                              (GDestroyNotify)g_bytes_unref, NULL),
                            .studies = g_ptr_array_new_with_free_func((GDestroyNotify)results_free),
                            .units = json_object()};
    struct place today = {0};
    bool is_outside = false;
    for (int i = 0; i < question->dimension_count; i++) {
        const struct dimension *dimension = &question->dimensions[i];
        const char *unit = param_unit(question->scenario->model->params, dimension->path.text);
        if (unit)
            json_object_set_new(rounds.units, dimension->path.text, json_string(unit));
        today.at[i] = dimension_find(dimension, dimension->today);
        is_outside |= today.at[i] < 0;
    }
    rounds.today = add_candidate(&rounds, today, is_outside);
    /* A model may refuse a setting that is written, even at its default. */
    if (rounds.today->objection)
        rounds.today = add_candidate(&rounds, (struct place){{-1}}, true);
    return rounds;
}

void rounds_clear(struct rounds *rounds)
{
    g_hash_table_unref(rounds->by_place);
    g_ptr_array_unref(rounds->candidates);
    g_ptr_array_unref(rounds->studies);
    json_decref(rounds->units);
}

/* One setting is swept as itself, and several as named cases. */
static char *sweep_over(const struct rounds *rounds, struct candidate *const *candidates,
                        guint count)
{
    const struct question *question = rounds->question;
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < count && question->dimension_count == 1; i++)
        g_string_append(text_list_item(list),
                        dimension_choice(question->dimensions, candidates[i]->place.at[0])->text);
    if (question->dimension_count == 1)
        return g_strdup_printf("sweep.%s=[%s]", question->dimensions->path.text, list->str);
    for (guint i = 0; i < count; i++) {
        g_autoptr(GPtrArray) settings = g_ptr_array_new_null_terminated(1, g_free, TRUE);
        add_settings(settings, question, candidates[i], ": ");
        g_autofree char *joined = g_strjoinv(", ", (char **)settings->pdata);
        json_auto_t *name = json_string(joined);
        g_autofree char *quoted = json_dumps(name, JSON_ENCODE_ANY);
        g_string_append_printf(text_list_item(list), "? %s : {%s}", quoted, joined);
    }
    return g_strdup_printf("sweep.case={%s}", list->str);
}

/* Samples are allocated for run.metrics, so that names only what may yet decide something. A run
 * stops at what is negligible, unless an expectation needs more. */
static void add_goals(GPtrArray *overrides, const struct question *question,
                      struct candidate *const *candidates, guint count, struct round_order order)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    g_ptr_array_add(names, (void *)question->objective->name);
    for (int i = 0; i < question->limit_count; i++) {
        const struct limit *limit = &question->limits[i];
        bool open = false;
        for (guint j = 0; j < count && limit->basis != ON_ESTIMATE; j++) {
            const struct result_point *point = candidate_evidence(candidates[j]).point;
            open |= !point || order.fit || order.override ||
                    reading_of(question, point, i).high > SLACK_STRAIN;
        }
        if (open && !g_ptr_array_find(names, limit->metric->name, NULL))
            g_ptr_array_add(names, (void *)limit->metric->name);
        if (open && !limit->is_floor && limit->bound < limit->metric->negligible &&
            !(order.is_final && point_gives_in(question->point, "expect", limit->metric->name)))
            g_ptr_array_add(overrides, g_strdup_printf("expect.%s.max=%.17g", limit->metric->name,
                                                       limit->bound));
    }
    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    g_ptr_array_add(overrides, g_strdup_printf("run.metrics=[%s]", list));
}

/* A precision as rough as the screening's needs a quarter of the batches. */
static int64_t most_batches(const struct question *question, int level)
{
    const struct run_settings *run = &question->point->run;
    int64_t batches = levels[level - (level > LEVEL_CLOSER && question_is_rough(question))].batches;
    return MIN(run->max_batches ? run->max_batches : batches, batches);
}

static double precision_of(const struct run_settings *run, int level)
{
    return fmax(levels[level].least_precision,
                fmin(levels[level].share_of_precision * run->precision,
                     fmax(run->precision, ROUGHEST_PRECISION)));
}

static GPtrArray *overrides_for(const struct rounds *rounds, struct candidate *const *candidates,
                                guint count, struct round_order order)
{
    const struct question *question = rounds->question;
    const struct run_settings *run = &question->point->run;
    GPtrArray *overrides = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    g_ptr_array_add(overrides, g_strdup("tune=null"));
    if (!order.is_final)
        g_ptr_array_add(overrides, g_strdup("expect=null"));
    add_goals(overrides, question, candidates, count, order);
    g_ptr_array_add(overrides, g_strdup_printf("run.precision=%g", precision_of(run, order.level)));
    g_ptr_array_add(overrides, g_strdup_printf("run.max-batches=%" G_GINT64_FORMAT,
                                               most_batches(question, order.level)));
    if (order.fresh)
        g_ptr_array_add(overrides,
                        g_strdup_printf("run.seed=%" G_GINT64_FORMAT, run->seed ^ FRESH_SEED_BIT));
    if (question->fit_path)
        g_ptr_array_add(overrides, g_strconcat(question->fit_path, "=",
                                               order.fit ? order.fit : "heaviest", NULL));
    if (order.override)
        g_ptr_array_add(overrides, g_strdup(order.override));
    if (!candidates[0]->is_outside)
        g_ptr_array_add(overrides, sweep_over(rounds, candidates, count));
    return overrides;
}

bool rounds_run(struct rounds *rounds, struct candidate *const *candidates, guint count,
                struct round_order order, struct evidence *evidence)
{
    g_autoptr(GPtrArray) overrides = overrides_for(rounds, candidates, count, order);
    struct results *round =
        rounds->runner.run(rounds->runner.context, (const char *const *)overrides->pdata,
                           order.level >= LEVEL_PRECISE, rounds->error);
    if (!round)
        return false;
    g_ptr_array_add(rounds->studies, round);
    for (guint i = 0; i < count; i++) {
        evidence[i] = (struct evidence){order.level, round,
                                        &g_array_index(round->points, struct result_point, i)};
        if (evidence[i].point->not_run)
            return point_refuse(rounds->question->point, "run.max-time", rounds->error,
                                "the time ran out before every design had an estimate; allow more");
    }
    return true;
}

bool rounds_confirm(struct rounds *rounds, struct candidate *candidate, int level)
{
    struct round_order order = {level, .fresh = true, .is_final = !rounds->question->fit_path};
    return rounds_run(rounds, &candidate, 1, order, &candidate->fresh);
}

static bool is_precise(const struct result_point *point)
{
    for (guint i = 0; i < point->rows->len; i++)
        if (g_array_index(point->rows, struct result_row, i).imprecise)
            return false;
    return true;
}

/* A level that would only repeat this one is counted as done. */
bool rounds_raise(struct rounds *rounds, const GPtrArray *candidates, int level)
{
    struct candidate **all = (struct candidate **)candidates->pdata;
    g_autofree struct evidence *evidence = g_new(struct evidence, candidates->len);
    if (!rounds_run(rounds, all, candidates->len, (struct round_order){.level = level}, evidence))
        return false;
    const struct question *question = rounds->question;
    bool is_repeated =
        level == LEVEL_CLOSER && question->point->run.precision >= levels[level].least_precision;
    bool has_room =
        is_repeated && most_batches(question, level + 1) > most_batches(question, level);
    for (guint i = 0; i < candidates->len; i++) {
        all[i]->choosing = evidence[i];
        all[i]->choosing.level += is_repeated && (!has_room || is_precise(evidence[i].point));
    }
    return true;
}

static double room_above(const struct question *question, int level)
{
    return (double)most_batches(question, LEVEL_COUNT - 1) / (double)most_batches(question, level);
}

/* An allowance for unseen harm falls in proportion to the work, and a little faster at first. */
double rounds_most_narrowing(const struct rounds *rounds, struct evidence evidence)
{
    return 2 * GROWTH_OF_BATCHES * room_above(rounds->question, evidence.level);
}

double rounds_precise_high(const struct rounds *rounds, struct evidence evidence, int reading)
{
    const struct question *question = rounds->question;
    struct reading rough = reading_of(question, evidence.point, reading);
    if (evidence.level >= LEVEL_PRECISE)
        return rough.high;
    double growth = room_above(question, evidence.level) / room_above(question, LEVEL_PRECISE);
    double margin = isfinite(rough.high) ? rough.high - rough.value : 0;
    return rough.value + margin / (NARROWING_PER_GROWTH * growth);
}

bool rounds_can_raise(const struct rounds *rounds, struct evidence evidence)
{
    if (evidence.level < LEVEL_PRECISE || evidence.point->partial)
        return !evidence.point->partial;
    const struct question *question = rounds->question;
    double room = room_above(question, evidence.level);
    for (int i = 0; i < question->limit_count; i++) {
        const struct limit *limit = &question->limits[i];
        const struct result_row *row = result_row(evidence.point, limit->metric->name);
        if (row && limit->basis == ON_INTERVAL && !limit->is_floor &&
            row->estimate.value < limit->bound &&
            verdict_growth(&row->sums, row->kind, -INFINITY, limit->bound) >
                GROWTH_OF_BATCHES * room)
            return false;
    }
    return room > 1;
}
