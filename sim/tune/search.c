#include "sim/tune/search.h"

#include <math.h>

#include "sim/tune/boxes.h"

/* New candidates come in waves, the cheapest first, since a leader makes dearer ones needless. A
 * curve goes outward from today's value, by a step at a time and first upward, where a timeout is
 * cheap to simulate. */
enum { MOST_IN_WAVE = 64, FRONTIER_EXTRAS = 6 };
#define WAVE_COST_RATIO 1.3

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
