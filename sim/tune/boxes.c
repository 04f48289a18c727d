#include "sim/tune/boxes.h"

#include <math.h>

/* A curve starts with points no further apart than this, so that it can be drawn. */
#define WIDEST_CURVE_RATIO 4.5
/* Beyond a limit strained this much, and more with every step, a curve is not followed. */
#define HOPELESS_STRAIN 3
/* Interpolation is quick on a power law, and halving on a cliff, so every fourth cut halves. */
enum { CUTS_PER_HALVING = 4 };
/* A cut keeps this far from a corner, which would otherwise only be sampled again. */
#define LEAST_CUT_PRECISIONS 0.6
/* Small counts act by jumps, as a majority does, so a few of them are each simulated. */
enum { FEW_COUNTS = 8 };

/* Along each dimension it has one choice, or some between its two ends. */
struct box {
    struct place ends[2];
    int cuts;
};

struct corners {
    int count;
    struct candidate *items[1 << MOST_DIMENSIONS];
};

static int width_of(const struct box *box, int dimension)
{
    return box->ends[1].at[dimension] - box->ends[0].at[dimension];
}

/* Numbers are compared by their ratios, unless the first is 0. */
static double position_of(const struct dimension *dimension, int index)
{
    return dimension_number(dimension, 0) > 0 ? log(dimension_number(dimension, index)) : index;
}

/* The first choice that is this share of the way across a box, but strictly within it. */
static int index_across(const struct question *question, const struct box *box, int d, double share)
{
    const struct dimension *dimension = &question->dimensions[d];
    int index = box->ends[0].at[d] + 1, last = box->ends[1].at[d];
    double wanted =
        (1 - share) * position_of(dimension, index - 1) + share * position_of(dimension, last);
    while (index + 1 < last && position_of(dimension, index) < wanted)
        index++;
    return index;
}

static void add_box(GArray *boxes, const struct question *question, struct box box);

static void add_halves(GArray *boxes, const struct question *question, struct box box, int d,
                       int lower_end, int upper_start)
{
    struct box upper = box;
    box.ends[1].at[d] = lower_end;
    upper.ends[0].at[d] = upper_start;
    add_box(boxes, question, box);
    add_box(boxes, question, upper);
}

/* Nothing lies between choices that are adjacent or in no order. No trend is trusted before it has
 * been seen in three points, and the preferred choice is always a corner. */
static void add_box(GArray *boxes, const struct question *question, struct box box)
{
    for (int d = 0; d < question->dimension_count; d++) {
        const struct dimension *dimension = &question->dimensions[d];
        int low = box.ends[0].at[d], high = box.ends[1].at[d], cut = dimension->preferred;
        if (low == high)
            continue;
        bool jumps = dimension->path.param && dimension->path.param->type == PARAM_COUNT &&
                     dimension->choices->len <= FEW_COUNTS;
        if (!dimension->ordered || jumps || high == low + 1) {
            add_halves(boxes, question, box, d, (low + high) / 2, (low + high) / 2 + 1);
            return;
        }
        bool too_wide = high - low + 1 == (int)dimension->choices->len ||
                        (question_is_curve(question) && dimension_number(dimension, 0) > 0 &&
                         dimension_number(dimension, high) >
                             WIDEST_CURVE_RATIO * dimension_number(dimension, low));
        if (cut <= low || cut >= high)
            cut = dimension_find(dimension, dimension->today);
        if (cut <= low || cut >= high)
            cut = too_wide ? index_across(question, &box, d, 0.5) : -1;
        if (cut >= 0) {
            add_halves(boxes, question, box, d, cut, cut);
            return;
        }
    }
    for (guint i = 0; i < boxes->len; i++)
        if (memcmp(g_array_index(boxes, struct box, i).ends, box.ends, sizeof box.ends) == 0)
            return;
    g_array_append_val(boxes, box);
}

GArray *boxes_new(const struct question *question)
{
    struct box whole = {0};
    for (int d = 0; d < question->dimension_count; d++)
        whole.ends[1].at[d] = (int)question->dimensions[d].choices->len - 1;
    GArray *boxes = g_array_new(FALSE, FALSE, sizeof(struct box));
    add_box(boxes, question, whole);
    return boxes;
}

/* Returns how many were left out for being invalid. */
static int find_corners(struct corners *corners, struct rounds *rounds, const struct box *box)
{
    struct place places[G_N_ELEMENTS(corners->items)] = {box->ends[0]};
    int count = 1;
    for (int d = 0; d < rounds->question->dimension_count; d++)
        for (int i = width_of(box, d) ? count : 0; i-- > 0; count++) {
            places[count] = places[i];
            places[count].at[d] = box->ends[1].at[d];
        }
    corners->count = 0;
    for (int i = 0; i < count; i++) {
        struct candidate *corner = rounds_candidate(rounds, places[i]);
        if (!corner->objection)
            corners->items[corners->count++] = corner;
    }
    return count - corners->count;
}

/* The nearest simulated candidate that differs in one dimension alone; or NULL. */
static const struct candidate *neighbour(const struct rounds *rounds, const struct candidate *from,
                                         int d, int direction)
{
    const struct candidate *nearest = NULL;
    for (guint i = 0; i < rounds->candidates->len; i++) {
        const struct candidate *other = rounds->candidates->pdata[i];
        struct place place = other->place;
        int steps = direction * (place.at[d] - from->place.at[d]);
        place.at[d] = from->place.at[d];
        if (other->choosing.level && !other->is_outside && steps > 0 &&
            memcmp(&place, &from->place, sizeof place) == 0 &&
            (!nearest || direction * (nearest->place.at[d] - other->place.at[d]) > 0))
            nearest = other;
    }
    return nearest;
}

/* A corner's reading, lowered by any clear slope that leads from outside the box to the corner, as
 * if that went on across the box. NAN if nothing outside has been simulated. */
static double carried_across(const struct rounds *rounds, const struct box *box,
                             const struct candidate *corner, int d, int reading)
{
    const struct dimension *dimension = &rounds->question->dimensions[d];
    const struct candidate *outer =
        neighbour(rounds, corner, d, corner->place.at[d] == box->ends[0].at[d] ? -1 : 1);
    if (!outer)
        return NAN;
    struct reading near = candidate_reading(rounds, corner, reading);
    double fall = fmin(1, near.high / candidate_reading(rounds, outer, reading).low);
    double width =
        position_of(dimension, box->ends[1].at[d]) - position_of(dimension, box->ends[0].at[d]);
    double run =
        position_of(dimension, corner->place.at[d]) - position_of(dimension, outer->place.at[d]);
    return near.value * pow(fall, width / fabs(run));
}

/* The least that a reading may be within a box. On log scales it is taken to be convex. */
static struct reading least_within(struct rounds *rounds, const struct box *box,
                                   const struct corners *corners, int reading)
{
    struct reading least = {INFINITY, 0, INFINITY};
    for (int i = 0; i < corners->count; i++) {
        const struct candidate *corner = corners->items[i];
        struct reading own = candidate_reading(rounds, corner, reading);
        for (int d = 0; d < rounds->question->dimension_count; d++) {
            struct place opposite = corner->place;
            opposite.at[d] = box->ends[1].at[d];
            if (corner->place.at[d] != opposite.at[d])
                own.value = fmin(
                    own.value, fmax(carried_across(rounds, box, corner, d, reading),
                                    carried_across(rounds, box, rounds_candidate(rounds, opposite),
                                                   d, reading)));
        }
        least.value = fmin(least.value, own.value);
        least.high = fmin(least.high, own.high);
    }
    return least;
}

/* Whether one limit sets every corner aside. */
static bool stands_aside(const struct rounds *rounds, const struct corners *corners)
{
    for (int limit = 0; limit < rounds->question->limit_count; limit++) {
        int aside = 0;
        for (int i = 0; i < corners->count; i++)
            aside += ranking_sets_aside(rounds, corners->items[i], limit);
        if (aside == corners->count)
            return true;
    }
    return false;
}

/* Whether every corner meets the limits, and the objective shows neither a slope nor a dip between
 * them. A cut would then only chase noise, so the race is left to tell the corners apart first. */
static bool seems_level(const struct rounds *rounds, const struct corners *corners,
                        struct reading least)
{
    const struct question *question = rounds->question;
    bool is_at_corner = false;
    for (int i = 0; i < corners->count; i++) {
        const struct candidate *corner = corners->items[i];
        struct reading objective = candidate_reading(rounds, corner, question->limit_count);
        if (!ranking_seems_to_hold(rounds, corner) || objective.low > least.high)
            return false;
        is_at_corner |= objective.value == least.value;
    }
    return is_at_corner;
}

static bool is_promising(struct rounds *rounds, const struct box *box,
                         const struct corners *corners, const struct candidate *leader)
{
    const struct question *question = rounds->question;
    struct reading least = least_within(rounds, box, corners, question->limit_count);
    if (!question->by_cost && seems_level(rounds, corners, least))
        return false;
    struct merit best = {INFINITY, least.value, INFINITY};
    for (int i = 0; i < corners->count; i++) {
        struct merit merit = candidate_merit(rounds, corners->items[i]);
        best.cost = fmin(best.cost, merit.cost);
        best.distance = fmin(best.distance, merit.distance);
    }
    enum edge edge = merit_edge(rounds, best, leader,
                                ranking_is_beside(rounds, box->ends[0], leader) &&
                                    ranking_is_beside(rounds, box->ends[1], leader));
    if (edge == EDGE_NONE ||
        (leader && question_is_curve(question) && stands_aside(rounds, corners)) ||
        (edge == EDGE_SLIGHT && question_are_close(question, box->ends[0].at, box->ends[1].at)))
        return false;
    /* Without a leader, it is enough to come nearer to the limits than any design so far. */
    double nearest = leader ? 0 : worst_strain(question, ranking_nearest(rounds)->choosing.point);
    for (int i = 0; i < question->limit_count; i++) {
        struct reading strain = least_within(rounds, box, corners, i);
        if (!strain_is_likely(question, strain) &&
            strain.value * (1 + question->point->run.precision) >= nearest)
            return false;
    }
    return true;
}

/* Whether a limit seems far exceeded at `near`, and is less so somewhere in a direction from it. */
static bool has_left_limit(const struct rounds *rounds, const struct candidate *near, int direction)
{
    for (const struct candidate *far = near; (far = neighbour(rounds, far, 0, direction));)
        for (int i = 0; i < rounds->question->limit_count; i++)
            if (candidate_reading(rounds, near, i).value >
                fmax(HOPELESS_STRAIN, candidate_reading(rounds, far, i).high))
                return true;
    return false;
}

/* Whether a curve has already left a limit behind on its way to a candidate. Other fits of the
 * measurements may not have, so with those it is followed to its end. */
static bool lies_past_hope(const struct rounds *rounds, const struct candidate *candidate)
{
    if (!question_is_curve(rounds->question) || rounds->question->fit_path)
        return false;
    for (int direction = -1; direction <= 1; direction += 2) {
        const struct candidate *near = neighbour(rounds, candidate, 0, direction);
        if (near && !neighbour(rounds, candidate, 0, -direction) &&
            has_left_limit(rounds, near, direction))
            return true;
    }
    return false;
}

/* The limit that some corner strains most; without limits, the objective. */
static int deciding_reading(const struct rounds *rounds, const struct corners *corners)
{
    int deciding = 0;
    double most = 0;
    for (int i = 0; i < corners->count; i++) {
        const struct result_point *point = candidate_evidence(corners->items[i]).point;
        if (worst_strain(rounds->question, point) > most) {
            most = worst_strain(rounds->question, point);
            deciding = worst_limit(rounds->question, point);
        }
    }
    return deciding;
}

/* What a reading's upper end may be once it is precise. */
static double reading_to_prove(const struct rounds *rounds, const struct candidate *candidate,
                               int i)
{
    return fmax(candidate_reading(rounds, candidate, i).value *
                    (1 + rounds->question->point->run.precision),
                rounds_precise_high(rounds, candidate_evidence(candidate), i));
}

/* The logarithm of the least cost, or the least deciding reading, on one face of a box. */
static double face_gauge(const struct rounds *rounds, const struct corners *corners, int d,
                         int index, bool by_cost)
{
    int reading = by_cost ? 0 : deciding_reading(rounds, corners);
    double least = INFINITY;
    for (int i = 0; i < corners->count; i++) {
        const struct candidate *corner = corners->items[i];
        if (corner->place.at[d] == index)
            least = fmin(least, by_cost ? corner->cost : reading_to_prove(rounds, corner, reading));
    }
    return log(least);
}

/* Across the dimension that matters most, and where the limits seem to begin to hold. */
static void cut_box(GArray *boxes, const struct rounds *rounds, struct box box,
                    const struct corners *corners, bool by_cost)
{
    const struct question *question = rounds->question;
    int chosen = 0;
    double most = 0, share = 0.5;
    for (int d = 0; d < question->dimension_count; d++) {
        double from = face_gauge(rounds, corners, d, box.ends[0].at[d], by_cost);
        double to = face_gauge(rounds, corners, d, box.ends[1].at[d], by_cost);
        double change = from == to ? 0 : fabs(to - from);
        double weight = change + 0.1 * width_of(&box, d) / question->dimensions[d].choices->len;
        if (weight > most) {
            most = weight;
            chosen = d;
            share = from / (from - to);
        }
    }
    bool interpolates = !by_cost && question->limit_count && ++box.cuts % CUTS_PER_HALVING &&
                        share > 0 && share < 1;
    const struct dimension *dimension = &question->dimensions[chosen];
    double width = position_of(dimension, box.ends[1].at[chosen]) -
                   position_of(dimension, box.ends[0].at[chosen]);
    double least = fmin(0.5, LEAST_CUT_PRECISIONS * log1p(question->point->run.precision) / width);
    int cut =
        index_across(question, &box, chosen, interpolates ? CLAMP(share, least, 1 - least) : 0.5);
    add_halves(boxes, question, box, chosen, cut, cut);
}

/* Returns whether the box was cut. A corner that is invalid bounds nothing, and one that costs more
 * than the leader is not worth its samples, so a box with either is cut without them. */
static bool visit(GArray *boxes, struct box box, struct rounds *rounds,
                  const struct candidate *leader, GPtrArray *wanted)
{
    struct corners corners;
    int unbounded = find_corners(&corners, rounds, &box), affordable = 0, waiting = 0;
    double most_cost = leader && rounds->question->by_cost ? leader->cost : INFINITY;
    for (int i = 0; i < corners.count; i++) {
        affordable += corners.items[i]->cost <= most_cost;
        unbounded += corners.items[i]->cost > most_cost && !corners.items[i]->choosing.level;
    }
    for (int i = 0; i < corners.count && !unbounded; i++) {
        struct candidate *corner = corners.items[i];
        waiting += !corner->choosing.level;
        if (!corner->choosing.level && !lies_past_hope(rounds, corner) &&
            !g_ptr_array_find(wanted, corner, NULL))
            g_ptr_array_add(wanted, corner);
    }
    if (!affordable || waiting || memcmp(&box.ends[0], &box.ends[1], sizeof box.ends[0]) == 0 ||
        (!unbounded && !is_promising(rounds, &box, &corners, leader)))
        return false;
    cut_box(boxes, rounds, box, &corners, unbounded);
    return true;
}

void boxes_refine(GArray *boxes, struct rounds *rounds, const struct candidate *leader,
                  GPtrArray *wanted)
{
    for (guint i = 0; i < boxes->len;)
        if (visit(boxes, g_array_index(boxes, struct box, i), rounds, leader, wanted))
            g_array_remove_index(boxes, i);
        else
            i++;
}
