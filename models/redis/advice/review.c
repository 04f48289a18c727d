/* How far advice can be trusted: what it rests on, and what would change it. */
#include <math.h>

#include "models/redis/advice/advisor.h"
#include "sim/measured/tail.h"
#include "sim/render/text_table.h"
#include "sim/render/words.h"
#include "sim/settings/quantity.h"
#include "sim/tune/stress.h"

static bool is_timeout_curve(const struct question *question)
{
    return question_is_curve(question) &&
           g_str_equal(question->dimensions->path.text, timeout_path(question));
}

/* The length past which a stall outlasts a candidate's timeout. */
static double critical_ns(const struct question *question, const struct candidate *candidate)
{
    const struct redis_config *config = question->point->config;
    int64_t today_ns = redis_config_has_sentinels(config) ? config->sentinel.down_after_ns
                                                          : config->redis.cluster.node_timeout_ns;
    const json_t *timeout_ms = json_object_get(candidate->coordinates, timeout_path(question));
    return what_if_critical_ns(&config->what_if,
                               timeout_ms ? llround(json_number_value(timeout_ms) * NS_PER_MS)
                                          : today_ns);
}

/* Of the designs that the best fit allows and the heaviest does not, today's or else the one that
 * is closest to being allowed. NULL if there is none. */
static const struct candidate *design_in_doubt(const struct advice *advice)
{
    const struct question *question = advice->rounds->question;
    const struct candidate *closest = NULL;
    double least = INFINITY;
    for (guint i = 0; i < advice->showing.rows->len; i++) {
        const struct row *row = &g_array_index(advice->showing.rows, struct row, i);
        double strain = worst_strain(question, candidate_evidence(row->candidate).point);
        double rank = row->candidate == advice->rounds->today ? 0 : strain;
        if (row->holds_at_best && strain > 1 && rank < least) {
            closest = row->candidate;
            least = rank;
        }
    }
    return closest;
}

static void note_time_to_measure(struct advice *advice, const struct fault_config *stall)
{
    const struct question *question = advice->rounds->question;
    const struct candidate *doubted = design_in_doubt(advice);
    if (!doubted || !stall->every_ns)
        return;
    double growth = tail_growth_needed(&stall->duration, critical_ns(question, doubted),
                                       worst_strain(question, candidate_evidence(doubted).point));
    double watched_days =
        (double)stall->duration.sample_count * (double)stall->every_ns / (86400.0 * NS_PER_S);
    g_autofree char *design = candidate_words(advice->rounds, doubted);
    g_autofree char *so_far = words_count(watched_days),
                    *needed = words_count(ceil(growth * watched_days));
    if (isinf(growth)) {
        text_paragraph(
            advice->notes, "Measure:   ",
            "for at least four times the %s days of faults.%s so far: more stalls just like "
            "these would not show whether %s is safe",
            so_far, stall->name, design);
        return;
    }
    json_object_set_new(advice->details, "measure_for_days",
                        json_real(ceil(growth * watched_days)));
    text_paragraph(advice->notes, "Measure:   ",
                   "about %s days in all, against %s so far, would show that %s is safe, if "
                   "faults.%s goes on alike. The days of several nodes add up",
                   needed, so_far, design, stall->name);
}

/* Returns whether there are any stalls. */
static bool review_stalls(struct advice *advice)
{
    const struct question *question = advice->rounds->question;
    const struct redis_config *config = question->point->config;
    const struct fault_config *faults = config->faults.items;
    double longest_ns = INFINITY;
    g_autoptr(GString) assumed = g_string_new(NULL);
    for (const struct fault_config *fault = faults; fault < faults + config->faults.count;
         fault++) {
        if (!fault_config_is_measured_stall(fault)) {
            if (fault_config_is_stall(fault))
                g_string_append_printf(text_list_item(assumed), "faults.%s", fault->name);
            continue;
        }
        longest_ns = fmin(longest_ns, fault->duration.samples_ns[fault->duration.sample_count - 1]);
        note_time_to_measure(advice, fault);
        g_autofree char *basis =
            tail_judge(&fault->duration, critical_ns(question, advice->design));
        advice_caveat(advice, "faults.%s: %s", fault->name, basis);
    }
    if (assumed->len && json_object_get(advice->design->coordinates, timeout_path(question)))
        advice_caveat(advice,
                      "%s: the advice turns on these stalls, whose lengths are assumed, not read "
                      "from measurements; "
                      "`collect` measures them",
                      assumed->str);
    if (isfinite(longest_ns) && is_timeout_curve(question))
        advice_shade(advice, longest_ns / what_if_critical_ns(&config->what_if, NS_PER_MS),
                     "Extrapolated: no stall this long was measured");
    return assumed->len || isfinite(longest_ns);
}

static bool try_worse_stalls(struct advice *advice)
{
    const struct what_if *given =
        &((const struct redis_config *)advice->rounds->question->point->config)->what_if;
    const struct {
        const char *setting, *words, *member;
        double factor, guess;
    } kinds[] = {
        {"length", "twice as long", "stalls_twice_as_long_ms", given->stall_length, 2},
        {"rate", "twice as frequent", "stalls_twice_as_frequent_ms", given->stall_rate, 1.2}};
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *override =
            g_strdup_printf("what-if.stall-%s=%g", kinds[i].setting,
                            fmin(100, kinds[i].factor > 0 ? 2 * kinds[i].factor : 2));
        double timeout_ms =
            stress_least_value(advice->rounds, advice->design, override, kinds[i].guess);
        if (isnan(timeout_ms))
            return false;
        g_autofree char *timeout =
            isinf(timeout_ms) ? NULL : quantity_format(PARAM_DURATION, timeout_ms * NS_PER_MS);
        g_string_append_printf(list, "%s%s, %s%s", i ? "; " : "", kinds[i].words,
                               timeout ? "about " : "nothing in the range meets the limits",
                               timeout ? timeout : "");
        if (timeout)
            json_object_set_new(advice->details, kinds[i].member,
                                json_integer(llround(timeout_ms)));
    }
    text_paragraph(advice->notes, "What if:   ", "with stalls %s", list->str);
    return true;
}

/* Compares the most that any timeout could save with what a client without faults of its own would.
 */
static bool weigh_client(struct advice *advice)
{
    struct rounds *rounds = advice->rounds;
    const struct question *question = rounds->question;
    struct evidence ideal;
    if (!rounds_run(rounds, &advice->design, 1,
                    (struct round_order){LEVEL_SCREEN, .override = "redis.client=ideal"}, &ideal))
        return false;
    struct reading best = reading_of(question, ideal.point, question->limit_count);
    struct reading given =
        reading_of(question, candidate_evidence(advice->design).point, question->limit_count);
    double least = given.value;
    for (guint i = 0; i < rounds->candidates->len; i++) {
        const struct result_point *point = candidate_evidence(rounds->candidates->pdata[i]).point;
        least =
            point ? fmin(least, reading_of(question, point, question->limit_count).value) : least;
    }
    if (best.high < given.low && best.value < least)
        advice_caveat(advice,
                      "The client's settings matter more than the timeout: an ideal client would "
                      "have %.0f%% less %s, and with "
                      "this one no timeout saves more than %.0f%%. tune.vary can choose them too.",
                      100 * (1 - best.value / given.value), question->objective->label,
                      100 * (1 - least / given.value));
    return true;
}

static void copy_timeout(const struct question *question, json_t *details, const char *member,
                         const json_t *coordinates)
{
    json_t *timeout_ms = json_object_get(coordinates, timeout_path(question));
    json_object_set(details, member, timeout_ms ? timeout_ms : json_null());
}

bool redis_review(struct advice *advice)
{
    const struct question *question = advice->rounds->question;
    bool has_stalls = review_stalls(advice);
    if (!is_timeout_curve(question))
        return true;
    json_t *details = advice->details;
    copy_timeout(question, details, "today_ms", json_object_get(details, "today"));
    copy_timeout(question, details, "nearest_ms", json_object_get(details, "nearest"));
    json_object_update_new(details,
                           json_pack("{sO? sn sn}", "as_good_up_to_ms",
                                     json_object_get(details, "as_good_up_to"),
                                     "stalls_twice_as_long_ms", "stalls_twice_as_frequent_ms"));
    bool recurs =
        has_stalls && !question->point->run.duration_ns && stress_can_be_eased(advice->rounds);
    return (!recurs || advice->standing != STANDING_HOLDS || try_worse_stalls(advice)) &&
           (!point_gives(question->point, "redis.client") || weigh_client(advice));
}
