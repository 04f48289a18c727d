#include "sim/harm/ledger.h"

#include "sim/scenario/slo.h"

struct cause_score {
    cause_set cause;
    double x[SCORE_METRICS];
};

struct sized {
    int metric;
    double size, weight;
};

struct ledger {
    GArray *causes; /* struct cause_score */
    GArray *sizes;  /* struct sized */
};

struct ledger *ledger_new(void)
{
    struct ledger *ledger = g_new(struct ledger, 1);
    *ledger = (struct ledger){g_array_new(FALSE, FALSE, sizeof(struct cause_score)),
                              g_array_new(FALSE, FALSE, sizeof(struct sized))};
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    if (!ledger)
        return;
    g_array_unref(ledger->causes);
    g_array_unref(ledger->sizes);
    g_free(ledger);
}

void ledger_blame(struct ledger *ledger, cause_set cause, int metric, double x)
{
    guint i = 0;
    while (i < ledger->causes->len &&
           g_array_index(ledger->causes, struct cause_score, i).cause != cause)
        i++;
    if (i == ledger->causes->len)
        g_array_append_vals(ledger->causes, &(struct cause_score){.cause = cause}, 1);
    g_array_index(ledger->causes, struct cause_score, i).x[metric] += x;
}

void ledger_note(struct ledger *ledger, int metric, double size, double weight)
{
    g_array_append_vals(ledger->sizes, &(struct sized){metric, size, weight}, 1);
}

void ledger_add(struct ledger *into, const struct ledger *from, uint64_t metrics, double factor)
{
    for (guint i = 0; i < from->causes->len; i++) {
        const struct cause_score *score = &g_array_index(from->causes, struct cause_score, i);
        for (int metric = 0; metric < SCORE_METRICS; metric++)
            if (metrics >> metric & 1 && score->x[metric] != 0)
                ledger_blame(into, score->cause, metric, factor * score->x[metric]);
    }
    for (guint i = 0; i < from->sizes->len; i++) {
        const struct sized *sized = &g_array_index(from->sizes, struct sized, i);
        if (metrics >> sized->metric & 1)
            ledger_note(into, sized->metric, sized->size, factor * sized->weight);
    }
}

void ledger_settle(struct ledger *ledger, const double *y, const struct metric *metrics,
                   const struct fault_plan *plan, struct batch *batch)
{
    /* A window misses its target by the sum of its incidents, so no one cause has a part in that.
     */
    int miss_share = slo_metric(metrics, SLO_MISS_SHARE);
    for (guint i = 0; i < ledger->causes->len; i++) {
        const struct cause_score *score = &g_array_index(ledger->causes, struct cause_score, i);
        const char *name = cause_name(score->cause, plan);
        for (int metric = 0; metrics[metric].name; metric++)
            if (score->x[metric] != 0 && metric_kind_is_harm(metrics[metric].kind) &&
                metric != miss_share)
                batch_blame(batch, (size_t)metric, name, score->x[metric], y[metric]);
    }
    for (guint i = 0; i < ledger->sizes->len; i++) {
        const struct sized *sized = &g_array_index(ledger->sizes, struct sized, i);
        if (sized->weight > 0)
            tally_duration(&batch->tallies[sized->metric], sized->size, sized->weight);
    }
    g_array_set_size(ledger->causes, 0);
    g_array_set_size(ledger->sizes, 0);
}
