#include "sim/tune/search.h"

#include <math.h>

#include "sim/tune/boxes.h"

/* New candidates come in waves, the cheapest first, since a leader makes dearer ones needless. A
 * curve goes outward from today's value, by a step at a time and first upward, where a timeout is
 * cheap to simulate. */
enum { MOST_IN_WAVE = 64, FRONTIER_EXTRAS = 6 };
#define WAVE_COST_RATIO 1.3
#define STRESS_STEP 1.4
/* On a log scale, what was never seen counts as half an event, of the 3.69 in its bound. */
#define UNSEEN_SHARE_OF_BOUND (0.5 / 3.69)

static int steps_from_today(const struct rounds *rounds, const struct candidate *candidate)
{
    const struct dimension *first = rounds->question->dimensions;
    return candidate->place.at[0] - dimension_at_least(first, json_number_value(first->today));
}

static double wave_order(const struct rounds *rounds, const struct candidate *candidate)
{
    if (!question_is_curve(rounds->question))
        return candidate->cost;
    int steps = steps_from_today(rounds, candidate);
    return steps >= 0 ? steps : (double)rounds->question->dimensions->choices->len - steps;
}

static int compare_in_wave(const void *one, const void *other, void *rounds)
{
    double first = wave_order(rounds, *(struct candidate *const *)one);
    double second = wave_order(rounds, *(struct candidate *const *)other);
    return (first > second) - (first < second);
}

static bool screen_wave(struct rounds *rounds, GPtrArray *wanted)
{
    g_ptr_array_sort_with_data(wanted, compare_in_wave, rounds);
    struct candidate **all = (struct candidate **)wanted->pdata;
    guint count = MIN(wanted->len, MOST_IN_WAVE);
    if (count > 1 && question_is_curve(rounds->question))
        count = steps_from_today(rounds, all[0]) * steps_from_today(rounds, all[1]) > 0 ? 1 : 2;
    while (rounds->question->by_cost && all[count - 1]->cost > WAVE_COST_RATIO * all[0]->cost)
        count--;
    g_ptr_array_set_size(wanted, (int)count);
    return rounds_raise(rounds, wanted, LEVEL_SCREEN);
}

/* The roughest first, as they may settle the matter for the rest. */
static bool raise_roughest(struct rounds *rounds, GPtrArray *open)
{
    int level = LEVEL_COUNT;
    for (guint i = 0; i < open->len; i++)
        level = MIN(level, ((struct candidate *)open->pdata[i])->choosing.level);
    for (guint i = open->len; i-- > 0;)
        if (((struct candidate *)open->pdata[i])->choosing.level > level)
            g_ptr_array_remove_index(open, i);
    return rounds_raise(rounds, open, level + 1);
}

/* Ends when no box and no rival can beat the leader, and fresh samples have borne it out. */
static bool race(struct rounds *rounds, GArray *boxes, struct candidate **leader)
{
    for (bool sound = true; sound;) {
        g_autoptr(GPtrArray) wanted = g_ptr_array_new();
        struct candidate *best = *leader = ranking_leader(rounds);
        boxes_refine(boxes, rounds, best, wanted);
        if (wanted->len) {
            sound = screen_wave(rounds, wanted);
            continue;
        }
        ranking_open(rounds, best, wanted);
        if (wanted->len)
            sound = raise_roughest(rounds, wanted);
        else if (ranking_pursue(rounds, best))
            continue;
        else if (!best || (best->fresh.level && limits_hold(rounds->question, best->fresh.point)))
            return true;
        else
            sound = rounds_confirm(
                rounds, best, MAX(MAX(LEVEL_PRECISE, best->choosing.level), best->fresh.level + 1));
    }
    return false;
}

/* The frontier goes on a little past the winner, to show what more money buys. */
static bool look_further(struct rounds *rounds, const struct candidate *winner)
{
    g_autoptr(GPtrArray) dearer = g_ptr_array_new();
    for (guint i = 0; i < rounds->candidates->len; i++) {
        struct candidate *candidate = rounds->candidates->pdata[i];
        if (!candidate->objection && !candidate->is_outside && !candidate->choosing.level &&
            candidate->cost > winner->cost && candidate->cost <= 2 * winner->cost)
            g_ptr_array_add(dearer, candidate);
    }
    g_ptr_array_sort_with_data(dearer, compare_in_wave, rounds);
    /* Of each cost, the one that is most like the winner. */
    g_autoptr(GPtrArray) picked = g_ptr_array_new();
    int most_alike = 0;
    for (guint i = 0; i < dearer->len && picked->len <= FRONTIER_EXTRAS; i++) {
        struct candidate *candidate = dearer->pdata[i];
        int alike = 0;
        for (int d = 0; d < rounds->question->dimension_count; d++)
            alike += candidate->place.at[d] == winner->place.at[d];
        if (!i || candidate->cost > ((struct candidate *)dearer->pdata[i - 1])->cost)
            g_ptr_array_add(picked, NULL);
        else if (alike <= most_alike)
            continue;
        picked->pdata[picked->len - 1] = candidate;
        most_alike = alike;
    }
    g_ptr_array_set_size(picked, (int)MIN(picked->len, FRONTIER_EXTRAS));
    return !picked->len || rounds_raise(rounds, picked, LEVEL_SCREEN);
}

/* Unless today's design plainly fails, it gets the winner's samples, for a paired comparison. */
static bool measure_today(struct rounds *rounds)
{
    struct candidate *today = rounds->today;
    if (today->fresh.level)
        return true;
    if (!today->choosing.level &&
        !rounds_run(rounds, &today, 1, (struct round_order){.level = LEVEL_SCREEN},
                    &today->choosing))
        return false;
    for (int i = 0; i < rounds->question->limit_count; i++)
        if (candidate_reading(rounds, today, i).low > 1)
            return true;
    return rounds_confirm(rounds, today, LEVEL_PRECISE);
}

static void refuse_all(const struct rounds *rounds)
{
    const struct candidate *first = rounds->candidates->pdata[0];
    for (guint i = 1; !first->objection; i++)
        first = rounds->candidates->pdata[i];
    g_autofree char *words = candidate_words(rounds, first);
    point_refuse(rounds->question->point, "tune.vary", rounds->error,
                 "no design among these is valid; with %s, %s", words, first->objection);
}

struct candidate *search_best(struct rounds *rounds)
{
    g_autoptr(GArray) boxes = boxes_new(rounds->question);
    struct candidate *best;
    if (!race(rounds, boxes, &best) ||
        (best && rounds->question->by_cost && !look_further(rounds, best)))
        return NULL;
    best = best ? best : ranking_nearest(rounds);
    if (!best)
        refuse_all(rounds);
    return best && (best->fresh.level || rounds_confirm(rounds, best, LEVEL_PRECISE)) &&
                   measure_today(rounds)
               ? best
               : NULL;
}

/* Of the worst strain at the winner, on log scales; NAN unless a value within three steps shows it.
 * The furthest has the least noise. */
static double slope_at(const struct rounds *rounds, const struct candidate *winner)
{
    const struct question *question = rounds->question;
    double furthest = log(STRESS_STEP) / 2, slope = NAN;
    for (guint i = 0; i < rounds->candidates->len; i++) {
        const struct candidate *other = rounds->candidates->pdata[i];
        if (other->is_outside || !other->choosing.level)
            continue;
        double run = log(dimension_number(question->dimensions, other->place.at[0]) /
                         dimension_number(question->dimensions, winner->place.at[0]));
        double rise = log(worst_strain(question, other->choosing.point) /
                          worst_strain(question, winner->fresh.point));
        if (fabs(run) > furthest && fabs(run) < 3 * log(STRESS_STEP) && isfinite(rise)) {
            furthest = fabs(run);
            slope = rise / run;
        }
    }
    return slope < 0 ? slope : NAN;
}

/* The worst, with the margin that a precise run would need, or halfway up a rough interval. */
static double cautious_strain(const struct question *question, const struct result_point *point)
{
    struct reading strain = reading_of(question, point, worst_limit(question, point));
    double guess = strain.value > 0 ? strain.value : strain.high * UNSEEN_SHARE_OF_BOUND;
    return fmax(guess * (1 + question->point->run.precision),
                isfinite(strain.high) ? sqrt(guess * strain.high) : 0);
}

/* Steps from the guess until the limits change sides, or are within a step of it by the slope
 * of the unstressed curve. Between values, the strain is taken to follow a power law. */
double search_under_stress(struct rounds *rounds, const struct candidate *winner,
                           const char *override, double guess)
{
    const struct dimension *dimension = rounds->question->dimensions;
    double lowest = dimension_number(dimension, winner->place.at[0]);
    double slope = slope_at(rounds, winner), last_number = NAN, last_gauge = NAN;
    /* The guess is relative to the value at which the limits begin to hold without the stress. */
    double slack = exp(-log(cautious_strain(rounds->question, winner->fresh.point)) / slope);
    double number = lowest * guess * fmax(fmin(slack, 1), 1 / STRESS_STEP);
    for (;;) {
        struct place place = {{dimension_at_least(dimension, fmax(number, lowest))}};
        struct candidate *candidate = rounds_candidate(rounds, place);
        number = dimension_number(dimension, place.at[0]);
        if (number == last_number || candidate->objection)
            return last_gauge <= 0 ? last_number : INFINITY;
        struct evidence evidence;
        if (!rounds_run(rounds, &candidate, 1,
                        (struct round_order){LEVEL_SCREEN, .override = override}, &evidence))
            return NAN;
        double gauge = log(cautious_strain(rounds->question, evidence.point));
        double ratio = exp(-gauge / slope);
        if (fabs(log(ratio)) < log(STRESS_STEP) &&
            number * ratio <= dimension_number(dimension, (int)dimension->choices->len - 1))
            return dimension_number(dimension,
                                    dimension_at_least(dimension, fmax(number * ratio, lowest)));
        if (gauge * last_gauge <= 0) {
            double share =
                isfinite(gauge - last_gauge) ? last_gauge / (last_gauge - gauge) : gauge <= 0;
            return dimension_number(
                dimension,
                dimension_at_least(dimension, last_number * pow(number / last_number, share)));
        }
        last_number = number;
        last_gauge = gauge;
        number *= gauge > 0 ? STRESS_STEP : 1 / STRESS_STEP;
    }
}
