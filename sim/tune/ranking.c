#include "sim/tune/ranking.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* A rough estimate of a strain is seldom too high by more than this. */
#define WORTH_A_LOOK 1.15
/* A trend is trusted if it rests on so many values, and chance would seldom give it. */
enum { LEAST_TREND_VALUES = 4 };
#define TREND_CHANCE 0.05

struct reading candidate_reading(const struct rounds *rounds, const struct candidate *candidate,
                                 int i)
{
    if (i == rounds->question->limit_count)
        return reading_of(rounds->question, candidate->choosing.point, i);
    struct evidence evidence = candidate_evidence(candidate);
    struct reading strain = reading_of(rounds->question, evidence.point, i);
    double provable =
        isfinite(strain.high) ? strain.high / rounds_most_narrowing(rounds, evidence) : 0;
    return (struct reading){fmax(strain.value, provable), fmax(strain.low, provable), strain.high};
}

/* Whether an interval as narrow as the precision could lie within the limit. */
static bool strain_is_possible(const struct question *question, struct reading strain)
{
    return strain.high <= 1 || strain.low * (1 + question->point->run.precision) <= 1;
}

bool strain_is_likely(const struct question *question, struct reading strain)
{
    return strain.high <= 1 || strain.value * (1 + question->point->run.precision) <= 1;
}

static bool all_strains(const struct rounds *rounds, const struct candidate *candidate,
                        bool (*pass)(const struct question *, struct reading))
{
    for (int i = 0; i < rounds->question->limit_count; i++)
        if (!pass(rounds->question, candidate_reading(rounds, candidate, i)))
            return false;
    return true;
}

static bool is_contender(const struct candidate *candidate)
{
    return candidate->choosing.level && !candidate->is_outside;
}

static bool may_be_proved(const struct rounds *rounds, const struct candidate *candidate)
{
    return is_contender(candidate) && rounds_can_raise(rounds, candidate_evidence(candidate)) &&
           all_strains(rounds, candidate, strain_is_likely);
}

bool ranking_sets_aside(const struct rounds *rounds, const struct candidate *candidate, int limit)
{
    return !candidate->is_pursued && !rounds->question->by_cost &&
           rounds_precise_high(rounds, candidate_evidence(candidate), limit) > 1;
}

static bool stands_aside(const struct rounds *rounds, const struct candidate *candidate)
{
    for (int i = 0; i < rounds->question->limit_count; i++)
        if (ranking_sets_aside(rounds, candidate, i))
            return true;
    return false;
}

bool ranking_seems_to_hold(const struct rounds *rounds, const struct candidate *candidate)
{
    return is_contender(candidate) &&
           (limits_hold(rounds->question, candidate_evidence(candidate).point) ||
            (may_be_proved(rounds, candidate) && !stands_aside(rounds, candidate)));
}

struct merit candidate_merit(const struct rounds *rounds, const struct candidate *candidate)
{
    const struct question *question = rounds->question;
    struct merit merit = {candidate->cost,
                          .objective =
                              candidate_reading(rounds, candidate, question->limit_count).value};
    for (int i = 0; i < question->dimension_count; i++) {
        const struct dimension *dimension = &question->dimensions[i];
        double steps = abs(candidate->place.at[i] - dimension->preferred);
        merit.distance += dimension->ordered ? steps / dimension->choices->len : steps > 0;
    }
    return merit;
}

/* The difference in the objective that is too small to matter, beside a value of it. */
static double indifference(const struct question *question, double objective)
{
    return fmax(question->point->run.precision * objective, question->objective->negligible);
}

static bool wins_tie(struct merit one, struct merit other)
{
    if (one.cost != other.cost)
        return one.cost < other.cost;
    return one.distance != other.distance ? one.distance < other.distance
                                          : one.objective < other.objective;
}

bool ranking_is_beside(const struct rounds *rounds, struct place place,
                       const struct candidate *leader)
{
    return leader && question_is_curve(rounds->question) &&
           question_are_close(rounds->question, place.at, leader->place.at);
}

/* Half of the zone is allowed for a tie, and the other half for noise. Values beside the leader
 * hardly differ from it, short of a cliff, so their gain is taken for noise unless it passes the
 * whole zone. */
enum edge merit_edge(const struct rounds *rounds, struct merit merit,
                     const struct candidate *leader, bool is_beside)
{
    if (!leader)
        return EDGE_REAL;
    struct merit led = candidate_merit(rounds, leader);
    bool by_cost = rounds->question->by_cost;
    double gain = by_cost ? led.cost - merit.cost : led.objective - merit.objective;
    double tie = by_cost ? 0 : indifference(rounds->question, led.objective) / 2;
    if (gain < -tie || gain > (1 + is_beside) * tie)
        return gain > 0 ? EDGE_REAL : EDGE_NONE;
    merit.objective = led.objective;
    return wins_tie(merit, led) ? EDGE_SLIGHT : EDGE_NONE;
}

static enum edge rival_edge(const struct rounds *rounds, const struct candidate *rival,
                            const struct candidate *leader)
{
    return merit_edge(rounds, candidate_merit(rounds, rival), leader,
                      ranking_is_beside(rounds, rival->place, leader));
}

/* A design whose samples never showed the side effect is not known to be free of it. */
static bool may_have_worse_side_effect(const struct question *question,
                                       const struct result_point *one,
                                       const struct result_point *other)
{
    if (!question->side_effect)
        return false;
    const char *name = question->side_effect->name;
    const struct estimate *others = result_estimate(other, name);
    return others && isfinite(others->value) && !(result_difference(other, one, name).value <= 0);
}

/* Whether one is no worse in any column of the table, and clearly better in some. */
static bool dominates(const struct rounds *rounds, const struct candidate *one,
                      const struct candidate *other)
{
    const struct question *question = rounds->question;
    const struct result_point *first = candidate_evidence(one).point,
                              *second = candidate_evidence(other).point;
    if (one->cost > other->cost || may_have_worse_side_effect(question, first, second))
        return false;
    bool better = false;
    for (int i = 0; i <= question->limit_count; i++) {
        struct reading own = reading_of(question, first, i),
                       others = reading_of(question, second, i);
        if (own.value > others.value)
            return false;
        better |= own.high < others.low;
    }
    return better;
}

struct candidate *ranking_leader(const struct rounds *rounds)
{
    g_autoptr(GPtrArray) holding = g_ptr_array_new();
    for (guint i = 0; i < rounds->candidates->len; i++)
        if (ranking_seems_to_hold(rounds, rounds->candidates->pdata[i]))
            g_ptr_array_add(holding, rounds->candidates->pdata[i]);
    for (guint i = holding->len; i-- > 0;)
        for (guint j = 0; j < holding->len; j++)
            if (dominates(rounds, holding->pdata[j], holding->pdata[i])) {
                g_ptr_array_remove_index(holding, i);
                break;
            }
    struct merit least = {INFINITY, INFINITY, 0};
    for (guint i = 0; i < holding->len; i++) {
        struct merit merit = candidate_merit(rounds, holding->pdata[i]);
        least =
            (struct merit){fmin(least.cost, merit.cost), fmin(least.objective, merit.objective), 0};
    }
    double as_good = least.objective + indifference(rounds->question, least.objective) / 2;
    struct candidate *leader = NULL;
    for (guint i = 0; i < holding->len; i++) {
        struct merit merit = candidate_merit(rounds, holding->pdata[i]);
        if ((rounds->question->by_cost || merit.objective <= as_good) &&
            (!leader || wins_tie(merit, candidate_merit(rounds, leader))))
            leader = holding->pdata[i];
    }
    return leader;
}

struct candidate *ranking_nearest(const struct rounds *rounds)
{
    struct candidate *nearest = NULL;
    double least = INFINITY;
    for (guint i = 0; i < rounds->candidates->len; i++) {
        struct candidate *candidate = rounds->candidates->pdata[i];
        if (!is_contender(candidate))
            continue;
        double strain = worst_strain(rounds->question, candidate->choosing.point);
        if (!nearest || strain < least) {
            nearest = candidate;
            least = strain;
        }
    }
    return nearest;
}

bool ranking_pursue(const struct rounds *rounds, const struct candidate *leader)
{
    bool found = false;
    for (guint i = 0; i < rounds->candidates->len; i++) {
        struct candidate *rival = rounds->candidates->pdata[i];
        if (may_be_proved(rounds, rival) && !ranking_seems_to_hold(rounds, rival) &&
            rival_edge(rounds, rival, leader) == EDGE_REAL)
            found = rival->is_pursued = true;
    }
    return found;
}

static void add_open(const struct rounds *rounds, struct candidate *candidate, GPtrArray *open)
{
    if (rounds_can_raise(rounds, candidate->choosing) && !g_ptr_array_find(open, candidate, NULL))
        g_ptr_array_add(open, candidate);
}

/* Of the two, the one whose noise keeps the comparison open gets more samples. Much of the leader's
 * upper margin may be an allowance for unseen harm, which is left for its fresh samples to test. */
static void compare_objectives(const struct rounds *rounds, struct candidate *leader,
                               struct candidate *rival, GPtrArray *open)
{
    const struct question *question = rounds->question;
    struct reading led = candidate_reading(rounds, leader, question->limit_count);
    struct reading own = candidate_reading(rounds, rival, question->limit_count);
    double zone = indifference(question, led.value);
    double above = fmin(led.high - led.value, 2 * (led.value - led.low)),
           below = own.value - own.low;
    struct estimate paired =
        result_difference(rival->choosing.point, leader->choosing.point, question->objective->name);
    bool was_flattered = leader->fresh.level &&
                         reading_of(question, leader->fresh.point, question->limit_count).low >
                             fmax(led.value, own.value) + zone / 2;
    if (was_flattered || fmin(paired.ci_high, led.value - own.value + hypot(above, below)) > zone)
        add_open(rounds, was_flattered || above >= below ? leader : rival, open);
}

/* 1 if the objective clearly rises along a curve, -1 if it falls, and else 0. It goes by Spearman's
 * rank correlation, which pools the values that are each too rough to tell apart. */
static int objective_trend(const struct rounds *rounds)
{
    size_t room = rounds->candidates->len, count = 0;
    g_autofree double *places = g_new(double, 4 * room);
    double *objectives = places + room;
    for (guint i = 0; i < room && question_is_curve(rounds->question); i++) {
        const struct candidate *candidate = rounds->candidates->pdata[i];
        if (!is_contender(candidate))
            continue;
        places[count] = candidate->place.at[0];
        objectives[count++] = candidate_merit(rounds, candidate).objective;
    }
    if (count < LEAST_TREND_VALUES)
        return 0;
    double correlation = gsl_stats_spearman(places, 1, objectives, 1, count, objectives + room);
    double student = gsl_cdf_tdist_Qinv(TREND_CHANCE, (double)count - 2);
    double least = student / sqrt((double)count - 2 + student * student);
    return (correlation > least) - (correlation < -least);
}

/* Whether a value on a curve lies past another that strains the limits less, and yet does not hold.
 */
static bool lies_past_failure(const struct rounds *rounds, const struct candidate *rival,
                              const struct candidate *leader)
{
    const struct question *question = rounds->question;
    for (guint i = 0; leader && question_is_curve(question) && i < rounds->candidates->len; i++) {
        const struct candidate *other = rounds->candidates->pdata[i];
        int place = other->place.at[0];
        if (is_contender(other) &&
            (place - rival->place.at[0]) * (leader->place.at[0] - place) > 0 &&
            !ranking_seems_to_hold(rounds, other) &&
            worst_strain(question, candidate_evidence(other).point) <
                worst_strain(question, candidate_evidence(rival).point))
            return true;
    }
    return false;
}

void ranking_open(const struct rounds *rounds, struct candidate *leader, GPtrArray *open)
{
    const struct question *question = rounds->question;
    int trend = objective_trend(rounds);
    for (guint i = 0; i < rounds->candidates->len; i++) {
        struct candidate *rival = rounds->candidates->pdata[i];
        if (!is_contender(rival) || !all_strains(rounds, rival, strain_is_possible))
            continue;
        bool holds = ranking_seems_to_hold(rounds, rival);
        enum edge edge = rival_edge(rounds, rival, leader);
        bool is_uphill = leader && trend * (rival->place.at[0] - leader->place.at[0]) > 0;
        bool is_beside = rival != leader && ranking_is_beside(rounds, rival->place, leader);
        if (holds ? (is_uphill || is_beside) && edge == EDGE_NONE
                  : lies_past_failure(rounds, rival, leader))
            continue;
        /* A tie is worth one closer look, and so is a leader that is close to a limit. In a rough
         * search that would cost as much as confirming it. */
        bool deserves_look = rival->choosing.level < LEVEL_CLOSER && !question_is_rough(question) &&
                             (rival == leader || edge == EDGE_SLIGHT) &&
                             !limits_hold(question, rival->choosing.point) &&
                             worst_strain(question, rival->choosing.point) < WORTH_A_LOOK;
        bool would_win = edge == EDGE_REAL && !holds;
        /* Its edge may be the noise of a leader that has had fewer samples. */
        if (would_win && leader && !question->by_cost &&
            leader->choosing.level < rival->choosing.level)
            add_open(rounds, leader, open);
        else if (!rival->fresh.level && (deserves_look || would_win))
            add_open(rounds, rival, open);
        else if (holds && rival != leader && !question->by_cost)
            compare_objectives(rounds, leader, rival, open);
    }
}
